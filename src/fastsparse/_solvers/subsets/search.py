"""The search: swaps on a pool, which grows until a pass over X finds no swap that would help."""

import numpy as np

from fastsparse._arrays import Indices
from fastsparse._kernels.penalties.bridge import BridgeKernel
from fastsparse._kernels.solvers.cholesky import Factor
from fastsparse._kernels.solvers.coordinate_descent import Solver
from fastsparse._kernels.solvers.meter import Meter
from fastsparse._kernels.solvers.quadratics import GramQuadratic
from fastsparse._kernels.subsets.swaps import Search
from fastsparse._solvers.solutions import REPORTED
from fastsparse._solvers.subsets.goal import Records
from fastsparse._solvers.subsets.pool import Pool
from fastsparse._team import Team

# Sizes past the largest that is wanted: backward steps from them escape the greedy choices.
OVERSHOOT, MOST_OVERSHOOT, OVERSHOOT_SHARE = 2, 8, 0.1

# On the way to a size up to this, every size gets swaps. Beyond, that would take most of the time,
# and only the last few do.
MOST_SWAPPED, LAST_SWAPPED = 48, 4

# While more columns than this want in, the records are rough, and a few sizes show which to admit.
FEW_VIOLATORS, ROUGH_SIZES = 400, 2
MAX_ROUNDS = 50  # each is a pass over X; about 5 are usual

# Restarts find better subsets, ever more rarely. Together they get this share of the work of a pass
# over X, in entries of their tableaus, or this much if that is more.
RESTART_SHARE, LEAST_RESTART_WORK = 0.06, 2e5
MOST_RESTARTS, MOST_RESTARTS_IN_ALL = 200, 400  # for one size, and for all of them

THRESHOLDS = np.geomspace(0.7, 1e-3, 40)  # for a unit y; a column enters at √2 times its level


class Searcher:
    def __init__(self, pool: Pool, kept: int, most: int, team: Team) -> None:
        """No subset needs more than most columns beside the kept ones."""
        self._pool, self._kept, self._most = pool, kept, most
        self._meter = Meter(team.checkpoint)
        self.records = Records()
        self.rounds = 0

    def compiled(self, first_swapped: int = 0) -> Search:
        scaled, records = self._pool.scaled, self.records
        arrays = records.supports, records.counts, records.rss
        return Search(scaled.gram, scaled.linear, self._kept, *arrays, first_swapped, self._meter)

    def find_sizes(self, sizes: range) -> None:
        largest = sizes[-1]
        overshoot = min(OVERSHOOT + int(OVERSHOOT_SHARE * largest), MOST_OVERSHOOT)
        self._improve(largest + overshoot, sizes)

    def find_priced(self, price: float) -> None:
        """Search ever more sizes, until they go well past the best at this price for a column."""
        top = 8
        while True:
            top = min(top, self._most)
            self._improve(top, range(top, top + 1))
            objectives = self.records.objectives(price)
            best = int(objectives.argmin())
            if top >= min(self._most, 1.2 * best + 6) or price * top >= objectives[best]:
                break
            top += 8 + top // 2
        self._improve(top, range(max(best - 2, 0), best + 3))

    def _improve(self, top: int, wanted: range) -> None:
        """Search the sizes up to top, until no swap improves any up to the last that is wanted."""
        records = self.records
        records.extend(min(top, self._most))
        scanned = np.full(records.top + 1, np.inf)  # each size's RSS when it was last scanned
        first = 0 if wanted.start <= MOST_SWAPPED else wanted.start - LAST_SWAPPED
        rough, restarted = True, False
        for _ in range(MAX_ROUNDS):
            sizes = (records.rss != scanned)[1:].nonzero()[0] + 1
            if rough:
                sizes = np.sort(sizes[:: -1 - len(sizes) // ROUGH_SIZES])
            else:
                sizes = sizes[(first <= sizes) & (sizes < wanted.stop)]
            scanned[sizes] = records.rss[sizes]
            violators = self._pool.grow(records, sizes, rough) if len(sizes) else 0
            if restarted and not violators:
                return
            self.rounds += 1
            before, search = records.rss.sum(), self.compiled(first)
            search.settle()
            rough = rough and violators > FEW_VIOLATORS and bool(records.rss.sum() < before)
            if not (rough or restarted):
                for support in self._thresholded():
                    search.start_from(support)
                search.restart(self._restarts(wanted))
                restarted = True
            elif records.rss.sum() == before:
                return

    def _thresholded(self) -> list[Indices]:
        """The subsets along a path of hard thresholds, which forward steps would not meet."""
        scaled, kept, top = self._pool.scaled, self._kept, self.records.top
        size, count = len(scaled.linear), len(THRESHOLDS)
        quadratic = GramQuadratic(scaled.gram, scaled.linear, 1)
        penalty = BridgeKernel(
            np.array([np.arange(size) >= kept, np.ones(size), np.zeros(size)]), q=0
        )
        coefs = np.zeros((count, size))
        Solver(quadratic, penalty, Factor(), np.zeros(size), self._meter).follow(
            THRESHOLDS**2, np.full(count, 1e-2), np.zeros(size), np.nan, np.nan, 2, kept + top,
            np.inf, coefs, np.empty((count, REPORTED)), np.zeros(size, bool),
        )  # fmt: skip
        supports = (kept + coef[kept:].nonzero()[0] for coef in coefs)
        return list({len(s): s for s in supports if 1 < len(s) <= top}.values())

    def _restarts(self, wanted: range) -> Indices:
        """The size of each restart. Small sizes get more, because theirs are cheaper."""
        sizes = np.arange(max(wanted.start, 2), min(wanted.stop, self.records.top + 1))
        shares = max(len(sizes), 1)
        work = max(RESTART_SHARE * self._pool.pass_work, LEAST_RESTART_WORK) / shares
        counts = work / ((sizes + 4) * len(self._pool.columns))
        most = min(MOST_RESTARTS, MOST_RESTARTS_IN_ALL // shares + 1)
        return sizes.repeat(np.clip(counts, 1, most).astype(np.intp))
