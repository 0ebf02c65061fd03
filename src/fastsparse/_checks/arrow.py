"""Arrow's and Polars' columns as NumPy arrays. Importing this module imports narwhals."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray
lazy import pyarrow

TOO_WIDE = nw.Int128, nw.UInt128, nw.Decimal  # for any of NumPy's integers


def to_numpy(value: Any) -> NDArray[Any]:
    """Of a column, or of a table of them."""
    wrapped = _wrapped(value)
    if isinstance(wrapped, nw.DataFrame) and wrapped.columns:
        return np.column_stack([column_to_numpy(wrapped[name]) for name in wrapped.columns])
    return column_to_numpy(wrapped) if isinstance(wrapped, nw.Series) else np.asarray(value)


def column_to_numpy(column: nw.Series[Any]) -> NDArray[Any]:
    """Arrow's own conversion gives a dictionary's nulls the value of its first level."""
    if type(column.dtype) in TOO_WIDE:
        return column.cast(nw.Float64).to_numpy()
    if column.dtype == nw.Categorical:
        values = column.to_list()
        are_numbers = all(isinstance(value, int | float) for value in set(values))
        return np.array(values, None if are_numbers else object)
    return column.to_numpy()


def declared_order(value: Any) -> list[Any] | None:
    """The categories of an ordered column, alone or as a table's only one."""
    column = _wrapped(value)
    if isinstance(column, nw.DataFrame) and len(column.columns) == 1:
        column = column[:, 0]
    if not (isinstance(column, nw.Series) and nw.is_ordered_categorical(column)):
        return None
    return column.cat.get_categories().to_list()


def table_columns(value: Any) -> list[Any]:
    """A table's columns, each as its own library has it."""
    return [column.to_native() for column in nw.from_native(value, eager_only=True).iter_columns()]


def _wrapped(value: Any) -> Any:
    if hasattr(value, "to_pylist") and hasattr(value, "buffers"):
        value = pyarrow.chunked_array([value])  # narwhals takes no other
    return nw.from_native(value, pass_through=True, allow_series=True)
