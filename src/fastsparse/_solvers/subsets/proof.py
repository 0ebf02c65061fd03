"""The proof: a tree for each size, and how the allowed effort is shared among them."""

import time
from contextlib import suppress
from math import comb

import numpy as np

from fastsparse._arrays import Floats, Indices
from fastsparse._kernels.solvers.meter import Meter
from fastsparse._kernels.subsets.nodes import Node
from fastsparse._kernels.subsets.tree import MOST_DEPENDENT_COLUMNS, Tree
from fastsparse._solvers.subsets.goal import Goal, Records
from fastsparse._solvers.subsets.pool import Scaled
from fastsparse._team import Team

DEFAULT_WORK = 1e11  # a few seconds
FOLD_WORK = 2e9  # a fold needs a good subset, and nobody sees its gap
CACHED_COLUMNS = 400  # with this many, a node has left the cache and work takes twice as long
WORK_PER_SECOND = 1e11  # more than any machine does: enumerations beyond it are not begun

# Without a ridge term, the bounds prove a path, or one size, of more columns than these only if the
# signal is so clear that a small share of the work is enough.
PATH_COLUMNS, SIZE_COLUMNS, LONG_SHOT_SHARE = 72, 150, 1 / 160

ROUNDING = 1e-14  # of an RSS, for a unit y

EXACT_SHARE = 0.9  # of the effort; the rest narrows the gaps of the sizes that stay unproved
# Trees take turns, each with a slice of work.
LEAST_SLICE, FIRST_SLICE, SLICE_GROWTH = 1e5, 1e8, 16
EXACT_TOL = 1e-6  # a tol this small prunes next to nothing more, so the proof is made exact
MOST_TREE_ENTRIES = 1e8  # in the Gram matrices along one branch; with their inverses, 1.6 GB
MOST_WAITING_ENTRIES = 1e7  # the same, for all the trees that wait for their next slice


class Prover:
    """Raises the records' bounds, and lowers their RSS if a tree meets a better subset."""

    def __init__(self, records: Records, goal: Goal, price: float | None, team: Team) -> None:
        self._records, self._goal, self._price, self._team = records, goal, price, team
        self._tol = 0.999 * goal.tol if goal.tol > EXACT_TOL else 0.0
        self._spent, self._started = 0.0, time.monotonic()
        self._work_limit = self._deadline = np.inf
        self._unprovable: set[int] = set()  # sizes whose trees met columns too near to dependence

    def prove(self, scaled: Scaled, rank: int) -> None:
        """rank is at least that of the columns, without their ridge term."""
        goal, p = self._goal, len(scaled.linear)
        meter = Meter(self._team.checkpoint)
        root = Node.root(
            scaled.gram, scaled.linear, scaled.ridge, len(goal.keep), min(rank, p), meter
        )
        bounded = root.size <= root.rank + MOST_DEPENDENT_COLUMNS
        work = self._allowed_work(root, bounded)
        self._allow(work, EXACT_SHARE)
        if bounded and root.size**3 <= 4 * work:
            with suppress(TimeoutError):
                first, bounds = root.first_bounds(Meter(self._checkpoint)), self._records.bounds
                np.maximum(bounds, first.take(range(len(bounds)), mode="clip"), out=bounds)
        else:
            bounded = bool(goal.l2)
        reach = work if goal.time_limit is None else goal.time_limit * WORK_PER_SECOND
        sizes = [
            size
            for size in self._unproved(range(self._records.top + 1))
            if min(size, root.size) * root.size**2 <= MOST_TREE_ENTRIES
            and (bounded or _enumeration_work(root.size, size) <= reach)
        ]
        self._close_gaps(root, sizes)
        if bounded and not goal.for_fold:
            self._allow(work, 1)
            self._narrow_gaps(root, self._unproved(sizes))

    def _allowed_work(self, root: Node, bounded: bool) -> float:
        goal = self._goal
        if goal.time_limit is not None:
            return np.inf
        work = FOLD_WORK if goal.for_fold else DEFAULT_WORK
        largest = max(self._unproved(goal.sizes), default=0)
        most = SIZE_COLUMNS if len(goal.sizes) == 1 else PATH_COLUMNS
        promising = goal.l2 or (bounded and root.size <= most)
        if promising or _enumeration_work(root.size, largest) <= work:
            return work / (1 + root.size / CACHED_COLUMNS)
        return 0 if goal.for_fold else work * LONG_SHOT_SHARE

    def _allow(self, work: float, share: float) -> None:
        self._work_limit = share * work
        if self._goal.time_limit is not None:
            self._deadline = self._started + share * self._goal.time_limit

    def _checkpoint(self) -> None:
        self._team.checkpoint()
        if time.monotonic() > self._deadline:
            raise TimeoutError

    def _targets(self) -> Floats:
        """The bound that each size needs."""
        rss = self._records.rss
        if self._price is None:
            return (1 - self._tol) * rss
        objectives = self._records.objectives(self._price)
        return (1 - self._tol) * objectives.min() - (objectives - rss)

    def _unproved(self, sizes: range | list[int]) -> list[int]:
        short = self._records.bounds < self._targets() - ROUNDING
        sizes = [size for size in sizes if size in self._goal.sizes and size < len(short)]
        return [size for size in sizes if short[size] and size not in self._unprovable]

    def _affordable(self, work: float, root: Node, sizes: list[int]) -> float:
        """A slice of work for each size, at most this much; 0 if too little is left to use."""
        if not sizes or time.monotonic() > self._deadline:
            return 0
        work = min(work, (self._work_limit - self._spent) / len(sizes))
        return work if work > 2 * root.size**2 + LEAST_SLICE else 0

    def _close_gaps(self, root: Node, sizes: list[int]) -> None:
        """Give the trees ever longer slices of work. One too large to keep must start again."""
        trees: dict[int, Tree] = {}
        least, work = 0.0, self._affordable(FIRST_SLICE, root, sizes)
        while work > least:
            keeps = sum(sizes) * root.size**2 <= MOST_WAITING_ENTRIES
            self._explore(root, sizes, self._targets()[sizes], work, trees if keeps else None)
            sizes, least = self._unproved(sizes), 0 if keeps else 1.5 * work
            work = self._affordable(SLICE_GROWTH * work, root, sizes)

    def _narrow_gaps(self, root: Node, sizes: list[int]) -> None:
        """Bisect for the highest bounds that a slice of work can prove, then raise the slice."""
        work = FIRST_SLICE / 100
        while work := self._affordable(max(work, 100 * root.size**2), root, sizes):
            ceilings = self._targets()[sizes]
            for _ in range(4):
                cutoffs = (self._records.bounds[sizes] + ceilings) / 2
                if self._affordable(work, root, sizes) < work:
                    return
                self._explore(root, sizes, cutoffs, work)
                ceilings = np.where(self._records.bounds[sizes] < cutoffs, cutoffs, ceilings)
            sizes, work = self._unproved(sizes), 4 * work

    def _explore(
        self,
        root: Node,
        sizes: list[int],
        cutoffs: Floats,
        work: float,
        waiting: dict[int, Tree] | None = None,
    ) -> None:
        """The trees do not see each other's results, so threads cannot change the outcome."""
        tol = self._tol if self._price is None else 0  # a price's cutoffs already allow for tol

        def run(task: tuple[int, float]) -> tuple[Indices | None, float, float | None, float]:
            (size, cutoff), meter, bound = task, Meter(self._checkpoint), None
            if time.monotonic() > self._deadline:
                return None, np.inf, None, 0
            tree = (waiting or {}).pop(size, None) or Tree(root, size, self._records.rss[size], tol)
            with suppress(TimeoutError):
                bound = tree.explore(cutoff, meter, work)
            if bound is None and waiting is not None:
                waiting[size] = tree
            return tree.support, tree.rss, bound, meter.work

        shared = min(work, _enumeration_work(root.size, min(sizes[-1], root.size // 2)))
        outcomes = self._team.map(run, list(zip(sizes, cutoffs.tolist(), strict=True)), shared)
        for size, (support, rss, bound, spent) in zip(sizes, outcomes, strict=True):
            self._spent += spent
            if support is not None:
                self._records.offer(size, support, rss)
            if bound == 0:
                self._unprovable.add(size)
            elif bound is not None:
                self._records.prove(size, bound)


def _enumeration_work(p: int, size: int) -> float:
    """The work of a tree that prunes nothing."""
    return float(min(3000 * comb(p, max(size - 2, 0)) + 6 * comb(p, min(size, p)), 10**30))
