"""The search and the proof on a Gram matrix, with what its rounding leaves in doubt."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.linalg import lapack

from fastsparse._arrays import Floats, Indices
from fastsparse._design.rounding import DATA_ROUNDING
from fastsparse._design.statistics import Statistics
from fastsparse._kernels.solvers.certificate import relative_gaps
from fastsparse._kernels.solvers.coordinate_descent import INEXACT_LOSS, negligible_share
from fastsparse._solvers.linear.r_factor import find_r_factor
from fastsparse._solvers.linear.system import System
from fastsparse._solvers.problem import Observations, Problem
from fastsparse._solvers.refinement.refine import GRAM_ROUNDING
from fastsparse._solvers.solutions import DenseSolutions, as_reports
from fastsparse._solvers.subsets.goal import Goal, Records
from fastsparse._solvers.subsets.pool import Pool, ScreenedPool, WholePool
from fastsparse._solvers.subsets.proof import ROUNDING, Prover
from fastsparse._solvers.subsets.search import Searcher
from fastsparse._team import Team

# A proof needs the whole Gram matrix. Up to the first count it costs little more than a pool's; up
# to the second, it is formed only if there is a fair chance of a proof.
CHEAP_COLUMNS, MOST_PROVED_COLUMNS = 1024, 4096

# Columns are nearly dependent below the first squared distance. Down to the second, the proof can
# tell when that hides a gain.
NEAR, UNSEEN = 1e-8, 1e-18


def forms_gram(data: Observations, goal: Goal) -> bool:
    p, pairs = data.matrix.shape[1], goal.sizes[-1] == 2
    hopeful = goal.time_limit is not None or pairs or (goal.l2 and 2 * p <= MOST_PROVED_COLUMNS)
    return p <= (MOST_PROVED_COLUMNS if hopeful and not goal.for_fold else CHEAP_COLUMNS)


@dataclass(frozen=True)
class Attempt:
    models: DenseSolutions
    terms: Floats  # the length of each coefficient's part in its fit
    near: Indices  # columns that are close to the span of others, but not in it
    has_unseen: bool  # whether any is too close for the proof to notice

    @classmethod
    def of(cls, problem: Problem, goal: Goal, team: Team) -> Self:
        if isinstance(data := problem.data, Observations) and forms_gram(data, goal):
            problem = replace(problem, data=data.without_idle_rows()).on_gram(team)
        models, pool = _solve(problem, goal, team)
        terms = np.abs(models.coefs) / np.where(pool.scaled.scales, pool.scaled.scales, 1)
        terms *= np.sqrt(pool.scaled.null_loss)
        return cls(models, terms, *_nearly_dependent(problem, pool, team))


def _nearly_dependent(problem: Problem, pool: Pool, team: Team) -> tuple[Indices, bool]:
    """With more columns than rows, all are in some span, and only pairs are looked for."""
    gram = pool.scaled.gram
    if isinstance(pool, WholePool) and len(gram) < problem.data.n_rows and problem.has_rows:
        if lapack.dpstrf(gram, tol=NEAR)[2] == np.count_nonzero(gram.diagonal()):
            return pool.columns[:0], False
        system = System(problem, team)
        qr = find_r_factor(system, np.arange(system.p))
        ridge = pool.scaled.ridge[pool.columns.argsort()][qr.basis]
        pivots = qr.factor[:, qr.basis].diagonal() ** 2 / system.squares[qr.basis] + ridge
        return qr.basis[pivots < NEAR], bool((pivots < UNSEEN).any())
    are_close = np.triu(np.abs(gram) > 1 - NEAR / 2, 1)
    seconds = np.flatnonzero(are_close.any(axis=0))
    if not (len(seconds) and problem.has_rows):
        return seconds[:0], False
    firsts, seconds = pool.columns[are_close[:, seconds].argmax(axis=0)], pool.columns[seconds]
    distances = _distances(problem, firsts, seconds, team)
    return seconds[distances > 0], bool(((distances > 0) & (distances**2 < UNSEEN)).any())


def _distances(problem: Problem, firsts: Indices, seconds: Indices, team: Team) -> Floats:
    """Of each second column from its first's span, in its own length; 0 if that is rounding."""
    data = problem.observations.without_idle_rows()
    pairs = [data.matrix.columns(own, team) for own in (firsts, seconds)]
    raw = np.array([own if isinstance(own, np.ndarray) else own.toarray() for own in pairs], float)
    first, second = raw - raw.mean(axis=2, keepdims=True) * problem.fit_intercept
    slopes = (first * second).sum(axis=1) / (first * first).sum(axis=1)
    left = second - slopes[:, None] * first
    left -= left.mean(axis=1, keepdims=True) * problem.fit_intercept
    lengths, terms = np.linalg.norm(left, axis=1), np.linalg.norm(raw, axis=2)
    is_real = lengths > DATA_ROUNDING * (np.abs(slopes) * terms[0] + terms[1])
    return is_real * lengths / np.linalg.norm(second, axis=1)


def _solve(problem: Problem, goal: Goal, team: Team) -> tuple[DenseSolutions, Pool]:
    pool, kept = _pool(problem, goal, team), len(goal.keep)
    p, rank = problem.n_features, problem.data.n_rows - problem.fit_intercept
    most = p - kept if goal.l2 else min(p - kept, rank)
    asked = np.minimum(goal.sizes, most)  # larger subsets are no better
    goal = replace(goal, sizes=range(asked[0], asked[-1] + 1))
    searcher = Searcher(pool, kept, most, team)
    records, price = searcher.records, None
    if goal.alpha is None:
        searcher.find_sizes(goal.sizes)
    else:
        price = min(goal.alpha / (pool.scaled.null_loss or 1), 2)  # past 1, nothing can enter
        searcher.find_priced(price)
    records.prove(0, records.rss[0])
    if isinstance(pool, WholePool):
        if price is not None:  # every size that could still win needs a bound
            least = records.objectives(price).min()
            records.extend(most if price * most <= least else int(least / price))
        Prover(records, goal, price, team).prove(pool.scaled, rank)
    elif not kept and records.top:  # the pool starts from the best single column
        records.prove(1, records.rss[1])
    return _solutions(pool, searcher, goal, *_chosen(records, asked, price, most)), pool


def _pool(problem: Problem, goal: Goal, team: Team) -> Pool:
    data = problem.data
    if isinstance(data, Statistics):
        return WholePool(data, problem.fit_intercept, problem.standardize, goal)
    return ScreenedPool(data, problem.fit_intercept, problem.standardize, goal, team)


def _chosen(
    records: Records, asked: Indices, price: float | None, most: int
) -> tuple[Indices, Floats]:
    """The sizes to return, and for each a bound that its RSS can be judged against."""
    if price is None:
        return asked, records.bounds[asked]
    # The sizes past the records are only known to pay their price.
    bounds = records.bounds if records.top >= most else np.append(records.bounds, 0)
    sizes = np.array([records.objectives(price).argmin()])
    return sizes, (bounds + price * np.arange(len(bounds))).min() - price * sizes


def _solutions(
    pool: Pool, searcher: Searcher, goal: Goal, sizes: Indices, bounds: Floats
) -> DenseSolutions:
    """Refit these records, in the user's units."""
    records, scaled, search = searcher.records, pool.scaled, searcher.compiled()
    kept = np.arange(len(goal.keep))
    coefs, rss = np.zeros((len(sizes), len(pool.columns))), np.empty(len(sizes))
    for row, size in enumerate(sizes.tolist()):
        members = np.concatenate([kept, records.support(size)])
        coefs[row, members], rss[row] = search.refit(members)

    squares = coefs * coefs
    rounding = GRAM_ROUNDING * (1 + squares.sum(axis=1))
    excesses, rounding = scaled.null_loss * np.array(
        [np.maximum(rss - bounds, 0) * (rss - bounds > ROUNDING), rounding]
    )
    losses = np.maximum(rss - (squares * scaled.ridge).sum(axis=1), 0) * scaled.null_loss
    coefs *= scaled.scales
    objectives = rss * scaled.null_loss + (goal.alpha or 0) * np.count_nonzero(coefs, axis=1)
    inexact = rounding > negligible_share(goal.tol) * objectives
    gaps = relative_gaps(excesses + inexact * (rounding + ROUNDING * scaled.null_loss), objectives)
    reports = as_reports(losses, objectives, gaps, searcher.rounds)
    reports[:, 5] = INEXACT_LOSS * inexact
    alphas = np.full(len(sizes), np.nan if goal.alpha is None else goal.alpha)
    intercepts = pool.y_mean - (coefs * pool.means).sum(axis=1)
    return DenseSolutions(alphas, pool.columns, coefs, intercepts, reports)
