"""From a problem to its best subsets, each with a true gap."""

from dataclasses import replace

import numpy as np

from fastsparse._arrays import Floats, Indices
from fastsparse._design.sums import Sums
from fastsparse._kernels.solver import relative_gaps
from fastsparse._solvers.problem import Observations, Problem
from fastsparse._solvers.solutions import Solutions, Stretch
from fastsparse._solvers.subsets.goal import Goal, Records
from fastsparse._solvers.subsets.pool import Pool, ScreenedPool, WholePool
from fastsparse._solvers.subsets.proof import Prover
from fastsparse._solvers.subsets.search import Searcher
from fastsparse._team import Team

# A proof needs the whole Gram matrix. Up to the first count it costs little more than a pool's; up
# to the second, it is formed only if there is a fair chance of a proof.
CHEAP_COLUMNS, MOST_PROVED_COLUMNS = 1024, 4096

MAX_CANCELLATION = 1e6  # coefficients whose squares pass this, scaled, cost the proof its digits


def prefers_sums(data: Observations, goal: Goal) -> bool:
    p, pairs = data.matrix.shape[1], goal.sizes[-1] == 2
    hopeful = goal.time_limit is not None or pairs or (goal.l2 and 2 * p <= MOST_PROVED_COLUMNS)
    return p <= (MOST_PROVED_COLUMNS if hopeful and not goal.for_fold else CHEAP_COLUMNS)


def solve_subsets(problem: Problem, goal: Goal, team: Team) -> Solutions:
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
    team.progress.advance(1)
    return _solutions(pool, searcher, goal, *_chosen(records, asked, price, most))


def _pool(problem: Problem, goal: Goal, team: Team) -> Pool:
    data = problem.data
    if isinstance(data, Observations) and prefers_sums(data, goal):
        data = data.sums(team)
    if isinstance(data, Sums):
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
) -> Solutions:
    """Refit these records, in the user's units."""
    records, scaled, search = searcher.records, pool.scaled, searcher.compiled()
    kept = np.arange(len(goal.keep))
    coefs, rss = np.zeros((len(sizes), len(pool.columns))), np.empty(len(sizes))
    for row, size in enumerate(sizes.tolist()):
        members = np.concatenate([kept, records.support(size)])
        coefs[row, members], rss[row] = search.refit(members)

    squares = coefs * coefs
    rounding = np.finfo(float).eps * np.maximum(squares.sum(axis=1) - MAX_CANCELLATION, 0)
    excesses, doubts = scaled.null_loss * np.array([np.maximum(rss - bounds, 0), rounding])
    losses = np.maximum(rss - (squares * scaled.ridge).sum(axis=1), 0) * scaled.null_loss
    coefs *= scaled.scales
    objectives = rss * scaled.null_loss + (goal.alpha or 0) * np.count_nonzero(coefs, axis=1)
    gaps = relative_gaps(excesses, doubts, objectives, scaled.null_loss)
    reports = np.column_stack([losses, objectives, gaps, np.full(len(sizes), searcher.rounds)])
    alphas = np.full(len(sizes), np.nan if goal.alpha is None else goal.alpha)
    intercepts = pool.y_mean - (coefs * pool.means).sum(axis=1)
    return Stretch(alphas, pool.columns, coefs, intercepts, reports).compressed()
