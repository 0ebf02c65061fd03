"""From named columns of numbers and of text to a DesignMatrix, wherever the columns come from."""

import reprlib
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from enum import Enum
from typing import Any

import numpy as np
from scipy import sparse

from fastsparse import _strategy as strategy
from fastsparse._arrays import Indices
from fastsparse._checks.values import is_null, is_number
from fastsparse._design.dense import DenseMatrix
from fastsparse._design.matrix import DesignMatrix
from fastsparse._design.side_by_side import SideBySide
from fastsparse._design.sparse import SparseMatrix
from fastsparse._inputs.columns import UNSEEN, Column, as_level
from fastsparse._inputs.matrix import read_matrix
from fastsparse._inputs.missing import Numbers, fill, learn_means

type Unseen = dict[str, Counter[str | None]]  # by column, the rows of each level that it lacks

SPELT = frozendict({"": "nan", "false": "0", "true": "1"})


class Table(ABC):
    names: Collection[str]

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def columns(self, fills: bool) -> tuple[Column, ...]:
        """What to learn from these rows. If it fills missing numbers, that includes the means."""

    @abstractmethod
    def _read(self, columns: Sequence[Column]) -> tuple[DesignMatrix, Unseen]: ...

    def read(self, columns: Sequence[Column]) -> tuple[DesignMatrix, Unseen]:
        """These columns, found by name."""
        if absent := [repr(column.name) for column in columns if column.name not in self.names]:
            more = f" (and {len(absent) - 10:,} more)" * (len(absent) > 10)
            raise ValueError(
                f"X has no column {', '.join(absent[:10])}{more}, which the model uses"
            )
        return self._read(columns)


class LocalTable(Table):
    """One in memory."""

    @abstractmethod
    def _numbers(self, names: list[str]) -> Numbers:
        """These columns side by side, with NaN for a null. They may share X's memory."""

    @abstractmethod
    def _cells(self, name: str) -> Sequence[Any]: ...

    def _has_levels(self, name: str) -> bool:
        return False

    def _declared_order(self, name: str) -> list[Any] | None:
        return None

    def columns(self, fills: bool) -> tuple[Column, ...]:
        found = {
            name: Column(name, self._levels(name) if self._has_levels(name) else None)
            for name in self.names
        }
        if fills and (names := [name for name, own in found.items() if own.levels is None]):
            found |= {column.name: column for column in learn_means(names, self._numbers(names))}
        return tuple(found.values())

    def _levels(self, name: str) -> tuple[str | None, ...]:
        """Those that occur, in their declared order or else sorted, and then that of nulls."""
        occurring = {value: as_level(value) for value in dict.fromkeys(self._cells(name))}
        known = [value for value, level in occurring.items() if level is not None]
        order = [*(self._declared_order(name) or ()), *sorted(known, key=_level_order)]
        levels = dict.fromkeys(own for own in map(occurring.get, order) if own is not None)
        return (*levels, None) if len(known) < len(occurring) else (*levels,)

    def _read(self, columns: Sequence[Column]) -> tuple[DesignMatrix, Unseen]:
        n, widths = len(self), np.array([column.width for column in columns])
        starts, p = widths.cumsum() - widths, int(widths.sum())
        is_numeric = np.array([column.levels is None for column in columns])
        numeric = [column for column in columns if column.levels is None]
        names, places = [column.name for column in numeric], starts[is_numeric]
        numbers, rows, marked = fill(numeric, self._numbers(names) if names else np.empty((n, 0)))
        if p == len(numeric) == len(columns):
            return read_matrix(numbers), {}

        codes, unseen = self._codes([column for column in columns if column.levels is not None])
        has_dummy = codes >= 0
        ones = (
            np.concatenate([rows, has_dummy.nonzero()[1]]),
            np.concatenate([places[marked] + 1, (codes + starts[~is_numeric, None])[has_dummy]]),
        )
        matrix = _assembled(numbers, places, ones, (n, p), len(codes))
        if isinstance(matrix, SideBySide):
            matrix.dense.names = tuple(names)
        return matrix, unseen

    def _codes(self, columns: Sequence[Column]) -> tuple[Indices, Unseen]:
        """A row for each column."""
        codes, unseen = np.empty((len(columns), len(self)), np.intp), {}
        for k, column in enumerate(columns):
            cells = self._cells(column.name)
            known = {value: column.code(value) for value in set(cells)}
            codes[k] = np.fromiter(map(known.__getitem__, cells), np.intp, len(cells))
            if UNSEEN in known.values():
                unseen[column.name] = Counter(
                    as_level(own) for own in cells if known[own] == UNSEEN
                )
        return codes, unseen


def as_floats(name: str, cells: Iterable[Any]) -> list[float]:
    """A column that is known to be of numbers, which text may spell. A blank is missing."""

    def as_float(cell: Any) -> float:
        if type(cell) is float or is_number(cell):
            return float(cell)
        if isinstance(cell, str):
            with suppress(ValueError):
                return float(SPELT.get(cell.strip().lower(), cell))
        if is_null(cell):
            return np.nan
        raise TypeError(
            f"column {name!r} of X must hold real numbers, but has {reprlib.repr(cell)}"
        )

    return list(map(as_float, cells))


def _assembled(
    numbers: Numbers, places: Indices, ones: tuple[Indices, Indices], shape: tuple[int, int],
    n_categories: int,
) -> DesignMatrix:  # fmt: skip
    """The numbers in the columns at these places, and a 1 at each of these coordinates."""
    (n, p), count = shape, len(places)
    is_dense = isinstance(numbers, np.ndarray)
    if is_dense and not strategy.compresses_dummies(n, count, n_categories, p - count):
        array = np.zeros(shape, order="F")
        array[:, places], array[ones] = numbers, 1
        return read_matrix(array)
    dummies = sparse.csc_array((np.ones(len(ones[0])), ones), shape)
    if is_dense and count:
        return SideBySide(DenseMatrix(numbers), places, SparseMatrix(dummies))
    entries = sparse.coo_array(numbers.astype(float, copy=False))
    spread = sparse.csc_array((entries.data, (entries.row, places[entries.col])), shape)
    return read_matrix(dummies + spread)


def _level_order(level: Any) -> tuple[bool, Any]:
    """An Enum's members cannot be compared."""
    level = str(level) if isinstance(level, Enum) and not isinstance(level, str | int) else level
    return isinstance(level, str), level
