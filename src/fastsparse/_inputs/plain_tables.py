"""Tables that need no library of data frames: dicts, and arrays with missing numbers."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from scipy import sparse

from fastsparse._checks.values import as_array
from fastsparse._inputs.arrays import read_in_memory
from fastsparse._inputs.missing import Numbers
from fastsparse._inputs.table import LocalTable, as_floats


def are_records(X: Any) -> bool:
    if isinstance(X, list | tuple):
        return not X or isinstance(X[0], Mapping)
    return isinstance(X, Mapping) and not sparse.issparse(X)


class Records(LocalTable):
    """A dict for one row, a list of such dicts, or a dict of lists."""

    def __init__(self, X: Any) -> None:
        is_by_column = isinstance(X, Mapping) and X and all(map(_is_column, X.values()))
        self._rows = None if is_by_column else [X] if isinstance(X, Mapping) else X
        if self._rows is None:
            self._keys, self._by_column = {str(key): key for key in X}, X
            if len(lengths := set(map(len, X.values()))) > 1:
                raise ValueError(f"X's lists must have one length, but have {sorted(lengths)}")
            [self._count] = lengths
        else:
            if not all(isinstance(row, Mapping) for row in self._rows):
                raise TypeError("X starts with a dict, so each of its rows must be one")
            self._keys = {str(key): key for key in set().union(*self._rows)}
            self._count = len(self._rows)
        self.names = self._keys

    def __len__(self) -> int:
        return self._count

    def _values(self, name: str) -> Any:
        key = self._keys[name]
        if self._rows is None:
            values = self._by_column[key]
            if np.ma.isMA(values):
                return values.tolist()  # which has None for what is masked
            return values if isinstance(values, list | tuple) else as_array(values)
        try:
            return [row[key] for row in self._rows]
        except KeyError:
            row = next(i for i, row in enumerate(self._rows) if key not in row)
            raise ValueError(
                f"row {row} of X has no {name!r}, which the model uses; None is a missing value"
            ) from None

    def _numbers(self, names: list[str]) -> Numbers:
        columns = list(map(self._values, names))
        with suppress(ValueError):  # a cell holds a list, and is refused below by name
            array = np.array(columns)
            if array.dtype.kind in "biuf" and array.ndim == 2:
                return array.T
        return np.array(list(map(as_floats, names, columns, strict=True))).T

    def _cells(self, name: str) -> Sequence[Any]:
        values = self._values(name)
        cells = values.tolist() if isinstance(values, np.ndarray) else values
        if any(kind.__hash__ is None for kind in set(map(type, cells))):
            raise TypeError(f"column {name!r} of X must hold one level for each row, not a list")
        return cells


def _is_column(value: Any) -> bool:
    is_text = isinstance(value, str | bytes | Mapping)
    return hasattr(value, "__len__") and not is_text and getattr(value, "ndim", 1) > 0


class ArrayTable(LocalTable):
    """A dense or sparse array, whose columns are named as they are printed unless given names."""

    def __init__(self, X: Any, names: Sequence[str] | None) -> None:
        if hasattr(type(X), "compute_chunk_sizes"):
            raise TypeError("missing='mean' cannot apply to a Dask array; pass a Dask frame")
        self._array = read_in_memory(X).array
        width = self._array.shape[1]
        if names is not None and len(names) != width:
            raise ValueError(f"X has {width} columns, but the model has {len(names)}")
        self._places = {name: j for j, name in enumerate(names or (f"x{j}" for j in range(width)))}
        self.names = self._places

    def __len__(self) -> int:
        return int(self._array.shape[0])

    def _numbers(self, names: list[str]) -> Numbers:
        if len(names) == len(self.names):
            return self._array
        return self._array[:, [self._places[name] for name in names]]

    def _cells(self, name: str) -> Sequence[Any]:
        raise TypeError(f"column {name!r} has levels, so X must be a data frame or dicts")
