"""The questions that the solvers ask of X, however it is stored.

The dense and the sparse matrix answer them all by their own kernels. Any other storage extends
`Storage`, which answers them from just two.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from fastsparse import _strategy as strategy
from fastsparse._arrays import Estimates, Floats, Indices, Mask
from fastsparse._design.gathered import Gathered
from fastsparse._design.statistics import Statistics
from fastsparse._team import Team

# With y's own limits, these keep the squares of correlations and of coefficients within float64.
SMALLEST_SQUARE, LARGEST_SQUARE = 1e-160, 1e160

FLOAT32_SLACK = 2e-7


@dataclass(frozen=True)
class Survey:
    """What `estimate` promises: xⱼ·r = unitsⱼ (estimateⱼ ± slackⱼ) for a unit vector r."""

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

    def dominated(self, weights: Floats, gains: Floats) -> Mask | None:
        """Some columns j whose |xⱼ'r| gainsⱼ never exceeds that of another, which is not marked.

        That is for any r that is 0 where the weights are. None stands for no columns.
        """
        return None

    def prefetch(self, wanted: Sequence[Indices], team: Team) -> None:
        """Announce columns that are about to be gathered, so that one read can serve them all."""
        return


class DesignMatrix(Scannable):
    """X, read in place. Every pass that measures it also refuses values that are not finite."""

    names: tuple[str, ...] | None = None  # for error messages, as is the next
    first_column = 0  # its place in the user's X
    is_checked = is_streamed = False
    constant_share: float  # of a column's mean: with no more deviation, it is constant
    _plain_moments: tuple[Floats, Floats] | None = None  # under equal weights, as are the next
    own_statistics: Statistics | None = None
    _survey: Survey | None = None
    summed: tuple[Floats | None, Floats] | None = None  # the latest weights, and their variances

    @property
    def has_gram(self) -> bool:
        return self.own_statistics is not None

    @property
    def pass_work(self) -> float:
        return strategy.DENSE_ENTRY * self.shape[0] * self.shape[1]

    @property
    def nbytes(self) -> float:
        return strategy.BYTES_PER_WORK * self.pass_work

    def survey(self, team: Team) -> Survey:
        if self._survey is None:
            self._survey = self._make_survey(team)
        return self._survey

    def _make_survey(self, team: Team) -> Survey:
        n = self.shape[0]
        [means], [variances] = self.moments(np.full((1, n), 1 / n), team)
        return Survey.of_moments(means, variances, n, FLOAT32_SLACK)

    def estimate(self, residuals: Floats, team: Team) -> Estimates:
        units = self.survey(team).units
        return (self.correlate(residuals, np.arange(len(units)), team) / units).astype(np.float32)

    def prepare(self, team: Team) -> None:
        """Measure all that fits have in common. They then change nothing, and may run at once."""
        n = self.shape[0]
        self.survey(team)
        self.moments(np.full((1, n), 1 / n), team)
        if strategy.prepares_gram(self):
            self.own_statistics = self.statistics(np.empty((n, 0)), None, team)
        self.is_checked = True

    @abstractmethod
    def take_rows(self, rows: Indices) -> DesignMatrix: ...

    @abstractmethod
    def take_columns(self, columns: Indices) -> DesignMatrix:
        """A copy of these columns in memory, which holds on to nothing else of X."""

    def check(self, team: Team) -> None:
        """Refuse values that are not finite, and only those, for a caller that measures nothing."""
        if not self.is_checked and self._plain_moments is None:
            n, p = self.shape
            means = self.correlate(np.full((1, n), 1 / n), np.arange(p), team)[0]
            self.refuse_non_finite(np.flatnonzero(~np.isfinite(means)))

    def moments(self, weights: Floats, team: Team) -> tuple[Floats, Floats]:
        """The columns' means and variances under each row of weights, which sums to 1."""
        if len(weights) > 1 or weights.min() < weights.max():
            return self._significant(*self._measure(weights, team))
        if self._plain_moments is None:
            self._plain_moments = self._significant(*self._measure(weights, team))
        return self._plain_moments

    def variances(self, columns: Indices, weights: Floats | None, team: Team) -> Floats:
        """Those of some columns, under positive weights. An earlier pass has usually found them."""
        if weights is None and self._plain_moments is not None:
            return self._plain_moments[1][0, columns]
        if (summed := self.summed) is not None and summed[0] is weights:
            return summed[1][columns]
        n, p = self.shape
        shares = np.full(n, 1 / n) if weights is None else weights / weights.sum()
        if 2 * len(columns) > p:
            return self.moments(shares[None], team)[1][0, columns]
        if not len(columns):
            return np.empty(0)
        gathered = self.gather(shares, centred=True)
        gathered.append(columns, team)
        return np.maximum(gathered.as_operator(team).squares(), 0)

    def _significant(self, means: Floats, variances: Floats) -> tuple[Floats, Floats]:
        return means, variances * (variances >= np.square(self.constant_share * means))

    @abstractmethod
    def _measure(self, weights: Floats, team: Team) -> tuple[Floats, Floats]:
        """`moments`, from a pass."""

    def for_many_tasks(self) -> DesignMatrix:
        """The same X, for one call whose tasks will each ask for much the same columns."""
        return self

    def at_hand(self, columns: Indices, team: Team) -> tuple[DesignMatrix, Indices]:
        """A matrix in memory that holds these columns, and their positions in it."""
        return self, columns

    @abstractmethod
    def gather(self, weights: Floats, centred: bool) -> Gathered:
        """An empty set of columns, to append to. The weights sum to 1."""

    def columns(self, columns: Indices, team: Team) -> Floats | csr_array[np.float64]:
        """A row for each of these columns, with X's own values."""
        gathered = self.gather(np.ones(self.shape[0]), centred=False)
        gathered.append(columns, team)
        return gathered.entries()

    @abstractmethod
    def statistics(self, responses: Floats, weights: Floats | None, team: Team) -> Statistics:
        """The sums of products of [X, responses], under positive weights."""

    def statistics_by_part(
        self, parts: Sequence[Indices], responses: Floats, weights: Floats | None, team: Team
    ) -> list[Statistics]:
        """`statistics` over each of some sets of rows."""

        def sum_part(rows: Indices) -> Statistics:
            own = None if weights is None else weights[rows]
            return self.take_rows(rows).statistics(responses[rows], own, team)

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
                raise ValueError(
                    f"X has NaN in {self.name(column)}; drop or impute it, as a verb's "
                    'missing="mean" does'
                )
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
