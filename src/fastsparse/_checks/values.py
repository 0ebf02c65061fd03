"""Checks of single values and vectors. Each takes the argument's name, to say it in its error."""

from collections.abc import Callable
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsparse._arrays import Floats, Mask
lazy from fastsparse._checks.arrow import to_numpy

type Check[Value] = Callable[[str, Any], Value]


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def number(low: float = 0, high: float = np.inf, *, strict: bool = False) -> Check[float]:
    """A finite number from low to high, or strictly between them."""
    if high < np.inf:
        wanted = f"{'strictly ' if strict else ''}between {low:g} and {high:g}"
    else:
        wanted = f"finite and {'above' if strict else 'at least'} {low:g}"

    def check(name: str, value: Any) -> float:
        if isinstance(value, np.ndarray) and value.ndim == 0:
            value = value.item()
        if not isinstance(value, float | int | Real) or isinstance(value, bool):
            raise TypeError(f"{name} must be a number, not {value!r}")
        value = float(value)
        if not (low < value < high if strict else low <= value <= high and value < np.inf):
            raise ValueError(f"{name} must be {wanted}, not {value!r}")
        return value

    return check


def optional[Value](check: Check[Value]) -> Check[Value | None]:
    return lambda name, value: None if value is None else check(name, value)


def several[Value](check: Check[Value]) -> Check[tuple[Value, ...]]:
    """One value or a list of them, without repeats."""

    def check_each(name: str, value: Any) -> tuple[Value, ...]:
        values = value if np.iterable(value) and not isinstance(value, str) else [value]
        checked = tuple(dict.fromkeys(check(name, item) for item in values))
        if not checked:
            raise ValueError(f"{name} must list at least one value")
        return checked

    return check_each


def count(least: int) -> Check[int]:
    def check(name: str, value: Any) -> int:
        if not isinstance(value, int | Integral) or isinstance(value, bool):
            raise TypeError(f"{name} must be an integer, not {value!r}")
        if int(value) < least:
            raise ValueError(f"{name} must be at least {least}, not {value}")
        return int(value)

    return check


def choice(*choices: str) -> Check[str]:
    def check(name: str, value: Any) -> str:
        if not isinstance(value, str) or value not in choices:
            raise ValueError(
                f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}"
            )
        return value

    return check


def as_array(value: Any) -> NDArray[Any]:
    """np.asarray, for the values that it would misread or refuse. A null becomes None or NaN."""
    if not isinstance(value, np.ndarray):
        if type(value).__module__.startswith(("pyarrow", "polars")) or _is_arrow_backed(value):
            return to_numpy(value)
    elif value.dtype.kind == "T":
        return value.astype(object)
    return np.asarray(value)


def _is_arrow_backed(value: Any) -> bool:
    return hasattr(getattr(value, "dtype", None), "pyarrow_dtype")


def is_null(item: Any) -> bool:
    """Of any library."""
    return not isinstance(item, str) and str(item) in ("None", "nan", "NaN", "<NA>", "NaT")


def is_number(item: Any) -> bool:
    return isinstance(item, Real | Decimal | np.bool_)


def real_array(name: str, value: Any) -> NDArray[Any]:
    """An array of real numbers, in its own dtype, and without a copy if it was one."""
    if isinstance(value, np.ma.MaskedArray) and np.ma.is_masked(value):
        where = ", ".join(map(str, np.argwhere(np.ma.getmaskarray(value))[0]))
        raise ValueError(f"{name} has a masked entry at [{where}]; drop or impute it")
    try:
        array = as_array(value)
    except ValueError as error:
        raise ValueError(f"{name} is ragged: its rows must have equal lengths") from error
    if array.dtype.kind == "O":
        for index, item in np.ndenumerate(array):
            if not is_number(item):
                where = f" at [{', '.join(map(str, index))}]" if index else ""
                raise TypeError(f"{name} must hold real numbers, but has {item!r}{where}")
        return array.astype(float)
    if array.dtype.kind not in "biuf":
        kind = {"c": "complex numbers", "M": "dates", "m": "durations"}.get(
            array.dtype.kind, "text"
        )
        raise TypeError(f"{name} must hold real numbers, not {kind} ({array.dtype})")
    return array


def require(name: str, values: Floats, holds: Mask, wanted: str) -> None:
    """Refuse a vector unless something holds for each of its values."""
    if not holds.all():
        position = int(holds.argmin())
        value = "NaN" if np.isnan(values[position]) else values[position]
        raise ValueError(f"{name} must be {wanted}, but has {value} at position {position}")


def per_row(name: str, value: Any, n: int) -> Floats:
    """A finite number for each of X's n rows."""
    array = real_array(name, value)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise ValueError(f"{name} must have one value for each row, but has shape {array.shape}")
    if len(array) != n:
        raise ValueError(f"X has {n} rows, but {name} has {len(array)} values")
    values = np.ascontiguousarray(array, float)
    if not np.abs(values).max() < 1e140:
        require(name, values, np.abs(values) < 1e140, "finite (and below 1e140)")
    return values


def finite_vector(name: str, value: Any) -> Floats:
    array = real_array(name, value)
    if array.ndim != 1 or not len(array):
        raise ValueError(f"{name} must be a non-empty vector, but has shape {array.shape}")
    return per_row(name, array, len(array))


def require_moderate(name: str, values: Floats) -> None:
    """Refuse a response whose fourth powers, which certificates reach, would leave float64."""
    size = np.abs(values).max()
    if size and not 1e-60 <= size <= 1e60:
        raise ValueError(
            f"{name}'s largest value is {size:.3g}, but must be from 1e-60 to 1e60; rescale it"
        )


def per_column(name: str, value: Any, p: int) -> float | Floats:
    """One number, or one for each of X's p columns. It may be infinite."""
    values = real_array(name, value).astype(float)
    if values.ndim and values.shape != (p,):
        raise ValueError(f"X has {p} columns, but {name} has shape {values.shape}")
    require(name, values.ravel(), ~np.isnan(values.ravel()), "a number")
    return values if values.ndim else float(values)
