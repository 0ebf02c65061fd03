"""The options that say how a table's columns become numbers."""

import reprlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

from fastsparse._checks.values import choice
from fastsparse._inputs.columns import MISSING, UNSEEN, Column, as_level, unknown_column

type Baseline = str | dict[str, Any] | None

read_missing = choice("refuse", "mean")


def read_baseline(name: str, value: Any) -> Baseline:
    if value is None or (isinstance(value, str) and value == "first"):
        return value
    if not isinstance(value, Mapping):
        raise ValueError(f"{name} must be None, 'first' or a dict of column: level, not {value!r}")
    return {
        str(column): level if isinstance(level, float | Integral) else as_level(level)
        for column, level in value.items()
    }


@dataclass(frozen=True)
class Encoding:
    missing: str = "refuse"
    baseline: Baseline = None

    @classmethod
    def read(cls, missing: Any, baseline: Any) -> Encoding:
        return cls(read_missing("missing", missing), read_baseline("baseline", baseline))

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Encoding:
        """From options that have been checked."""
        return cls(options["missing"], options["baseline"])

    @property
    def fills(self) -> bool:
        return self.missing == "mean"

    def over(self, earlier: Encoding) -> Encoding:
        """Whatever is left at its default stays as a Design or a Gram has it."""
        missing = self.missing if self.fills else earlier.missing
        return Encoding(missing, self.baseline or earlier.baseline)

    def with_baselines(self, columns: tuple[Column, ...]) -> tuple[Column, ...]:
        if self.baseline is None:
            return columns
        if isinstance(self.baseline, str):
            return tuple(replace(own, baseline=0) if own.levels else own for own in columns)
        by_name = {column.name: column for column in columns}
        for name, level in self.baseline.items():
            if name not in by_name:
                raise unknown_column("baseline", name, by_name)
            by_name[name] = replace(by_name[name], baseline=_position(by_name[name], level))
        return tuple(by_name.values())


def _position(column: Column, level: Any) -> int:
    if column.levels is None:
        raise ValueError(
            f"baseline names {column.name!r}, which holds numbers; to get dummies, make it "
            "categorical"
        )
    position = column.code(level)
    if position == UNSEEN and level == MISSING:
        position = column.code(None)
    if position == UNSEEN:
        raise ValueError(
            f"baseline has the level {level!r} for column {column.name!r}, whose levels are "
            f"{reprlib.repr(column.terms)}"
        )
    return position


PLAIN = Encoding()
