"""The few questions that the solvers ask of X, however it is stored."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from fastsparse._arrays import Estimates, Floats, Indices
from fastsparse._design.block import Block
from fastsparse._design.sums import Sums
from fastsparse._kernels.columns import Columns
from fastsparse._kernels.quadratics import Quadratic
from fastsparse._team import Team

# With y's own limits, these keep the squares of gradients and of coefficients within float64.
SMALLEST_SQUARE, LARGEST_SQUARE = 1e-160, 1e160

# A prepared X keeps its Gram matrix if it has so many rows a column, and at most so many columns.
PREPARED_ROWS_PER_COLUMN, MOST_PREPARED_COLUMNS = 2, 1000

LARGE_STORAGE = 1 << 21  # numbers; past this, folds of a wide X cannot each afford to double it


def capacity_for(size: int, n: int, p: int) -> int:
    """The columns to make room for when a working set of an n × p matrix outgrows its storage.

    Growing holds the old storage beside the new. A lasso's working set seldom passes 1.3 n, so it
    goes there in one step while the old is still small; past that, growth is modest.
    """
    usual_most = int(1.3 * n) + 64
    if size > usual_most:
        return min(int(1.3 * size), p)
    wanted = 64 + 4 * size if n >= p else 16 + int(size * (2 if size * n < LARGE_STORAGE else 1.2))
    return min(usual_most if wanted > 0.6 * usual_most else wanted, p)


@dataclass(frozen=True)
class Survey:
    """What `Matrix.estimate` promises: xⱼ·r = unitsⱼ (estimateⱼ ± slackⱼ) for a unit vector r."""

    units: Floats  # from each column's norm to twice that, and never 0
    slack: Floats  # 0 only for a column of zeros
    spreads: Floats  # at least each column's norm about its mean, in those units
    height: int  # the rows that a column covers
    exact: bool = False  # if so, estimates are float64 products, with their rounding to float32

    @classmethod
    def of_moments(cls, means: Floats, variances: Floats, n: int, slack: float) -> Self:
        norms = np.sqrt(n * (variances + means**2))
        units = np.where(norms > 0, norms, 1)
        return cls(units, slack * np.sign(norms), np.sqrt(n * variances) / units, n)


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

    def rest(self) -> None:
        """Nothing will be asked until X has been scanned, so free what is cheap to make again."""
        return

    @abstractmethod
    def extend_gram(self, gram: Floats, first: int, team: Team) -> None:
        """Complete a Gram matrix that holds the columns before position first."""

    @abstractmethod
    def quadratic(self, y: Floats, first: int = 0) -> Quadratic:
        """The loss of fitting y, centred and weighted alike, by the columns from position first."""

    @abstractmethod
    def reweighable(self, sources: Indices, outputs: Indices, gram_work: float) -> Columns:
        """For a likelihood: the columns at sources, with their shifts left in, by output."""

    @abstractmethod
    def entries(self) -> "Floats | csr_array[np.float64]":
        """A row for each column, with its shift left in."""

    @abstractmethod
    def as_block(self, team: Team) -> Block:
        """The columns as one matrix, which takes over their memory."""

    @abstractmethod
    def residuals(self, y: Floats, coefs: Floats, team: Team) -> Floats:
        """y minus the fit of each row of coefs. y may have a row for each."""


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

    def prefetch(self, wanted: Sequence[Indices], team: Team) -> None:
        """Announce columns that are about to be gathered, so that one read can serve them all."""
        return


class Matrix(Scannable):
    """X, read in place. Every pass that measures it also refuses values that are not finite."""

    names: tuple[str, ...] | None = None  # for error messages, as is the next
    first_column = 0  # its place in the user's X
    is_checked = is_streamed = False
    constant_share: float  # of a column's mean: with no more deviation, it is constant
    _plain_moments: tuple[Floats, Floats] | None = None  # under equal weights, as are the next
    own_sums: Sums | None = None

    @property
    def favours_sums(self) -> bool:
        """Whether, if it is tall, one `sums` is cheaper than screening for even a single fit."""
        return self.is_streamed or self.own_sums is not None

    def prepare(self, team: Team) -> None:
        """Measure all that fits have in common. They then change nothing, and may run at once."""
        n, p = self.shape
        self.survey(team)
        self.moments(np.full((1, n), 1 / n), team)
        if p <= min(n / PREPARED_ROWS_PER_COLUMN, MOST_PREPARED_COLUMNS):
            self.own_sums = self.sums(np.empty((n, 0)), None, team)
        self.is_checked = True

    @abstractmethod
    def take_rows(self, rows: Indices) -> Self: ...

    @abstractmethod
    def take_columns(self, columns: Indices) -> "Matrix":
        """A copy of these columns, which holds on to nothing else of X."""

    @abstractmethod
    def check(self, team: Team) -> None:
        """Refuse values that are not finite, and only those, for a caller that measures nothing."""

    def moments(self, weights: Floats, team: Team) -> tuple[Floats, Floats]:
        """The columns' means and variances under each row of weights, which sums to 1."""
        if len(weights) > 1 or weights.min() < weights.max():
            return self._significant(*self._measure(weights, team))
        if self._plain_moments is None:
            self._plain_moments = self._significant(*self._measure(weights, team))
        return self._plain_moments

    def _significant(self, means: Floats, variances: Floats) -> tuple[Floats, Floats]:
        return means, variances * (variances >= np.square(self.constant_share * means))

    @abstractmethod
    def _measure(self, weights: Floats, team: Team) -> tuple[Floats, Floats]:
        """`moments`, from a pass."""

    def at_hand(self, columns: Indices, team: Team) -> "tuple[Matrix, Indices]":
        """A matrix in memory that holds these columns, and their positions in it."""
        return self, columns

    @abstractmethod
    def gather(self, weights: Floats, centred: bool) -> Gathered:
        """An empty set of columns, to append to. The weights sum to 1."""

    def columns(self, columns: Indices, team: Team) -> "Floats | csr_array[np.float64]":
        """A row for each of these columns, with X's own values."""
        gathered = self.gather(np.ones(self.shape[0]), centred=False)
        gathered.append(columns, team)
        return gathered.entries()

    @abstractmethod
    def sums(self, responses: Floats, weights: Floats | None, team: Team) -> Sums:
        """The sums of products of [X, responses], under positive weights."""

    def sums_by_part(
        self, parts: Sequence[Indices], responses: Floats, weights: Floats | None, team: Team
    ) -> list[Sums]:
        """`sums` over each of some sets of rows."""

        def sum_part(rows: Indices) -> Sums:
            own = None if weights is None else weights[rows]
            return self.take_rows(rows).sums(responses[rows], own, team)

        n, p = self.shape
        return team.map(sum_part, parts, sum(map(len, parts)) / n * self.pass_work * p / 10)

    @abstractmethod
    def predict(self, columns: Indices, coefs: Floats, team: Team) -> Floats:
        """X[:, columns] @ coefs.T."""

    @abstractmethod
    def column_values(self, column: int) -> Floats:
        """A column's stored values."""

    def count_nonzero(self) -> Indices:
        """In each column."""
        return np.array([np.count_nonzero(self.column_values(j)) for j in range(self.shape[1])])

    def refuse_non_finite(self, columns: Indices) -> None:
        """Raise for NaN or infinity in any of these columns."""
        for column in columns.tolist():
            values = self.column_values(column)
            if np.isnan(values).any():
                raise ValueError(f"X has NaN in {self.name(column)}; drop or impute it")
            if np.isinf(values).any():
                raise ValueError(f"X has infinity in {self.name(column)}; it must be finite")

    def refuse_unbounded(self, squares: Floats) -> None:
        """Raise if the columns' sums of squares show that they cannot be computed with."""
        largest = squares.max()
        if largest < SMALLEST_SQUARE:
            self._refuse_faint()
        if not largest < LARGEST_SQUARE:
            column = int((squares < LARGEST_SQUARE).argmin())
            self.refuse_non_finite(np.array([column]))
            raise ValueError(
                f"X has values as large as {np.abs(self.column_values(column)).max():.3g} in "
                f"{self.name(column)}, too large to compute with; rescale it"
            )

    def _refuse_faint(self) -> None:
        """Squares cannot tell tiny values from zeros, but a product with any irregular row can."""
        n, p = self.shape
        products = self.correlate(np.cos(np.arange(n))[None], np.arange(p), Team(1))
        if 0 < (size := np.abs(products).max()) < SMALLEST_SQUARE**0.5:
            raise ValueError(
                f"X has only values of about {size:.0e}, too small to compute with; rescale it"
            )

    def name(self, column: int) -> str:
        column += self.first_column
        return f"column {self.names[column]!r}" if self.names else f"column {column}"
