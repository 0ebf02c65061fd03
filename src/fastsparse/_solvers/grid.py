"""The penalties to solve for."""

from dataclasses import dataclass

import numpy as np

from fastsparse._arrays import Floats

# Columns are taken to be in like units if all can enter within this factor of the path's start.
ALIKE = 10


@dataclass(frozen=True)
class DefaultGrid:
    """A geometric grid down from the least alpha that zeroes every penalised coefficient.

    It ends at min_ratio of that start or, if it is far lower, of the `turn` of the last column.
    """

    count: int
    min_ratio: float
    is_open: bool = False  # unless the user chose where it ends
    turn: float = np.inf
    start: float | None = None  # for ridge, whose coefficients no alpha zeroes
    extension: tuple[float, ...] = ()
    postponed: int = 0  # of its last alphas, which are left out until they prove to be needed

    def __len__(self) -> int:
        return self.count + len(self.extension) - self.postponed

    def below(self, start: float) -> Floats:
        # If nothing ever enters, every alpha gives the same model and any scale will do.
        top = self.start or start or 1.0
        ratio = self.min_ratio * (self.turn / top if start > ALIKE * self.turn > 0 else 1)
        alphas = top * ratio ** (np.arange(self.count) / max(self.count - 1, 1))
        return (np.append(alphas, self.extension) if self.extension else alphas)[: len(self)]
