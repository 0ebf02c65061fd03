"""One factorisation B = U diag(d) V', which gives ridge at every alpha."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from fastsparse._arrays import Floats
from fastsparse._design.operators import DenseOperator, Operator
from fastsparse._memory import require_memory
from fastsparse._solvers.linear.r_factor import lengths, pivoted_qr, probe
from fastsparse._solvers.linear.standard import Standard
from fastsparse._solvers.linear.system import Answers
from fastsparse._team import Team

# Eigenvalues of BB' below this share of the largest have lost half their digits. They are dropped
# if no column's cosine with their eigenvectors exceeds NULL_COSINE; else B itself is factorised.
TRUSTED_EIGENVALUE = 1e-8
NULL_COSINE = 1e-11

GRADED = 1e4  # columns whose lengths differ by more need Jacobi's SVD, which is much slower
SVD_COPIES = 4  # of B, in dense form


@dataclass(frozen=True)
class Spectrum:
    """The directions with d > 0. V stays implicit, since it can be as large as X."""

    squares: Floats  # d²
    left: Floats  # U'
    source: Operator
    mixture: Floats

    def solve(self, standard: Standard, alphas: Floats) -> Answers:
        """The gap is that of the residual which the spectrum predicts, as the dual point θ.

        B'θ = alpha c by construction, which leaves ‖θ - r‖² / 2 for the measured residual r.
        """
        weights = (self.left @ standard.target) / (self.squares + alphas[:, None])
        coefs = self.source.correlate(weights @ self.mixture)
        fitted = standard.operator.times(coefs)
        losses = ((standard.target - fitted) ** 2).sum(axis=1) / 2
        excesses = ((fitted - (weights * self.squares) @ self.left) ** 2).sum(axis=1) / 2
        return Answers(coefs, losses, excesses, self.shrinkage(alphas).sum(axis=1))

    def shrinkage(self, alphas: Floats) -> Floats:
        return self.squares / (self.squares + alphas[:, None])

    def right(self) -> Floats:
        """diag(d) V'."""
        return self.source.correlate(self.mixture)


def decompose(operator: Operator, squares: Floats, team: Team) -> Spectrum:
    """Given the operator's squared column lengths. Cheapest if it has no more rows than columns."""
    if not squares.any():
        nothing = np.empty((0, operator.n_rows))
        return Spectrum(np.empty(0), nothing, operator, nothing)
    values, vectors = np.linalg.eigh(operator.row_products())
    small = int(values.searchsorted(TRUSTED_EIGENVALUE * values[-1]))
    overlaps = operator.correlate(vectors[:, :small] @ probe(small)) if small else 0.0
    if (np.abs(overlaps) <= NULL_COSINE * lengths(squares)).all():
        left = np.ascontiguousarray(vectors.T[small:])
        return Spectrum(values[small:], left, operator, left)

    require_memory(
        SVD_COPIES * operator.n_rows * operator.n_columns,
        "factorising X, which is ill-conditioned,",
    )
    q, factor, _ = pivoted_qr(operator.dense().T)
    if squares.max() < GRADED**2 * squares[squares > 0].min():
        right, singular, left = np.linalg.svd(factor.T, full_matrices=False)
    else:
        singular, right, left, work, _, _ = lapack.dgejsv(factor.T, joba=2, jobr=0, jobp=0)
        singular, left = singular * (work[0] / work[1]), left.T
    right[squares == 0] = 0
    return Spectrum(singular**2, left @ q.T, DenseOperator(right, team), np.diag(singular))
