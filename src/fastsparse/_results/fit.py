"""One fitted model."""

from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastsparse._arrays import Floats, Indices
from fastsparse._families.family import Family
from fastsparse._inputs.matrix import MatrixLike
from fastsparse._results.model import Model
from fastsparse._results.result import Result
from fastsparse._results.schema import saved_as
from fastsparse._results.summary import MOST_ROWS, Summary, cell, proof, settings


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
    def family(self) -> Family:
        """The kind of response, which equals its name."""
        return self._model.family

    @property
    def classes(self) -> NDArray[Any] | None:
        """y's sorted labels, of which a binomial model predicts the second; or y's columns."""
        return copy(self._model.family.classes)

    @property
    def params(self) -> dict[str, Any]:
        """The estimator's parameters other than `alpha`."""
        return dict(self._model.params)

    @property
    def feature_names(self) -> tuple[str, ...] | None:
        """A name for each coefficient, if X had names."""
        return self._model.features.names

    def predict_linear(self, X: MatrixLike, *, offset: ArrayLike | None = None) -> Floats:
        """``intercept + X @ coef``, plus the offset if the model was fitted with one.

        The offset may be one number for all rows.
        """
        used = np.flatnonzero(self.coef)
        coefs = self.coef.ravel()[None, used]
        return self._model.predict_linear(X, offset, used, coefs, self.intercept)[:, 0]

    def predict(self, X: MatrixLike, *, offset: ArrayLike | None = None) -> Floats:
        """The mean response for each row of X.

        For the binomial family, the probability of the second class; for the multinomial, a column
        of probabilities for each class.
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

    def _summary(self) -> Summary:
        model, support = self._model, self.support
        sizes = np.abs(np.atleast_2d(self.coef)[:, support]).max(axis=0)
        largest = np.argsort(-sizes, kind="stable")[:MOST_ROWS]
        shown = np.sort(support[largest])
        hidden = len(support) - len(shown)
        return Summary(
            f"{model.title} fit on {model.n_rows:,} rows: {np.count_nonzero(self.coef):,} of "
            f"{self.coef.size:,} coefficients are non-zero",
            [
                settings(({} if np.isnan(self.alpha) else {"alpha": self.alpha}) | self.params),
                f"objective {cell(self.objective)}; {proof(self.gap, model.tol)}",
            ],
            {"": ["(intercept)", *map(model.features.label, shown)], **self._figures(shown)},
            f"... and {hidden:,} smaller" if hidden else "",
        )

    def _figures(self, columns: Indices) -> dict[str, list[Any]]:
        """What to print for the intercept and for each of these columns."""
        if self.coef.ndim == 1:
            return {"coef": [self.intercept, *self.coef[columns]]}
        rows = zip(self._model.output_names, self.intercept, self.coef, strict=True)
        return {name: [intercept, *coef[columns]] for name, intercept, coef in rows}

    def _coef_near(self, alpha: float) -> Floats:
        return self.coef
