"""What the verbs and cross-validation ask of an estimator."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Self

from fastsparse._estimators.extension import Curves
from fastsparse._results.path import Path
from fastsparse._solvers.problem import Observations, Problem
from fastsparse._solvers.solutions import DenseSolutions, Solutions
from fastsparse._solvers.task import PathState
from fastsparse._team import Team


class Estimator[Solved: (Solutions, DenseSolutions)](ABC):
    """Fits a sequence of models, from the simplest to the most complex, to any rows."""

    team: Team
    is_convex = True  # so that a gap above tol is a failure, to be warned of
    resumes = False  # whether a longer grid goes on from states, and leaves the earlier models be

    @abstractmethod
    def uses_gram(self, data: Observations, for_folds: bool) -> bool:
        """Whether its problems are better given as statistics. It must take rows regardless.

        Folds share the work of forming them.
        """

    @abstractmethod
    def solve(self, problem: Problem, states: Sequence[PathState] = ()) -> Solved:
        """The models on all rows. It may use a state, to go on when the grid is `extended`."""

    @abstractmethod
    def solve_folds(
        self, problems: Sequence[Problem], whole: Solved, states: Sequence[PathState]
    ) -> list[Solved]:
        """For each problem, a model for each of those that `solve` gave."""

    @abstractmethod
    def paths(self, problem: Problem, solved: Solved) -> Sequence[Path | None]:
        """The result for each of the `variants` on all rows; None for one with no models."""

    def path(self, problem: Problem) -> Path:
        """The first variant on all rows, without cross-validation."""
        if isinstance(problem.data, Observations) and self.uses_gram(problem.data, for_folds=False):
            problem = problem.on_gram(self.team)
        path = self.paths(problem, self.solve_alone(problem))[0]
        assert path is not None
        return path

    def solve_alone(self, problem: Problem) -> Solved:
        """As `solve`, when no held-out loss will say how far to go."""
        return self.solve(problem)

    def variants(self, problems: Sequence[Problem], solved: Sequence[Solved]) -> list[list[Solved]]:
        """Each problem's models for each value of a second parameter that needs no new path.

        A variant ends before its first model that has no finite fit.
        """
        return [[own] for own in solved]

    def staged(self, problem: Problem) -> Self:
        """The same estimator with the end of its grid put off, if that may prove needless."""
        return self

    def unstaged(self) -> Self:
        return self

    def could_end(self, problem: Problem, solved: Solved, curves: Curves) -> bool:
        """Whether the end of its grid is put off, and the held-out loss has clearly turned up."""
        return False

    def scout(self, problems: Sequence[Problem], done: Sequence[Solutions]) -> list[Solutions]:
        """A few rough models along what is put off, for folds that have come so far."""
        raise NotImplementedError

    def extended(self, problem: Problem, solved: Solved, curves: Curves) -> Self | None:
        """The same estimator on a grid that goes further, if it may and should."""
        return None

    def above(self, solved: Solved) -> Self | None:
        """The same estimator at a few alphas above its default grid, if that has a start."""
        return None

    def without_zero(self) -> Self | None:
        """The same estimator without an alpha of 0, if it has that and others."""
        return None

    @abstractmethod
    def limit(self, solved: Solved) -> str | None:
        """The option by which the user ended these models, if any."""
