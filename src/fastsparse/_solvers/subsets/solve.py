"""From a problem to its best subsets, each with a true gap.

A Gram matrix loses the residual if one column explains nearly all of y, and loses what nearly
dependent columns could explain together. Either is cured by branching on such a column. Where it
is left out, the trouble is gone. Where it is kept, the rows give what it leaves of y and of the
other columns, and those have a Gram matrix with all its digits.
"""

from dataclasses import dataclass, replace
from time import monotonic

import numpy as np

from fastsparse import _strategy as strategy
from fastsparse._arrays import Floats, Indices
from fastsparse._blas import one_blas_thread
from fastsparse._design.dense import DenseMatrix
from fastsparse._penalties.elastic_net import ElasticNet
from fastsparse._solvers.problem import Observations, Problem, column_moments
from fastsparse._solvers.refinement.active_set import ActiveSet, Refined
from fastsparse._solvers.refinement.dual import NewtonStep
from fastsparse._solvers.refinement.objective import Objective, Point
from fastsparse._solvers.solutions import DenseSolutions, Solutions, as_reports
from fastsparse._solvers.subsets.goal import Goal
from fastsparse._solvers.subsets.on_gram import Attempt
from fastsparse._solvers.subsets.pool import ridge_terms
from fastsparse._team import Team

CLOSE = 1e-2  # of a term's square: with less left of y, taking that column out gains digits
MOST_NEAR, MOST_BRANCHES = 6, 64  # each nearly dependent column at least doubles the branches
REMAINDERS_SHARE = 0.2  # of the memory budget, for the remainders of all the columns
PRESENT = 1e-100  # a coefficient that puts its column in a refit


@dataclass(frozen=True)
class Found:
    """For each size, or for the price: the best subset, and a bound on the least objective."""

    supports: list[Indices]
    objectives: Floats
    bounds: Floats

    def padded(self, count: int) -> Found:
        """With no subset for the sizes that the kept columns exceed."""
        none = np.full(count - len(self.supports), np.inf)
        supports = [np.empty(0, np.intp)] * len(none) + self.supports
        return Found(supports, np.append(none, self.objectives), np.append(none, self.bounds))

    def __or__(self, other: Found) -> Found:
        pairs = zip(self.supports, other.supports, self.objectives <= other.objectives, strict=True)
        return Found(
            [ours if is_better else theirs for ours, theirs, is_better in pairs],
            np.minimum(self.objectives, other.objectives),
            np.minimum(self.bounds, other.bounds),
        )


def solve_subsets(problem: Problem, goal: Goal, team: Team) -> Solutions:
    started = monotonic()
    with one_blas_thread():
        root = Attempt.of(problem, goal, team)
        models = root.models
        if problem.has_rows and (models.flags.any() or len(root.near)):
            models = Branching(problem.on_rows(), goal, started, team).solve(root)
    team.progress.advance(1)
    return models.compressed()


class Branching:
    def __init__(self, problem: Problem, goal: Goal, started: float, team: Team) -> None:
        self._problem, self._data = problem, problem.observations.without_idle_rows()
        self._goal, self._started, self._team = goal, started, team
        self._scales = ridge_terms(1, column_moments([problem], team)[1][0], problem.standardize)
        self._objective = Objective(problem, ElasticNet.ridge(self._scales), MOST_BRANCHES, team)
        self._objective.alpha, self._price = goal.l2, goal.alpha or 0.0
        self._active_set, self._branches = ActiveSet(self._objective, goal.tol), 0
        self._count = len(goal.sizes) if goal.alpha is None else 1
        # If not, only y is replaced. That serves the search, and proves nothing.
        size = 8 * self._objective.p * self._objective.rows.y.size
        self._replaces_x = size <= REMAINDERS_SHARE * strategy.memory_budget()

    def solve(self, root: Attempt) -> DenseSolutions:
        keep, goal = self._goal.keep, self._goal
        found = (
            self._branch(keep, keep[:0], goal)
            if len(keep)
            else self._settle(root, keep, keep, goal, 0.0)
        )
        points = [self._refit(support)[0] for support in found.supports]
        values = np.array([point.values for point in points])
        coefs, intercepts = values[:, :-1].copy(), values[:, -1].copy()
        objectives = [point.objective for point in points] + self._price * (coefs != 0).sum(axis=1)
        gaps = [
            Refined(replace(point, objective=own), own - bound, 0).gap(self._goal.tol)
            for point, own, bound in zip(points, objectives, found.bounds, strict=True)
        ]
        reports = as_reports([point.loss for point in points], objectives, gaps, root.models.n_iter)
        return DenseSolutions(
            root.models.alphas, np.arange(coefs.shape[1]), coefs, intercepts, reports
        )

    def _branch(self, kept: Indices, dropped: Indices, goal: Goal) -> Found:
        """The subsets that have all of kept, and none of dropped."""
        self._branches, taken = self._branches + 1, len(kept) - len(goal.keep)
        if goal.sizes[-1] < taken:
            return Found([], np.empty(0), np.empty(0)).padded(self._count)
        sizes = range(max(goal.sizes[0] - taken, 0), goal.sizes[-1] - taken + 1)
        own = replace(goal, sizes=sizes, time_limit=self._time_left())
        (point, step) = self._refit(kept)
        if self._replaces_x:
            problem = self._remainders(point, step, np.append(kept, dropped))
            attempt = Attempt.of(problem, replace(own, keep=kept[:0]), self._team)
            return self._settle(attempt, kept, dropped, goal, self._price * len(kept))
        data = replace(self._data, y=step.dual[0] / self._data.unit_weights())
        attempt = Attempt.of(replace(self._problem, data=data), replace(own, keep=kept), self._team)
        attempt.models.gaps[:], attempt.models.flags[:] = 1, 1
        return self._settle(attempt, kept, dropped, goal, 0.0)

    def _settle(
        self, attempt: Attempt, kept: Indices, dropped: Indices, goal: Goal, paid: float
    ) -> Found:
        """What an attempt found, or else what branching on its troublesome column finds."""
        models, near = attempt.models, attempt.near
        supports = [np.union1d(kept, models.columns[coef != 0]) for coef in models.coefs]
        objectives, bounds = models.objectives + paid, models.objectives * (1 - models.gaps) + paid
        bounds[(models.sizes > 1) & attempt.has_unseen] = 0
        pivot = int(near[-1]) if 0 < len(near) <= MOST_NEAR else None
        for k in models.flags.nonzero()[0]:
            point = self._refit(supports[k])[0]
            objectives[k] = point.objective + self._price * len(supports[k])
            terms = attempt.terms[k] * ~np.isin(models.columns, kept)
            # With as many columns as half the rows, a close fit is the search's own doing.
            is_small = 2 * len(supports[k]) <= max(self._data.n_rows, 2 * MOST_NEAR)
            is_close = point.objective < CLOSE * terms.max() ** 2
            if is_small and is_close and (point.objective > point.floor or self._price):
                pivot = int(models.columns[terms.argmax()])
        found = Found(supports, objectives, bounds).padded(self._count)
        if pivot is None or self._branches >= MOST_BRANCHES:
            return found
        inside = self._branch(np.append(kept, pivot), dropped, goal)
        if not self._replaces_x:
            return inside | found
        # A column that explains y is seldom worth leaving out, so that proof gets less effort.
        lesser = replace(goal, for_fold=goal.for_fold or bool(models.flags.any()))
        return inside | self._branch(kept, np.append(dropped, pivot), lesser)

    def _refit(self, support: Indices) -> tuple[Point, NewtonStep]:
        values = np.zeros(self._objective.p + 1)
        values[support] = PRESENT
        point, step = self._active_set.refit(self._objective.at(values))
        point.values[np.abs(point.values) == PRESENT] = 0
        return point, step

    def _remainders(self, point: Point, step: NewtonStep, gone: Indices) -> Problem:
        """What the step's members leave of y and of X, with a row for each one's ridge term."""
        objective, curvature = self._objective, step.basis.curvature
        roots, first = np.sqrt(objective.rows.weights), len(step.members)
        columns = np.zeros((objective.p, len(roots) + first))
        for members, basis, left in step.remainders(
            objective, np.setdiff1d(objective.norms[:-1].nonzero()[0], gone)
        ):
            left = basis.orthogonal(left)
            penalty_moves = curvature.root_times(left.directions[:, :first])
            columns[members[first:]] = np.hstack([left.moves[:, 0] * roots, penalty_moves])
        ridge_rows = curvature.root_times(point.values[step.members] + step.direction)
        y = np.append(step.dual[0] / roots, -ridge_rows) * np.sqrt(columns.shape[1])
        columns *= np.sqrt(len(y) / self._scales)[:, None]
        return Problem(Observations(DenseMatrix(columns.T), y, None), False, False)

    def _time_left(self) -> float | None:
        limit = self._goal.time_limit
        return None if limit is None else max(limit - (monotonic() - self._started), 0) / 2
