"""An active-set Newton method on the rows, for any convex penalty and any family.

It takes Newton steps on the coefficients at which the penalty is smooth. One that reaches zero or a
bound leaves them. Once the steps settle, violators join, until the duality gap is small enough.
"""

from dataclasses import dataclass

import numpy as np

from fastsparse._arrays import Floats, Indices
from fastsparse._solvers.refinement.basis import Basis
from fastsparse._solvers.refinement.curvature import Curvature
from fastsparse._solvers.refinement.dual import DualProducts, NewtonStep
from fastsparse._solvers.refinement.objective import Objective, Point

# A step is on at most so many coefficients; the others stay as they are, and the gap counts them.
MOST_MEMBERS = 8000
MOST_ENTRANTS = 32  # or half the active set, if that is more
MOST_STEPS, STEPS_PER_MEMBER = 200, 10  # an outlier's row moves by about 1 a step
MOST_WORK = 1e12  # multiplications in the factorisations for one model: about a minute
REFITS = 3  # steps on a quadratic, each of which gains some ten digits
MOST_STALLS = 4  # rounds of entrants that gain nothing, after which rounding has won
SETTLED = 1e-4  # of tol
NOISE = 1e-14  # the relative change in the objective that may be rounding error
LEAST_SHARE = 1e-30  # of a step, at which the search along it gives up


@dataclass(frozen=True)
class Refined:
    point: Point
    excess: float  # a bound on objective - optimum
    steps: int

    def gap(self, tol: float) -> float:
        """The residual's rounding is only called on where the gap would else be above tol."""
        objective = self.point.objective
        excess = self.excess if self.excess < objective else objective
        if excess > tol * objective:
            excess -= self.point.floor + NOISE * objective
        return excess / objective if excess > 0 else 0.0


class ActiveSet:
    def __init__(self, objective: Objective, tol: float) -> None:
        self._objective, self._penalty, self._tol = objective, objective.penalty, tol
        self._kept: tuple[object, Basis | None] = None, None
        self._work = 0.0

    def minimise(self, point: Point) -> Refined:
        objective, polished, self._work = self._objective, False, 0.0
        rank = min(objective.n_coefs, point.linear.size)
        least, stalls = np.inf, 0
        for count in range(1, MOST_STEPS + STEPS_PER_MEMBER * rank):
            if point.objective <= point.floor:
                return Refined(point, point.objective, count)
            step, small = self._newton(point), SETTLED * self._tol * point.objective
            if self._work < MOST_WORK and (step.gain > small or not polished):
                moved, has_left = self._search(point, step)
                has_gained = moved.objective < point.objective * (1 - NOISE)
                point, was_polished, polished = moved, polished, not has_left
                if has_left or has_gained or not was_polished:
                    continue
                step = self._newton(point)
            if self._work < MOST_WORK and (moved := self._slide(point, step, small)) is not point:
                point, polished = moved, False
                continue
            products = DualProducts(objective, point, step, small)
            moved = self._admit(point, products.clear_violations())
            stalls = stalls + 1 if point.objective >= least * (1 - NOISE) else 0
            least = min(least, point.objective)
            is_spent = self._work >= MOST_WORK or stalls > MOST_STALLS
            if moved is point or is_spent:
                refined = Refined(point, products.excess() if products.sharpen() else np.inf, count)
                if refined.gap(self._tol) <= self._tol or is_spent:
                    return refined
                moved = self._admit(point, products.violations())
            point, polished = moved, False
        return Refined(point, np.inf, count)

    def refit(self, point: Point) -> tuple[Point, NewtonStep]:
        """For ridge: the least objective on the point's own support, and the step that is left."""
        for _ in range(REFITS):
            step = self._newton(point)
            point = self._search(point, step)[0]
        return point, self._newton(point)

    def _pieces(self, values: Floats) -> Floats:
        """The rows low, high and slope."""
        objective = self._objective
        pieces = np.zeros((3, len(values)))
        pieces[:, : objective.n_coefs] = objective.compiled.pieces_at(values)[:3]
        pieces[:2, objective.n_coefs :][:, : objective.n_intercepts] = [[-np.inf], [np.inf]]
        return pieces

    def _newton(self, point: Point) -> NewtonStep:
        objective, values, size = self._objective, point.values, self._objective.n_coefs
        low, high, slopes = self._pieces(values)
        active = ((low < high) & (values != 0) & (objective.norms > 0))[:size].nonzero()[0]
        if len(active) > MOST_MEMBERS:  # those that the penalty holds least
            reaches = objective.compiled.reaches_at(point.objective)[active].clip(max=1e100)
            active = np.sort(active[np.argsort(-reaches * objective.norms[active])[:MOST_MEMBERS]])
        leading = objective.n_intercepts
        members = np.append(size + np.arange(leading), active)
        root = self._penalty.curvature_root(objective.alpha, values[:size], active)
        root = np.pad(root, (leading, 0))
        key = members.tobytes(), root.tobytes(), point.metric.v.tobytes()
        if (basis := self._kept[1]) is None or key != self._kept[0]:
            curvature = Curvature(*objective.locate(members), point.metric, root)
            self._kept = key, (basis := Basis(curvature, len(members), leading))
            self._work += len(members) * (curvature.columns.values.size + len(members) ** 2)
        return NewtonStep.of(point, members, basis, slopes[members])

    def _exits(self, values: Floats, members: Indices, direction: Floats) -> tuple[Floats, Floats]:
        """The edge that each member is heading for, and the share of the direction to reach it."""
        low, high = self._pieces(values)[:2, members]
        edges, times = np.where(direction > 0, high, low), np.full(len(members), np.inf)
        with np.errstate(over="ignore"):
            np.divide(edges - values[members], direction, out=times, where=direction != 0)
        if self._objective.alpha:
            coefs = members < self._objective.n_coefs
            exits = self._penalty.exits(values, members[coefs], direction[coefs])
            edges[coefs] = np.where(exits < times[coefs], 0, edges[coefs])
            times[coefs] = np.minimum(exits, times[coefs])
        return edges, times

    def _search(self, point: Point, step: NewtonStep) -> tuple[Point, bool]:
        """Take as much of a step as descends, and say whether any coefficient left."""
        members, direction = step.members, step.direction
        edges, times = self._exits(point.values, members, direction)
        first = float(times.min(initial=1))
        shares = [1.0, first] if first < 1 else [first]  # past the first edge, many leave at once
        while shares:
            share, trial = shares.pop(0), point.values.copy()
            trial[members] = np.where(times <= share, edges, trial[members] + share * direction)
            self._penalty.confine(np.arange(size := self._objective.n_coefs), trial[:size])
            moved, has_left = self._objective.at(trial), bool((times <= share).any())
            allowed = NOISE * point.objective + has_left * point.floor if share <= first else 0
            if moved.objective <= point.objective + allowed:
                return moved, has_left
            if not shares and share > LEAST_SHARE:
                shares.append(share / (2 if share > 1e-3 else 16))
        return point, False

    def _admit(self, point: Point, violations: Floats) -> Point:
        """Move the worst violators at zero or a bound just off it. The point itself if none are."""
        objective, size = self._objective, self._objective.n_coefs
        low, high, _ = self._pieces(point.values)
        waiting = ((low == high) | (point.values == 0))[:size] & (objective.norms[:size] > 0)
        violators = (waiting & (violations != 0)).nonzero()[0]
        if not len(violators):
            return point
        most = max(MOST_ENTRANTS, np.count_nonzero(point.values) // 2)
        worst = np.argsort(-np.abs(violations[violators]) / objective.norms[violators])[:most]
        entrants, steps = self._penalty.entry(violators[worst], violations, objective.norms[:size])
        steps /= len(entrants) * point.metric.v.sum() / objective.rows.weights.sum()
        values = point.values.copy()
        least = 4 * np.spacing(np.abs(values[entrants])) * (steps != 0)
        values[entrants] += np.copysign(np.maximum(np.abs(steps), least), steps)
        self._penalty.confine(np.arange(size), values[:size])
        return objective.at(values)

    def _slide(self, point: Point, step: NewtonStep, small: float) -> Point:
        """Lower the penalty along the directions that X cannot see, as the simplex method does.

        The point itself if that gains nothing.
        """
        members, curvature = step.members, step.basis.curvature
        null, values = step.basis.dependent.directions.copy(), point.values.copy()
        slopes = self._pieces(values)[2, members]
        rounding_bounds = step.rounding_bounds(step.basis, step.basis.dependent)
        falls = np.tensordot(step.basis.dependent.moves, step.dual, 2)  # of the loss
        for k, direction in enumerate(null):
            slope = slopes @ direction - falls[k]
            if abs(slope) <= rounding_bounds[k]:
                continue
            direction, fall = -np.sign(slope) * direction, -np.sign(slope) * falls[k]
            edges, times = self._exits(values, members, direction)
            energy = (curvature.root_times(direction) ** 2).sum()
            first = np.where(times == times.min(), np.abs(direction), -1).argmax()  # in a group
            share = min(times[first], abs(slope) / energy if energy else np.inf)
            if share == np.inf:
                continue
            values[members] = np.where(times <= share, edges, values[members] + share * direction)
            slopes += share * curvature.root_transposed_times(curvature.root_times(direction))
            if times[first] <= share:  # the later directions must leave it where it is
                factors = null[k + 1 :, first] / direction[first]
                null[k + 1 :] -= np.outer(factors, direction)
                falls[k + 1 :] -= factors * fall
                null[k + 1 :, first] = 0
                rounding_bounds[k + 1 :] = (
                    rounding_bounds[k + 1 :] + np.abs(factors) * rounding_bounds[k]
                )
        if np.array_equal(values, point.values):
            return point
        moved = self._objective.at(values)
        has_left = np.count_nonzero(values) < np.count_nonzero(point.values)
        allowed = NOISE * point.objective + point.floor if has_left else -small
        return moved if moved.objective <= point.objective + allowed else point
