"""The forms that a response comes in: numbers, columns of numbers, and labels."""

import reprlib
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsparse._arrays import Floats, Indices
from fastsparse._checks.values import as_array, is_null, is_number, per_row, real_array, require
lazy from fastsparse._checks.arrow import declared_order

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


def in_order(values: Floats, table: Any, classes: NDArray[Any] | None) -> Floats:
    """A table whose columns are named for the classes or responses is read by name."""
    names = list(map(str, getattr(table, "column_names", getattr(table, "columns", ()))))
    wanted = [] if classes is None else list(map(str, classes))
    are_named = len(set(names)) == len(names) > 0 and sorted(names) == sorted(wanted)
    return values[:, [names.index(name) for name in wanted]] if are_named else values


def read_like(y: Any, values: Floats, classes: NDArray[Any]) -> Floats:
    """The values of a table y, with a column for each of a model's classes or responses."""
    if values.shape[1] != len(classes):
        raise ValueError(f"y has {values.shape[1]} columns, but the model has {len(classes)}")
    return in_order(values, y, classes)


def is_table(y: Any) -> bool:
    """Whether it has several columns. Asking a frame's shape saves converting it."""
    shape = getattr(y, "shape", None) or as_array(y).shape
    return len(shape) == 2 and shape[1] > 1


def read_shares(y: Any, n: int) -> tuple[Floats, Floats | None]:
    """From a column for each class: their shares of each row and, if they are counts, its total."""
    table = read_table("y", y, n)
    totals, least = table.sum(axis=1), table.min(axis=1)
    require("y", least, least >= 0, "non-negative")
    if not totals.any():
        raise ValueError("y counts nothing: it is 0 in every row and column")
    are_shares, are_whole = np.abs(totals - 1) < 1e-6, (table == table.round()).all()
    if not are_whole:
        require("each row's sum in y", totals, are_shares, "1, unless y holds whole counts")
    shares = table / np.where(totals > 0, totals, 1)[:, None]
    return shares, None if are_shares.all() else totals


def find_shares(y: Any, n: int, kept: Rows) -> tuple[NDArray[Any], Floats]:
    """The classes that a table's columns stand for, and their shares of the kept rows."""
    shares = read_shares(y, n)[0][kept]
    classes = column_names(y, shares.shape[1])
    if not (seen := shares.any(axis=0)).all():
        raise ValueError(f"class {classes.tolist()[seen.argmin()]!r} of y never occurs")
    return classes, shares


def find_classes(y: Any, labels: NDArray[Any]) -> tuple[NDArray[Any], Indices]:
    """The classes of some of y's labels, in y's declared order or else sorted; and their codes."""
    classes, codes = _distinct(labels)
    if len(classes) == 1:
        raise ValueError(f"y has only one class, {classes.tolist()[0]!r}; it needs at least two")
    if (declared := _categories(y)) is None:
        return classes, codes
    order = _positions(classes, np.fromiter(declared, classes.dtype)).argsort()
    return classes[order], order.argsort()[codes]


def known_codes(labels: NDArray[Any], classes: NDArray[Any]) -> Indices:
    """Each label's position among a model's classes."""
    found, codes = _distinct(labels)
    return _positions(found, classes)[codes]


def _distinct(labels: NDArray[Any]) -> tuple[NDArray[Any], Indices]:
    try:
        return np.unique(labels, return_inverse=True)
    except TypeError as error:
        raise TypeError(f"y's labels must be of one type that can be sorted: {error}") from None


def _positions(labels: NDArray[Any], classes: NDArray[Any]) -> Indices:
    places = {label: k for k, label in enumerate(classes.tolist())}
    for label in labels.tolist():
        if label not in places:
            raise ValueError(
                f"y has the label {label!r}, but the model's classes are {reprlib.repr([*places])}"
            )
    return np.array([places[label] for label in labels.tolist()])


def _categories(y: Any) -> list[Any] | None:
    if getattr(getattr(y, "dtype", None), "ordered", False):  # narwhals takes no bare Categorical
        return list(y.dtype.categories)
    return None if isinstance(y, np.ndarray | list | tuple) else declared_order(y)


def are_fractional(labels: NDArray[Any]) -> bool:
    """Whether they are numbers of a type that need not be whole."""
    if labels.dtype != object:
        return labels.dtype.kind in "fc"
    return all(map(is_number, labels)) and not all(isinstance(own, Integral) for own in labels)
