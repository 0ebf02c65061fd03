"""The rows that take part in a fit, their weights, and their responses if there are many."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastsparse._arrays import Floats
from fastsparse._checks.responses import Rows, read_labels
from fastsparse._checks.values import as_array, per_row, real_array, require
from fastsparse._design.matrix import DesignMatrix
from fastsparse._families.family import Family
from fastsparse._inputs.reading import is_frame
from fastsparse._solvers.problem import Tally
from fastsparse._team import Team
lazy from fastsparse._checks.arrow import table_columns

LARGEST_COUNT = 1e15  # beyond it every float is a whole number
RATE_ROUNDING = 3e-7  # so that rates may have been stored as float32


def with_trials(value: ArrayLike | None, family: Family, y: Any, n: int) -> ArrayLike | None:
    """The weights, times each row's trials if y counts them."""
    if (trials := family.trials(y, n)) is None:
        return value
    return trials if value is None else trials * per_row("sample_weight", value, n)


def positive_weights(value: ArrayLike | None, n: int) -> tuple[Floats | None, Rows]:
    """Those above 0, and their rows."""
    if value is None:
        return None, slice(None)
    weights = per_row("sample_weight", value, n)
    require("sample_weight", weights, weights >= 0, "non-negative")
    if not weights.any():
        raise ValueError("sample_weight is zero for every row")
    kept = slice(None) if weights.all() else weights.nonzero()[0]
    return weights[kept], kept


def read_weights(
    matrix: DesignMatrix, value: ArrayLike | None, team: Team
) -> tuple[DesignMatrix, Floats | None, Rows]:
    """The rows of positive weight, their weights, and which they are."""
    weights, kept = positive_weights(value, matrix.shape[0])
    if isinstance(kept, slice):
        return matrix, weights, kept
    # The others are dropped outright, so that their values cannot cost any precision.
    if not matrix.is_checked:
        matrix.take_rows(np.delete(np.arange(matrix.shape[0]), kept)).check(team)
    return matrix.take_rows(kept), weights, kept


def read_columns(Y: Any, family: Family, n: int) -> list[Any]:
    """Y's columns, each a response for n rows."""
    values = (Y if np.ma.isMA(Y) else as_array(Y)) if family.classifies else real_array("Y", Y)
    if values.ndim != 2 or not values.shape[1]:
        raise ValueError(f"Y must have a column for each response, but has shape {values.shape}")
    read = read_labels if family.classifies else per_row
    columns = np.asanyarray(values.T, order="C")
    checked = [read(f"column {k} of Y", column, n) for k, column in enumerate(columns)]
    # A frame's own columns know the order of their classes.
    return table_columns(Y) if family.classifies and is_frame(Y) else checked


def tally(weights: Floats | None, y: Floats, family: Family) -> Tally:
    """The one rule for what weights count.

    Whole numbers are repeats, or trials. A weight that turns a rate into a count is one row's
    exposure. Any others are relative, and each row counts once.
    """
    n, are_counts = len(y), not family.has_scale and is_whole(y)
    if weights is None or not weights.max() * n < LARGEST_COUNT:
        return Tally(n, n, are_counts)
    total = float(weights.sum())
    if not (family.has_scale or are_counts) and is_whole(y.T * weights, RATE_ROUNDING):
        return Tally(total if family.classifies else n, total, True)
    count = round(total) if is_whole(weights) else n
    return Tally(count, count, are_counts)


def is_whole(values: Floats, rounding: float = 1e-12) -> bool:
    return bool((np.abs(values - values.round()) <= rounding * values).all())
