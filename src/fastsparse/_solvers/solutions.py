"""What the solvers answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from fastsparse._arrays import Floats, Indices
from fastsparse._kernels.design.sparse import compress

REPORTED = 6  # numbers for each solution


class Reported:
    """Names for the columns of `reports`, which has a row for each solution. They are views."""

    reports: Floats

    @property
    def losses(self) -> Floats:
        return self.reports[:, 0]

    @property
    def objectives(self) -> Floats:
        return self.reports[:, 1]

    @property
    def gaps(self) -> Floats:
        return self.reports[:, 2]

    @property
    def n_iter(self) -> Floats:
        return self.reports[:, 3]

    @property
    def noises(self) -> Floats:
        """The rounding error of the solver's correlations, for a column of length 1."""
        return self.reports[:, 4]

    @property
    def flags(self) -> Floats:
        """The solver's flags, until `refine` has settled them."""
        return self.reports[:, 5]


def as_reports(losses: Any, objectives: Any, gaps: Any, n_iter: Any) -> Floats:
    """For solutions that leave no doubt."""
    return np.column_stack(np.broadcast_arrays(losses, objectives, gaps, n_iter, 0.0, 0.0))


@dataclass(frozen=True)
class DenseSolutions(Reported):
    """Consecutive solutions on a working set, with a row for each."""

    alphas: Floats
    columns: Indices
    coefs: Floats
    intercepts: Floats
    reports: Floats

    def __getitem__(self, rows: slice | Indices) -> DenseSolutions:
        return DenseSolutions(
            self.alphas[rows],
            self.columns,
            self.coefs[rows],
            self.intercepts[rows],
            self.reports[rows],
        )

    @property
    def sizes(self) -> Indices:
        return (self.coefs != 0).sum(axis=1)

    def expanded(self) -> DenseSolutions:
        return self

    def head(self, count: int) -> DenseSolutions:
        return self[:count]

    def tail(self, first: int) -> DenseSolutions:
        return self[first:]

    @staticmethod
    def join(parts: Sequence[DenseSolutions]) -> DenseSolutions:
        """Of parts on the same columns."""
        alphas, coefs, intercepts, reports = (
            np.concatenate([getattr(part, name) for part in parts])
            for name in ("alphas", "coefs", "intercepts", "reports")
        )
        return DenseSolutions(alphas, parts[0].columns, coefs, intercepts, reports)

    def compressed(self) -> Solutions:
        sizes, indices, values = compress(self.coefs, self.columns.argsort(), self.columns)
        return Solutions(self.alphas, sizes, indices, values, self.intercepts, self.reports)


@dataclass(frozen=True)
class Solutions(Reported):
    """Solutions along a grid. Their non-zeros lie end to end, in the order of X's columns."""

    alphas: Floats
    sizes: Indices
    indices: Indices
    values: Floats
    intercepts: Floats
    reports: Floats

    def head(self, count: int) -> Solutions:
        used = self.sizes[:count].sum()
        entries = self.sizes[:count], self.indices[:used], self.values[:used]
        return Solutions(
            self.alphas[:count], *entries, self.intercepts[:count], self.reports[:count]
        )

    def tail(self, first: int) -> Solutions:
        used = self.sizes[:first].sum()
        entries = self.sizes[first:], self.indices[used:], self.values[used:]
        return Solutions(
            self.alphas[first:], *entries, self.intercepts[first:], self.reports[first:]
        )

    def last_coef(self, size: int) -> Floats:
        """The last solution's coefficients, all size of them."""
        coef, last = np.zeros(size), slice(len(self.values) - self.sizes[-1], None)
        coef[self.indices[last]] = self.values[last]
        return coef

    def expanded(self) -> DenseSolutions:
        """With dense coefficients, on the columns that any of them uses."""
        places = np.zeros(self.indices.max(initial=-1) + 1, np.intp)  # quicker than a sort
        places[self.indices] = 1
        columns = places.nonzero()[0]
        places[columns] = np.arange(len(columns))
        coefs = np.zeros((len(self.alphas), len(columns)))
        coefs[np.arange(len(coefs)).repeat(self.sizes), places[self.indices]] = self.values
        return DenseSolutions(self.alphas, columns, coefs, self.intercepts, self.reports)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))
