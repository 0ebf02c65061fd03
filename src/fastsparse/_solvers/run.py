"""One problem's progress along its grid, a stretch of penalties for each pass over X."""

import numpy as np

from fastsparse._arrays import Floats, Indices, Mask
from fastsparse._design.matrix import Scannable
from fastsparse._kernels.solver import ROUNDING_FLOOR
from fastsparse._solvers.grid import DefaultGrid
from fastsparse._solvers.groups import screen_for
from fastsparse._solvers.planner import Findings, Planner, highest
from fastsparse._solvers.problem import Solutions, Stretch
from fastsparse._solvers.scan import Probe, Scan
from fastsparse._solvers.working_set import ScreenedSet

WAYPOINT_TOL = 1e-2
INNER_SHARE = 0.9  # of tol, for the gap on the working set; the rest is for the columns outside


class Run:
    """Alternates `advance`, which returns a probe to scan, and `review` of their scan.

    A review only chooses the next `columns`, so that the columns of all n_runs can be read at once.
    """

    def __init__(
        self,
        matrix: Scannable,
        working_set: ScreenedSet,
        grid: Floats | DefaultGrid,
        planner: type[Planner],
        n_runs: int,
    ) -> None:
        self._matrix, self._set, self._grid = matrix, working_set, grid
        self._effort = working_set.effort
        self._screen = screen_for(matrix, working_set.penalty, working_set.team)
        self._required = np.broadcast_to(working_set.penalty.required(), matrix.shape[1])
        self._warm_start = self._effort.warm_start
        self._stretch: Stretch | None = None  # None until the first scan has located the start
        self._accepted: list[Solutions] = []
        self._planner = planner(self._screen, working_set, n_runs)
        self._position = self._stop = 0
        self.finished, self._intake = False, np.empty(0, np.intp)
        self._admit(self._required.nonzero()[0])

    def columns(self) -> Indices:
        """Those that the next `advance` will work on."""
        return np.concatenate([self._set.columns, self._intake])

    def solutions(self) -> Solutions:
        return Solutions.join(self._accepted)

    def advance(self) -> Probe | None:
        """Solve the next stretch. Once every column is a member, no scan is needed to finish."""
        self._set.admit(self._intake)
        while self._stop and not self.finished:
            rows = slice(self._position, self._stop)
            self._stretch = self._set.solve(self._alphas[rows], self._tols[rows])
            if len(self._set.columns) < self._matrix.shape[1]:
                residuals = self._set.residuals(self._stretch.coefs)
                return self._screen.probe(residuals, self._levels[rows][: len(residuals)])
            self._take(self._stretch, len(self._stretch.alphas))
            self._stop = len(self._levels)
        if self.finished:
            return None
        if self._warm_start is not None and not isinstance(self._grid, DefaultGrid):
            self._admit(self._warm_start.nonzero()[0])
            self._set.start_from(self._warm_start[self._set.columns])
        elif len(self._set.columns):
            self._set.solve_start()
        return self._screen.probe(self._set.residuals(self._set.coef[None]))

    def review(self, scan: Scan) -> None:
        if self._stretch is None:
            self._begin(scan)
        else:
            self._accept(scan, self._stretch)

    def _begin(self, scan: Scan) -> None:
        """Lay out the penalties from the first scan, and choose the first working set."""
        start = self._screen.largest_pressure(scan)
        if isinstance(self._grid, DefaultGrid):
            start = self._exact_start(scan, start)
            self._grid = self._grid.below(start)
        self._alphas, self._asked = self._planner.lay_out(self._grid, start)
        self._tols = np.where(self._asked, INNER_SHARE * self._effort.tol, WAYPOINT_TOL)
        # Pressures are relative to alpha, so an alpha of 0 is screened as a very small one.
        self._levels = np.maximum(self._alphas, (start or 1.0) * 1e-20)
        self._prepare(scan, np.array([start or self._levels[0]]), 0, np.empty(0, np.intp))

    def _exact_start(self, scan: Scan, start: float) -> float:
        """Only the working set's gradients are exact, so bring in every contender."""
        gradient = scan.gradient(0, start or np.finfo(float).tiny ** 0.25)
        forecast = self._screen.forecast(gradient, gradient, gradient.level)
        forecast[self._set.columns] = 0
        self._admit(highest(forecast, 1))
        level = np.array([self._set.start_alpha() or gradient.level])
        self._admit(self._screen.check(scan, level, self._set.columns)[1])
        return self._set.start_alpha()

    def _accept(self, scan: Scan, stretch: Stretch) -> None:
        """Keep the solutions up to the first that a column outside refutes; prepare the next."""
        count = len(stretch.alphas)
        rows = slice(self._position, self._position + count)
        levels, asked = self._levels[rows], self._asked[rows]
        proved, violators = count, np.empty(0, np.intp)
        if asked.any():
            pressures, violators = self._screen.check(scan, levels, self._set.columns)
            proved = self._extend_proof(stretch, pressures, asked)
        self._take(stretch, proved)
        if not self.finished:
            if proved < count:
                self._set.restart(stretch.coefs[proved])
            self._prepare(scan, levels, proved, violators)

    def _prepare(self, scan: Scan, levels: Floats, proved: int, violators: Indices) -> None:
        """Choose the next stretch, and the columns to admit for it."""
        members, ahead = self._set.columns, slice(self._position, None)
        in_use = self._screen.companions(members[(self._set.coef != 0) | self._required[members]])
        count, likely = self._planner.plan(
            Findings(
                scan, levels, proved, violators, in_use, self._levels[ahead], self._asked[ahead]
            )
        )
        self._stop, self._intake = self._position + count, self._outsiders(likely)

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
        if pressures.max() <= 1:
            return len(gaps)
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
