"""One fitted model."""

from copy import copy, deepcopy
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
lazy from matplotlib.axes import Axes

from fastsparse._arrays import Floats, Indices
from fastsparse._checks.values import count
from fastsparse._families.family import Family
from fastsparse._inputs.columns import distinct
from fastsparse._inputs.matrix import MatrixLike
from fastsparse._results.alerts import warn
from fastsparse._results.frames import as_frame, by_importance, coefficient_table
from fastsparse._results.model import Model
from fastsparse._results.plots.classes import draw_calibration, draw_roc
from fastsparse._results.plots.rankings import draw_coefficients
from fastsparse._results.predictor import MetricLike, Predictor
from fastsparse._results.result import Result
from fastsparse._results.schema import saved_as
from fastsparse._results.spreads import UNMEASURED, Spreads
from fastsparse._results.summary import MOST_ROWS, Summary, cell
from fastsparse._results.wording import proof, setup, title


@saved_as("fit")
@dataclass(frozen=True, eq=False, repr=False)
class Fit(Result):
    """One fitted model.

    Attributes
    ----------
    coef : array of shape (p,)
        The coefficients, in X's own units. With K classes or responses, of shape (K, p).
    intercept : float
        With K classes or responses, of shape (K,).
    alpha : float
        The penalty.
    objective : float
        The loss plus the penalty.
    gap : float
        A proof, over all columns, that ``objective - optimum <= gap * objective``.
    n_iter : int
        The solver's iterations.
    """

    coef: Floats
    intercept: Any
    alpha: float
    objective: float
    gap: float
    n_iter: int
    _model: Model
    _loss: float = field(default=np.nan, kw_only=True)
    _spreads: Spreads = field(default=UNMEASURED, kw_only=True)

    @property
    def certified(self) -> bool | None:
        """Whether `gap` is within the `tol` that was asked for; None if no optimum is claimed."""
        return None if np.isnan(self.gap) else self.gap <= self._model.tol

    @property
    def support(self) -> Indices:
        """The indices of the columns with a non-zero coefficient."""
        return np.flatnonzero(self.coef.any(axis=0) if self.coef.ndim == 2 else self.coef)

    @property
    def selected(self) -> dict[str, Any]:
        """The coefficients of `support`, by the names that are printed.

        Examples
        --------
        >>> from fastsparse import lasso
        >>> lasso.fit([[0, 1], [0, -1]], [3, -3], alpha=1.0).selected.keys()
        dict_keys(['x1'])
        """
        support, label = self.support, self._model.features.label
        return dict(zip(map(label, support), self.coef.T[support].tolist(), strict=True))

    @property
    def importance(self) -> Floats:
        """``abs(coef)`` times its column's weighted standard deviation in the training rows.

        It is how far the linear predictor moves when the column moves by a typical amount, so it
        does not depend on the columns' units. A file of format 1 has NaN for each non-zero.
        """
        importance, support = np.abs(self.coef), self.support
        scaled = importance[..., support] * self._spreads.deviations(support)
        importance[..., support] = np.where(importance[..., support] > 0, scaled, 0)
        return importance

    @property
    def deviance_explained(self) -> float:
        """The share of the null model's deviance in the training rows; for least squares, R²."""
        return float(self._spreads.explained(self._loss))

    @property
    def family(self) -> Family:
        """The kind of response, which equals its name."""
        return self._model.family

    @property
    def classes(self) -> NDArray[Any] | None:
        """y's labels, of which a binomial model predicts the second; or y's columns.

        Labels are sorted, unless y is an ordered categorical.
        """
        return copy(self._model.family.classes)

    @property
    def params(self) -> dict[str, Any]:
        """The estimator's parameters other than `alpha`."""
        return dict(self._model.params)

    @property
    def options(self) -> dict[str, Any]:
        """`params`, and the other options that a refit by the same estimator needs.

        Those with a value for each row, `sample_weight` and `offset`, are not kept.

        Examples
        --------
        >>> from fastsparse import datasets, lasso
        >>> X, y, coef = datasets.simulate(100, 20, 3)
        >>> fit = lasso.cv(X, y, l1_ratio=[0.5, 1], standardize=True, lower=0).best
        >>> again = lasso.fit(X, y, fit.alpha, **fit.options)
        >>> bool(abs(again.coef - fit.coef).max() < 1e-4)
        True
        """
        model = self._model
        if not model.options:
            warn("a file of format 1 does not say whether standardize or other options were set")
            return self.params | ({} if model.family.is_linear_model else {"family": model.family})
        return self.params | deepcopy(dict(model.options))

    @property
    def feature_names(self) -> tuple[str, ...] | None:
        """A name for each coefficient, if X had names."""
        return self._model.features.names

    def predict_linear(self, X: MatrixLike, *, offset: ArrayLike | None = None) -> Floats:
        """``intercept + X @ coef``, plus the offset if the model was fitted with one.

        The offset may be one number for all rows.
        """
        return self._predictor().linear(X, offset)[:, 0]

    def predict(self, X: MatrixLike, *, offset: ArrayLike | None = None) -> Floats:
        """The mean response for each row of X.

        For the binomial family, the probability of the second class; for the multinomial, a column
        of probabilities for each class.

        A frame needs only the columns that the model uses. X may also be a dict for one row, a list
        of dicts or a dict of lists. A level that the model never saw contributes 0, with an
        `UnseenLevelWarning`.
        """
        return self._model.family.mean(self.predict_linear(X, offset=offset))

    def classify(self, X: MatrixLike, *, offset: ArrayLike | None = None) -> NDArray[Any]:
        """The likeliest of `classes` for each row of X.

        Examples
        --------
        >>> from fastsparse import lasso
        >>> fit = lasso.fit([[0], [1], [2], [3]], list("aabb"), 0.1, family="binomial")
        >>> fit.classify([[0.5], [2.5]]).tolist()
        ['a', 'b']
        """
        return self._model.family.classify(self.predict_linear(X, offset=offset))

    def score(
        self, X: MatrixLike, y: ArrayLike, metric: MetricLike = None, *,
        sample_weight: ArrayLike | None = None, offset: ArrayLike | None = None,
    ) -> float:  # fmt: skip
        """How well the model predicts these rows.

        Parameters
        ----------
        X, y, sample_weight, offset
            Rows that it was not fitted on, in the same form as those that it was.
        metric : str or callable, optional
            As in `lasso.cv`. By default the mean deviance, which for least squares is the mean
            squared error, so that less is better. A score such as "auc" comes as itself.

        Examples
        --------
        >>> from fastsparse import lasso
        >>> fit = lasso.fit([[0], [1], [2], [3]], list("aabb"), 0.1, family="binomial")
        >>> fit.score([[0.5], [1.0], [2.5]], list("bab"), "auc")
        0.5
        """
        own = self._predictor()
        return float(own.score(own.held_out(X, y, sample_weight, offset), metric)[0])

    def to_frame(self, *, backend: Any = "pandas") -> Any:
        """A row for each non-zero coefficient, the most important first.

        Its columns are `feature`; the `column` of X and the `level` that it stands for; `coef`;
        `importance`; under a log or logit link `ratio`, which is ``exp(coef)``; and with several
        classes or responses, `output`. Least squares adds `std_error`.

        Parameters
        ----------
        backend : str or module, default "pandas"
            The frame's library, such as "polars" or "pyarrow".

        Examples
        --------
        >>> from fastsparse import ols
        >>> ols.fit([[1, 10], [1, -10], [-1, 10], [-1, -10]], [8, -2, 2, -8]).to_frame().feature[0]
        'x1'
        """
        return as_frame(self._table(self._ranked()), backend)

    def plot(self, ax: Axes | None = None, *, top: int = 20) -> Axes:
        """Draw a bar for each of the most important coefficients: its importance, with its sign.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            Where to draw; by default, in a new figure.
        top : int, default 20
            The most bars to draw.

        Returns
        -------
        matplotlib Axes
        """
        model, ranked = self._model, self._ranked()
        shown = ranked[: count(1)("top", top)]
        values = self.coef.ravel()[shown] * self._spreads.units(shown % model.features.count)
        which = f"{len(shown)} of " * (len(shown) < len(ranked))
        heading = f"{title(model)}: {which}{len(ranked):,} non-zero"
        names = list(map(model.label, shown))
        return draw_coefficients(ax, heading, self._spreads.quantity, names, values)

    def plot_roc(
        self, X: MatrixLike, y: ArrayLike, ax: Axes | None = None, *,
        sample_weight: ArrayLike | None = None, offset: ArrayLike | None = None,
    ) -> Axes:  # fmt: skip
        """Draw the ROC curve on held-out rows; with several classes, each against the rest."""
        return draw_roc(ax, self._model, self._predictor().held_out(X, y, sample_weight, offset))

    def plot_calibration(
        self, X: MatrixLike, y: ArrayLike, ax: Axes | None = None, *, bins: int = 10,
        sample_weight: ArrayLike | None = None, offset: ArrayLike | None = None,
    ) -> Axes:  # fmt: skip
        """Draw observed rates against predicted ones, for held-out rows in bins of equal weight."""
        rows = self._predictor().held_out(X, y, sample_weight, offset)
        return draw_calibration(ax, self._model, rows, count(1)("bins", bins))

    def _predictor(self) -> Predictor:
        used = np.flatnonzero(self.coef != 0)
        return Predictor(self._model, used, self.coef.ravel()[None, used], self.intercept)

    def _ranked(self) -> Indices:
        """The non-zeros of the flattened coef, the most important first."""
        used = np.flatnonzero(self.coef)
        keys = by_importance(self._model, self._spreads, used, self.coef.ravel()[used])
        return used[keys.argsort(kind="stable")]

    def _table(self, indices: Indices) -> dict[str, Any]:
        return coefficient_table(self._model, self._spreads, indices, self.coef.ravel()[indices])

    def _summary(self) -> Summary:
        model, ranked = self._model, self._ranked()
        features = dict.fromkeys((ranked % model.features.count).tolist())
        shown = np.array([*features][:MOST_ROWS], np.intp)
        hidden, explained = len(features) - len(shown), self.deviance_explained
        table = {"": ["(intercept)", *map(model.features.label, shown)], **self._figures(shown)}
        if self._spreads.are_known:
            table["importance"] = ["", *np.atleast_2d(self.importance)[:, shown].max(axis=0)]
        figures = [
            f"explains {explained + 1e-12:.1%} of the training deviance"
            * (not np.isnan(explained)),
            f"objective {cell(self.objective)}" * (not np.isnan(self.objective)),
        ]
        return Summary(
            f"{title(model)} fit on {model.n_rows:,} rows: {len(ranked):,} of "
            f"{self.coef.size:,} coefficients are non-zero",
            [
                *setup(
                    model, ({} if np.isnan(self.alpha) else {"alpha": self.alpha}) | self.params
                ),
                "; ".join(filter(None, figures)),
                proof(model, self.gap),
            ],
            table,
            f"... and {hidden:,} more; to_frame() has them all" if hidden else "",
        )

    def _figures(self, columns: Indices) -> dict[str, list[Any]]:
        """What to print for the intercept and for each of these columns."""
        if self.coef.ndim == 1:
            return {"coef": [self.intercept, *self.coef[columns]]}
        names = distinct(self._model.output_names, {"", "importance"})
        rows = zip(names, self.intercept, self.coef, strict=True)
        return {name: [intercept, *coef[columns]] for name, intercept, coef in rows}

    def _coef_near(self, alpha: float) -> Floats:
        return self.coef
