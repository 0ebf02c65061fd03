"""The few questions that the solvers ask of X, however it is stored."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Self

import numpy as np

from fastsparse._arrays import Estimates, Floats, Indices
from fastsparse._design.block import Block
from fastsparse._design.sums import Sums
from fastsparse._kernels.columns import Columns
from fastsparse._kernels.quadratics import Quadratic
from fastsparse._team import Team

LARGEST_SQUARE = 1e280  # leaves products of sums of squares room below float64's overflow


def capacity_for(size: int, n: int, p: int) -> int:
    """The columns to make room for when a working set of an n × p matrix outgrows its storage.

    Growing holds the old storage beside the new. A lasso's working set seldom passes 1.3 n, so it
    goes there in one step while the old is still small; past that, growth is modest.
    """
    usual_most = int(1.3 * n) + 64
    if size > usual_most:
        return min(int(1.3 * size), p)
    wanted = 16 + size * (2 if n < p else 4)
    return min(usual_most if wanted > 0.6 * usual_most else wanted, p)


@dataclass(frozen=True)
class Survey:
    """What `Matrix.estimate` promises: xⱼ·r = unitsⱼ (estimateⱼ ± slackⱼ) for a unit vector r."""

    units: Floats  # about each column's norm, and never 0
    slack: Floats


class Gathered(ABC):
    """Copies of some columns: float64, centred if asked, times the roots of the row weights."""

    def __init__(self, weights: Floats, centred: bool) -> None:
        self.weights = weights
        self.roots = np.sqrt(weights)
        self.centred = centred
        self.means: Floats = np.empty(0)  # what was subtracted from each column

    def __len__(self) -> int:
        return len(self.means)

    @property
    @abstractmethod
    def pass_work(self) -> float:
        """The work of reading every column once."""

    @property
    @abstractmethod
    def shifts(self) -> Floats:
        """The part of each mean that is left for later arithmetic to subtract."""

    @abstractmethod
    def gram_work(self) -> float:
        """The work of forming the whole Gram matrix."""

    @abstractmethod
    def append(self, columns: Indices, team: Team) -> None: ...

    @abstractmethod
    def keep(self, kept: Indices) -> None:
        """Drop all but the columns at these increasing positions."""

    @abstractmethod
    def extend_gram(self, gram: Floats, first: int, team: Team) -> None:
        """Complete a Gram matrix that holds the columns before position first."""

    @abstractmethod
    def quadratic(self, y: Floats, first: int = 0) -> Quadratic:
        """The loss of fitting y, centred and weighted alike, by the columns from position first."""

    @abstractmethod
    def reweighable(self, outputs: Indices) -> Columns:
        """The columns with their shifts left in, for a likelihood; each feeds the given output."""

    @abstractmethod
    def as_block(self, team: Team) -> Block:
        """The columns as one matrix, which takes over their memory."""

    @abstractmethod
    def residuals(self, y: Floats, coefs: Floats, team: Team) -> Floats:
        """y minus the fit of each row of coefs."""


class Scannable(ABC):
    """What screening asks of X."""

    shape: tuple[int, int]

    @property
    @abstractmethod
    def pass_work(self) -> float:
        """The work of reading all of X once."""

    @property
    def scan_work(self) -> float:
        """The work of one `estimate`. The more it is, the more columns are admitted each time."""
        return self.pass_work

    @abstractmethod
    def survey(self, team: Team) -> Survey:
        """Prepare for `estimate`, once."""

    @abstractmethod
    def estimate(self, residuals: Floats, team: Team) -> Estimates:
        """A quick X'r, as `Survey` describes, for each row r of residuals, of length at most 1."""

    @abstractmethod
    def correlate(self, residuals: Floats, columns: Indices, team: Team) -> Floats:
        """residuals @ X[:, columns], in float64."""


class Matrix(Scannable):
    """X, read in place. Every pass that measures it also refuses values that are not finite."""

    names: tuple[str, ...] | None = None  # for error messages

    @abstractmethod
    def take_rows(self, rows: Indices) -> Self: ...

    @abstractmethod
    def take_columns(self, columns: Indices) -> Self:
        """A copy of these columns, which holds on to nothing else of X."""

    @abstractmethod
    def check(self, team: Team) -> None:
        """Refuse values that are not finite, and only those, for a caller that measures nothing."""

    @abstractmethod
    def moments(self, weights: Floats, team: Team) -> tuple[Floats, Floats]:
        """The columns' means and variances under each row of weights, which sums to 1."""

    @abstractmethod
    def gather(self, weights: Floats, centred: bool) -> Gathered:
        """An empty set of columns, to append to. The weights sum to 1."""

    @abstractmethod
    def sums(self, responses: Floats, weights: Floats | None, team: Team) -> Sums:
        """The sums of products of [X, responses], under positive weights."""

    @abstractmethod
    def predict(self, columns: Indices, coefs: Floats, team: Team) -> Floats:
        """X[:, columns] @ coefs.T."""

    @abstractmethod
    def column_values(self, column: int) -> Floats:
        """A column's stored values."""

    def refuse_non_finite(self, columns: Indices) -> None:
        """Raise for NaN or infinity in any of these columns."""
        for column in columns.tolist():
            values = self.column_values(column)
            if np.isnan(values).any():
                raise ValueError(f"X has NaN in {self._name(column)}; drop or impute it")
            if np.isinf(values).any():
                raise ValueError(f"X has infinity in {self._name(column)}; it must be finite")

    def refuse_unbounded(self, squares: Floats) -> None:
        """Raise if a column's sum of squares shows that it cannot be computed with."""
        if not squares.max() < LARGEST_SQUARE:
            column = int((squares < LARGEST_SQUARE).argmin())
            self.refuse_non_finite(np.array([column]))
            raise ValueError(
                f"X has values as large as {np.abs(self.column_values(column)).max():.3g} in "
                f"{self._name(column)}, whose squares overflow; rescale it"
            )

    def _name(self, column: int) -> str:
        return f"column {self.names[column]!r}" if self.names else f"column {column}"
