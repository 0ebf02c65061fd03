"""The penalties to solve for."""

from dataclasses import dataclass

import numpy as np

from fastsparse._arrays import Floats

# The most decades that each extension adds to a default grid. The smallest alphas cost by far the
# most, so the first goes only a little further.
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

    def extended(self, most: float = np.inf) -> "DefaultGrid":
        """The same grid, going on at the same pace. What it leaves of an extension is put off."""
        step = np.log10(self.min_ratio) / (self.count - 1)
        first, *later = self.extensions
        extra = int(np.ceil(min(first, most) / -step - 1e-9))
        if (left := first + step * extra) > 1e-9:
            later[:1] = [left + sum(later[:1])]
        min_ratio = self.min_ratio * 10 ** (step * extra)
        return DefaultGrid(self.count + extra, min_ratio, tuple(later))
