"""The loss as ‖t - Ab‖² / 2, where A and t are X and y centred and weighted."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fastsparse._arrays import Floats, Indices
from fastsparse._design.block import Block
from fastsparse._design.borrowed import borrow, sum_by_blas
from fastsparse._design.sums import Sums
from fastsparse._kernels.solver import relative_gaps
from fastsparse._solvers.problem import Observations, Problem
from fastsparse._solvers.solutions import Stretch
from fastsparse._team import Team


@dataclass(frozen=True)
class Answers:
    """Solutions with a row for each alpha, and what was measured of them."""

    coefs: Floats
    losses: Floats
    excesses: Floats  # bounds on objective - optimum
    df: Floats  # NaN where no factorisation was made
    n_iter: int = 1
    intercepts: Floats | None = None  # if they are known better than from the means

    @classmethod
    def of_one(cls, coef: Floats, loss: float, excess: float, df: float) -> "Answers":
        losses, excesses, dfs = np.array([[loss], [excess], [df]], float)
        return cls(coef[None].astype(float), losses, excesses, dfs)


@dataclass(frozen=True)
class LinearSolutions(Stretch):
    df: Floats
    sums: Sums | None  # if solving formed them


class System:
    """Forms A'A or A on first use, since most ways of solving need only one of them."""

    def __init__(self, problem: Problem, team: Team) -> None:
        self.problem, self.team = problem, team
        self.rows = _without_idle_rows(problem.data)
        self.n, self.p = problem.data.n_rows, problem.n_features
        self.tall = self.rows is None or self.p < self.n
        self.order = self.p if self.tall else self.n  # of the matrix that would be factorised
        self._means = np.zeros(self.p + 1)  # of [X, y], filled in as they are measured

    @property
    def observations(self) -> Observations:
        assert self.rows is not None
        return self.rows

    @cached_property
    def sums(self) -> Sums:
        if isinstance(self.problem.data, Sums):
            return self.problem.data
        data = self.observations
        found = sum_by_blas(data.matrix, data.y, self.team) if data.weights is None else None
        return found or data.sums(self.team)

    @cached_property
    def products(self) -> Floats:
        """[A t]'[A t]."""
        if self.problem.fit_intercept:
            self._means[:] = self.sums.means
        return self.sums.mean_products(self.problem.fit_intercept)

    @cached_property
    def target(self) -> Floats:
        y, self._means[-1] = self.observations.centred_response(self.problem.fit_intercept)
        return y

    @property
    def null_loss(self) -> float:
        return float(self.products[-1, -1] if self.rows is None else (self.target**2).sum()) / 2

    def gather(self, columns: Indices) -> Block:
        """A fresh copy of these columns of A."""
        data = self.observations
        gathered = data.matrix.gather(data.unit_weights(), self.problem.fit_intercept)
        gathered.append(columns, self.team)
        self._means[columns] = gathered.means
        return gathered.as_block(self.team)

    def measured(self, columns: Indices, to_change: bool) -> tuple[Block, Floats]:
        """These columns of A and their squares, refusing values that cannot be computed with."""
        data = self.observations
        as_it_is = not to_change and len(columns) == self.p and data.weights is None
        if as_it_is and (found := borrow(data.matrix, self.problem.fit_intercept, self.team)):
            block, self.means[:], squares = found
            return block, squares
        block, squares = self.gather(columns), np.zeros(self.p)
        squares[columns] = block.squares()
        data.matrix.refuse_unbounded(squares)
        return block, squares[columns]

    @property
    def means(self) -> Floats:
        """What was subtracted from each column that has been used."""
        return self._means[:-1]

    def intercepts(self, coefs: Floats, columns: Indices | slice = slice(None)) -> Floats:
        return self._means[-1] - np.einsum("ij,j->i", coefs, self.means[columns])

    def moments(self) -> tuple[Floats, Floats]:
        """The means and variances of X's columns."""
        if self.rows is None:
            return self.sums.means[:-1], self.sums.products.diagonal()[:-1] / self.sums.weight
        means, variances = self.rows.matrix.moments(self.rows.unit_weights()[None], self.team)
        return means[0], variances[0]

    def solutions(self, answers: Answers, alphas: Floats, weights: Floats) -> LinearSolutions:
        """With objectives and gaps, for these weights in the penalty."""
        coefs, finite = answers.coefs, np.where(weights < np.inf, weights, 0)
        objectives = answers.losses + alphas * np.einsum("ij,ij,j->i", coefs, coefs, finite) / 2
        gaps = relative_gaps(answers.excesses, 0, objectives, self.null_loss)
        iterations = np.full(len(alphas), answers.n_iter)
        reports = np.column_stack([answers.losses, objectives, gaps, iterations])
        intercepts = self.intercepts(coefs) if answers.intercepts is None else answers.intercepts
        columns, sums = np.arange(self.p), vars(self).get("sums")
        return LinearSolutions(alphas, columns, coefs, intercepts, reports, answers.df, sums)


def _without_idle_rows(data: Observations | Sums) -> Observations | None:
    """A fold's held-out rows would only make the factorisation larger."""
    if isinstance(data, Sums):
        return None
    if data.weights is None or data.weights.all():
        return data
    kept = data.weights.nonzero()[0]
    return Observations(data.matrix.take_rows(kept), data.y[kept], data.weights[kept])
