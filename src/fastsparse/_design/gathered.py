"""Copies of the columns in a working set, in the form that the solvers' kernels read."""

from abc import ABC, abstractmethod

import numpy as np
from scipy.sparse import csr_array

from fastsparse._arrays import Floats, Indices
from fastsparse._design.operators import DenseOperator, Operator, SparseOperator
from fastsparse._kernels.design.columns import Columns, Weights
from fastsparse._kernels.solvers.quadratics import Quadratic, ResidualQuadratic
from fastsparse._team import Team


class Gathered(ABC):
    """Some columns in float64, centred if asked, times the roots of the row weights.

    Centring may be left implicit: column j is what is stored of it, less shiftsⱼ * roots.
    """

    def __init__(self, weights: Floats, centred: bool) -> None:
        self.weights, self.roots, self.centred = weights, np.sqrt(weights), centred
        self.means: Floats = np.empty(0)  # what centring takes from each column
        self.shifts: Floats = np.empty(0)

    def __len__(self) -> int:
        return len(self.means)

    @property
    @abstractmethod
    def pass_work(self) -> float:
        """The work of reading every column once."""

    @property
    def n_entries(self) -> float:
        return self.pass_work

    @property
    @abstractmethod
    def nbytes(self) -> int: ...

    @abstractmethod
    def gram_work(self) -> float:
        """The work of forming the whole Gram matrix."""

    @abstractmethod
    def append(self, columns: Indices, team: Team) -> None: ...

    @abstractmethod
    def keep(self, kept: Indices) -> None:
        """Drop all but the columns at these increasing positions."""

    @abstractmethod
    def kernel(self, sources: Indices, outputs: Indices, team: Team | None) -> Columns:
        """The stored columns at sources, each for its output. A team would share its passes."""

    @abstractmethod
    def entries(self) -> Floats | csr_array[np.float64]:
        """What is stored, with a row for each column."""

    @abstractmethod
    def residuals(self, y: Floats, coefs: Floats, team: Team) -> Floats:
        """y minus the fit of each row of coefs. y may have a row for each."""

    def rest(self) -> None:
        """Nothing will be asked until X has been scanned, so free what is cheap to make again."""
        return

    def extend_gram(self, gram: Floats, first: int, team: Team) -> None:
        """Complete a Gram matrix that holds the columns before position first."""
        ones, shifts = Weights(len(self.weights), 1), self.shifts[None]
        self._from(0, team).fill_gram(ones, shifts, gram, first, self.gram_work())

    def correlate(self, y: Floats, first: int = 0) -> Floats:
        """The products of y, centred and weighted alike, with the columns from position first."""
        return self._from(first, None).products(y)

    def quadratic(self, y: Floats) -> Quadratic:
        """The loss of fitting such a y, without a Gram matrix."""
        return ResidualQuadratic(self._from(0, None), self.shifts, y)

    def as_operator(self, team: Team) -> Operator:
        """The columns as one matrix, which takes over their memory."""
        own = self.entries()
        operator = (
            DenseOperator(own, team) if isinstance(own, np.ndarray) else SparseOperator(own, team)
        )
        return (
            operator.projected(self.shifts[None], self.roots[None])
            if self.shifts.any()
            else operator
        )

    def _from(self, first: int, team: Team | None) -> Columns:
        sources = np.arange(first, len(self))
        return self.kernel(sources, np.zeros(len(sources), np.intp), team)
