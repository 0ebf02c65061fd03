"""A Newton step from the rows, and the duality gap at the residual that it predicts.

That residual is a dual point. Its products with the basis are what Newton's equations make them,
which no rounded sum could show. Its product with a nearly dependent column follows from those and
from the column's remainder.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fastsparse._arrays import Floats, Indices
from fastsparse._design.rounding import DATA_ROUNDING
from fastsparse._solvers.refinement.basis import Basis, Remainders
from fastsparse._solvers.refinement.objective import Objective, Point

PRODUCT_ROUNDING = 1e-13  # of a plain product with the dual point, relative to their lengths
MOST_AT_ONCE, MOST_NUMBERS = 200, 1 << 24  # remainders in memory, and their entries
MOST_WORK = 2e11  # products in all the remainders that one gap needs


@dataclass(frozen=True)
class NewtonStep:
    """On the members, which are places among a point's values."""

    members: Indices
    basis: Basis
    direction: Floats
    gain: float  # in the objective, as the quadratic model has it
    dual: Floats
    slopes: Floats  # the penalty's, where the step ends

    @classmethod
    def of(cls, point: Point, members: Indices, basis: Basis, slopes: Floats) -> NewtonStep:
        products = basis.correlate(point.residual, -slopes)
        coordinates, curvature = basis.solve(products), basis.curvature
        direction = basis.directions(coordinates)
        dual = point.residual - point.metric.v * basis.moves(coordinates[None])[0]
        slopes = slopes + curvature.root_transposed_times(curvature.root_times(direction))
        return cls(members, basis, direction, float(coordinates @ products) / 2, dual, slopes)

    def rounding_bounds(self, basis: Basis, left: Remainders) -> Floats:
        """How far rounding could move these columns' products with the dual point.

        Among unpenalised columns they must be exactly 0, so all that X could have is allowed.
        """
        is_free = basis.terms(left)[:, : len(self.slopes)] @ np.abs(self.slopes) == 0
        v, slopes = self.basis.curvature.metric.v, np.abs(self.slopes)
        seen = 4 * np.sqrt(np.einsum("dki,dki,ki->d", left.errors, left.errors, v))
        length = np.linalg.norm(self.basis.whiten(self.basis.along(self.slopes)))
        own = DATA_ROUNDING * np.abs(left.directions[:, : len(slopes)]) @ slopes
        own += PRODUCT_ROUNDING * np.tensordot(np.abs(left.moves), np.abs(self.dual), 2)
        # A dependent column's move is in the span, even on rows where the dual point is all
        # rounding.
        spanned = np.sqrt(left.squares * (self.dual**2 / v).sum())
        own += PRODUCT_ROUNDING * spanned * (left.are_null & is_free)
        return np.where(is_free, left.rounding, seen) * length + own

    def remainders(
        self, objective: Objective, others: Indices
    ) -> Iterator[tuple[Indices, Basis, Remainders]]:
        """Of other coefficients, a few at a time, after the members and basis that include them."""
        count = int(np.clip(MOST_NUMBERS // self.dual.size, 1, MOST_AT_ONCE))
        for first in range(0, len(others), count):
            members = np.append(self.members, others[first:][:count])
            wider = self.basis.widened(*objective.locate(members))
            yield members, wider, wider.remainders(np.arange(len(self.members), len(members)))


class DualProducts:
    """The products of a step's dual point with all of X's columns."""

    def __init__(self, objective: Objective, point: Point, step: NewtonStep, small: float) -> None:
        """A violation is negligible if it can hide no more than small."""
        self._objective, self._point, self._step = objective, point, step
        size, norms = objective.n_coefs, objective.norms[: objective.n_coefs]
        self._products = np.append(
            objective.rows.correlate(step.dual).ravel() * (norms > 0), np.zeros(len(step.dual))
        )
        known = step.members[step.basis.members]
        self._products[known] = step.slopes[step.basis.members]
        length = np.sqrt((point.residual**2 / objective.rows.weights).sum())
        self._errors = PRODUCT_ROUNDING * length * norms
        self._errors[known[known < size]] = 0
        with np.errstate(divide="ignore"):
            self._negligible = small / objective.compiled.reaches_at(point.objective)
        self._strays = 0.0

    def violations(self, shift: Floats | float = 0.0) -> Floats:
        products = self._products[: self._objective.n_coefs] + shift
        return self._objective.compiled.violations_at(self._point.values, products)

    def clear_violations(self) -> Floats:
        """Those that are neither negligible nor in doubt."""
        violations = self.violations()
        return violations * (np.abs(violations) > np.maximum(self._negligible, 2 * self._errors))

    def sharpen(self) -> bool:
        """Find the doubtful products from remainders, and say whether that could be afforded."""
        step, size = self._step, self._objective.n_coefs
        near = (self.violations(self._errors) != 0) | (self.violations(-self._errors) != 0)
        near &= self._errors > self._negligible
        near[step.members[step.members < size]] = False
        doubtful, basis = near.nonzero()[0], step.basis
        if len(doubtful) * len(step.members) * step.dual.size > MOST_WORK:
            return False
        self._take(step.members, basis, basis.dependent)
        self._count_strays(step.members, basis.combined)
        for members, wider, left in step.remainders(self._objective, doubtful):
            self._take(members, wider, left)
        return True

    def excess(self) -> float:
        products = self._products[: self._objective.n_coefs]
        return self._objective.excess(self._point, self._step.dual, products) + max(self._strays, 0)

    def _take(self, members: Indices, basis: Basis, left: Remainders) -> None:
        """A column's product is its remainder's, plus that of its regression on the basis."""
        step, size, places = self._step, self._objective.n_coefs, members[left.members]
        others = left.directions.copy()
        others[np.arange(len(places)), left.members] = 0
        others, slopes = others[:, : len(step.slopes)], step.slopes
        self._products[places] = np.tensordot(left.moves, step.dual, 2) - others @ slopes
        rounding_bounds = np.zeros(len(self._products))
        rounding_bounds[places] = step.rounding_bounds(basis, left)
        violations = self.violations()
        self._products[:size] -= violations * (np.abs(violations) <= rounding_bounds[:size])
        self._count_strays(members, left)

    def _count_strays(self, members: Indices, left: Remainders) -> None:
        """The dual point ignores what is only rounding in X, but the coefficients multiply it."""
        values = self._point.values[members[left.members]]
        self._strays -= float(values @ np.tensordot(left.errors, self._step.dual, 2))
