"""The kind of working set that suits a problem."""

from collections.abc import Sequence

from fastsparse._design.sums import Sums
from fastsparse._solvers.penalties.penalty import Penalty
from fastsparse._solvers.problem import Effort, Observations, Problem
from fastsparse._solvers.sets.gathered import GatheredSet
from fastsparse._solvers.sets.likelihood import LEAST_PART, LikelihoodSet
from fastsparse._solvers.sets.screened import ScreenedSet
from fastsparse._solvers.sets.summed import SummedSet
from fastsparse._solvers.sets.working_set import WorkingSet
from fastsparse._team import Team


def open_sets(
    problems: Sequence[Problem], penalty: Penalty, n_alphas: int, effort: Effort, team: Team
) -> Sequence[WorkingSet]:
    """A working set for each problem."""
    sums = [problem.data for problem in problems if isinstance(problem.data, Sums)]
    rows = [problem.data for problem in problems if isinstance(problem.data, Observations)]
    fit_intercept = problems[0].fit_intercept
    if rows:
        rows[0].matrix.survey(team)
    penalties = penalty.adapted(problems, team)
    if rows:
        pairs = zip(rows, penalties, strict=True)
        sets = [
            screened_set(data, fit_intercept, own, n_alphas, effort, team) for data, own in pairs
        ]
        for working_set in sets:
            if isinstance(working_set, LikelihoodSet) and n_alphas >= LEAST_PART:
                working_set.admit_few()
        return sets
    return [
        SummedSet(data, fit_intercept, own, effort, team)
        for data, own in zip(sums, penalties, strict=True)
    ]


def screened_set(
    data: Observations,
    fit_intercept: bool,
    penalty: Penalty,
    n_alphas: int,
    effort: Effort,
    team: Team,
) -> ScreenedSet:
    if data.family.is_least_squares:
        return GatheredSet(data, fit_intercept, penalty, effort, team)
    return LikelihoodSet(data, fit_intercept, penalty, effort, team, n_alphas)
