"""One problem's progress along its grid, a batch of penalties for each pass over X."""

import numpy as np

from fastsparse._arrays import Floats, Indices
from fastsparse._kernels.solvers.coordinate_descent import UNPROVED
from fastsparse._solvers.grid import DefaultGrid
from fastsparse._solvers.screening.planner import Findings, Plan, Planner, highest
from fastsparse._solvers.screening.scan import Probe, Scan
from fastsparse._solvers.screening.screen import Screen
from fastsparse._solvers.sets.screened import ScreenedSet
from fastsparse._solvers.sets.working_set import CONTINUATION_TOL
from fastsparse._solvers.solutions import DenseSolutions, Solutions

NO_COLUMNS: Indices = np.empty(0, np.intp)
INNER_SHARE = 0.9  # of tol, for the gap on the working set; the rest is for the columns outside
PERFECT = 100  # times its rounding error: a shorter residual cannot tell which columns to admit


class Run:
    """Alternates `advance`, which returns a probe to scan, and `review` of their scan.

    A review only chooses the next `columns`, so that the columns of all runs can be read at once.
    """

    _alphas: Floats  # the grid, once the first scan has located the start
    _levels: Floats  # the same, as screening sees it
    _batch: DenseSolutions  # the latest
    batch_work = 0.0  # of solving it
    _last_review: tuple[Scan, Floats] | None = None  # of the batch that ended the grid

    def __init__(
        self, screen: Screen, planner: Planner, working_set: ScreenedSet, grid: Floats | DefaultGrid
    ) -> None:
        self._screen, self._planner, self._set = screen, planner, working_set
        self._grid, self._effort, self._power = grid, working_set.effort, working_set.penalty.power
        self._required = np.broadcast_to(working_set.penalty.required(), screen.matrix.shape[1])
        self._plan: Plan | None = None
        self._accepted: list[Solutions] = []
        self._position, self._intake = 0, NO_COLUMNS
        self.finished = False
        self._admit(self._required.nonzero()[0])

    @property
    def working_set(self) -> ScreenedSet:
        return self._set

    @property
    def nbytes(self) -> float:
        """That the next `advance` will need."""
        return self._set.bytes_with(len(self._intake))

    def resume(self, alphas: Floats) -> None:
        """Go on, after finishing, along these further alphas."""
        self._grid, self._accepted, self._position, self.finished = alphas, [], 0, False
        self._alphas, self._levels = alphas, alphas ** (1 / self._power)
        self._intake = NO_COLUMNS
        if self._last_review:
            scan, levels = self._last_review
            self._prepare(scan, levels, len(levels), NO_COLUMNS)

    def columns(self) -> Indices:
        """Those that the next `advance` will work on."""
        return np.concatenate([self._set.columns, self._intake])

    def solutions(self) -> Solutions | None:
        """Those since it began or resumed."""
        return Solutions.join(self._accepted) if self._accepted else None

    def advance(self) -> Probe | None:
        """Solve the next batch. Once every column is a member, no scan is needed to finish."""
        if self._plan is None:
            return self._screen.probe(self._start())
        self._set.admit(self._intake)
        if len(self._set.columns) == len(self._required):
            self._last_review = None
            while not self.finished:
                self._take(self._solve(len(self._alphas)))
            return None
        if self._plan.count:
            before = self._set.meter.work
            self._batch = self._solve(self._plan.count)
            self.batch_work = self._set.meter.work - before
        else:
            self._batch = self._set.solve(
                np.array([self._plan.continuation]), np.array([CONTINUATION_TOL])
            )
        levels = self._batch.alphas ** (1 / self._power)
        return self._screen.probe(self._set.residuals(self._batch.coefs), levels)

    def review(self, scan: Scan) -> None:
        if self._plan is None:
            self._begin(scan)
        elif self._plan.count:
            self._accept(scan, self._batch)
        else:
            self._prepare(scan, self._batch.alphas, 1, NO_COLUMNS)

    def _start(self) -> Floats:
        """The residual of the warm start, or else of the model that no alpha can shrink."""
        warm_start = self._effort.warm_start
        if warm_start is not None and not isinstance(self._grid, DefaultGrid):
            self._admit(warm_start.nonzero()[0])
            self._set.start_from(warm_start[self._set.columns])
        elif len(self._set.columns):
            self._set.solve_start()
        return self._set.residuals(self._set.coef[None])

    def _solve(self, count: int) -> DenseSolutions:
        alphas = self._set.approach(self._alphas[self._position :][:count])
        return self._set.solve(alphas, np.full(len(alphas), INNER_SHARE * self._effort.tol))

    def _begin(self, scan: Scan) -> None:
        """Lay out the penalties from the first scan, and choose the first working set."""
        grid, start = self._grid, self._screen.largest_kkt_ratio(scan)
        if isinstance(grid, DefaultGrid):
            grid = grid.below((start := self._exact_start(scan, start)) ** self._power)
        # KKT ratios are relative to alpha, so an alpha of 0 is screened as a very small one.
        self._alphas, self._levels = (
            grid,
            np.maximum(grid ** (1 / self._power), (start or 1.0) * 1e-20),
        )
        if self._set.penalty.needs_continuation and np.isnan(self._set.alpha):
            self._set.alpha = start
        self._prepare(scan, np.array([start or self._levels[0]]), 0, NO_COLUMNS)

    def _exact_start(self, scan: Scan, start: float) -> float:
        """Only the working set's correlations are exact, so bring in every contender."""
        correlation = scan.correlation(0, start or np.finfo(float).tiny ** 0.25)
        forecast = self._screen.forecast(correlation, correlation, correlation.level)
        forecast[self._set.columns] = 0
        self._admit(highest(forecast, 1))
        level = np.array([self._set.start_level() or correlation.level])
        self._admit(self._screen.check(scan, level, self._set.columns)[1])
        return self._set.start_level()

    def _accept(self, scan: Scan, batch: DenseSolutions) -> None:
        """Keep the solutions up to the first that a column outside refutes; prepare the next."""
        levels = self._levels[self._position :][: len(batch.alphas)]
        kkt_ratios, violators = self._screen.check(scan, levels, self._set.columns)
        proved = self._extend_proof(batch, kkt_ratios, scan.probe.lengths)
        self._take(batch[:proved])
        if self.finished:
            self._last_review = scan.detached(), levels
            return
        if proved < len(levels):
            self._set.go_back(batch, proved)
        self._prepare(scan, levels, proved, violators)

    def _prepare(self, scan: Scan, levels: Floats, proved: int, violators: Indices) -> None:
        """Choose the next batch, and the columns to admit for it."""
        members, ahead = self._set.columns, self._levels[self._position :]
        in_use = self._set.penalty.companions(
            members[(self._set.coef != 0) | self._required[members]]
        )
        self._plan = self._planner.plan(Findings(scan, levels, proved, violators, in_use, ahead))
        self._intake = self._outsiders(self._plan.likely)

    def _admit(self, columns: Indices) -> None:
        self._set.admit(self._outsiders(columns))

    def _outsiders(self, columns: Indices) -> Indices:
        """Those of these columns and their companions that are not members yet."""
        if not len(columns):
            return columns
        columns, outside = self._set.penalty.companions(columns), np.ones(len(self._required), bool)
        outside[self._set.columns] = False
        return columns[outside[columns]]

    def _extend_proof(self, batch: DenseSolutions, kkt_ratios: Floats, lengths: Floats) -> int:
        """Widen each gap from the working set to all columns; count the solutions that stand.

        Dividing the dual point by the largest KKT ratio P > 1 makes it feasible everywhere. The
        dual is concave and at least 0 at 0, so that costs at most 1 - 1/P of the objective.
        """
        gaps, tol = batch.gaps, self._effort.tol
        if kkt_ratios.max() <= 1:
            return len(gaps)
        # More columns would not help where the solver gave up, or where the residual is rounding.
        perfect = lengths * self._screen.matrix.shape[0] ** 0.5 <= PERFECT * batch.noises
        perfect &= self._set.family.is_least_squares
        hopeless = (gaps > tol) | perfect
        gaps += (1 - 1 / np.maximum(kkt_ratios, 1)) * (self._set.penalty.is_convex | ~perfect)
        np.minimum(gaps, 1, out=gaps)
        batch.flags[(gaps > tol) & (batch.flags == 0)] = UNPROVED
        refuted = (gaps > tol) & ~hopeless
        return int(refuted.argmax()) if refuted.any() else len(gaps)

    def _take(self, batch: DenseSolutions) -> None:
        self._position += len(batch.alphas)
        self.finished = self._position == len(self._levels)
        limit = self._effort.max_features
        if limit is not None and len(batch.alphas) and batch.sizes[-1] > limit:
            batch, self.finished = batch[:-1], True
        self._set.team.progress.advance(len(batch.alphas) / len(self._grid))
        self._accepted.append(batch.compressed())
