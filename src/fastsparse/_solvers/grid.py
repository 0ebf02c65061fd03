"""The penalties to solve for."""

from dataclasses import dataclass

import numpy as np

from fastsparse._arrays import Floats, Mask

WAYPOINT_RATIO = 0.6  # longer steps need fewer passes, but screen worse and start further off
# Waypoints close in on each penalty by this power, since a large support makes a bad forecast dear.
CLOSING = 1.6
LAST_WAYPOINT = 1e-4  # of the start; by here the support has all but stopped growing

# How many decades each extension adds to a default grid. Each solves the whole grid again, but
# the smallest alphas cost by far the most, so the first goes only a little further.
EXTENSIONS = (1 / 3, 2 / 3, 2)


@dataclass(frozen=True)
class DefaultGrid:
    """A geometric grid down from the least alpha that zeroes every penalised coefficient."""

    count: int
    min_ratio: float
    extensions: tuple[float, ...] = ()  # none if the user chose where it ends

    def __len__(self) -> int:
        return self.count

    def below(self, start: float) -> Floats:
        # If nothing ever enters, every alpha gives the same model and any scale will do.
        return (start or 1.0) * self.min_ratio ** (np.arange(self.count) / max(self.count - 1, 1))

    def extended(self) -> "DefaultGrid":
        """The same grid, going on at the same pace for its next extension."""
        step = np.log10(self.min_ratio) / (self.count - 1)
        extra = int(np.ceil(self.extensions[0] / -step - 1e-9))
        min_ratio = self.min_ratio * 10 ** (step * extra)
        return DefaultGrid(self.count + extra, min_ratio, self.extensions[1:])


def add_waypoints(alphas: Floats, start: float) -> tuple[Floats, Mask]:
    """Break up each long drop in a decreasing grid. Also returns which entries were asked for."""
    floor = start * LAST_WAYPOINT
    asked = np.ones(len(alphas), bool)
    if floor == 0:
        return alphas, asked
    levels = np.clip(np.concatenate([[start], alphas]), floor, start)
    steps = np.ceil(np.log(levels[1:] / levels[:-1]) / np.log(WAYPOINT_RATIO)).astype(int)
    for k in np.flatnonzero(steps > 1)[::-1]:
        to_go = (np.arange(steps[k], 0, -1) / (steps[k] + 1)) ** CLOSING
        waypoints = levels[k + 1] * (levels[k] / levels[k + 1]) ** to_go
        alphas = np.concatenate([alphas[:k], waypoints, alphas[k:]])
        asked = np.concatenate([asked[:k], np.zeros(len(waypoints), bool), asked[k:]])
    return alphas, asked
