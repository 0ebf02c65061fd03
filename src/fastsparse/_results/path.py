"""The models along a grid of penalties."""

import operator
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any, Self, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import coo_array, csr_array
lazy from matplotlib.axes import Axes

from fastsparse._arrays import Floats, Indices, Mask
from fastsparse._checks.values import choice, count, number
from fastsparse._families.family import Family
from fastsparse._inputs.matrix import MatrixLike
from fastsparse._results.criteria import CRITERIA, scores
from fastsparse._results.deferred import Deferred, resolved
from fastsparse._results.fit import Fit
from fastsparse._results.frames import as_frame, by_importance, coefficient_table
from fastsparse._results.model import Model
from fastsparse._results.plots.curves import Scale, along, draw_path
from fastsparse._results.predictor import MetricLike, Predictor
from fastsparse._results.result import Result
from fastsparse._results.schema import saved_as
from fastsparse._results.spreads import UNMEASURED, Spreads
from fastsparse._results.summary import Summary
from fastsparse._results.wording import proof, setup, title

PRINTED_MODELS = 12
SAME_ALPHA = 1e-12  # relative: one this near the grid's differs only by rounding


@saved_as("path")
@dataclass(frozen=True, eq=False, repr=False)
class Path(Result):
    """The models along a grid of penalties. ``path[i]`` is the i-th, as a `Fit`.

    Attributes
    ----------
    alphas : array of shape (m,)
        The penalties, in decreasing order.
    coefs : CSR array of shape (m, p)
        A row of coefficients for each model. For ridge, a NumPy array. With K classes or responses,
        of shape (m, K * p): each row is a Fit's `coef`, flattened.
    intercepts, objectives, gaps, n_iter : arrays of shape (m,)
        As in `Fit`.
    losses : array of shape (m,)
        The objectives without the penalty.
    """

    alphas: Floats
    coefs: csr_array[np.float64] | Floats
    intercepts: Floats
    losses: Floats
    objectives: Floats
    gaps: Floats
    n_iter: Indices
    _model: Model
    # For `select`: degrees of freedom, if they are not the sizes, and the noise's variance.
    _df: Floats | Deferred[Floats] | None = field(default=None, kw_only=True)
    _variance: float | Deferred[float] | None = field(default=None, kw_only=True)
    _notes: tuple[str, ...] = field(default=(), kw_only=True)  # of models that were dropped
    _spreads: Spreads = field(default=UNMEASURED, kw_only=True)
    _chosen: tuple[int, ...] = field(default=(), kw_only=True)  # by cross-validation: best, one_se

    @property
    def certified(self) -> Mask | None:
        """For each model, whether its gap is within `tol`; None if no optimum is claimed."""
        return None if np.isnan(self.gaps).all() else self.gaps <= self._model.tol

    @property
    def sizes(self) -> Indices:
        """Each model's number of non-zero coefficients."""
        if isinstance(self.coefs, np.ndarray):
            return np.count_nonzero(self.coefs, axis=1)
        return np.diff(self.coefs.indptr).astype(np.intp)

    @property
    def df(self) -> Floats:
        """Each model's degrees of freedom, without the intercept's.

        For the lasso, the non-zeros that are not at a bound. With a ridge term, the sum of the
        shrinkage factors on them. That takes a factorisation for each model, which is put off until
        the path is first asked for `df`, saved or pickled. Where that would take minutes and X is
        mostly zeros, it is an estimate, within about `df_error`.
        """
        df = self.sizes if self._df is None else resolved(self._df)
        return np.atleast_2d(df)[0].astype(float)

    @property
    def df_error(self) -> Floats:
        """The standard error of each `df`: 0 unless it is an estimate."""
        df = self.sizes if self._df is None else resolved(self._df)
        return df[1].copy() if df.ndim == 2 else np.zeros(len(self))

    @property
    def deviance_explained(self) -> Floats:
        """As in `Fit`, for each model."""
        return self._spreads.explained(self.losses)

    @property
    def params(self) -> dict[str, Any]:
        """The estimator's parameters other than `alphas`."""
        return dict(self._model.params)

    @property
    def feature_names(self) -> tuple[str, ...] | None:
        """A name for each coefficient, if X had names."""
        return self._model.features.names

    @property
    def family(self) -> Family:
        """The kind of response, which equals its name."""
        return self._model.family

    @property
    def classes(self) -> NDArray[Any] | None:
        """As in `Fit`."""
        return copy(self._model.family.classes)

    @property
    def saturated(self) -> bool:
        """Whether the last model reproduces y's classes or counts, which ends a default path."""
        return bool(self._model.family.saturates(self.losses)[-1])

    def __len__(self) -> int:
        return len(self.alphas)

    def __iter__(self) -> Iterator[Fit]:
        return (self[i] for i in range(len(self)))

    def __getitem__(self, index: SupportsIndex) -> Fit:
        i = operator.index(index)
        if not -len(self) <= i < len(self):
            raise IndexError(f"the path has {len(self)} models, so there is no model {i}")
        i %= len(self)
        if isinstance(self.coefs, np.ndarray):
            coef = self.coefs[i].copy()
        else:
            entries = slice(*self.coefs.indptr[i : i + 2])
            coef = np.zeros(self.coefs.shape[1])
            coef[self.coefs.indices[entries]] = self.coefs.data[entries]
        coef, intercept = self._model.split_row(coef, self.intercepts[i])
        alpha, objective, gap = map(float, (self.alphas[i], self.objectives[i], self.gaps[i]))
        return Fit(
            coef, intercept, alpha, objective, gap, int(self.n_iter[i]), self._model,
            _loss=float(self.losses[i]), _spreads=self._spreads,
        )  # fmt: skip

    def at(self, alpha: float) -> Fit:
        """The model at a penalty within the grid's range, interpolated linearly in alpha.

        Off the grid, its objective and gap are NaN and `certified` is None. For an exact one, refit
        with ``lasso.fit(X, y, alpha, warm_start=path, **path[0].options)``.

        Examples
        --------
        >>> from fastsparse import lasso
        >>> X = [[1, 1], [1, -1], [-1, 1], [-1, -1]]
        >>> fit = lasso.path(X, [11, 15, 5, 9], alphas=[2, 1]).at(1.25)
        >>> fit.coef.round(6), fit.certified
        (array([ 1.75, -0.75]), None)
        """
        alpha, alphas = number()("alpha", alpha), self.alphas
        if np.isnan(alphas).any():
            raise TypeError("a path of subsets has no alphas; take a model by its index, path[i]")
        if (is_same := np.abs(alphas - alpha) <= SAME_ALPHA * alpha).any():
            return self[is_same.argmax()]
        if not alphas[-1] < alpha < alphas[0]:
            raise ValueError(
                f"alpha must be within the path's range, from {alphas[-1]:.6g} to "
                f"{alphas[0]:.6g}, not {alpha!r}; fit it afresh"
            )
        below = int((alphas < alpha).argmax())
        upper, lower = self[below - 1], self[below]
        share = (upper.alpha - alpha) / (upper.alpha - lower.alpha)
        coef = upper.coef + share * (lower.coef - upper.coef)
        intercept = upper.intercept + share * (lower.intercept - upper.intercept)
        return self._as_own(
            Fit(coef, intercept, alpha, np.nan, np.nan, 0, self._model, _spreads=self._spreads)
        )

    def predict_linear(self, X: MatrixLike, *, offset: ArrayLike | None = None) -> Floats:
        """`Fit.predict_linear`, with a column for each model."""
        return self._predictor().linear(X, offset)

    def predict(self, X: MatrixLike, *, offset: ArrayLike | None = None) -> Floats:
        """The mean response for each row of X, with a column for each model.

        With K classes or responses, its shape is (n, m, K).
        """
        return self._model.family.mean(self.predict_linear(X, offset=offset))

    def classify(self, X: MatrixLike, *, offset: ArrayLike | None = None) -> NDArray[Any]:
        """`Fit.classify`, with a column for each model."""
        return self._model.family.classify(self.predict_linear(X, offset=offset))

    def score(
        self, X: MatrixLike, y: ArrayLike, metric: MetricLike = None, *,
        sample_weight: ArrayLike | None = None, offset: ArrayLike | None = None,
    ) -> Floats:  # fmt: skip
        """`Fit.score`, for each model."""
        own = self._predictor()
        return own.score(own.held_out(X, y, sample_weight, offset), metric)

    def to_frame(self, *, backend: Any = "pandas") -> Any:
        """`Fit.to_frame` for each model in turn, after its index, `model`, and its `alpha`."""
        entries = coo_array(self.coefs)
        models, indices = np.array(entries.coords, np.intp)
        order = np.lexsort(
            [by_importance(self._model, self._spreads, indices, entries.data), models]
        )
        models = models[order]
        table = coefficient_table(self._model, self._spreads, indices[order], entries.data[order])
        return as_frame({"model": models, "alpha": self.alphas[models], **table}, backend)

    def select(self, criterion: str = "bic", *, sigma: float | None = None) -> Fit:
        """The model with the least information criterion.

        Each criterion is ``RSS / sigma**2`` plus a price for `df`. If `sigma` is neither given nor
        estimated, the first term is ``n log(RSS / n)``, and ``"cp"`` is refused. For classes
        and counts it is the deviance, over Pearson's estimate of the dispersion if y is amounts or
        shares. n is the number of observations that `sample_weight` stands for.

        Parameters
        ----------
        criterion : {"aic", "bic", "ebic", "cp"}, default "bic"
            The price is ``2 df`` for AIC and Cp, and ``df log n`` for BIC. EBIC adds
            ``2 log C(p, df)`` to BIC's, and is the one to use when p is near n or above it.
        sigma : float, optional
            The noise's standard deviation. By default it is that of the residuals of least
            squares on all columns, if n > 2p; past 1,000 columns and 1e7 entries, of the path's
            model that does best by generalised cross-validation.

        Examples
        --------
        >>> from fastsparse import datasets, lasso
        >>> X, y, coef = datasets.simulate(200, 1000, 3, snr=100)
        >>> lasso.path(X, y, relax=1).select("ebic").support.tolist() == coef.nonzero()[0].tolist()
        True
        """
        choice(*CRITERIA)("criterion", criterion)
        if np.isnan(self.df).any():
            raise ValueError(
                "this path has no df, which ridge knows only for least squares; "
                "choose by cross-validation"
            )
        if sigma is None:
            variance = None if self._variance is None else resolved(self._variance)
        else:
            variance = number(strict=True)("sigma", sigma) ** 2
        family, p = self._model.family, self._model.n_coefs
        per_row = family.n_outputs if family.has_scale else 1  # each response is an observation
        n, losses = per_row * (self._model.count or self._model.n_rows), self.losses / per_row
        return self[scores(criterion, losses, self.df, n, p, variance).argmin()]

    def plot(self, ax: Axes | None = None, *, labels: int = 10) -> Axes:
        """Draw each coefficient along the path, times its column's standard deviation.

        The path of a cross-validation has its choices marked.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            Where to draw; by default, in a new figure.
        labels : int, default 10
            How many lines to colour and name: the most important in the last model or, if there is
            one, in the cross-validation's best.

        Returns
        -------
        matplotlib Axes
        """
        model, own, labels = self._model, self._predictor(), count(0)("labels", labels)
        coefs = own.coefs * self._spreads.units(own.used % model.features.count)
        scale = self._scale()
        ax = along(ax, scale, f"{title(model)} path", self._spreads.quantity)
        return draw_path(ax, scale, coefs, lambda j: model.label(own.used[j]), labels, self._chosen)

    def _as_own(self, fit: Fit) -> Fit:
        """An interpolated model, as the kind of Fit that the path's own are."""
        return fit

    def _head(self, count: int) -> Self:
        """The first so many models."""
        if count == len(self):
            return self
        arrays = "alphas", "coefs", "intercepts", "losses", "objectives", "gaps", "n_iter"
        whole = self._df
        df = None if whole is None else Deferred(lambda: resolved(whole)[..., :count])
        return replace(self, **{name: getattr(self, name)[:count] for name in arrays}, _df=df)

    def _predictor(self) -> Predictor:
        if isinstance(self.coefs, np.ndarray):
            used = self.coefs.any(axis=0).nonzero()[0]
            coefs = self.coefs if len(used) == self.coefs.shape[1] else self.coefs[:, used]
        else:
            used = np.unique(self.coefs.indices).astype(np.intp)
            coefs = self.coefs[:, used].toarray()
        return Predictor(self._model, used, coefs, self.intercepts)

    def _scale(self) -> Scale:
        return Scale("alpha", self.alphas, self.sizes, logarithmic=True)

    def _figures(self, models: Indices) -> dict[str, list[Any]]:
        """What to print of where these models lie on the path."""
        scale = self._scale()
        figures = {scale.name: [*scale.positions[models]], scale.unit: [*scale.sizes[models]]}
        if not np.isnan(explained := self.deviance_explained[models]).any():
            figures["deviance explained"] = [f"{share + 1e-12:.1%}" for share in explained]
        return figures

    def _describe(self, what: str) -> tuple[str, list[str]]:
        model = self._model
        heading = (
            f"{title(model)} {what} on {model.n_rows:,} rows and {model.features.count:,} "
            f"columns: {len(self)} models"
        )
        ending = "saturated: the last model explains over 99.9% of the deviance" * self.saturated
        facts = [*setup(model, self.params), proof(model, self.gaps.max()), ending, *self._notes]
        return heading, facts

    def _summary(self) -> Summary:
        shown = np.unique(np.linspace(0, len(self) - 1, PRINTED_MODELS).round().astype(np.intp))
        table = {"model": [*shown], **self._figures(shown), "loss": [*self.losses[shown]]}
        hidden = len(self) - len(shown)
        return Summary(
            *self._describe("path"), table, f"... and {hidden} between" if hidden else ""
        )

    def _coef_near(self, alpha: float) -> Floats:
        return self[np.abs(self.alphas - min(alpha, self.alphas[0])).argmin()].coef
