"""A data frame of any library as a table. Importing this module imports narwhals."""

from collections.abc import Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fastsparse._checks.arrow import TOO_WIDE, column_to_numpy, declared_order
from fastsparse._checks.values import is_null, real_array
from fastsparse._inputs.missing import Numbers
from fastsparse._inputs.table import LocalTable, as_floats

WITH_LEVELS = nw.String, nw.Categorical, nw.Enum

# Polars reads a file's column as text if its first so many cells are empty. A sample of the rows
# still has a few of them.
INFERRED_ROWS, LEAST_NULLS = 100, 20


class Frame(LocalTable):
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
        self.names = self._labels
        natives = X.dtypes if self._frame.implementation.is_pandas() else ()
        self._sparse = {  # pandas' columns that store only their non-zeros
            name
            for name, native in zip(self.names, natives, strict=False)
            if hasattr(native, "fill_value")
            and native.kind in "biuf"
            and _is_zero(native.fill_value)
        }

    def __len__(self) -> int:
        return len(self._frame)

    def _has_levels(self, name: str) -> bool:
        return type(self._dtypes[name]) in WITH_LEVELS and not self._is_misread(name)

    def _is_misread(self, name: str) -> bool:
        """Whether Polars took numbers for text. Whole ones could be codes, so they need proof."""
        if not self._frame.implementation.is_polars() or self._dtypes[name] != nw.String:
            return False
        series = self._series(name)
        if not LEAST_NULLS <= series.null_count() < len(series):
            return False
        are_numbers = series.str.contains(r"^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$").all()
        starts_empty = series.head(INFERRED_ROWS).is_null().all()
        return are_numbers and (starts_empty or series.str.contains(".", literal=True).any())

    def _declared_order(self, name: str) -> list[Any] | None:
        return declared_order(self._series(name))

    def _cells(self, name: str) -> Sequence[Any]:
        if (dtype := self._dtypes[name]).is_nested():
            raise TypeError(f"X has {dtype} in column {name!r}, where the model has levels")
        return self._series(name).to_list()

    def _numbers(self, names: list[str]) -> Numbers:
        is_sparse = 2 * len(self._sparse.intersection(names)) > len(names)
        return self._sparse_numbers(names) if is_sparse else self._dense_numbers(names)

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

    def _dense_numbers(self, names: list[str]) -> NDArray[Any]:
        """Plain numbers come in one piece, which is quick if they are many, and often no copy."""
        dtypes = {type(self._dtypes[name]) for name in names}
        are_plain = all(dtype.is_integer() or dtype.is_float() for dtype in dtypes)
        if are_plain and dtypes.isdisjoint(TOO_WIDE):
            positions = {name: position for position, name in enumerate(self.names)}
            wanted = [positions[name] for name in names]
            array = (self._frame if names == [*self.names] else self._frame[:, wanted]).to_numpy()
            if array.dtype != object:
                return array
        array = np.empty((len(self._frame), len(names)), order="F")
        for position, name in enumerate(names):
            array[:, position] = self._column_of_numbers(name)
        return array

    def _series(self, name: str) -> nw.Series[Any]:
        return self._frame.get_column(self._labels[name])

    def _column_of_numbers(self, name: str) -> NDArray[Any]:
        """A column of nothing but nulls may have any type, since no value says which."""
        series, dtype, what = self._series(name), self._dtypes[name], f"column {name!r} of X"
        if dtype.is_temporal() or dtype.is_nested():
            raise TypeError(f"X has {dtype} in column {name!r}; convert it to numbers or drop it")
        if dtype == nw.String:
            return np.array(as_floats(name, series.to_list()))
        if not series.null_count():
            return real_array(what, column_to_numpy(series))
        values, is_known = np.full(len(series), np.nan), ~series.is_null().to_numpy()
        if is_known.any():
            values[is_known] = real_array(what, column_to_numpy(series.drop_nulls()))
        return values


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
    known = {
        kind: (frame[:, j].drop_nulls() if natives.iloc[j] == np.object_ else frame[:, j]).dtype
        for kind, j in examples.items()
    }
    return [known[kind] for kind in kinds]
