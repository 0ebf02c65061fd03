"""Rows are matched by position, so labels that show another order are refused."""

from typing import Any

from fastsparse._inputs.matrix import MatrixLike
from fastsparse._inputs.reading import as_given


def require_aligned(X: MatrixLike, **vectors: Any) -> None:
    """With X or, if X has no index, with the first of them that has one."""
    given = {"X": as_given(X)} | vectors
    labelled = {
        name: own for name, own in given.items() if own is not None and hasattr(type(own), "loc")
    }
    # Parts of one Dask frame are in its order, and finding that order would take a pass.
    if len(labelled) < 2 or all(map(_is_lazy, labelled.values())):
        return
    (first, index), *others = (
        (name, own.index.compute() if _is_lazy(own) else getattr(own, "index", None))
        for name, own in labelled.items()
    )
    for name, own in others:
        if is_reordered(own, index):
            sorts = " (Dask sorts a frame by its index)" * any(map(_is_lazy, labelled.values()))
            raise ValueError(
                f"{name}'s index is {first}'s in a different order{sorts}; pass "
                f"{name}.loc[{first}.index] to match rows by label, or {name}.to_numpy() to match "
                "them by position"
            )


def is_reordered(index: Any, other: Any) -> bool:
    if index is None or other is None or len(index) != len(other) or index.equals(other):
        return False
    return bool(index.isin(other).all() and other.isin(index).all())


def _is_lazy(value: Any) -> bool:
    return hasattr(type(value), "to_dask_array")
