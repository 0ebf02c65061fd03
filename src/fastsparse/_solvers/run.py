"""One problem's progress along its grid, a stretch of penalties for each pass over X."""

import numpy as np

from fastsparse._arrays import Estimates, Floats, Indices, Mask
from fastsparse._design.matrix import Scannable
from fastsparse._kernels.solver import ROUNDING_FLOOR
from fastsparse._solvers.grid import DefaultGrid, add_waypoints
from fastsparse._solvers.groups import screen_for
from fastsparse._solvers.problem import Solutions, Stretch
from fastsparse._solvers.screening import Gradient, Scan
from fastsparse._solvers.working_set import ScreenedSet

# A stretch goes as far as the forecast has a budget of columns enter: as many as cost one pass,
# within limits, plus a share of the support. Longer ones need fewer passes, but forecast worse.
FEWEST_ENTRANTS, MOST_ENTRANTS, ENTRANTS_SHARE = 16, 1000, 0.3
ROUND_WORK = 4e6  # of the Python around each pass
# Estimates are held for every column at each penalty of a stretch: at most so many penalties in
# one run, and about so many estimates in all the runs that share a scan.
MAX_STRETCH, MOST_ESTIMATES = 16, 100_000_000
MOST_DOUBT = 3  # counts refuted stretches, less those that stood; above 1, stretches are cut short

# For each column forecast to enter, this many of the likeliest are admitted, and a few more. An
# extra one costs its row of the Gram matrix; a missed one, the rest of the stretch and a pass.
INTAKE, SPARE_INTAKE = 2.0, 16
SPARE_SHARE = 0.1  # of the columns that would cost one pass, if that is more

ALL_SHARE = 0.7  # of the columns; once so many are in, the rest cost less than checking them

# Dropping columns copies the working set, so it waits until this many and this share are idle.
IDLE_COUNT, IDLE_SHARE = 100, 0.05

WAYPOINT_TOL = 1e-2
INNER_SHARE = 0.9  # of tol, for the gap on the working set; the rest is for the columns outside


class Run:
    """Alternates `advance`, which returns residuals to scan, and `review` of their scan.

    A review only chooses the next `columns`, so that the columns of all n_runs can be read at once.
    """

    def __init__(
        self, matrix: Scannable, working_set: ScreenedSet, grid: Floats | DefaultGrid, n_runs: int
    ) -> None:
        self._matrix, self._set, self._grid = matrix, working_set, grid
        self._effort = working_set.effort
        self._screen = screen_for(matrix, working_set.penalty, working_set.team)
        self._required = np.broadcast_to(working_set.penalty.required(), matrix.shape[1])
        self._warm_start = self._effort.warm_start
        self._stretch: Stretch | None = None  # None until the first scan has located the start
        self._accepted: list[Solutions] = []
        self._span = 1.0  # of log(alpha), for the next stretch
        self._position = self._stop = 0
        self._longest = min(max(MOST_ESTIMATES // (n_runs * matrix.shape[1]), 2), MAX_STRETCH)
        self._trusted, self._doubt = self._longest, 0
        self._most_entrants = MOST_ENTRANTS / n_runs**0.5  # all their working sets are held at once
        self.finished, self._intake = False, np.empty(0, np.intp)
        self._admit(self._required.nonzero()[0])

    def columns(self) -> Indices:
        """Those that the next `advance` will work on."""
        return np.concatenate([self._set.columns, self._intake])

    def solutions(self) -> Solutions:
        return Solutions.join(self._accepted)

    def advance(self) -> Floats:
        """Solve the next stretch. Once every column is a member, no scan is needed to finish."""
        self._set.admit(self._intake)
        while self._stop and not self.finished:
            rows = slice(self._position, self._stop)
            self._stretch = self._set.solve(self._alphas[rows], self._tols[rows])
            if len(self._set.columns) < self._matrix.shape[1]:
                return self._set.residuals(self._stretch.coefs)
            self._take(self._stretch, len(self._stretch.alphas))
            self._stop = len(self._levels)
        if self.finished:
            return np.empty(0)
        if self._warm_start is not None and not isinstance(self._grid, DefaultGrid):
            self._admit(self._warm_start.nonzero()[0])
            self._set.start_from(self._warm_start[self._set.columns])
        elif len(self._set.columns):
            self._set.solve_start()
        return self._set.residuals(self._set.coef[None])

    def review(self, scan: Scan) -> None:
        if self._stretch is None:
            self._plan(scan)
        else:
            self._accept(scan, self._stretch)

    def _plan(self, scan: Scan) -> None:
        """Lay out the penalties from the first scan, and choose the first working set."""
        start = self._screen.largest_pressure(scan)
        if isinstance(self._grid, DefaultGrid):
            start = self._exact_start(scan, start)
            self._grid = self._grid.below(start)
        self._alphas, self._asked = add_waypoints(self._grid, start)
        self._tols = np.where(self._asked, INNER_SHARE * self._effort.tol, WAYPOINT_TOL)
        # Pressures are relative to alpha, so an alpha of 0 is screened as a very small one.
        self._levels = np.maximum(self._alphas, (start or 1.0) * 1e-20)
        self._latest = scan.gradient(0, start or self._levels[0])
        self._prepare(self._latest, np.empty(0, np.intp))

    def _exact_start(self, scan: Scan, start: float) -> float:
        """Only the working set's gradients are exact, so bring in every contender."""
        gradient = scan.gradient(0, start or np.finfo(float).tiny ** 0.25)
        forecast = self._screen.forecast(gradient, gradient, gradient.level)
        forecast[self._set.columns] = 0
        self._admit(_highest(forecast, 1))
        level = np.array([self._set.start_alpha() or gradient.level])
        self._admit(self._screen.check(scan, level, self._set.columns)[1])
        return self._set.start_alpha()

    def _accept(self, scan: Scan, stretch: Stretch) -> None:
        """Keep the solutions up to the first that a column outside refutes; prepare the next."""
        count = len(stretch.alphas)
        levels, asked = (
            self._levels[self._position :][:count],
            self._asked[self._position :][:count],
        )
        proved, violators = count, np.empty(0, np.intp)
        if asked.any():
            pressures, violators = self._screen.check(scan, levels, self._set.columns)
            proved = self._extend_proof(stretch, pressures, asked)
        self._take(stretch, proved)
        if not self.finished:
            middle = count // 2 - 1
            earlier = self._latest if middle < 0 else scan.gradient(middle, levels[middle])
            self._latest = scan.gradient(-1, levels[-1])
            if proved < count:
                self._set.restart(stretch.coefs[proved])
            self._weigh_forecasts(proved, count)
            self._prepare(earlier, violators, may_drop=proved >= (count if self._doubt > 1 else 1))

    def _weigh_forecasts(self, proved: int, count: int) -> None:
        """Once refutations keep coming, go little further than the last stretch stood.

        They do where a concave penalty's solutions jump, which no forecast can see coming.
        """
        self._doubt = (
            min(self._doubt + 1, MOST_DOUBT) if proved < count else max(self._doubt - 1, 0)
        )
        trusted = proved + 1 + (proved < count) if self._doubt > 1 else 2 * self._trusted
        self._trusted = min(trusted, self._longest)

    def _prepare(self, earlier: Gradient, violators: Indices, may_drop: bool = False) -> None:
        """Choose the next stretch, and the working set for it."""
        members = self._set.columns
        in_use = self._screen.companions(members[(self._set.coef != 0) | self._required[members]])
        budget = (self._matrix.scan_work + ROUND_WORK) / self._set.column_work()
        spare = max(SPARE_INTAKE, min(SPARE_SHARE * budget, self._most_entrants))
        budget = min(max(budget, FEWEST_ENTRANTS), self._most_entrants)
        budget += ENTRANTS_SHARE * len(in_use)
        budget = min(budget, 100 + abs(self._matrix.shape[0] - len(in_use)) / 3)  # it stops near n
        levels = self._levels[self._position :][: self._trusted]
        count = 0
        for _ in range(4):
            reach = self._latest.level * np.exp(-self._span)
            count, last_count = max(1, int((levels >= reach).sum())), count
            if count == last_count:
                break
            forecast = self._screen.forecast(self._latest, earlier, levels[count - 1])
            forecast[in_use] = 0
            entrants = int(np.count_nonzero(forecast > 1))
            room = budget / (entrants + 1)
            if 0.7 < room < 2 or count == (1 if room < 1 else len(levels)):
                break
            self._span = min(max(self._span * min(max(room, 0.1), 6) ** 0.5, 0.04), 8)
        self._stop = self._position + count

        forecast[violators] += 1000  # they go first
        entrants = max(entrants, len(violators))
        intake = int(max(spare, SPARE_INTAKE + INTAKE * min(entrants, budget + len(members) / 2)))
        likely = _highest(forecast, intake)
        if len(in_use) + len(likely) > ALL_SHARE * len(forecast):
            likely = np.arange(len(forecast))
        wanted = np.zeros(len(forecast), bool)
        wanted[in_use] = wanted[self._screen.companions(likely)] = True
        kept = wanted[members].nonzero()[0]
        if may_drop and len(members) - len(kept) > IDLE_COUNT + IDLE_SHARE * len(members):
            self._set.keep(kept)
        self._intake = self._outsiders(likely)

    def _admit(self, columns: Indices) -> None:
        self._set.admit(self._outsiders(columns))

    def _outsiders(self, columns: Indices) -> Indices:
        """Those of these columns and their companions that are not members yet."""
        if not len(columns):
            return columns
        columns, outside = self._screen.companions(columns), np.ones(self._matrix.shape[1], bool)
        outside[self._set.columns] = False
        return columns[outside[columns]]

    def _extend_proof(self, stretch: Stretch, pressures: Floats, asked: Mask) -> int:
        """Widen each gap from the working set to all columns; count the solutions that stand.

        Dividing the dual point by the largest pressure P > 1 makes it feasible everywhere. The
        dual is concave and at least 0 at 0, so that costs at most 1 - 1/P of the objective.
        """
        gaps, tol = stretch.gaps, self._effort.tol
        hopeless = gaps > tol  # the solver gave up, and more columns would not help it
        perfect = stretch.objectives <= ROUNDING_FLOOR * self._set.null_loss
        gaps += 1 - 1 / np.maximum(pressures, 1)
        np.minimum(gaps, ~perfect, out=gaps)
        refuted = (gaps > tol) & asked & ~hopeless
        return int(refuted.argmax()) if refuted.any() else len(gaps)

    def _take(self, stretch: Stretch, count: int) -> None:
        """Move past this many solutions, keeping those that were asked for."""
        stretch = stretch[self._asked[self._position :][:count].nonzero()[0]]
        self._position += count
        self.finished = self._position == len(self._levels)
        limit = self._effort.max_features
        if limit is not None and len(stretch.alphas) and stretch.sizes[-1] > limit:
            stretch, self.finished = stretch[:-1], True
        self._set.team.progress.advance(len(stretch.alphas) / len(self._grid))
        self._accepted.append(stretch.compressed())


def _highest(forecast: Estimates, count: int) -> Indices:
    """The columns with the count highest pressures, in order, leaving out those far from 1."""
    for cut in (0.9, 0.6):  # sorting out the few near the top is far quicker than all
        columns = (forecast > cut).nonzero()[0]
        if len(columns) > count:
            return np.sort(columns[forecast[columns].argpartition(-count)[-count:]])
    return columns
