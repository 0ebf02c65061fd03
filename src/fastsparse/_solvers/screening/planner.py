"""How far the next batch goes, and which columns it works on.

These are guesses, which cost time when they are wrong but never change a convex solution.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from fastsparse import _strategy as strategy
from fastsparse._arrays import Estimates, Floats, Indices
from fastsparse._solvers.screening.scan import Correlations, Scan
from fastsparse._solvers.screening.screen import Screen
from fastsparse._solvers.screening.strongest import strongest
from fastsparse._solvers.sets.screened import ScreenedSet

# A batch goes as far as the forecast has a budget of columns enter: as many as cost one pass,
# within limits, plus a share of the support, and fewer as that nears n, where a lasso's stops.
# Longer ones need fewer passes, but forecast worse.
FEWEST_ENTRANTS, MOST_ENTRANTS, ENTRANTS_SHARE = 6, 1000, 0.3

# For each column forecast to enter, this many of the likeliest are admitted, and a few more. An
# extra one costs its row of the Gram matrix; a missed one, the rest of the batch and a pass.
INTAKE, SPARE_INTAKE = 1.8, 16
# Without a Gram matrix they cost little, so the few grow after a miss. Misses recur where copies of
# the columns in use, such as rare words, crowd the forecast.
SPARE_GROWTH, SPARE_DECAY = 6, 0.95
CONTINUATION_INTAKE = 1.1  # a continuation step is not checked, so a missed column costs it little
DEAR_COLUMNS = 24  # where fewer than these cost as much as a pass, the extra ones are cut to match
SPARE_SHARE = 0.1  # of the columns that would cost one pass, if that is more

# A long drop in the grid is broken up by continuation steps, which are solved roughly and not
# checked.
SHORTEST_STEP, LONGEST_STEP = 0.12, 1.5  # from one to the next, in log(alpha)
CONTINUATION_BUDGET = 2  # times a batch's
LAST_CONTINUATION = 1e-4  # of the start; by here the support has all but stopped growing

ALL_SHARE = 0.7  # of the columns; once so many are in, the rest cost less than checking them

# Dropping columns copies the working set, so it waits until this many and this share are idle.
IDLE_COUNT, IDLE_SHARE = 50, 0.05

# Beside the support, a concave penalty's working set takes in this many candidates, and this share
# of the support more. With more of them fewer batches are refuted, but each step costs more.
CANDIDATES, CANDIDATE_SHARE = 40, 0.5
LONGEST_CONCAVE, CONCAVE_NUMBERS = 16, 1e7  # alphas in a batch, and their residuals and estimates


@dataclass(frozen=True)
class Findings:
    """What a scan showed of a batch, and what lies ahead. The first is of the path's start."""

    scan: Scan
    levels: Floats  # of the batch's solutions
    proved: int  # how many of them stand
    violators: Indices
    in_use: Indices  # the members that the solution to go on from needs
    ahead: Floats  # the grid's levels that are left


@dataclass(frozen=True)
class Plan:
    count: int  # of the grid's penalties in the next batch
    likely: Indices  # columns that it should have, beside those in use
    continuation: float = np.nan  # with a count of 0: a level on the way, to be solved roughly


class Planner(ABC):
    """Plans for one of n_runs runs, whose working sets and scans are all held at once."""

    def __init__(self, screen: Screen, working_set: ScreenedSet, n_runs: int) -> None:
        self._screen, self._set, self._n_runs = screen, working_set, n_runs

    @abstractmethod
    def plan(self, findings: Findings) -> Plan:
        """Choose the next batch, and drop the members that it will not need."""


class Forecaster(Planner):
    """Extrapolates the correlations, and weighs what columns cost against what passes do."""

    def __init__(self, screen: Screen, working_set: ScreenedSet, n_runs: int) -> None:
        super().__init__(screen, working_set, n_runs)
        self._longest = strategy.alphas_at_once(screen.matrix.shape, n_runs)
        self._span = 1.0  # of log(alpha), for the next batch
        self._most_entrants = MOST_ENTRANTS / n_runs**0.5
        self._latest: Correlations | None = None
        self._last_continuation = 0.0
        self._spare = float(SPARE_INTAKE)

    def plan(self, findings: Findings) -> Plan:
        (n, p), used = self._screen.matrix.shape, len(findings.in_use)
        per_pass = (self._screen.matrix.scan_work + strategy.ROUND_WORK) / self._set.column_work()
        budget = min(max(per_pass, FEWEST_ENTRANTS), self._most_entrants)
        budget = min(budget + ENTRANTS_SHARE * used, 100 + abs(n - used) / 3)
        count, level, forecast, entrants = self._look_ahead(findings, budget)

        missed = findings.proved < len(findings.levels)
        growth = SPARE_GROWTH if missed and self._set.factor is None else SPARE_DECAY
        self._spare = min(max(growth * self._spare, SPARE_INTAKE), SPARE_INTAKE + used / 3)
        forecast[findings.violators] += 1000  # they go first
        entrants = int(
            min(max(entrants, len(findings.violators)), budget + len(self._set.columns) / 2)
        )
        intake = INTAKE if count else CONTINUATION_INTAKE
        thrift = min(max(per_pass / DEAR_COLUMNS, 0.2), 1)
        margin = thrift * (self._spare + (intake - 1) * entrants)
        spare = min(SPARE_SHARE * per_pass, self._most_entrants)
        likely = highest(forecast, int(max(spare, entrants + margin)))
        if used + len(likely) > ALL_SHARE * p:
            return Plan(count or 1, np.arange(p))
        if findings.proved:  # without progress the working set only grows, so that the run ends
            self._drop_idle(findings.in_use, self._set.penalty.companions(likely))
        return Plan(count, likely, level)

    def _look_ahead(self, findings: Findings, budget: float) -> tuple[int, float, Estimates, int]:
        """A batch in which about a budget of columns enter: its length and its last level; the
        forecast there, and how many columns that has enter.
        """
        latest, earlier = self._gradients(findings.scan, findings.levels)
        self._last_continuation = self._last_continuation or LAST_CONTINUATION * latest.level
        blind = earlier is latest and len(findings.in_use) > SPARE_INTAKE  # after a warm start
        levels, level = findings.ahead[: 2 if blind else self._longest], np.nan
        for _ in range(4):
            last_level, (count, level) = level, self._reach(latest.level, levels)
            if level == last_level:
                break
            forecast = self._screen.forecast(latest, earlier, level)
            forecast[findings.in_use] = 0
            entrants = int(np.count_nonzero(forecast > 1))
            room = budget * (1 if count > 1 else CONTINUATION_BUDGET) / (entrants + 1)
            if 0.7 < room < 2 or (room > 1 and count == len(levels)):
                break
            self._span = min(max(self._span * min(max(room, 0.1), 6) ** 0.5, 0.04), 8)
        return count, level, forecast, entrants

    def _reach(self, level: float, levels: Floats) -> tuple[int, float]:
        """How many of these levels the span covers, and the last; or 0, and a continuation step."""
        if count := int(np.count_nonzero(levels >= level * np.exp(-self._span))):
            return count, levels[count - 1]
        continuation = level * np.exp(-min(max(self._span, SHORTEST_STEP), LONGEST_STEP))
        if (
            continuation * np.exp(-SHORTEST_STEP) < levels[0]
            or continuation < self._last_continuation
        ):
            return 1, levels[0]
        return 0, continuation

    def _gradients(self, scan: Scan, levels: Floats) -> tuple[Correlations, Correlations]:
        """At the end of the batch, and half way along it."""
        middle, latest = len(levels) // 2 - 1, scan.correlation(-1, levels[-1])
        earlier = (
            (self._latest or latest) if middle < 0 else scan.correlation(middle, levels[middle])
        )
        self._latest = latest
        return latest, earlier

    def _drop_idle(self, in_use: Indices, likely: Indices) -> None:
        members, wanted = self._set.columns, np.zeros(self._screen.matrix.shape[1], bool)
        wanted[in_use] = wanted[likely] = True
        kept = wanted[members].nonzero()[0]
        if len(members) - len(kept) > IDLE_COUNT + IDLE_SHARE * len(members):
            self._set.keep(kept)


class Navigator(Planner):
    """For a concave penalty, whose minima depend on the route that is taken to them.

    It goes by exact correlations and counts of columns alone, so every form of X takes one route.
    It admits the strongest columns, and goes little further than the last batch stood.
    """

    _has_begun = False

    def plan(self, findings: Findings) -> Plan:
        members, in_use, proved = self._set.columns, findings.in_use, findings.proved
        scales = np.array(self._set.penalty.reciprocal_thresholds()[0])
        is_stuck = self._has_begun and not proved  # then the set must grow, so that the run ends
        scales[members if is_stuck else in_use] = 0
        count = int(CANDIDATES + CANDIDATE_SHARE * len(in_use))
        row, matrix = min(proved, len(findings.levels) - 1), self._screen.matrix
        candidates = strongest(matrix, findings.scan, row, scales, count, self._set.team)
        length = proved + 1 + (proved == len(findings.levels))
        if not self._has_begun:  # those that located the start were chosen by estimates
            self._has_begun, length = True, LONGEST_CONCAVE
            self._keep(in_use)
        elif proved and len(members) > len(in_use) + 2 * count:
            self._keep(np.append(in_use, candidates))
        longest = int(np.clip(CONCAVE_NUMBERS // sum(matrix.shape), 2, LONGEST_CONCAVE))
        return Plan(min(length, longest, len(findings.ahead)), candidates)

    def _keep(self, columns: Indices) -> None:
        self._set.keep(np.flatnonzero(np.isin(self._set.columns, columns)))


def highest(forecast: Estimates, count: int) -> Indices:
    """The columns with the count highest KKT ratios, in order, leaving out those far from 1."""
    for cut in (0.9, 0.6):  # sorting out the few near the top is far quicker than all
        columns = (forecast > cut).nonzero()[0]
        if len(columns) > count:
            return np.sort(columns[forecast[columns].argpartition(-count)[-count:]])
    return columns
