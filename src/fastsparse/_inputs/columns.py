"""A table's column, and the columns of numbers that it becomes."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from numbers import Integral
from typing import Any

from fastsparse._checks.values import is_null

MISSING = "missing"  # names the level of nulls, and the indicator of missing numbers
BASELINE, UNSEEN = -1, -2  # the codes of levels that have no dummy


@dataclass(frozen=True)
class Column:
    name: str
    levels: tuple[str | None, ...] | None = None  # None for numbers; the level None is the nulls'
    baseline: int | None = None  # the position of the level that has no dummy
    mean: float | None = None  # what a missing number takes; None if it is refused
    has_indicator: bool = False  # of missing numbers, which follows the numbers

    @property
    def width(self) -> int:
        if self.levels is None:
            return 1 + self.has_indicator
        return len(self.levels) - (self.baseline is not None)

    @property
    def terms(self) -> list[str | None]:
        """The level that each of its coefficients is for; None for its numbers."""
        if self.levels is None:
            return [None, MISSING][: self.width]
        levels = (level for k, level in enumerate(self.levels) if k != self.baseline)
        return [MISSING if level is None else level for level in levels]

    def code(self, value: Any) -> int:
        """The position of this value's dummy, or else BASELINE or UNSEEN."""
        for text in _spellings(value):
            if text in self._codes:
                return self._codes[text]
        return UNSEEN

    @cached_property
    def _codes(self) -> dict[str | None, int]:
        levels = list(self.levels or ())
        dropped = {} if self.baseline is None else {levels.pop(self.baseline): BASELINE}
        return {level: k for k, level in enumerate(levels)} | dropped


def as_level(value: Any) -> str | None:
    """Libraries differ on whether they read an empty cell as a null or as empty text."""
    return None if is_null(value) else str(value) or None


def _spellings(value: Any) -> list[str | None]:
    """The level 3 is also 3.0, since pandas turns integers into floats so readily."""
    if type(value) is str:
        return [value, value or None]
    if isinstance(value, float) and value.is_integer():
        return [str(value), str(int(value))]
    return [str(value), f"{value}.0"] if isinstance(value, Integral) else [as_level(value)]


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


def unknown_column(option: str, name: Any, known: Iterable[str]) -> ValueError:
    similar = get_close_matches(str(name), known, n=1)
    hint = f"; did you mean {similar[0]!r}?" if similar else ""
    return ValueError(f"{option} names {name!r}, which is not a column of X{hint}")
