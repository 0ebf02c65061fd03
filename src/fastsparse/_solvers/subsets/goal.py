"""What is asked of the subset solver, and the best answers so far.

Within the solver, a *size* counts the columns beside the kept ones, and y has unit length.
"""

from dataclasses import dataclass

import numpy as np

from fastsparse._arrays import Floats, Indices


@dataclass(frozen=True)
class Goal:
    """The best subset of each size or, given alpha, of the one size that is best with its price."""

    sizes: range
    alpha: float | None
    l2: float
    keep: Indices
    tol: float
    time_limit: float | None
    for_fold: bool = False  # of cross-validation


class Records:
    """The best subset known of each size, as positions in a pool, and a bound below its RSS."""

    def __init__(self) -> None:
        self.supports: Indices = np.zeros((1, 1), np.intp)
        self.counts: Indices = np.zeros(1, np.intp)  # below the size if no more columns help
        self.rss: Floats = np.ones(1)
        self.bounds: Floats = np.zeros(1)

    @property
    def top(self) -> int:
        return len(self.rss) - 1

    def support(self, size: int) -> Indices:
        return self.supports[size, : self.counts[size]]

    def extend(self, top: int) -> None:
        """Add the sizes up to top, each starting from the largest subset so far."""
        rows = np.minimum(np.arange(max(top, self.top) + 1), self.top)
        supports = np.zeros((len(rows), len(rows)), np.intp)
        supports[:, : self.top + 1] = self.supports[rows]
        self.bounds = np.concatenate([self.bounds, np.zeros(len(rows) - len(self.rss))])
        self.supports, self.counts, self.rss = supports, self.counts[rows], self.rss[rows]

    def offer(self, size: int, support: Indices, rss: float) -> None:
        """Record a subset for its size, and for any larger one whose record it beats."""
        beaten = size + (self.rss[size:] > rss).nonzero()[0]
        self.supports[beaten, : len(support)] = support
        self.counts[beaten], self.rss[beaten] = len(support), rss

    def prove(self, size: int, bound: float) -> None:
        """Record a bound for a size, and so for every smaller one."""
        np.maximum(self.bounds[: size + 1], bound, out=self.bounds[: size + 1])

    def objectives(self, price: float) -> Floats:
        return self.rss + price * np.arange(len(self.rss))
