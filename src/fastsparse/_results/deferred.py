"""Values that cost more than most callers want to pay."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np
from scipy.sparse import csc_array, csr_array

from fastsparse._arrays import Floats
from fastsparse._design.sparse import SparseMatrix
from fastsparse._solvers.linear.trace import Faces, find_traces
from fastsparse._solvers.problem import Observations, Problem

Value = TypeVar("Value")


class Deferred(Generic[Value]):
    """A value that is computed on first use."""

    def __init__(self, compute: Callable[[], Value]) -> None:
        self._compute = compute

    def resolve(self) -> Value:
        value = self._compute()
        self._compute = lambda: value  # which also frees what it was computed from
        return value

    def stored(self) -> Any:
        """What pickles and files hold."""
        return self._compute if isinstance(self._compute, SlowDf) else self.resolve()

    def __reduce__(self) -> tuple[Any, ...]:
        return restored, (self.stored(),)


@dataclass(frozen=True)
class SlowDf:
    """Computes a df that is too slow to wait for unasked, from the sparse columns that it uses."""

    columns: "csr_array[np.float64]"  # one a row
    weights: Floats | None
    fit_intercept: bool
    faces: Faces

    def __call__(self) -> Floats:
        matrix = SparseMatrix(csc_array(self.columns.T))
        data = Observations(matrix, np.zeros(matrix.shape[0]), self.weights)
        return find_traces(Problem(data, self.fit_intercept, standardize=False), self.faces)


def restored(stored: Any) -> Any:
    return Deferred(stored) if isinstance(stored, SlowDf) else stored


def resolved(value: Value | Deferred[Value]) -> Value:
    return value.resolve() if isinstance(value, Deferred) else value
