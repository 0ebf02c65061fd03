"""How far the next stretch goes, and which columns it works on.

These are guesses, which cost time when they are wrong but never change a solution.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fastsparse._arrays import Estimates, Floats, Indices
from fastsparse._design.matrix import Scannable
from fastsparse._solvers.working_set import ScreenedSet

# A stretch goes as far as the forecast has a budget of columns enter: as many as cost one pass,
# within limits, plus a share of the support, and fewer as that nears n, where a lasso's stops.
# Longer ones need fewer passes, but forecast worse.
FEWEST_ENTRANTS, MOST_ENTRANTS, ENTRANTS_SHARE = 6, 1000, 0.3
ROUND_WORK = 4e6  # of the Python around each pass
# A stretch has at most so many penalties. Each may hold a residual, and an estimate for every
# column, and all the runs that share a scan hold about so many bytes of them.
MAX_STRETCH, STRETCH_BYTES = 32, 400_000_000
MOST_DOUBT = 3  # counts refuted stretches, less those that stood; above 1, stretches are cut short

# For each column forecast to enter, this many of the likeliest are admitted, and a few more. An
# extra one costs its row of the Gram matrix; a missed one, the rest of the stretch and a pass.
INTAKE, SPARE_INTAKE = 2.0, 16
DEAR_COLUMNS = 24  # where fewer than these cost as much as a pass, the extra ones are cut to match
SPARE_SHARE = 0.1  # of the columns that would cost one pass, if that is more

ALL_SHARE = 0.7  # of the columns; once so many are in, the rest cost less than checking them

# Dropping columns copies the working set, so it waits until this many and this share are idle.
IDLE_COUNT, IDLE_SHARE = 50, 0.05


@dataclass(frozen=True)
class Plan:
    count: int  # of the penalties in the stretch
    likely: Indices  # the unused columns that it should work on


class Planner:
    """Plans for one of n_runs runs, whose working sets and estimates are all held at once."""

    def __init__(self, matrix: Scannable, working_set: ScreenedSet, n_runs: int) -> None:
        self._matrix, self._set = matrix, working_set
        self._span = 1.0  # of log(alpha), for the next stretch
        n, p = matrix.shape
        self._longest = min(max(STRETCH_BYTES // (n_runs * (24 * n + 4 * p)), 2), MAX_STRETCH)
        self._trusted, self._doubt = self._longest, 0
        self._most_entrants = MOST_ENTRANTS / n_runs**0.5
        self._may_drop = False

    def learn(self, proved: int, count: int) -> None:
        """Once refutations keep coming, go little further than the last stretch stood.

        They do where a concave penalty's solutions jump, which no forecast can see coming.
        """
        refuted = proved < count
        self._doubt = min(self._doubt + 1, MOST_DOUBT) if refuted else max(self._doubt - 1, 0)
        trusted = proved + 1 + refuted if self._doubt > 1 else 2 * self._trusted
        self._trusted = min(trusted, self._longest)
        # Without progress the working set only grows, so that the run must end.
        self._may_drop = proved >= (count if self._doubt > 1 else 1)

    def should_drop(self, idle: int) -> bool:
        return self._may_drop and idle > IDLE_COUNT + IDLE_SHARE * len(self._set.columns)

    def plan(
        self, level: float, levels: Floats, forecast_at: Callable[[float], Estimates],
        in_use: Indices, violators: Indices,
    ) -> Plan:  # fmt: skip
        """Plan the way from the latest solution, at this level, along the levels to come."""
        n, p = self._matrix.shape
        per_pass = (self._matrix.scan_work + ROUND_WORK) / self._set.column_work()
        budget = min(max(per_pass, FEWEST_ENTRANTS), self._most_entrants)
        budget = min(budget + ENTRANTS_SHARE * len(in_use), 100 + abs(n - len(in_use)) / 3)

        levels, count = levels[: self._trusted], 0
        for _ in range(4):
            reach = level * np.exp(-self._span)
            count, last_count = max(1, int(np.count_nonzero(levels >= reach))), count
            if count == last_count:
                break
            forecast = forecast_at(levels[count - 1])
            forecast[in_use] = 0
            entrants = int(np.count_nonzero(forecast > 1))
            room = budget / (entrants + 1)
            if 0.7 < room < 2 or count == (1 if room < 1 else len(levels)):
                break
            self._span = min(max(self._span * min(max(room, 0.1), 6) ** 0.5, 0.04), 8)

        forecast[violators] += 1000  # they go first
        entrants = int(min(max(entrants, len(violators)), budget + len(self._set.columns) / 2))
        spare = min(SPARE_SHARE * per_pass, self._most_entrants)
        margin = (SPARE_INTAKE + (INTAKE - 1) * entrants) * min(
            max(per_pass / DEAR_COLUMNS, 0.2), 1
        )
        likely = highest(forecast, int(max(spare, entrants + margin)))
        return Plan(count, np.arange(p) if len(in_use) + len(likely) > ALL_SHARE * p else likely)


def highest(forecast: Estimates, count: int) -> Indices:
    """The columns with the count highest pressures, in order, leaving out those far from 1."""
    for cut in (0.9, 0.6):  # sorting out the few near the top is far quicker than all
        columns = (forecast > cut).nonzero()[0]
        if len(columns) > count:
            return np.sort(columns[forecast[columns].argpartition(-count)[-count:]])
    return columns
