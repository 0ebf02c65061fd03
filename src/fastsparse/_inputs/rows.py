"""The rows that take part in a fit, their weights, and their responses if there are many."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastsparse._arrays import Floats
from fastsparse._design.matrix import Matrix
from fastsparse._inputs.response import Rows, read_labels
from fastsparse._inputs.values import per_row, real_array, require
from fastsparse._team import Team


def read_weights(
    matrix: Matrix, value: ArrayLike | None, team: Team
) -> tuple[Matrix, Floats | None, Rows]:
    """The rows of positive weight, their weights, and which they are."""
    if value is None:
        return matrix, None, slice(None)
    weights = per_row("sample_weight", value, matrix.shape[0])
    require("sample_weight", weights, weights >= 0, "non-negative")
    if not weights.any():
        raise ValueError("sample_weight is zero for every row")
    if weights.all():
        return matrix, weights, slice(None)
    # The others are dropped outright, so that their values cannot cost any precision.
    kept = weights.nonzero()[0]
    if not matrix.is_checked:
        matrix.take_rows((weights == 0).nonzero()[0]).check(team)
    return matrix.take_rows(kept), weights[kept], kept


def read_columns(Y: Any, family: str, n: int) -> list[NDArray[Any]]:
    """Y's columns, each a response for n rows."""
    values = np.asanyarray(Y) if family == "binomial" else real_array("Y", Y)
    if values.ndim != 2 or not values.shape[1]:
        raise ValueError(f"Y must have a column for each response, but has shape {values.shape}")
    read = read_labels if family == "binomial" else per_row
    columns = np.asanyarray(values.T, order="C")
    return [read(f"column {k} of Y", column, n) for k, column in enumerate(columns)]
