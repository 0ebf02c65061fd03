"""One problem's progress along its grid, a stretch of penalties for each pass over X."""

import numpy as np

from fastsparse._arrays import Floats, Mask
from fastsparse._design.matrix import Matrix
from fastsparse._kernels.solver import ROUNDING_FLOOR
from fastsparse._solvers.grid import DefaultGrid, add_waypoints
from fastsparse._solvers.problem import Solutions, Stretch
from fastsparse._solvers.screening import Gradient, Scan, Screen
from fastsparse._solvers.working_set import GatheredSet

# A stretch covers this much of log(alpha): longer ones need fewer passes, but forecast worse.
FIRST_SPAN, LEAST_SPAN, MOST_SPAN = 0.5, 0.1, 0.8
MAX_STRETCH = 16

MARGIN = 0.3  # columns forecast within this share of the span of their threshold are admitted too
LEAST_INTAKE = 48  # columns that may always be admitted at once; beyond, as many as the support
IDLE_PRESSURE = 0.8  # of the level for admission; an unused member below it may be dropped
IDLE_SHARE = 0.25  # dropping is a copy of the working set, so it waits until this share is idle

WAYPOINT_TOL = 1e-2
INNER_SHARE = 0.9  # of tol, for the gap on the working set; the rest is for the columns outside


class Run:
    """Alternates `advance`, which returns residuals to scan, and `review` of their scan."""

    def __init__(
        self, matrix: Matrix, working_set: GatheredSet, grid: Floats | DefaultGrid
    ) -> None:
        self._matrix, self._set, self._grid = matrix, working_set, grid
        self._effort = working_set.effort
        self._screen = Screen(matrix, working_set.penalty, working_set.team)
        self._required = np.broadcast_to(working_set.penalty.required(), matrix.shape[1])
        self._warm_start = self._effort.warm_start
        self._stretch: Stretch | None = None  # None until the first scan has located the start
        self._accepted: list[Solutions] = []
        self._earlier: Gradient | None = None
        self._span = FIRST_SPAN
        self._position = self._stop = 0
        self.finished = False
        working_set.admit(self._required.nonzero()[0])

    def solutions(self) -> Solutions:
        return Solutions.join(self._accepted)

    def advance(self) -> Floats:
        if self._stop:
            rows = slice(self._position, self._stop)
            self._stretch = self._set.solve(self._alphas[rows], self._tols[rows])
            return self._set.residuals(self._stretch.coefs)
        if self._warm_start is not None and not isinstance(self._grid, DefaultGrid):
            self._set.admit(np.setdiff1d(self._warm_start.nonzero()[0], self._set.columns))
            self._set.restart(self._warm_start[self._set.columns])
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
        start = start or self._levels[0]
        ahead = self._next_stretch(start)
        self._screen.look(scan, np.array([start]), ahead, None)
        self._earlier = Gradient(start, scan.lengths[0], scan.estimates[0])
        self._admit(1.0, LEAST_INTAKE)

    def _exact_start(self, scan: Scan, start: float) -> float:
        """Only the working set's gradients are exact, so bring in every contender."""
        level = np.array([start or np.finfo(float).tiny ** 0.25])
        self._screen.look(scan, level, level[0], None)
        self._admit(0.5, LEAST_INTAKE)
        level[0] = self._set.start_alpha() or level[0]
        self._screen.look(scan, level, level[0], None)
        self._set.admit(self._screen.check(scan, level, self._set.columns)[1])
        return self._set.start_alpha()

    def _next_stretch(self, level: float) -> float:
        """Choose where the next stretch stops, and return its last level."""
        levels = self._levels[self._position :][:MAX_STRETCH]
        reach = min(level, levels[0] / 0.9) * np.exp(-self._span)
        count = max(1, int((levels >= reach).sum()))
        self._stop = self._position + count
        return levels[count - 1]

    def _accept(self, scan: Scan, stretch: Stretch) -> None:
        """Keep the solutions up to the first that a column outside refutes; prepare the next."""
        first, count = self._position, len(stretch.alphas)
        levels, asked = self._levels[first:][:count], self._asked[first:][:count]
        self._position = min(first + count, len(self._levels) - 1)
        ahead = self._next_stretch(levels[-1])
        middle = count // 2 - 1
        if middle >= 0:
            self._earlier = Gradient(levels[middle], scan.lengths[middle], scan.estimates[middle])
        self._screen.look(scan, levels, ahead, self._earlier)
        self._earlier = Gradient(levels[-1], scan.lengths[-1], scan.estimates[-1].copy())

        proved, violators = count, np.empty(0, np.intp)
        if asked.any():
            pressures, violators = self._screen.check(scan, levels, self._set.columns)
            proved = self._extend_proof(stretch, pressures, asked)
        self._keep_solutions(stretch[asked[:proved].nonzero()[0]])
        self.finished |= first + proved == len(self._levels)
        if self.finished:
            return

        cut = 1 - MARGIN * min(np.log(levels[-1] / ahead), MOST_SPAN)
        intake = max(LEAST_INTAKE, int(np.count_nonzero(self._set.coef)))
        if proved < count:
            self._set.restart(stretch.coefs[proved])
            self._span = max(self._span * 0.7, LEAST_SPAN)
            self._position = first + proved
            self._next_stretch(levels[max(proved - 1, 0)])
            self._screen.forecast[violators] += 1000  # they go first
            intake = max(intake, len(self._set.columns) // 2)
        else:
            self._span = min(self._span * 1.2, MOST_SPAN)
            self._drop_idle(IDLE_PRESSURE * cut)
        self._admit(cut, intake)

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

    def _keep_solutions(self, stretch: Stretch) -> None:
        limit = self._effort.max_features
        if limit is not None and len(stretch.alphas) and stretch.sizes[-1] > limit:
            stretch, self.finished = stretch[:-1], True
        self._accepted.append(stretch.compressed())

    def _admit(self, cut: float, intake: int) -> None:
        """Bring in the columns with a forecast above cut, or the highest if they are too many."""
        forecast = self._screen.forecast
        forecast[self._set.columns] = 0
        candidates = (forecast > cut).nonzero()[0]
        if len(candidates) > intake:
            candidates = np.sort(candidates[forecast[candidates].argpartition(-intake)[-intake:]])
        self._set.admit(candidates)

    def _drop_idle(self, cut: float) -> None:
        members = self._set.columns
        used = (self._set.coef != 0) | (self._screen.forecast[members] > cut)
        kept = (used | self._required[members]).nonzero()[0]
        if len(members) - len(kept) > max(IDLE_SHARE * len(members), LEAST_INTAKE):
            self._set.keep(kept)
