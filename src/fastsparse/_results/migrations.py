"""What older files hold that results no longer do, by the name that those files give it."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse import csc_array

from fastsparse._arrays import Floats
from fastsparse._design.sparse import SparseMatrix
from fastsparse._results.deferred import Deferred
from fastsparse._solvers.linear.trace import Faces, find_traces
from fastsparse._solvers.problem import Observations, Problem


def _df_from_columns(
    columns: Any, weights: Floats | None, fit_intercept: bool, faces: Faces
) -> Deferred[Floats]:
    """A path of version 0.1.0 could hold the columns that it used, in place of a slow df."""
    matrix = SparseMatrix(csc_array(columns.T))
    data = Observations(matrix, np.zeros(matrix.shape[0]), weights)
    return Deferred(lambda: find_traces(Problem(data, fit_intercept, standardize=False), faces))


MIGRATIONS: dict[str, Callable[..., Any]] = {"Faces": Faces, "SlowDf": _df_from_columns}
