"""Any ridge problem in the standard form ‖t - Bc‖² / 2 + alpha ‖c‖² / 2.

B is the penalised columns of A, divided by the roots of their weights in the penalty. The span of
the unpenalised columns is projected out of B and of t.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fastsparse._arrays import Floats, Indices
from fastsparse._design.operators import DenseOperator, Operator
from fastsparse._solvers.linear.r_factor import (
    RANK_TOL,
    TRUSTED_PIVOT,
    find_r_factor,
    lengths,
    pivoted_qr,
    row_chunks,
)
from fastsparse._solvers.linear.system import Answers, System


class Standard:
    def __init__(self, system: System, weights: Floats, compress: bool) -> None:
        """A weight of 0 frees a column and inf excludes it. With compress, R stands in for A."""
        self.system = system
        self._columns = np.flatnonzero(weights < np.inf)
        self._free = np.flatnonzero(weights == 0)
        self._penalised = np.flatnonzero((weights > 0) & (weights < np.inf))
        if system.rows is not None and not compress and len(self._columns) < system.p:
            system.rows.matrix.check(system.team)  # nothing else will read the excluded columns
        self.qr = find_r_factor(system, self._columns) if compress else None
        self.target = system.target if self.qr is None else self.qr.target
        self.least_loss = 0.0 if self.qr is None else self.qr.least_loss
        self._scales = weights[self._penalised] ** -0.5
        self.operator, self.squares = self._take(self._penalised, bool((self._scales != 1).any()))
        self.may_have_lost_free = False  # a direction among the unpenalised columns, or its digits
        self.free_basis: Floats = np.empty((0, len(self.target)))
        self._free_target: Floats = np.empty(0)
        if len(self._free):
            self._project_out_free()
        if (self._scales != 1).any():
            self.operator.scale(self._scales)
            self.squares *= self._scales**2

    @property
    def largest_rank(self) -> int:
        """That B can have."""
        centred = self.qr is None and self.system.problem.fit_intercept
        return len(self.target) - centred - len(self.free_basis)

    def _take(self, columns: Indices, to_change: bool) -> tuple[Operator, Floats]:
        if self.qr is not None:
            operator = DenseOperator(
                self.qr.factor.T[self._columns.searchsorted(columns)], self.system.team
            )
            return operator, operator.squares()
        return self.system.measured(columns, to_change)

    def _project_out_free(self) -> None:
        free, squares = self._take(self._free, False)
        q, factor, basis = pivoted_qr(free.dense().T)
        norms, known = lengths(squares), np.count_nonzero(squares)
        if self.qr is not None:  # whose rank the rows have confirmed
            known = np.count_nonzero(np.isin(self._columns[self.qr.basis], self._free))
        pivots = np.abs(factor[:, basis].diagonal()) / norms[basis]
        self.may_have_lost_free = bool(len(basis) < known or (pivots**2 < TRUSTED_PIVOT).any())
        self.free_basis = q.T
        self._free_inverse = np.linalg.pinv(factor / norms, 0).T / norms
        self._free_target = self.target @ q
        self._loadings = self.operator.correlate(self.free_basis)
        self.target = self.target - q @ self._free_target
        self.operator = self.operator.projected(self._loadings, self.free_basis)
        before, self.squares = self.squares, self.operator.squares()
        self._scales[self.squares <= RANK_TOL**2 * before] = 0  # only rounding is left of them

    def in_rows(self, vectors: Floats, width: int) -> Iterator[tuple[slice, Floats]]:
        """These vectors of B's column space in terms of X's rows, a few rows at a time.

        The caller will make so many numbers of each row.
        """
        chunks = row_chunks(self.system.n, max(len(vectors), width))
        if self.qr is None:
            return ((rows, vectors[:, rows]) for rows in chunks)
        operator, coefs = self.system.gather(self._columns), vectors @ self.qr.inverse().T
        return ((rows, operator.take_rows(rows).times(coefs)) for rows in chunks)

    def restore(self, answers: Answers) -> Answers:
        """From answers for c to answers for all of X's columns."""
        coefs = self.expand(answers.coefs, self._free_target)
        losses, df = answers.losses + self.least_loss, answers.df + len(self.free_basis)
        return replace(answers, coefs=coefs, losses=losses, df=df)

    def expand(self, penalised: Floats, free_fit: Floats) -> Floats:
        """b for each row c, which it overwrites, given the fit's coordinates in the free basis."""
        coefs = np.multiply(penalised, self._scales, out=penalised)
        if len(self._penalised) < self.system.p:
            coefs = np.zeros((len(penalised), self.system.p))
            coefs[:, self._penalised] = penalised
        if len(self._free):
            coefs[:, self._free] = (free_fit - penalised @ self._loadings.T) @ self._free_inverse
        return coefs
