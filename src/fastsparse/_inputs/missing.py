"""Missing numbers: their columns' means, and filling or refusing them."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from fastsparse._arrays import Floats, Indices
from fastsparse._inputs.columns import Column

type Numbers = Any
"""A NumPy or CSC array, with NaN where a number is missing."""

MOST_LISTED = 100  # columns, in a refusal
_NOWHERE = np.empty(0, np.intp)


def learn_means(names: Sequence[str], numbers: Numbers) -> list[Column]:
    n, columns = numbers.shape[0], _find(numbers)[1]
    is_dense = isinstance(numbers, np.ndarray)
    stored = numbers.T if is_dense else np.split(numbers.data, numbers.indptr[1:-1])
    with np.errstate(all="ignore"):  # infinity is refused once X is measured
        sums = np.array([np.nansum(values, dtype=float) for values in stored])
    return with_means(names, sums, np.bincount(columns, minlength=len(names)), n)


def with_means(names: Iterable[str], sums: Floats, missing: Indices, n: int) -> list[Column]:
    """From each column's sum and its count of missing numbers. With no others, the mean is 0."""
    means = np.nan_to_num(sums / np.maximum(n - missing, 1), posinf=0, neginf=0)
    return [
        Column(name, mean=mean, has_indicator=count > 0)
        for name, mean, count in zip(names, means.tolist(), missing.tolist(), strict=True)
    ]


def fill(columns: Sequence[Column], numbers: Numbers) -> tuple[Numbers, Indices, Indices]:
    """The numbers with means for NaN, and the rows and columns of those that have an indicator."""
    rows, places = _find(numbers)
    if not len(rows):
        return numbers, rows, places
    require_means(columns, np.bincount(places, minlength=len(columns)))
    means = np.array([column.mean for column in columns], float)[places]
    filled = numbers.astype(float)
    if isinstance(filled, np.ndarray):
        filled[rows, places] = means
    else:
        filled.data[np.isnan(filled.data)] = means
    is_marked = np.array([column.has_indicator for column in columns])[places]
    return filled, rows[is_marked], places[is_marked]


def require_means(columns: Sequence[Column], missing: Indices) -> None:
    """Refuse missing numbers, so many in each column, unless there is a mean to fill them with."""
    refused = [
        f"{column.name!r} ({count:,})"
        for column, count in zip(columns, missing.tolist(), strict=True)
        if count and column.mean is None
    ]
    if refused:
        more = f" and {len(refused) - MOST_LISTED:,} more" * (len(refused) > MOST_LISTED)
        raise ValueError(
            f"X has a null or NaN in column{'s' * (len(refused) > 1)} "
            f"{', '.join(refused[:MOST_LISTED])}{more}; to fill them with their column's mean and "
            'mark them with an indicator, fit with missing="mean"'
        )


def _find(numbers: Numbers) -> tuple[Indices, Indices]:
    """The rows and columns of NaN. A minimum shows that there is none without making a mask."""
    is_dense = isinstance(numbers, np.ndarray)
    values = numbers if is_dense else numbers.data
    if values.dtype.kind != "f" or not np.isnan(values.min(initial=0)):
        return _NOWHERE, _NOWHERE
    if is_dense:
        columns, rows = np.isnan(values.T).nonzero()
        return rows, columns
    found = np.isnan(values).nonzero()[0]
    return numbers.indices[found], numbers.indptr.searchsorted(found, side="right") - 1
