"""The loss as ‖t - Ab‖² / 2, where A and t are X and y centred and weighted."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fastsparse._arrays import Floats, Indices
from fastsparse._design.borrowed import borrow, sum_by_blas
from fastsparse._design.operators import Operator
from fastsparse._design.statistics import Statistics
from fastsparse._kernels.solvers.certificate import relative_gaps
from fastsparse._kernels.solvers.coordinate_descent import INEXACT_LOSS, UNPROVED, negligible_share
from fastsparse._penalties.elastic_net import ElasticNet
from fastsparse._solvers.problem import Effort, Observations, Problem
from fastsparse._solvers.refinement.objective import RESIDUAL_ROUNDING, rounding_floor
from fastsparse._solvers.refinement.refine import GRAM_ROUNDING, refine_models
from fastsparse._solvers.solutions import DenseSolutions, as_reports
from fastsparse._team import Team


@dataclass(frozen=True)
class Answers:
    """Solutions with a row for each alpha, and what was measured of them."""

    coefs: Floats
    losses: Floats
    excesses: Floats  # bounds on objective - optimum
    df: Floats  # NaN where no factorisation was made
    n_iter: int = 1

    @classmethod
    def of_one(cls, coef: Floats, loss: float, excess: float, df: float) -> Answers:
        losses, excesses, dfs = np.array([[loss], [excess], [df]], float)
        return cls(coef[None].astype(float), losses, excesses, dfs)


@dataclass(frozen=True)
class LinearSolutions(DenseSolutions):
    df: Floats
    statistics: Statistics | None  # if solving formed them


class System:
    """Forms A'A or A on first use, since most ways of solving need only one of them."""

    def __init__(self, problem: Problem, team: Team) -> None:
        self.problem, self.team = problem, team
        self.rows = (
            None if isinstance(problem.data, Statistics) else problem.data.without_idle_rows()
        )
        self.has_rows = problem.has_rows
        self.n, self.p = problem.data.n_rows, problem.n_features
        self.tall = self.rows is None or self.p < self.n
        self.order = self.p if self.tall else self.n  # of the matrix that would be factorised
        self._means = np.zeros(self.p + 1)  # of [X, y], filled in as they are measured
        self.squares = np.zeros(self.p)  # of A's columns, likewise

    @property
    def observations(self) -> Observations:
        assert self.rows is not None
        return self.rows

    @cached_property
    def statistics(self) -> Statistics:
        if isinstance(self.problem.data, Statistics):
            return self.problem.data
        data = self.observations
        found = sum_by_blas(data.matrix, data.y, self.team) if data.weights is None else None
        return found or data.statistics(self.team)

    @cached_property
    def products(self) -> Floats:
        """[A t]'[A t]."""
        if self.problem.fit_intercept:
            self._means[:] = self.statistics.means
        products = self.statistics.mean_products(self.problem.fit_intercept)
        self.squares[:] = products.diagonal()[:-1]
        return products

    @cached_property
    def target(self) -> Floats:
        y, self._means[-1] = self.observations.centred_response(self.problem.fit_intercept)
        return y

    @property
    def null_loss(self) -> float:
        return float(self.products[-1, -1] if self.rows is None else (self.target**2).sum()) / 2

    def gather(self, columns: Indices) -> Operator:
        """A fresh copy of these columns of A."""
        data = self.observations
        gathered = data.matrix.gather(data.unit_weights(), self.problem.fit_intercept)
        gathered.append(columns, self.team)
        self._means[columns] = gathered.means
        return gathered.as_operator(self.team)

    def measured(self, columns: Indices, to_change: bool) -> tuple[Operator, Floats]:
        """These columns of A and their squares, refusing values that cannot be computed with."""
        data = self.observations
        as_it_is = not to_change and len(columns) == self.p and data.weights is None
        if as_it_is and (found := borrow(data.matrix, self.problem.fit_intercept, self.team)):
            operator, self.means[:], squares = found
            self.squares[:] = squares
            return operator, squares
        operator, squares = self.gather(columns), np.zeros(self.p)
        self.squares[columns] = squares[columns] = operator.squares()
        data.matrix.refuse_unbounded(squares)
        return operator, squares[columns]

    @property
    def means(self) -> Floats:
        """What was subtracted from each column that has been used."""
        return self._means[:-1]

    def intercepts(self, coefs: Floats, columns: Indices | slice = slice(None)) -> Floats:
        return self._means[-1] - np.einsum("ij,j->i", coefs, self.means[columns])

    def moments(self) -> tuple[Floats, Floats]:
        """The means and variances of X's columns."""
        if self.rows is None:
            return self.statistics.means[:-1], self.statistics.variances
        means, variances = self.rows.matrix.moments(self.rows.unit_weights()[None], self.team)
        return means[0], variances[0]

    def solutions(self, answers: Answers, alphas: Floats, weights: Floats) -> LinearSolutions:
        """With objectives and gaps, for these weights in the penalty."""
        coefs, finite = answers.coefs, np.where(weights < np.inf, weights, 0)
        objectives = answers.losses + alphas * np.einsum("ij,ij,j->i", coefs, coefs, finite) / 2
        gaps = relative_gaps(answers.excesses, objectives)
        reports = as_reports(answers.losses, objectives, gaps, answers.n_iter)
        columns, statistics = np.arange(self.p), vars(self).get("statistics")
        return LinearSolutions(
            alphas, columns, coefs, self.intercepts(coefs), reports, answers.df, statistics
        )

    def checked(self, solved: LinearSolutions, weights: Floats, effort: Effort) -> LinearSolutions:
        """What the rows make of these solutions, where rounding is not negligible."""
        coefs, allowed = solved.coefs, negligible_share(effort.tol) * solved.objectives
        energies = 2 * self.null_loss + np.einsum("ij,ij,j->i", coefs, coefs, self.squares)
        solved.noises[:] = GRAM_ROUNDING * np.sqrt(energies)
        inexact = ~(GRAM_ROUNDING * energies <= allowed)
        solved.flags[:] = UNPROVED * ~(solved.gaps <= effort.tol) + INEXACT_LOSS * inexact
        if solved.statistics is None and inexact.any():  # its loss is from the rows already
            terms = np.abs(coefs) @ np.sqrt(self.squares + self.means**2)
            floors = rounding_floor(
                terms, np.sqrt(2 * self.null_loss + self._means[-1] ** 2), self.null_loss
            )
            is_excused = (RESIDUAL_ROUNDING * terms) ** 2 / 2 <= floors  # so the rows would agree
            perfect = (solved.objectives <= floors) & is_excused
            solved.gaps[perfect] = solved.flags[perfect] = 0
        if not solved.flags.any():
            return solved
        if self.has_rows and solved.statistics is not None:  # its gap is from a Gram matrix
            solved.gaps[inexact] = 1
        problem = replace(self.problem, standardize=False)
        refined = refine_models(problem, ElasticNet.ridge(weights), solved, effort, self.team)
        assert isinstance(refined, LinearSolutions)
        return refined
