"""One factorisation B = U diag(d) V', which gives ridge at every alpha, and its leave-one-out."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from fastsparse._arrays import Floats
from fastsparse._design.block import Block, DenseBlock
from fastsparse._memory import require_memory
from fastsparse._solvers.linear.root import lengths, pivoted_qr, probe
from fastsparse._solvers.linear.standard import Standard
from fastsparse._solvers.linear.system import Answers

# Eigenvalues of BB' below this share of the largest have lost half their digits. They are dropped
# if no column's cosine with their eigenvectors exceeds NULL_COSINE; else B itself is factorised.
TRUSTED_EIGENVALUE = 1e-8
NULL_COSINE = 1e-11

GRADED = 1e4  # columns whose lengths differ by more need Jacobi's SVD, which is much slower
SVD_COPIES = 4  # of B, in dense form
SATURATED = 1e-9  # a row with a leverage this close to 1 is fitted exactly, whatever its y


@dataclass(frozen=True)
class Spectrum:
    """The directions with d > 0. V stays implicit, since it can be as large as X."""

    squares: Floats  # d²
    left: Floats  # U'
    source: Block
    mixture: Floats

    def solve(self, standard: Standard, alphas: Floats) -> Answers:
        """The gap is that of the residual which the spectrum predicts, as the dual point θ.

        B'θ = alpha c by construction, which leaves ‖θ - r‖² / 2 for the measured residual r.
        """
        weights = (self.left @ standard.target) / (self.squares + alphas[:, None])
        coefs = self.source.correlate(weights @ self.mixture)
        fitted = standard.block.times(coefs)
        losses = ((standard.target - fitted) ** 2).sum(axis=1) / 2
        excesses = ((fitted - (weights * self.squares) @ self.left) ** 2).sum(axis=1) / 2
        return Answers(coefs, losses, excesses, self.shrinkage(alphas).sum(axis=1))

    def shrinkage(self, alphas: Floats) -> Floats:
        return self.squares / (self.squares + alphas[:, None])

    def right(self) -> Floats:
        """diag(d) V'."""
        return self.source.correlate(self.mixture)


def decompose(block: Block, squares: Floats) -> Spectrum:
    """Given the block's squared column lengths. Cheapest if it has no more rows than columns."""
    if not squares.any():
        nothing = np.empty((0, block.n_rows))
        return Spectrum(np.empty(0), nothing, block, nothing)
    values, vectors = np.linalg.eigh(block.row_products())
    small = int(values.searchsorted(TRUSTED_EIGENVALUE * values[-1]))
    overlaps = block.correlate(vectors[:, :small] @ probe(small)) if small else 0.0
    if (np.abs(overlaps) <= NULL_COSINE * lengths(squares)).all():
        left = np.ascontiguousarray(vectors.T[small:])
        return Spectrum(values[small:], left, block, left)

    require_memory(
        SVD_COPIES * block.n_rows * block.n_columns, "factorising X, which is ill-conditioned,"
    )
    q, factor, _ = pivoted_qr(block.dense().T)
    if squares.max() < GRADED**2 * squares[squares > 0].min():
        right, singular, left = np.linalg.svd(factor.T, full_matrices=False)
    else:
        singular, right, left, work, _, _ = lapack.dgejsv(factor.T, joba=2, jobr=0, jobp=0)
        singular, left = singular * (work[0] / work[1]), left.T
    right[squares == 0] = 0
    return Spectrum(singular**2, left @ q.T, DenseBlock(right), np.diag(singular))


def leave_one_out(
    standard: Standard, spectrum: Spectrum, alphas: Floats
) -> Iterator[tuple[slice, Floats]]:
    """A few rows at a time, their held-out errors times the roots of their weights, by alpha.

    Row i's error is rᵢ / (1 - hᵢ). Both are their value at an alpha of 0 plus alpha times a sum
    over the spectrum. If they start from 0, alpha cancels, which gives the limit at 0 too.
    """
    system, free = standard.system, len(standard.free_basis)
    weights, intercept = system.observations.unit_weights(), system.problem.fit_intercept
    inverses = 1 / (spectrum.squares + alphas[:, None])
    vectors = np.concatenate([standard.free_basis, spectrum.left])
    targets = vectors @ (system.target if standard.root is None else standard.root.target)
    pulls = inverses * targets[free:]
    for rows, basis in standard.in_rows(vectors):
        squares = basis * basis
        room = 1 - intercept * weights[rows] - squares[:free].sum(axis=0)
        if room.min() < SATURATED:
            raise ValueError(
                "leave-one-out is undefined: one row alone decides the intercept or an unpenalised "
                "coefficient; penalise that column, or pass folds"
            )
        room -= squares[free:].sum(axis=0)
        unsaturated = (room > SATURATED) & (len(vectors) + intercept < system.n)
        slopes = np.where(unsaturated, alphas[:, None], 1)
        errors = (pulls @ basis[free:]) * slopes
        errors += unsaturated * (system.target[rows] - targets @ basis)
        errors /= (inverses @ squares[free:]) * slopes + unsaturated * room
        yield rows, errors
