"""From the arguments of a `subset` verb to columns and sizes."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fastsparse._arrays import Indices
from fastsparse._checks.values import count
from fastsparse._inputs.features import Features

# A default path has every size of up to this many columns. Of more, it has this many sizes.
EVERY_SIZE, DEFAULT_SIZES = 100, 30


def read_keep(keep: Any, features: Features) -> Indices:
    """Sorted positions, from positions, names or a mask. A frame's column keeps all its dummies."""
    if keep is None:
        return np.empty(0, np.intp)
    if isinstance(keep, Mapping) or (features.is_labelled_series(keep) and keep.dtype == bool):
        return np.flatnonzero(features.per_column("keep", keep, 0))
    given, p = np.atleast_1d(sorted(keep) if isinstance(keep, set) else keep), features.count
    if given.ndim != 1:
        raise ValueError(f"keep must be a list of columns, but has shape {given.shape}")
    if not len(given) or given.dtype.kind in "iu":
        outside = (given < 0) | (given >= p)
        if outside.any():
            raise ValueError(f"keep has {given[outside][0]}, but X's columns are 0 to {p - 1}")
        _require_unambiguous(given, features)
        return np.unique(given).astype(np.intp)
    if given.dtype.kind not in "bUO":
        raise TypeError(f"keep must hold column numbers, names or a mask, not {given.dtype}")
    marks = given if given.dtype == bool else dict.fromkeys(given.tolist(), 1)
    return np.flatnonzero(features.per_column("keep", marks, 0))


def read_size(name: str, value: Any, p: int, kept: int) -> int:
    """A size without the kept columns, from one that counts them."""
    size = count(0)(name, value)
    if size > p:
        raise ValueError(f"{name} must be at most X's {p} columns, not {size}")
    if size < kept:
        raise ValueError(f"{name} counts the {kept} columns in keep, so it cannot be {size}")
    return size - kept


def read_largest_size(max_k: Any, n: int, p: int, kept: int) -> int:
    if max_k is not None:
        return read_size("max_k", max_k, p, kept)
    return p - kept if p <= min(n, EVERY_SIZE) else min(p - kept, DEFAULT_SIZES, max(n // 2, 1))


def _require_unambiguous(numbers: Indices, features: Features) -> None:
    """A frame's columns may be named by numbers, as those of a file with no header are."""
    names = features.names or ()
    known = set(names) if all(map(str.isdigit, names)) else set()
    for number in numbers.tolist():
        if str(number) in known and names[number] != str(number):
            raise ValueError(
                f"keep has {number}, which is the position of one column and the name of another; "
                f"pass {str(number)!r} for the name, or {names[number]!r} for the position"
            )
