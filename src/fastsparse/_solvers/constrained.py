"""The forms of the lasso that pick a point on its path: by a budget, or by the noise that is left.

While the signs hold, the coefficients are linear in alpha and the loss is linear in alpha². The
secant method in that variable is therefore exact once it has two points on the right segment. A
bracket gets it there, and serves alone for penalties whose path is curved.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import numpy as np

from fastsparse._arrays import Floats
from fastsparse._kernels.solvers.coordinate_descent import INEXACT_LOSS, UNPROVED
from fastsparse._penalties.elastic_net import ElasticNet
from fastsparse._solvers.driver import follow, open_set, solve
from fastsparse._solvers.grid import DefaultGrid
from fastsparse._solvers.problem import Effort, Problem
from fastsparse._solvers.refinement.objective import MOST_EXCUSED
from fastsparse._solvers.sets.opening import checked
from fastsparse._solvers.solutions import DenseSolutions, Solutions, as_reports
from fastsparse._solvers.task import Task
from fastsparse._team import Team

LONGEST_STEP = 0.3  # of alpha, until there is a bracket; longer ones overshoot to larger supports
OVERSHOOT = 0.97  # of the secant's alpha, so that a good forecast closes the bracket
EXACT_TOL = 1e-13  # the gap inside the bracket, and the share by which a budget may be missed
SAME = 1e-10  # the share by which two solves of one problem may differ in their loss or norm
VANISHED = 1e-9  # of its last value; a coefficient that is extrapolated to less has reached 0
# A loss from statistics is known to the first share of the null loss. Where that is more than the
# second share of the loss itself, it comes from the rows, and is known to the third share of y's
# squares.
GRAM_LOSS_ROUNDING, LOSS_ROUNDING, ROWS_ROUNDING = 1e-14, 1e-8, 1e-27
LOST = 0.5  # a gap that shows that rounding has won, as it will at every smaller alpha
NEAR_END = 1e-3  # the share by which the norm may still grow, from a vanishing alpha to 0
TYPICAL_STEPS, MAX_STEPS = 10, 300


@dataclass(frozen=True)
class Point:
    """A solution, with what the constraints ask of it."""

    alpha: float
    coef: Floats
    loss: float
    norm: float
    solutions: Solutions


class Constraint(ABC):
    power = 2  # the excess is linear in this power of alpha
    is_loss = False  # so that it is only known to its rounding error

    @abstractmethod
    def sides(self, point: Point) -> tuple[float, float]:
        """Two numbers that are equal at the answer. The first is the larger if alpha is."""

    def excess(self, point: Point) -> float:
        first, second = self.sides(point)
        return first - second

    def check_start(self, start: Point) -> None:
        """Refuse a budget that the path's start still misses."""
        return

    def check_end(self, least_loss: float, floor: float) -> None:
        """Refuse a budget that the path's end, which has this loss, still misses."""
        return


@dataclass(frozen=True)
class MaxL1(Constraint):
    budget: float
    power = 1

    def sides(self, point: Point) -> tuple[float, float]:
        return self.budget, point.norm

    def check_start(self, start: Point) -> None:
        raise ValueError(
            f"max_l1 is {self.budget:g}, but lower and upper force an L1 norm of {start.norm:.9g}"
        )


@dataclass(frozen=True)
class MaxLoss(Constraint):
    budget: float
    is_loss = True

    def sides(self, point: Point) -> tuple[float, float]:
        return point.loss, self.budget

    def check_end(self, least_loss: float, floor: float) -> None:
        if least_loss > self.budget * (1 + SAME) + floor:
            raise ValueError(
                f"max_loss is {self.budget:.9g}, but least squares, with no penalty, only "
                f"reaches a loss of {least_loss:.9g}"
            )


@dataclass(frozen=True)
class SquareRoot(Constraint):
    """alpha = lambda0 * sigma, where sigma² = 2 * loss."""

    lambda0: float

    def sides(self, point: Point) -> tuple[float, float]:
        return point.alpha**2, 2 * self.lambda0**2 * point.loss


def solve_constrained(
    problem: Problem, penalty: ElasticNet, constraint: Constraint, effort: Effort, team: Team
) -> Solutions:
    walk = Walk(problem, penalty, effort, team)
    start = walk.start
    if constraint.excess(start) > 0:
        return _search(walk, constraint, start).solutions
    if not _meets(walk, constraint, start):
        constraint.check_start(start)
    if isinstance(constraint, SquareRoot):  # every larger alpha has the same solution
        return replace(
            start.solutions, alphas=np.array([constraint.lambda0 * (2 * start.loss) ** 0.5])
        )
    return start.solutions


class Walk:
    """Moves along a path in any order, on one working set, with its Gram matrix and factor."""

    def __init__(self, problem: Problem, penalty: ElasticNet, effort: Effort, team: Team) -> None:
        self._problem, self._penalty, self._team = problem, penalty, team
        self._effort = replace(effort, warm_start=None)
        self._set = open_set(Task(problem, penalty, np.ones(TYPICAL_STEPS), self._effort), team)
        self._has_stalled = False  # after which its Gram matrix cannot be trusted to find the end
        self.start = self._solve(DefaultGrid(1, 1.0))
        self.tol = effort.tol

    def rounding(self, point: Point) -> float:
        """That of its loss."""
        null_loss, intercepts = self._set.null_loss, point.solutions.intercepts
        if not self._problem.has_rows:
            return GRAM_LOSS_ROUNDING * null_loss
        least = ROWS_ROUNDING * (null_loss + float((intercepts**2).sum()))
        least += min(float(point.solutions.noises[0]) ** 2, MOST_EXCUSED * null_loss)
        return min(GRAM_LOSS_ROUNDING * null_loss, LOSS_ROUNDING * point.loss) + least

    def prove(self, alpha: float, near: Point) -> Point:
        """Solve on all columns."""
        self._set.effort = replace(self._effort, warm_start=near.coef)
        return self._solve(np.array([alpha]))

    def refine(self, alpha: float) -> Point:
        """Solve to rounding error, on the working set only."""
        return self._checked(self._set.solve(np.array([alpha]), np.array([EXACT_TOL])).compressed())

    def end(self, earlier: Point, later: Point) -> Point | None:
        """The path's limit at an alpha of 0, if these solutions are on its last segment."""
        is_straight = self._problem.family.is_linear_model
        if is_straight and (end := self._extrapolated_end(earlier, later)):
            return end
        if (is_straight and not self._has_stalled) or later.alpha >= VANISHED * self.start.alpha:
            return None
        end = self.prove(0.0, later)  # if many fit as well, this need not be the one of least norm
        return end if end.norm <= (1 + NEAR_END) * later.norm else None

    def _extrapolated_end(self, earlier: Point, later: Point) -> Point | None:
        signs = np.sign(later.coef)
        if not np.array_equal(signs, np.sign(earlier.coef)):
            return None
        earlier, later = self.refine(earlier.alpha), self.refine(later.alpha)
        step = (later.coef - earlier.coef) * (later.alpha / (earlier.alpha - later.alpha))
        coef = later.coef + step
        coef[np.abs(coef) <= VANISHED * np.abs(later.coef)] = 0
        columns = self._set.columns
        if ((coef * signs < 0) | (coef < self._penalty.lower) | (coef > self._penalty.upper)).any():
            return None
        correlations_at = self._set.quadratic().correlations_at
        slope = (correlations_at(coef[columns]) + correlations_at(later.coef[columns])) / 2
        loss = max(later.loss - float(slope @ (coef - later.coef)[columns]), 0.0)
        coefs, floor = coef[None, columns], GRAM_LOSS_ROUNDING * self._set.null_loss
        trusts_gram = not (self._has_stalled and self._problem.has_rows)
        if trusts_gram and loss > floor and loss > self._least[0] * (1 + SAME) + floor:
            return None
        reports = as_reports([loss], loss, 1, later.solutions.n_iter[0])
        batch = DenseSolutions(np.zeros(1), columns, coefs, self._set.intercepts(coefs), reports)
        batch.noises[:] = later.solutions.noises
        if trusts_gram and floor <= LOSS_ROUNDING * loss:
            batch.gaps[0] = self._least[1] + SAME
        else:  # only the rows can tell whether any other column would fit better
            batch.flags[0] = UNPROVED
        limit = self._point(batch.compressed())
        end = self._point(checked(self._problem, self._set, limit.solutions))
        end = replace(end, loss=end.loss * (end.loss > self.rounding(end)))
        return end if abs(end.norm - limit.norm) <= self.tol * limit.norm else None

    @cached_property
    def _least(self) -> tuple[float, float]:
        """The loss of least squares within the bounds, and its gap."""
        effort = replace(self._effort, tol=SAME / 10)
        [solutions] = solve([Task(self._problem, self._penalty, np.zeros(1), effort)], self._team)
        return solutions.losses[0], solutions.gaps[0]

    def _solve(self, grid: Floats | DefaultGrid) -> Point:
        return self._checked(follow(self._set, grid))

    def _checked(self, solutions: Solutions) -> Point:
        self._has_stalled |= solutions.gaps[0] > self._effort.tol
        # A budget needs the loss's own digits, even where the penalty dwarfs it.
        if (
            GRAM_LOSS_ROUNDING * self._set.null_loss > LOSS_ROUNDING * solutions.losses[0]
            and self._problem.has_rows
        ):
            solutions.flags[0] = int(solutions.flags[0]) | INEXACT_LOSS
        return self._point(checked(self._problem, self._set, solutions))

    def _point(self, solutions: Solutions) -> Point:
        coef = solutions.last_coef(self._problem.n_coefs)
        norm = cast(ElasticNet, self._set.penalty).l1_norm(solutions.indices, solutions.values)
        return Point(float(solutions.alphas[0]), coef, solutions.losses[0], norm, solutions)


def _search(walk: Walk, constraint: Constraint, point: Point) -> Point:
    """From a point whose alpha is too large, step down until it is too small; then close in.

    Closing in sees only the working set. If its answer does not stand on all columns, the search
    starts again from there, with the columns that were missing.
    """
    earlier, has_closed_in = None, False
    for _ in range(MAX_STEPS):
        down = constraint.excess(point) > 0
        guess = _secant(constraint, earlier, point) / point.alpha if earlier else np.nan
        if down:
            ratio = max(OVERSHOOT * guess, LONGEST_STEP) if guess < 1 else LONGEST_STEP
        else:
            ratio = min(guess / OVERSHOOT, 1 / LONGEST_STEP) if guess > 1 else 1 / OVERSHOOT
        earlier, point = point, walk.prove(point.alpha * ratio, point)
        if down and min(earlier.solutions.gaps[0], point.solutions.gaps[0]) >= LOST:
            break

        end = walk.end(earlier, point) if ratio == LONGEST_STEP else None
        if end and (constraint.excess(end) >= 0 or _meets(walk, constraint, end)):
            constraint.check_end(end.loss, walk.rounding(end))
            return end
        if down != (constraint.excess(point) > 0):
            inside = _close_in(walk, constraint, earlier, point)
            earlier, point = point, walk.prove(inside.alpha, inside)
            miss, miss_inside = abs(constraint.excess(point)), abs(constraint.excess(inside))
            stalled = has_closed_in or miss <= 2 * miss_inside
            has_closed_in = True
            if _meets(walk, constraint, point, SAME) or (
                stalled and _meets(walk, constraint, point, walk.tol)
            ):
                return point
    point.solutions.gaps[0] = 1  # nothing is proved of the constrained problem
    return point


def _close_in(walk: Walk, constraint: Constraint, earlier: Point, point: Point) -> Point:
    """Secant steps between two points on either side, with a bisection after each that lags."""
    low, high = sorted([earlier.alpha, point.alpha])
    # They were only solved to tol, so the answer may lie just outside them.
    low, high, lagging = low * OVERSHOOT, high / OVERSHOOT, False
    for _ in range(MAX_STEPS):
        alpha = _secant(constraint, earlier, point)
        bisect = lagging or not low < alpha < high
        earlier, point = point, walk.refine((low + high) / 2 if bisect else alpha)
        excess = constraint.excess(point)
        low, high = (low, point.alpha) if excess > 0 else (point.alpha, high)
        if _meets(walk, constraint, point) or high - low <= EXACT_TOL * high:
            break
        lagging = not bisect and abs(excess) > abs(constraint.excess(earlier)) / 2
    return point


def _secant(constraint: Constraint, earlier: Point, point: Point) -> float:
    """The alpha, or 0, at which the line through two points has no excess; NaN if it is level."""
    before, now, power = constraint.excess(earlier), constraint.excess(point), constraint.power
    if before == now:
        return np.nan
    root = 1 + ((earlier.alpha / point.alpha) ** power - 1) * now / (now - before)
    return point.alpha * max(root, 0) ** (1 / power)


def _meets(walk: Walk, constraint: Constraint, point: Point, share: float = EXACT_TOL) -> bool:
    rounding = share * max(constraint.sides(point)) + constraint.is_loss * walk.rounding(point)
    return abs(constraint.excess(point)) <= rounding
