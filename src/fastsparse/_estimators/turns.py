"""The alpha at which the last of X's columns gets its turn, whatever their units.

A column of deviation s has a product of at most s σ with a residual of deviation σ. So it cannot
enter until its threshold has fallen that far, nor escape a ridge term that is above s².
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.linalg import lapack, solve_triangular

from fastsparse._arrays import Floats
from fastsparse._blas import one_blas_thread
from fastsparse._design.statistics import Statistics
from fastsparse._penalties.penalty import Penalty, PerColumn, at
from fastsparse._solvers.grid import ALIKE
from fastsparse._solvers.problem import Observations, Problem, column_moments
from fastsparse._solvers.solutions import Solutions
from fastsparse._solvers.task import adapt
from fastsparse._team import Team

COLUMNS_PER_ROW = 2  # so many in the largest units fit any y before the others could enter

# Least squares shows which columns only help in a contrast with others, for up to so many columns.
# A contrast counts with this t² and this share of the loss, and is in once it loses less.
MOST_CONTRASTED, LEAST_T_SQUARE, LEAST_GAIN, CONTRAST_SHARE = 1000, 4, 2e-4, 0.3
LEAST_PIVOT, PRODUCT_ROUNDING = 1e-13, 1e-13  # of unit columns, in a Gram matrix


@dataclass(frozen=True)
class Turns:
    reciprocals: PerColumn  # of each column's threshold at an alpha of 1; 0 if it has none
    ridges: PerColumn
    power: float
    # The rest only matters if the columns' units differ, or if there is a ridge term.
    curvature: float = 1.0  # of the loss, at y's mean
    deviation: float = 1.0  # of y
    least_unit: float = np.inf  # the level at which the last column could enter, for a σ of 1
    ridge_turn: float = np.inf

    @classmethod
    def of(cls, problem: Problem, penalty: Penalty, team: Team) -> Self:
        p, data = problem.n_features, problem.data
        if not isinstance(data, Statistics):
            data.matrix.survey(team)
        [penalty] = adapt([(problem, penalty)], team)
        reciprocals, ridges = np.maximum(*penalty.reciprocal_thresholds()), penalty.ridge_terms(p)
        own = reciprocals[:p] if reciprocals.ndim else float(reciprocals)
        turns = cls(own, ridges, penalty.power)
        if not np.any(ridges) and turns._are_alike(problem, team):
            return turns
        squares = _squares(problem, *(row[0] for row in column_moments([problem], team)))
        curvature, deviation = _response_scales(problem)
        unit = _last(np.sqrt(squares) * turns.reciprocals, problem.count)
        turn = _last(squares / np.where(ridges, ridges, np.inf), problem.count)
        return replace(
            turns,
            curvature=curvature,
            deviation=deviation,
            least_unit=unit,
            ridge_turn=curvature * turn,
        )

    def _are_alike(self, problem: Problem, team: Team) -> bool:
        """A quick test, without a pass: weights move a variance by at most their own range."""
        data, spread = problem.data, 1.0
        if isinstance(data, Observations) and data.weights is not None and not problem.standardize:
            problem = replace(problem, data=replace(data, weights=None))
            spread = data.weights.min() / data.weights.max()
        [means], [variances] = column_moments([problem], team)
        lengths = np.sqrt(variances if problem.fit_intercept else variances + means**2)
        least, enough = (lengths * self.reciprocals).max() / ALIKE, COLUMNS_PER_ROW * problem.count
        return any(
            np.count_nonzero(np.sqrt(spread * squares()) * self.reciprocals >= least)
            >= min(len(means), enough)
            for squares in (lambda: variances, lambda: _squares(problem, means, variances))
        )

    def before_fitting(self) -> float:
        return min((self.deviation * self.least_unit) ** self.power, self.ridge_turn)

    def along(self, solved: Solutions) -> float:
        """By the residuals on a path. It is the path's start if the columns' units are alike."""
        if self.least_unit == self.ridge_turn == np.inf:
            return float(solved.alphas[0])
        levels = np.sqrt(2 * self.curvature * solved.losses) * min(self.least_unit, 1e150)
        turns = np.minimum(levels**self.power, self.ridge_turn)
        has_come = solved.alphas <= ALIKE**self.power * turns
        return float(solved.alphas[0] if has_come[0] else turns[has_come.argmax() or -1])

    def of_contrasts(self, problem: Problem, team: Team) -> float:
        """The alpha by which all are in. Two timestamps enter long before their difference."""
        n, p = problem.count, problem.n_features
        if not p < min(n - 2, MOST_CONTRASTED + 1):
            return np.inf
        statistics = problem.on_gram(team).data
        assert isinstance(statistics, Statistics)
        products = statistics.mean_products(problem.fit_intercept)
        norms = np.sqrt(np.where(products.diagonal() > 0, products.diagonal(), 1))
        norms *= 1 + 1e-10 * np.arange(len(norms))  # or rounding would choose among equal pivots
        total, linear = products.diagonal()[p:].sum(), products[:p, p:] / norms[:p, None]
        with one_blas_thread():
            gram = products[:p, :p] / norms[:p] / norms[:p, None]
            factor, order, rank, _ = lapack.dpstrf(gram, tol=LEAST_PIVOT, lower=1)
            if not rank:
                return np.inf
            order, factor = order - 1, factor[:, :rank]
            targets = solve_triangular(
                factor[:rank], linear[order[:rank]], lower=True, check_finite=False
            )
            hidden = np.linalg.norm(linear[order[rank:]] - factor[rank:] @ targets, axis=1)
        gains, pivots = (targets**2).sum(axis=1), factor.diagonal()
        left = max(total - gains.sum(), LEAST_PIVOT * total)
        counts = gains > left * max(LEAST_T_SQUARE / (n - rank - 1), LEAST_GAIN)
        is_hidden = hidden > PRODUCT_ROUNDING * np.sqrt(total)
        columns = order[np.append(counts, is_hidden)]
        sizes = np.append(pivots[counts] * np.sqrt(LEAST_GAIN * left), hidden[is_hidden] / 10)
        levels = CONTRAST_SHARE * sizes * norms[columns] * at(self.reciprocals, columns)
        turns = levels**self.power
        if np.any(self.ridges):
            squares = np.append(pivots[counts] ** 2, hidden[is_hidden] ** 2 / total)
            squares *= norms[columns] ** 2
            ridges = np.broadcast_to(np.where(self.ridges, self.ridges, np.inf), p)[columns]
            turns = np.append(turns, CONTRAST_SHARE**3 * self.curvature * squares / ridges)
        return float(turns[turns > 0].min(initial=np.inf))


def _squares(problem: Problem, means: Floats, variances: Floats) -> Floats:
    """The columns' units, squared. A rare dummy is in the same unit as a common one."""
    squares = variances if problem.fit_intercept else np.where(variances, variances, means**2)
    if problem.standardize:
        return squares
    return np.where(np.abs(variances - means * (1 - means)) < 1e-9 * variances, 0.25, squares)


def _last(values: Floats, n: float) -> float:
    """The least positive value that matters."""
    values, most = values[values > 0], int(COLUMNS_PER_ROW * n)
    if len(values) > most:
        return float(np.partition(values, -most)[-most])
    return float(values.min(initial=np.inf))


def _response_scales(problem: Problem) -> tuple[float, float]:
    """The loss's curvature and the residual's deviation, at the null model."""
    data, p, centred = problem.data, problem.n_features, problem.fit_intercept
    if isinstance(data, Statistics):
        squares = data.products.diagonal()[p:] / data.weight
        return 1.0, float((squares if centred else squares + data.means[p:] ** 2).sum() ** 0.5)
    return problem.null_curvature(), data.null_model(centred).deviation
