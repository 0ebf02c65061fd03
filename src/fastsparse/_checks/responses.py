"""The forms that a response comes in: numbers, columns of numbers, and labels."""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsparse._arrays import Floats, Indices
from fastsparse._checks.values import as_array, is_null, is_number, per_row, real_array

type Rows = Indices | slice  # those of positive weight, which alone decide what the classes are


def read_labels(name: str, value: Any, n: int) -> NDArray[Any]:
    """A label of any type for each row, with none missing."""
    labels = as_array(value)
    if labels.dtype == bool:  # any byte but 0 is True
        labels = labels.view(np.uint8) != 0
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.shape != (n,):
        raise ValueError(f"X has {n} rows, but the labels in {name} have shape {labels.shape}")
    if labels.dtype.kind == "U" and isinstance(value, list | tuple):  # NaN would become text
        missing = _missing(np.array(value, object).ravel())
    else:
        missing = _missing(labels) | np.ravel(np.ma.getmask(value) if np.ma.isMA(value) else False)
    if missing.any():
        raise ValueError(f"{name} has no label at position {missing.argmax()}, but a NaN or null")
    return labels


def _missing(labels: NDArray[Any]) -> NDArray[np.bool_]:
    if labels.dtype != object:
        return labels != labels
    return np.array([is_null(label) for label in labels], bool)


def read_numbers(y: Any, n: int) -> Floats:
    values = real_array("y", y)
    if values.ndim == 2 and values.shape[1] > 1:
        raise ValueError(
            f"y has {values.shape[1]} columns; fit each one alone, all with lasso.fit_many, or "
            "with a shared support by family='multigaussian'"
        )
    return per_row("y", values, n)


def read_table(name: str, value: Any, n: int) -> Floats:
    values = real_array(name, value)
    if values.ndim != 2:
        return per_row(name, values, n)[:, None]
    if not values.shape[1]:
        raise ValueError(f"{name} has no columns")
    columns = [per_row(f"column {k} of {name}", column, n) for k, column in enumerate(values.T)]
    return np.column_stack(columns)


def column_names(y: Any, count: int) -> NDArray[Any]:
    names = getattr(y, "column_names", getattr(y, "columns", None))
    return np.arange(count) if names is None else np.array([str(name) for name in names])


def find_classes(labels: NDArray[Any]) -> tuple[NDArray[Any], Indices]:
    try:
        classes, codes = np.unique(labels, return_inverse=True)
    except TypeError as error:
        raise TypeError(f"y's labels must be of one type that can be sorted: {error}") from None
    if len(classes) == 1:
        raise ValueError(f"y has only one class, {classes.tolist()[0]!r}; it needs at least two")
    return classes, codes


def are_fractional(labels: NDArray[Any]) -> bool:
    """Whether they are numbers of a type that need not be whole."""
    if labels.dtype != object:
        return labels.dtype.kind in "fc"
    return all(map(is_number, labels)) and not all(isinstance(own, Integral) for own in labels)
