"""A working set that screening fills and prunes, for any loss."""

from abc import abstractmethod
from copy import copy
from typing import Self

import numpy as np

from fastsparse import _strategy as strategy
from fastsparse._arrays import Floats, Indices, aligned_zeros
from fastsparse._design.stacked import stacked
from fastsparse._kernels.design.dense import keep_rows
from fastsparse._kernels.penalties.penalty import PenaltyKernel
from fastsparse._kernels.solvers.cholesky import Factor
from fastsparse._kernels.solvers.meter import Meter
from fastsparse._penalties.penalty import Penalty
from fastsparse._solvers.problem import Effort, Observations
from fastsparse._solvers.sets.outputs import Outputs
from fastsparse._solvers.sets.working_set import WorkingSet
from fastsparse._solvers.solutions import DenseSolutions
from fastsparse._team import Team

# A concave penalty's steps must not depend on what X costs to read, so its working set has a Gram
# matrix up to this size, and never shares its grid among threads.
CONCAVE_GRAM = 4000

GRAM_ROOM = 1.4  # times its size, when a large Gram matrix is moved
MOST_GROWTH = 3  # that is expected of a working set in one batch


class ScreenedSet(WorkingSet):
    """Columns copied from X as screening admits them, with their Gram matrix while that pays."""

    shares_gram = False  # between the outputs, so that it is on the columns and not the members
    held = 0  # the first of those, which the Gram matrix covers so far
    needs_gram = False  # at any cost in time

    def __init__(
        self, data: Observations, fit_intercept: bool, penalty: Penalty, effort: Effort, team: Team
    ) -> None:
        super().__init__(np.empty(0, np.intp), penalty, effort, team)
        self.gathered = data.matrix.gather(data.unit_weights(), fit_intercept)
        self.family, self.matrix = data.family, stacked(data.matrix, data.family.shape)
        self.n_rows = data.n_rows * data.family.n_outputs
        self.n_features = data.matrix.shape[1]
        self.largest_size = self.n_features * data.family.n_outputs
        self.outputs = Outputs(self.n_features, data.family.shape)
        self._gram = aligned_zeros(0, 0)
        self._gather_work = (
            10 * data.matrix.pass_work / self.n_features + 1e5 / data.family.n_outputs**0.5
        )

    @abstractmethod
    def residuals(self, coefs: Floats) -> Floats:
        """The vectors r, a row for each solution, whose X'r are the correlations of all columns."""

    @abstractmethod
    def _grid_workers(self, n_alphas: int) -> int:
        """The threads that should share so many alphas."""

    def admit(self, columns: Indices) -> None:
        if len(columns):
            if len(new := self.outputs.admit(columns)):
                self.gathered.append(new, self.team)
            self.columns = np.concatenate([self.columns, columns])
            zeros = np.zeros(len(columns))
            self.coef = np.concatenate([self.coef, zeros])
            self.earlier = np.concatenate([self.earlier, zeros])

    def keep(self, kept: Indices) -> None:
        """Drop all but the columns at these increasing positions."""
        self.gathered.keep(used := self.outputs.keep(kept))
        self.columns = self.columns[kept]
        self.coef = self.coef[kept]
        self.earlier = self.earlier[kept]
        if self.factor is not None:
            self.factor.renumber(kept)
            self._keep_held(used if self.shares_gram else kept)

    def _keep_held(self, kept: Indices) -> None:
        self.held = int(kept.searchsorted(self.held))
        keep_rows(self._gram, kept[: self.held], True)

    def _gram_size(self) -> int:
        return len(self.gathered if self.shares_gram else self.columns)

    def _pass_work(self) -> float:
        return self.gathered.pass_work * len(self.columns) / max(len(self.gathered), 1)

    def _gram_work(self) -> float:
        return self.gathered.gram_work() * (self._gram_size() / max(len(self.gathered), 1)) ** 2

    def bytes_with(self, n_new: int) -> float:
        """About what it will hold once it has so many more members, with a factor."""
        growth = 1 + n_new / max(len(self.columns), 1)
        size = int(self._gram_size() * min(growth, MOST_GROWTH))
        outgrows = self.factor is not None and size > len(self._gram)
        gram = 8 * max(len(self._gram), outgrows * GRAM_ROOM * size) ** 2
        vectors = strategy.vector_bytes(self.matrix.shape, self.family.is_least_squares)
        return self.gathered.nbytes + 1.5 * gram + vectors

    def column_work(self) -> float:
        """About what one more member would cost over a batch."""
        gram = 2 * self._gram_work() if self.factor is not None else 0
        return gram / max(len(self.columns), 1) + self._gather_work

    def _uses_gram(self) -> bool:
        if not self.penalty.is_convex:
            return self._gram_size() <= CONCAVE_GRAM
        worth = np.inf if self.needs_gram else self._gram_worth()
        return strategy.keeps_gram(self._gram_size(), worth, self.gathered.n_entries)

    def _gram_worth(self) -> float:
        """The most entries that it would pay to have."""
        return self.penalty.gram_preference * self._pass_work()

    def _gram_storage(self) -> Floats | None:
        """Room for the Gram matrix, with what is held of it; or None if it would not pay."""
        if not self._uses_gram():
            self._gram, self.held, self.factor = aligned_zeros(0, 0), 0, None
            return None
        size, held = self._gram_size(), self.held
        self.factor = self.factor or Factor()
        if size > len(self._gram):
            most = self.n_features if self.shares_gram else self.largest_size
            capacity = strategy.capacity(size, self.matrix.shape[0], most)
            capacity = min(capacity, 3 * size if size < 1000 else int(GRAM_ROOM * size))
            grown, old = aligned_zeros(capacity, capacity), self._gram[:held, :held]
            self.team.split(lambda a, b: np.copyto(grown[a:b, :held], old[a:b]), held, 8 * held**2)
            self._gram = grown
        return self._gram

    def patience(self) -> float:
        size = self._gram_size()
        could_have_gram = strategy.keeps_gram(size, np.inf, self.gathered.n_entries)
        if self.factor or not (self.penalty.is_convex and could_have_gram):
            return np.inf
        return self._gram_work() + size**3 / 12 + 100 * size**2

    def solve(
        self, alphas: Floats, tols: Floats, penalty: PenaltyKernel | None = None
    ) -> DenseSolutions:
        is_plain = penalty is None and self.penalty.is_convex and self.effort.max_features is None
        if is_plain and len(alphas) > 1 and (count := self._grid_workers(len(alphas))) > 1:
            batch = self._solve_in_turns(min(count, len(alphas)), alphas, tols)
        else:
            batch = self._solve_alone(alphas, tols, penalty)
        if len(batch.alphas):
            return batch
        # One alpha has cost more without a Gram matrix than forming and factoring one would.
        self.needs_gram = True
        self.restart(self.coef)
        return self._solve_alone(alphas, tols, penalty)

    def _solve_alone(
        self, alphas: Floats, tols: Floats, penalty: PenaltyKernel | None = None
    ) -> DenseSolutions:
        return super().solve(alphas, tols, penalty)

    def _solve_in_turns(self, count: int, alphas: Floats, tols: Floats) -> DenseSolutions:
        """Each thread takes every count-th alpha. This set's own turns end with the last."""
        workers = [self if k == (len(alphas) - 1) % count else self._twin() for k in range(count)]
        parts = self.team.map(
            lambda k: workers[k]._solve_alone(alphas[k::count], tols[k::count]),
            range(count),
            np.inf,
        )
        turns = [k + count * np.arange(len(part.alphas)) for k, part in enumerate(parts)]
        solved = min(len(alphas), *(k + count * len(own) for k, own in enumerate(turns)))
        batch = DenseSolutions.join(parts)[np.concatenate(turns).argsort()[:solved]]
        if 0 < solved < len(alphas):
            self.go_back(batch, -1)
        return batch

    def _twin(self) -> Self:
        """A set at the same solution, on the same gathered columns, for another thread."""
        twin = copy(self)
        twin.coef, twin.earlier = self.coef.copy(), self.earlier.copy()
        twin.meter, twin.factor = Meter(self.team.checkpoint), None
        twin._gram = aligned_zeros(0, 0)
        return twin
