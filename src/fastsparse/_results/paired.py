"""Held-out losses part by part, which let two models be compared on the same rows."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fastsparse._arrays import Floats
from fastsparse._results.schema import saved_as


@saved_as("parts")
@dataclass(frozen=True, eq=False)
class Parts:
    """They are the folds or, where those are too small, groups of the held-out rows."""

    losses: Floats  # a row for each part, and a column for each model
    shares: Floats  # the parts' weights
    count: float  # of independent parts that they are worth
    # What shows that two results held out the same rows of the same y: a checksum of the folds, and
    # one number from y. None in a file of format 1.
    checksum: int | None = None
    y_fingerprint: float | None = None

    def errors(self) -> Floats:
        """The standard error of each model's mean loss."""
        if self.count <= 1:
            return np.full(self.losses.shape[1], np.nan)
        deviations = self.losses - np.average(self.losses, 0, self.shares)
        roots = np.sqrt(self.shares[:, None] / (self.shares.sum() * (self.count - 1)))
        return np.array(np.hypot.reduce(deviations * roots))  # squares could overflow

    def less(self, model: int) -> Self:
        """The differences from one model's losses."""
        return replace(self, losses=self.losses - self.losses[:, model, None])
