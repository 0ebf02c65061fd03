"""What a solver is asked to do, and the objective that its answer is judged by."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse, special

Matrix = np.ndarray | sparse.csc_array

# Half the deviance of each row, from the response and the linear predictor.
LOSSES = {
    "gaussian": lambda y, linear: (y - linear) ** 2 / 2,
    "binomial": lambda y, linear: np.logaddexp(0, linear) - y * linear,
    "poisson": lambda y, linear: special.kl_div(y, np.exp(linear)),
    # y holds each row's class, and the classes are the last axis of the linear predictor.
    "multinomial": lambda y, linear: (
        special.logsumexp(linear, axis=2) - linear[np.arange(len(y)), :, y[:, 0].astype(int)]
    ),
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
    group_size: int = 1  # so many consecutive columns enter together

    @property
    def n_outputs(self) -> int:
        return int(self.y.max()) + 1 if self.family == "multinomial" else 1

    def objectives(self, coefs: sparse.csr_array) -> np.ndarray:
        """The objective at each penalty, given a row of coefficients for each."""
        by_output = sparse.csr_array(coefs.reshape(-1, self.X.shape[1]))
        used = np.unique(by_output.indices)
        linear = self.X[:, used] @ by_output[:, used].toarray().T
        if self.n_outputs > 1:
            linear = linear.reshape(len(linear), -1, self.n_outputs)
        loss = LOSSES[self.family](self.y[:, None], linear).mean(axis=0)
        squares = coefs.power(2).reshape(-1, self.group_size).sum(axis=1)
        norms = np.sqrt(self.group_size * squares).reshape(len(self.alphas), -1)
        return loss + self.alphas * norms.sum(axis=1)
