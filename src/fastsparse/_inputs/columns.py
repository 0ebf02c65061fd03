"""A data frame's column, and the columns of numbers that it becomes."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Column:
    name: str
    levels: tuple[str, ...] | None = None  # one dummy for each; None for a column of numbers

    @property
    def width(self) -> int:
        return 1 if self.levels is None else len(self.levels)

    @property
    def feature_names(self) -> list[str]:
        if self.levels is None:
            return [self.name]
        return [f"{self.name}_{level}" for level in self.levels]


def distinct(names: Iterable[str], taken: set[str]) -> list[str]:
    """These names, where one that is taken becomes ``name (2)``. They are then taken too."""
    found = []
    for name in names:
        own, number = name, 1
        while own in taken:
            own = f"{name} ({(number := number + 1)})"
        found.append(own)
        taken.add(own)
    return found
