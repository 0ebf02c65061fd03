"""The columns that the search chooses from: all of them, or those that passes over X bring in."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from fastsparse._arrays import Estimates, Floats, Indices
from fastsparse._design.statistics import Statistics
from fastsparse._kernels.subsets.tableau import scan
from fastsparse._solvers.problem import Observations, deviations
from fastsparse._solvers.screening.scan import Probe, scan_together
from fastsparse._solvers.screening.strongest import strongest
from fastsparse._solvers.subsets.goal import Goal, Records
from fastsparse._team import Team

# A pass admits up to this many columns more than there are sizes, or the second number if that is
# more. A larger pool needs fewer passes and finds better subsets, but makes each swap slower.
SPARE_INTAKE, LEAST_INTAKE = 16, 80
INTAKE_PER_VIOLATOR = 4  # once the violators are few

BLURRED = 0.1  # a column whose estimates may be off by this share of its norm is read exactly


@dataclass(frozen=True)
class Scaled:
    """Least squares with a ridge term, with y and each column scaled to unit length."""

    gram: Floats
    linear: Floats
    ridge: Floats  # the ridge term's share of the diagonal
    scales: Floats  # from the scaled coefficients to the user's
    null_loss: float

    @classmethod
    def of(cls, gram: Floats, linear: Floats, null_loss: float, ridge: Floats) -> Self:
        scales, y_norm = _reciprocal_roots(gram.diagonal() + ridge), np.sqrt(2 * null_loss)
        scaled = gram * scales
        scaled *= scales[:, None]
        np.fill_diagonal(scaled, scales > 0)
        linear = linear * scales / (y_norm or 1)
        return cls(scaled, linear, ridge * scales**2, scales * y_norm, null_loss)


class Pool:
    """Some of X's columns, with the kept ones first."""

    columns: Indices
    scaled: Scaled
    means: Floats
    y_mean: float
    pass_work: float = 0

    def grow(self, records: Records, sizes: Indices, generous: bool) -> int:
        """Admit the columns that seem to improve these sizes' records, and count them.

        If there are any, or if generous, admit those that come nearest too.
        """
        return 0


class WholePool(Pool):
    def __init__(
        self, statistics: Statistics, fit_intercept: bool, standardize: bool, goal: Goal
    ) -> None:
        p = len(statistics.anchors) - 1
        self.columns = np.concatenate([goal.keep, np.delete(np.arange(p), goal.keep)])
        products, order = statistics.mean_products(fit_intercept), self.columns
        ridge = ridge_terms(goal.l2, statistics.variances[order], standardize)
        gram = products[order].take(order, 1) if len(goal.keep) else products[:p, :p]
        self.scaled = Scaled.of(gram, products[p, order], products[p, p] / 2, ridge)
        means = statistics.means * fit_intercept
        self.means, self.y_mean = means[order], means[p]


class ScreenedPool(Pool):
    """A pass estimates the products of all columns with the records' members, and no more."""

    def __init__(
        self, data: Observations, fit_intercept: bool, standardize: bool, goal: Goal, team: Team
    ) -> None:
        self._matrix, self._kept, self._team = data.matrix, len(goal.keep), team
        self.pass_work = data.matrix.pass_work
        self._survey, weights = data.matrix.survey(team), data.unit_weights()
        means, variances = (moment[0] for moment in data.matrix.moments(weights[None], team))
        squares = variances if fit_intercept else variances + means**2
        self._ridge = ridge_terms(goal.l2, variances, standardize)
        self._scales = _reciprocal_roots(squares + self._ridge)
        errors = self._survey.slack * self._survey.units
        self._blurred = (errors * self._scales > BLURRED * np.sqrt(len(weights))).nonzero()[0]
        self._gathered = data.matrix.gather(weights, fit_intercept)
        self._y, self.y_mean = data.centred_response(fit_intercept)
        self._y_norm = float(np.sqrt((self._y * self._y).sum()))
        self.columns = np.empty(0, np.intp)
        self._gram, self._linear = np.empty((0, 0)), np.empty(0)
        self._estimates: dict[int, Estimates] = {}  # by position in the pool; y's is at -1
        y = self._y[None] * self._gathered.roots / (self._y_norm or 1)
        [found] = scan_together(data.matrix, [Probe.of(y, np.zeros(1), len(weights))], team)
        best = strongest(data.matrix, found, 0, self._scales, 1, team)
        self._admit(goal.keep if self._kept else best if len(best) else np.zeros(1, np.intp))
        self._keep_estimates([-1], found.probe.directions, found.probe.lengths, found.estimates)

    def grow(self, records: Records, sizes: Indices, generous: bool) -> int:
        supports, counts = records.supports[sizes], records.counts[sizes]
        members = supports[np.arange(supports.shape[1]) < counts[:, None]]
        used = np.union1d(np.arange(self._kept), members)
        if new := [position for position in used.tolist() if position not in self._estimates]:
            picks = np.zeros((len(new), len(self.columns)))
            picks[np.arange(len(new)), new] = -self._scales[self.columns[new]]
            vectors = self._gathered.residuals(np.zeros_like(self._y), picks, self._team)
            vectors *= self._gathered.roots
            lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
            vectors /= (lengths + (lengths == 0))[:, None]
            self._keep_estimates(new, vectors, lengths, self._matrix.estimate(vectors, self._team))
        gain_ratios = np.empty(len(self._scales))
        kernel = partial(
            scan, self.scaled.gram[np.ix_(used, used)], self.scaled.linear[used], self._kept,
            used.searchsorted(supports), counts, sizes,
            [self._estimates[position] for position in [*used.tolist(), -1]],
            self._scales * self._survey.units, gain_ratios,
        )  # fmt: skip
        work = len(gain_ratios) * (len(used) + 12 * int((counts + self._kept + 4).sum()))
        self._team.split(kernel, len(gain_ratios), work)
        gain_ratios[self.columns] = 0
        violators = int(np.count_nonzero(gain_ratios > 1))
        most = min(max(records.top + SPARE_INTAKE, LEAST_INTAKE), len(gain_ratios))
        if intake := most if generous else min(INTAKE_PER_VIOLATOR * violators, most):
            highest = np.sort(gain_ratios.argpartition(-intake)[-intake:])
            self._admit(highest[gain_ratios[highest] > 0])
        return violators

    def _keep_estimates(
        self, positions: list[int], directions: Floats, lengths: Floats, estimates: Estimates
    ) -> None:
        exact = self._matrix.correlate(directions, self._blurred, self._team)
        estimates[:, self._blurred] = exact / self._survey.units[self._blurred]
        estimates *= lengths.astype(np.float32)[:, None]
        self._estimates.update(zip(positions, estimates, strict=True))

    def _admit(self, columns: Indices) -> None:
        held, size = len(self.columns), len(self.columns) + len(columns)
        if size == held:
            return
        self._gathered.append(columns, self._team)
        self.columns, self.means = np.concatenate([self.columns, columns]), self._gathered.means
        gram = np.empty((size, size))
        gram[:held, :held] = self._gram
        self._gathered.extend_gram(gram, held, self._team)
        linear = self._gathered.correlate(self._y, held)
        self._gram, self._linear = gram, np.concatenate([self._linear, linear])
        self.scaled = Scaled.of(gram, self._linear, self._y_norm**2 / 2, self._ridge[self.columns])


def ridge_terms(l2: float, variances: Floats, standardize: bool) -> Floats:
    return l2 * (deviations(variances) ** 2 if standardize else np.ones(len(variances)))


def _reciprocal_roots(squares: Floats) -> Floats:
    """0 for an empty column."""
    return (squares > 0) / np.sqrt(np.where(squares > 0, squares, 1))
