"""The penalties to solve for."""

from dataclasses import dataclass

import numpy as np

from fastsparse._arrays import Floats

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
