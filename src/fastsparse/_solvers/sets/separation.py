"""Refusing a likelihood that unpenalised columns can raise for ever."""

import numpy as np

from fastsparse._arrays import Floats, Indices
from fastsparse._design.matrix import DesignMatrix
from fastsparse._families.family import Family
from fastsparse._kernels.solvers.proximal_newton import FLAT

MOST_NAMED, LEAST_PART = 8, 1e-3  # columns in the message, and the least share that one must have


class SeparationError(ValueError):
    """No finite coefficients are best."""


class Separation:
    """Judges a step that moves some rows far downhill, and no row more than a trace uphill.

    That trace is what Newton's method has yet to settle, unless the far rows are merely outliers.
    So it is compared with how far the step would move rows that differ by ordinary amounts.
    """

    def __init__(self, matrix: DesignMatrix, family: Family) -> None:
        self._matrix, self._family = matrix, family
        self._spreads: dict[int, float] = {}

    def refuse(self, members: Indices, step: Floats, uphill: float) -> None:
        moves = self._ordinary_moves(members, step)
        if not uphill or uphill <= FLAT * moves.sum():
            columns = np.argsort(-moves)[
                : max(np.count_nonzero(moves > LEAST_PART * moves.max()), 1)
            ]
            names = ", ".join(map(self._matrix.name, sorted(columns[:MOST_NAMED].tolist())))
            more = f" and {len(columns) - MOST_NAMED} more" * (len(columns) > MOST_NAMED)
            raise SeparationError(
                f"columns of X that have no penalty {self._family.unbounded}, so no finite "
                f"coefficients are best: {names}{more}. Give them a penalty (by alpha and "
                "penalty_factor, without relax) or bounds"
            )

    def _ordinary_moves(self, members: Indices, step: Floats) -> Floats:
        steps = np.zeros((self._family.n_outputs, self._matrix.shape[1]))
        steps.flat[members] = step
        sizes = np.ptp(steps, axis=0) if self._family.coupled else abs(steps[0])
        moved = sizes.nonzero()[0]
        sizes[moved] *= [self._spread(column) for column in moved.tolist()]
        return sizes

    def _spread(self, column: int) -> float:
        """Its range, were every gap between its distinct values the median one."""
        if column not in self._spreads:
            values = self._matrix.column_values(column)
            if len(values) < self._matrix.shape[0]:
                values = np.append(values, 0)
            gaps = np.sort(np.diff(np.unique(values)))
            self._spreads[column] = len(gaps) * gaps[(len(gaps) - 1) // 2] if len(gaps) else 0
        return self._spreads[column]
