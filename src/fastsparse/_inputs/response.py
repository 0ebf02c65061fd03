"""From y, the offset and the name of a family to what the solvers take."""

from collections.abc import Callable
from numbers import Integral
from typing import Annotated, Any, TypedDict

import numpy as np
from numpy.typing import NDArray

from fastsparse._arrays import Floats, Indices
from fastsparse._inputs.options import Option
from fastsparse._inputs.values import (
    as_array,
    choice,
    is_null,
    is_number,
    per_row,
    real_array,
    require,
)
from fastsparse._memory import require_memory
from fastsparse._solvers import families
from fastsparse._solvers.families import Family

Rows = Indices | slice  # those of positive weight, which alone decide what the classes are

# More than a few classes are a mistake if most have at most so many rows, or if they are very many
# numbers.
FEW_CLASSES, RARE_ROWS, MOST_NUMBERED_CLASSES = 50, 2, 1000
WORKING_COPIES = 16  # that a fit holds of a number for each row and class


class FamilyOptions(TypedDict, total=False):
    family: Annotated[
        str,
        Option(
            "gaussian",
            "str",
            "The kind of y: 'gaussian' for numbers, 'binomial' for two classes or proportions, "
            "'poisson' for counts, 'multinomial' for several classes, or 'multigaussian' for "
            "columns of numbers that share a support. The loss is half the mean deviance.",
            choice(*(family.name for family in families.FAMILIES)),
        ),
    ]


def read_response(family: str, y: Any, n: int, kept: Rows) -> tuple[Floats, Family]:
    """The kept rows of y as numbers: for classes, each one's share of the row."""
    if y is None:
        raise TypeError("y is missing")
    return _READERS[family](y, n, kept)


def read_offset(offset: Any, n: int, family: Family, kept: Rows = slice(None)) -> Floats:
    """Its kept rows, in the shape of the linear predictor. The others may have an exposure of 0."""
    values = real_array("offset", offset)
    if not isinstance(kept, slice) and values.shape[:1] == (n,):
        dropped = np.isneginf(values)
        dropped[kept] = False
        values = np.where(dropped, 0, values)
    if not family.shape:
        return per_row("offset", values, n)[kept]
    values = _per_row_and_output("offset", values, n)
    if values.shape[1] not in (1, family.n_outputs):
        raise ValueError(f"offset must have shape {(n, *family.shape)}, not {values.shape}")
    return np.broadcast_to(_in_order(values, offset, family), (n, *family.shape))[kept]


def _in_order(values: Floats, offset: Any, family: Family) -> Floats:
    """A frame whose columns are named for the classes or responses is read by name."""
    names = list(map(str, getattr(offset, "column_names", getattr(offset, "columns", ()))))
    wanted = [] if family.classes is None else list(map(str, family.classes))
    are_named = len(set(names)) == len(names) > 0 and sorted(names) == sorted(wanted)
    return values[:, [names.index(name) for name in wanted]] if are_named else values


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


def _numbers(y: Any, n: int) -> Floats:
    values = real_array("y", y)
    if values.ndim == 2 and values.shape[1] > 1:
        raise ValueError(
            f"y has {values.shape[1]} columns; fit each one alone, all with lasso.fit_many, or "
            "with a shared support by family='multigaussian'"
        )
    return per_row("y", values, n)


def _per_row_and_output(name: str, value: Any, n: int) -> Floats:
    values = real_array(name, value)
    if values.ndim != 2:
        return per_row(name, values, n)[:, None]
    if not values.shape[1]:
        raise ValueError(f"{name} has no columns")
    columns = [per_row(f"column {k} of {name}", column, n) for k, column in enumerate(values.T)]
    return np.column_stack(columns)


def _column_names(y: Any, count: int) -> NDArray[Any]:
    names = getattr(y, "column_names", getattr(y, "columns", None))
    return np.arange(count) if names is None else np.array([str(name) for name in names])


def _classes(labels: NDArray[Any]) -> tuple[NDArray[Any], Indices]:
    try:
        classes, codes = np.unique(labels, return_inverse=True)
    except TypeError as error:
        raise TypeError(f"y's labels must be of one type that can be sorted: {error}") from None
    if len(classes) == 1:
        raise ValueError(f"y has only one class, {classes.tolist()[0]!r}; it needs at least two")
    return classes, codes


def _are_fractional(labels: NDArray[Any]) -> bool:
    """Whether they are numbers of a type that need not be whole."""
    if labels.dtype != object:
        return labels.dtype.kind in "fc"
    return all(map(is_number, labels)) and not all(isinstance(own, Integral) for own in labels)


def _refuse_continuous(classes: NDArray[Any], codes: Indices) -> None:
    count, are_numbers = len(classes), classes.dtype.kind in "iuf"
    are_rare = count > FEW_CLASSES and np.median(np.bincount(codes)) <= RARE_ROWS
    if are_rare or (are_numbers and count > MOST_NUMBERED_CLASSES):
        raise ValueError(
            f"y has {count:,} distinct values in {len(codes):,} rows, so it looks continuous; "
            "for numbers use family='gaussian' or 'poisson', or else merge classes"
        )
    require_memory(WORKING_COPIES * len(codes) * count, f"{count:,} classes of y")


def _gaussian(y: Any, n: int, kept: Rows) -> tuple[Floats, Family]:
    try:
        return _numbers(y, n)[kept], families.GAUSSIAN
    except TypeError as error:
        if not isinstance(as_array(y).flat[0], str):
            raise
        hint = "for labels, lasso and ridge take family='binomial' or 'multinomial'"
        raise TypeError(f"{error}; {hint}") from None


def _multigaussian(y: Any, n: int, kept: Rows) -> tuple[Floats, Family]:
    values = _per_row_and_output("y", y, n)
    count = values.shape[1]
    return values[kept], families.Multigaussian((count,), _column_names(y, count))


def _poisson(y: Any, n: int, kept: Rows) -> tuple[Floats, Family]:
    counts = _numbers(y, n)
    require("y", counts, counts >= 0, "non-negative counts for the poisson family")
    if not counts[kept].any():
        raise ValueError("y is 0 in every row, so the poisson family has no finite fit")
    return counts[kept], families.Poisson()


def _binomial(y: Any, n: int, kept: Rows) -> tuple[Floats, Family]:
    labels = read_labels("y", y, n)
    if _are_fractional(labels):
        values = per_row("y", labels, n)
        if ((values > 0) & (values < 1))[kept].any():
            require(
                "y", values, (values >= 0) & (values <= 1), "two labels, or proportions in [0, 1]"
            )
            return values[kept], families.Binomial((), np.arange(2))
    classes, codes = _classes(labels[kept])
    if len(classes) > 2:
        raise ValueError(
            f"y has {len(classes)} distinct values, but the binomial family takes two labels or "
            "proportions in [0, 1]; for more classes use family='multinomial'"
        )
    return codes.astype(float), families.Binomial((), classes)


def _multinomial(y: Any, n: int, kept: Rows) -> tuple[Floats, Family]:
    if (table := as_array(y)).ndim == 2 and table.shape[1] > 1:
        shares = _per_row_and_output("y", y, n)
        classes, totals, least = _column_names(y, shares.shape[1]), shares.sum(1), shares.min(1)
        require("y", least, least >= 0, "non-negative")
        require("each row's sum in y", totals, np.abs(totals - 1) < 1e-6, "1")
        shares = (shares / totals[:, None])[kept]
        if not (seen := shares.any(axis=0)).all():
            raise ValueError(f"class {classes.tolist()[seen.argmin()]!r} of y never occurs")
    else:
        labels = read_labels("y", y, n)
        if _are_fractional(labels):
            values = per_row("y", labels, n)
            require("y", values, values == values.round(), "labels for the multinomial family")
        classes, codes = _classes(labels[kept])
        _refuse_continuous(classes, codes)
        shares = (codes[:, None] == np.arange(len(classes))).astype(float)
    return shares, families.Multinomial((len(classes),), classes)


_READERS: dict[str, Callable[[Any, int, Rows], tuple[Floats, Family]]] = {
    "gaussian": _gaussian,
    "binomial": _binomial,
    "poisson": _poisson,
    "multinomial": _multinomial,
    "multigaussian": _multigaussian,
}
