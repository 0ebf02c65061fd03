"""A data frame's column, and the columns of numbers that it becomes."""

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
