"""The models along a grid of penalties."""

import operator
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from fastsparse._arrays import Floats, Indices, Mask
from fastsparse._inputs.matrix import MatrixLike
from fastsparse._results.fit import Fit
from fastsparse._results.frozen import Result
from fastsparse._results.model import Model


@dataclass(frozen=True, eq=False, repr=False)
class Path(Result):
    """The models along a grid of penalties. ``path[i]`` is the i-th, as a `Fit`.

    Attributes
    ----------
    alphas : array of shape (m,)
        The penalties, in decreasing order.
    coefs : CSR array of shape (m, p)
        A row of coefficients for each model.
    intercepts, objectives, gaps, n_iter : arrays of shape (m,)
        As in `Fit`.
    losses : array of shape (m,)
        The objectives without the penalty.
    """

    alphas: Floats
    coefs: "csr_array[np.float64]"
    intercepts: Floats
    losses: Floats
    objectives: Floats
    gaps: Floats
    n_iter: Indices
    _model: Model

    @property
    def certified(self) -> Mask:
        """For each model, whether its gap is within the `tol` that was asked for."""
        return self.gaps <= self._model.tol

    @property
    def sizes(self) -> Indices:
        """Each model's number of non-zero coefficients."""
        return np.diff(self.coefs.indptr).astype(np.intp)

    @property
    def params(self) -> dict[str, Any]:
        """The estimator's parameters other than `alphas`."""
        return dict(self._model.params)

    @property
    def feature_names(self) -> tuple[str, ...] | None:
        """A name for each coefficient, if X had names."""
        return self._model.features.names

    def __len__(self) -> int:
        return len(self.alphas)

    def __iter__(self) -> Iterator[Fit]:
        return (self[i] for i in range(len(self)))

    def __getitem__(self, index: SupportsIndex) -> Fit:
        i = operator.index(index)
        if not -len(self) <= i < len(self):
            raise IndexError(f"the path has {len(self)} models, so there is no model {i}")
        i %= len(self)
        entries = slice(*self.coefs.indptr[i : i + 2])
        coef = np.zeros(self.coefs.shape[1])
        coef[self.coefs.indices[entries]] = self.coefs.data[entries]
        numbers = self.intercepts[i], self.alphas[i], self.objectives[i], self.gaps[i]
        intercept, alpha, objective, gap = map(float, numbers)
        return Fit(coef, intercept, alpha, objective, gap, int(self.n_iter[i]), self._model)

    def predict_linear(self, X: MatrixLike, *, offset: ArrayLike | None = None) -> Floats:
        """`Fit.predict_linear`, with a column for each model."""
        used = np.unique(self.coefs.indices).astype(np.intp)
        coefs = self.coefs[:, used].toarray()
        return self._model.predict_linear(X, offset, used, coefs, self.intercepts)

    def predict(self, X: MatrixLike, *, offset: ArrayLike | None = None) -> Floats:
        """The mean response for each row of X, with a column for each model."""
        return self.predict_linear(X, offset=offset)

    def _coef_near(self, alpha: float) -> Floats:
        return self[np.abs(self.alphas - min(alpha, self.alphas[0])).argmin()].coef
