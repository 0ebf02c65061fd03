"""One fitted model."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastsparse._arrays import Floats, Indices
from fastsparse._inputs.matrix import MatrixLike
from fastsparse._results.frozen import Result
from fastsparse._results.model import Model
from fastsparse._results.summary import MOST_ROWS, Summary, cell, proof, settings


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Result):
    """One fitted model.

    Attributes
    ----------
    coef : array of shape (p,)
        The coefficients, in X's own units.
    intercept : float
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
    intercept: float
    alpha: float
    objective: float
    gap: float
    n_iter: int
    _model: Model

    @property
    def certified(self) -> bool:
        """Whether `gap` is within the `tol` that was asked for."""
        return self.gap <= self._model.tol

    @property
    def support(self) -> Indices:
        """The indices of the non-zero coefficients."""
        return self.coef.nonzero()[0]

    @property
    def params(self) -> dict[str, Any]:
        """The estimator's parameters other than `alpha`."""
        return dict(self._model.params)

    @property
    def feature_names(self) -> tuple[str, ...] | None:
        """A name for each coefficient, if X had names."""
        return self._model.features.names

    def predict_linear(self, X: MatrixLike, *, offset: ArrayLike | None = None) -> Floats:
        """``intercept + X @ coef``, plus the offset if the model was fitted with one."""
        support = self.support
        coefs = self.coef[None, support]
        return self._model.predict_linear(X, offset, support, coefs, self.intercept)[:, 0]

    def predict(self, X: MatrixLike, *, offset: ArrayLike | None = None) -> Floats:
        """The mean response for each row of X."""
        return self.predict_linear(X, offset=offset)

    def _summary(self) -> Summary:
        model, support = self._model, self.support
        largest = np.argsort(-np.abs(self.coef[support]), kind="stable")[:MOST_ROWS]
        shown = np.sort(support[largest])
        hidden = len(support) - len(shown)
        return Summary(
            f"{model.estimator} fit on {model.n_rows:,} rows: {len(support):,} of "
            f"{model.features.count:,} coefficients are non-zero",
            [
                settings(({} if np.isnan(self.alpha) else {"alpha": self.alpha}) | self.params),
                f"objective {cell(self.objective)}; {proof(self.gap, model.tol)}",
            ],
            {"": ["(intercept)", *map(model.features.label, shown)], **self._figures(shown)},
            f"... and {hidden:,} smaller" if hidden else "",
        )

    def _figures(self, columns: Indices) -> dict[str, list[Any]]:
        """What to print for the intercept and for each of these columns."""
        return {"coef": [self.intercept, *self.coef[columns]]}

    def _coef_near(self, alpha: float) -> Floats:
        return self.coef
