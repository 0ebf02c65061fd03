"""From a data frame of any library to a DesignMatrix. Importing this module imports narwhals."""

import reprlib
from collections.abc import Sequence
from enum import Enum
from typing import Any, NoReturn

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fastsparse import _strategy as strategy
from fastsparse._arrays import Indices
from fastsparse._checks.arrow import TOO_WIDE, column_to_numpy
from fastsparse._checks.values import is_null, real_array
from fastsparse._design.dense import DenseMatrix
from fastsparse._design.matrix import DesignMatrix
from fastsparse._design.side_by_side import SideBySide
from fastsparse._design.sparse import SparseMatrix
from fastsparse._inputs.columns import Column
from fastsparse._inputs.matrix import read_matrix

type Series = nw.Series[Any]

WITH_LEVELS = nw.String, nw.Categorical, nw.Enum


class Frame:
    def __init__(self, X: Any) -> None:
        try:
            self._frame = nw.from_native(X, eager_only=True)
        except nw.exceptions.DuplicateError as error:
            raise ValueError(f"X's columns need distinct names. {error}") from error
        except TypeError as error:
            raise TypeError(
                f"X is a {type(X).__name__}; collect it into a pandas or Polars DataFrame, or an "
                "Arrow Table"
            ) from error
        if self._frame.implementation.is_pyarrow():  # one made by pandas says which are its index
            index = (X.schema.pandas_metadata or {}).get("index_columns", ())
            self._frame = self._frame.drop([name for name in self._frame.columns if name in index])
        # pandas allows labels that are not text
        self._labels = {str(label): label for label in self._frame.columns}
        if len(self._labels) < len(self._frame.columns):
            raise ValueError("X's columns need names that stay distinct as text")
        self._dtypes = dict(zip(self._labels, _dtypes_of(self._frame), strict=True))
        self.names = list(self._labels)
        natives = X.dtypes if self._frame.implementation.is_pandas() else ()
        self._sparse = {  # pandas' columns that store only their non-zeros
            name
            for name, native in zip(self.names, natives, strict=False)
            if hasattr(native, "fill_value")
            and native.kind in "biuf"
            and _is_zero(native.fill_value)
        }

    def columns(self) -> tuple[Column, ...]:
        """Numbers stay as they are; categories and text get the sorted levels that occur."""
        return tuple(
            Column(name, self._levels(name) if type(dtype) in WITH_LEVELS else None)
            for name, dtype in self._dtypes.items()
        )

    def read(self, columns: Sequence[Column]) -> DesignMatrix:
        """These columns, found by name."""
        for column in columns:
            if column.name not in self._labels:
                raise ValueError(f"X has no column {column.name!r}, which the model was fitted on")
        if not columns:
            raise ValueError("X has no columns")
        n, widths = len(self._frame), np.array([column.width for column in columns])
        starts, p = widths.cumsum() - widths, int(widths.sum())
        numeric = [k for k, column in enumerate(columns) if column.levels is None]
        names = [columns[k].name for k in numeric]
        is_sparse = self._is_sparse(names)
        numbers = self._sparse_numbers(names) if is_sparse else self._numbers(names)
        if len(numeric) == len(columns):
            return read_matrix(numbers)

        ones = np.array([  # for each row, the dummy that is 1
            start + self._codes(column)
            for column, start in zip(columns, starts, strict=True)
            if column.levels is not None
        ])  # fmt: skip
        if not (is_sparse or strategy.compresses_dummies(n, len(names), len(ones), p - len(names))):
            array = np.zeros((n, p), order="F")
            array[:, starts[numeric]] = numbers
            array[np.arange(n), ones] = 1
            return read_matrix(array)
        by_row = np.ones(ones.size), ones.T.ravel(), len(ones) * np.arange(n + 1)
        dummies = sparse.csr_array(by_row, (n, p)).tocsc()
        if is_sparse or not names:
            entries = sparse.coo_array(numbers.astype(float, copy=False))
            places = entries.row, starts[numeric][entries.col]
            return read_matrix(dummies + sparse.csc_array((entries.data, places), (n, p)))
        dense = DenseMatrix(numbers)
        dense.names = tuple(names)
        return SideBySide(dense, starts[numeric], SparseMatrix(dummies))

    def _is_sparse(self, names: list[str]) -> bool:
        return 2 * len(self._sparse.intersection(names)) > len(names)

    def _sparse_numbers(self, names: list[str]) -> Any:
        native, rows, values = self._frame.to_native(), [], []
        for name in names:
            if name in self._sparse:
                column = native[self._labels[name]].array
                rows.append(column.sp_index.indices)
                values.append(column.sp_values)
            else:
                column = self._column_of_numbers(name)
                rows.append(column.nonzero()[0])
                values.append(column[rows[-1]])
        parts = np.concatenate(values), np.concatenate(rows), np.cumsum([0, *map(len, rows)])
        return sparse.csc_array(parts, (len(native), len(names)))

    def _numbers(self, names: list[str]) -> NDArray[Any]:
        """Plain numbers come in one piece, which is quick if they are many, and often no copy."""
        dtypes = {type(self._dtypes[name]) for name in names}
        are_plain = all(dtype.is_integer() or dtype.is_float() for dtype in dtypes)
        if names and are_plain and dtypes.isdisjoint(TOO_WIDE):
            positions = {name: position for position, name in enumerate(self.names)}
            wanted = [positions[name] for name in names]
            array = (self._frame if names == self.names else self._frame[:, wanted]).to_numpy()
            if array.dtype != object:
                return array
        array = np.empty((len(self._frame), len(names)), order="F")
        for position, name in enumerate(names):
            array[:, position] = self._column_of_numbers(name)
        return array

    def _series(self, name: str) -> Series:
        series = self._frame.get_column(self._labels[name])
        if series.null_count():
            _refuse_null(name, int(series.is_null().to_numpy().argmax()))
        return series

    def _texts(self, name: str) -> tuple[list[Any], list[Any]]:
        """A column's values, and the distinct ones. A dictionary may have a null as a level."""
        values = self._series(name).to_list()
        distinct = list(dict.fromkeys(values))
        for value in distinct:
            if is_null(value):
                _refuse_null(name, next(i for i, own in enumerate(values) if own is value))
        return values, distinct

    def _column_of_numbers(self, name: str) -> NDArray[Any]:
        series, dtype = self._series(name), self._dtypes[name]
        if dtype.is_temporal() or dtype.is_nested():
            raise TypeError(f"X has {dtype} in column {name!r}; convert it to numbers or drop it")
        return real_array(f"column {name!r} of X", column_to_numpy(series))

    def _levels(self, name: str) -> tuple[str, ...]:
        levels = sorted(self._texts(name)[1], key=_level_order)
        return tuple(dict.fromkeys(map(str, levels)))

    def _codes(self, column: Column) -> Indices:
        positions = {level: position for position, level in enumerate(column.levels or ())}
        values, distinct = self._texts(column.name)

        def position(value: Any) -> int:
            for text in _spellings(value):
                if text in positions:
                    return positions[text]
            raise ValueError(
                f"X has the level {str(value)!r} in column {column.name!r}, which the model never "
                f"saw; it knows {reprlib.repr(list(positions))}"
            )

        codes = {value: position(value) for value in distinct}
        return np.fromiter(map(codes.__getitem__, values), np.intp, len(values))


def _refuse_null(name: str, row: int) -> NoReturn:
    raise ValueError(f"X has a null or NaN in column {name!r}, at row {row}; drop or impute it")


def _is_zero(fill_value: Any) -> bool:
    return not is_null(fill_value) and bool(fill_value == 0)


def _dtypes_of(frame: nw.DataFrame[Any]) -> list[nw.dtypes.DType]:
    """Translating each of thousands of pandas dtypes would take longer than the fit."""
    if not frame.implementation.is_pandas():
        return frame.schema.dtypes()
    natives = frame.to_native().dtypes
    # Only an object column's values say what it holds; any other stands for all of its dtype.
    kinds = [(j,) if native.kind == "O" else native for j, native in enumerate(natives)]
    examples = {kind: j for j, kind in enumerate(kinds)}
    known = dict(zip(examples, frame[:, list(examples.values())].schema.dtypes(), strict=True))
    return [known[kind] for kind in kinds]


def _level_order(level: Any) -> tuple[bool, Any]:
    """An Enum's members cannot be compared."""
    level = str(level) if isinstance(level, Enum) and not isinstance(level, str | int) else level
    return isinstance(level, str), level


def _spellings(value: Any) -> list[str]:
    """The level 3 is also 3.0, since pandas turns integers into floats so readily."""
    if isinstance(value, float) and value.is_integer():
        return [str(value), str(int(value))]
    return [str(value), f"{value}.0"] if type(value) is int else [str(value)]
