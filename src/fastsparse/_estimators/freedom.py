"""A path's degrees of freedom. They can cost more than it did, so they are deferred."""

from dataclasses import replace
from typing import cast

import numpy as np

from fastsparse import _strategy as strategy
from fastsparse._arrays import Floats
from fastsparse._penalties.elastic_net import ElasticNet
from fastsparse._penalties.penalty import at
from fastsparse._results.deferred import Deferred
from fastsparse._solvers.linear.trace import ActiveSets, find_traces
from fastsparse._solvers.linear.trace_estimate import estimate_traces, prefers_estimate
from fastsparse._solvers.problem import Observations, Problem
from fastsparse._solvers.solutions import DenseSolutions, Solutions
from fastsparse._solvers.task import adapt
from fastsparse._team import Team


def degrees_of_freedom(
    problem: Problem,
    penalty: ElasticNet,
    solutions: Solutions | DenseSolutions,
    relax: float,
    team: Team,
) -> Floats | Deferred[Floats] | None:
    """The trace of ∂ŷ/∂y without the intercept, or None if that is the number of non-zeros.

    On the non-zeros that are not at a bound, with Gram matrix G and the penalty's Hessian D, it
    is tr G(G + D)⁻¹. A refit has D = 0, and a relaxed fit lies between the two. Other families
    count those non-zeros. An estimate has its standard errors as a second row.
    """
    bounded = np.isfinite(penalty.lower).any() or np.isfinite(penalty.upper).any()
    counted = not penalty.is_curved or not problem.family.is_linear_model
    if (counted and not bounded) or not solutions.sizes.any():
        return None
    models = solutions.expanded()
    columns, coefs = models.columns, models.coefs
    free = (coefs != 0) & (coefs > at(penalty.lower, columns))
    free &= coefs < at(penalty.upper, columns)
    if counted:
        return free.sum(axis=1, dtype=float)
    data = problem.data.take_columns(columns)
    is_estimated = isinstance(data, Observations) and prefers_estimate(data, free)
    if (
        isinstance(data, Observations)
        and not is_estimated
        and strategy.gram_is_smaller(data.matrix, len(columns))
    ):
        data = data.statistics(team)
    used, penalty = replace(problem, data=data, rows=None), penalty.take_columns(columns)

    def active_sets() -> ActiveSets:
        with Team() as own_team:
            [adapted] = adapt([(used, penalty)], own_team)
        return ActiveSets(models.alphas, relax, free, *cast(ElasticNet, adapted).hessians(coefs))

    return Deferred(lambda: (estimate_traces if is_estimated else find_traces)(used, active_sets()))
