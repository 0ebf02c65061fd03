"""What a solver is asked to do, and the objective that its answer is judged by."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

Matrix = np.ndarray | sparse.csc_array

# Half the deviance of each row, from the response and the linear predictor.
LOSSES = {
    "gaussian": lambda y, linear: (y - linear) ** 2 / 2,
    "binomial": lambda y, linear: np.logaddexp(0, linear) - y * linear,
}


@dataclass(frozen=True)
class Problem:
    """A lasso without an intercept, to be solved at each of `alphas`."""

    X: Matrix  # float64, Fortran-ordered or CSC
    y: np.ndarray
    family: str
    alphas: np.ndarray
    alpha_max: float  # the smallest penalty that zeroes every coefficient
    folds: np.ndarray | None = None  # a label for each row, if cross-validation is wanted

    def objectives(self, coefs: sparse.csr_array) -> np.ndarray:
        """The objective at each penalty, given a row of coefficients for each."""
        used = np.unique(coefs.indices)
        coefs = coefs[:, used].toarray()
        linear = self.X[:, used] @ coefs.T
        loss = LOSSES[self.family](self.y[:, None], linear).mean(axis=0)
        return loss + self.alphas * np.abs(coefs).sum(axis=1)
