"""What a result remembers of X's columns: their names, levels and means."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsparse._arrays import Floats, Indices
from fastsparse._checks.values import per_column, real_array
from fastsparse._inputs.columns import Column, distinct, unknown_column
from fastsparse._inputs.encoding import PLAIN, Encoding


@dataclass(frozen=True)
class Features:
    count: int
    columns: tuple[Column, ...] | None = None  # of the table, if X was one
    encoding: Encoding = PLAIN

    @cached_property
    def names(self) -> tuple[str, ...] | None:
        if self.columns is None:
            return None
        taken = {column.name for column in self.columns}  # which a dummy must not be mistaken for
        names = []
        for own in self.columns:
            names += [own.name] * (own.levels is None)
            if own.levels or own.has_indicator:
                dummies = (f"{own.name}_{term}" for term in own.terms if term is not None)
                names += distinct(dummies, taken)
        return tuple(names)

    @cached_property
    def _starts(self) -> Indices:
        """Where each of the table's columns starts among the features, and where the last ends."""
        return np.cumsum([0, *(column.width for column in self.columns or ())])

    def narrowed(self, used: Indices) -> tuple[list[Column], tuple[str, ...], Indices]:
        """The columns that these features come from, all their names, and these among those."""
        columns, starts, names = self.columns or (), self._starts, self.names or ()
        owners = starts.searchsorted(used, side="right") - 1
        is_kept = np.bincount(owners, minlength=len(columns)) > 0
        kept = is_kept.nonzero()[0]
        skipped = ((starts[1:] - starts[:-1]) * ~is_kept).cumsum()
        ranges = map(slice, starts[kept].tolist(), starts[kept + 1].tolist(), strict=True)
        own_names = tuple(chain.from_iterable(map(names.__getitem__, ranges)))
        return [columns[k] for k in kept.tolist()], own_names, used - skipped[owners]

    def origins(self, used: Indices) -> tuple[list[str], list[str | None]]:
        """The column that each of these features comes from, and its level if it is a dummy."""
        if self.columns is None:
            return list(map(self.label, used)), [None] * len(used)
        pairs = [(column.name, term) for column in self.columns for term in column.terms]
        return [pairs[j][0] for j in used], [pairs[j][1] for j in used]

    def named(self, given: Iterable[Any]) -> Features:
        if self.columns is not None:
            raise ValueError("feature_names cannot apply to an X whose columns have names")
        if isinstance(given, str) or not np.iterable(given):
            raise TypeError(f"feature_names must list a name for each column, not {given!r}")
        names = [str(name) for name in given]
        if len(names) != self.count:
            raise ValueError(f"X has {self.count} columns, but feature_names has {len(names)}")
        name, times = Counter(names).most_common(1)[0]
        if times > 1:
            raise ValueError(f"feature_names must be distinct, but has {name!r} {times} times")
        return Features(self.count, tuple(map(Column, names)))

    def label(self, index: int) -> str:
        return f"x{index}" if self.names is None else self.names[index]

    def per_column(self, name: str, value: Any, default: float) -> float | Floats:
        """An option given as one number, one for each column, or some of them by name.

        The value for a frame's column reaches each of its dummies.
        """
        if value is None:
            return default
        if isinstance(value, Mapping) or self.is_labelled_series(value):
            return per_column(name, self._by_name(name, dict(value), default), self.count)
        return per_column(name, self.by_feature(real_array(name, value)), self.count)

    def by_feature(self, values: NDArray[Any]) -> NDArray[Any]:
        """Values for the features, if they were given for the table's columns."""
        if self.columns is None or not values.shape == (len(self.columns),) != (self.count,):
            return values
        return values.repeat(np.diff(self._starts))

    def is_labelled_series(self, value: Any) -> bool:
        if self.columns is None or not hasattr(value, "iloc"):
            return False
        names = {column.name for column in self.columns}
        labels = list(value.index)
        return labels != list(range(len(labels))) or names.issuperset(map(str, labels))

    def _by_name(self, name: str, given: Mapping[Any, Any], default: float) -> Floats:
        if self.columns is None or self.names is None:
            raise TypeError(f"{name} can name columns only if X is a data frame")
        places = {feature: slice(j, j + 1) for j, feature in enumerate(self.names)}
        first = 0
        for column in self.columns:
            places[column.name] = slice(first, first + column.width)
            first += column.width
        for key in given:
            if str(key) not in places:
                raise unknown_column(name, key, places)
        values = np.full(self.count, default, float)
        # A dummy's own value overrides its column's.
        for key in sorted(given, key=lambda key: -len(values[places[str(key)]])):
            value = real_array(f"{name}[{key!r}]", given[key])
            if value.ndim:
                raise TypeError(f"{name}[{key!r}] must be one number, not {given[key]!r}")
            values[places[str(key)]] = value
        return values
