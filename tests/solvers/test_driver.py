"""Lists of tasks, each with its own weights, penalty and grid."""

from unittest import mock

import numpy as np
import pytest
from numpy.testing import assert_allclose

from fastsparse import concave, families, lasso
from fastsparse._design.dense import DenseMatrix
from fastsparse._penalties.elastic_net import ElasticNet
from fastsparse._penalties.mcp_scad import McpScad
from fastsparse._solvers.driver import solve
from fastsparse._solvers.grid import DefaultGrid
from fastsparse._solvers.problem import Effort, Observations, Problem
from fastsparse._solvers.task import Task
from fastsparse._strategy import forcing
from fastsparse._team import Team
from tests.guarantees.estimators import numbers
from tests.oracle import Oracle

EFFORT = Effort(1e-9, 10_000)


def task(matrix, y, penalty, grid, weights=None, family=None, standardize=False):
    data = Observations(matrix, y, weights, family or families.Gaussian())
    return Task(Problem(data, True, standardize), penalty, grid, EFFORT)


@pytest.mark.parametrize("forms_gram", [True, False])
@pytest.mark.parametrize("p", [12, 600])
def test_unlike_tasks_in_one_list_give_what_each_gives_alone(p, forms_gram):
    X, y = numbers(50, p)
    matrix, half, classes = DenseMatrix(X), 1.0 * (np.arange(50) % 2), 1.0 * (y > 0)
    grid, default = np.array([0.5, 0.1]), DefaultGrid(6, 0.1)
    shape = {"n_alphas": 6, "alpha_min_ratio": 0.1, "tol": 1e-9}
    pairs = [
        (task(matrix, y, ElasticNet(), default), lasso.path(X, y, **shape)),
        (task(matrix, -y, ElasticNet(0.5), grid), lasso.path(X, -y, grid, l1_ratio=0.5)),
        (
            task(matrix, y, ElasticNet(), grid[1:], half, standardize=True),
            lasso.path(X, y, grid[1:], sample_weight=half, standardize=True),
        ),
        (
            task(matrix, y**2, ElasticNet(), grid, half),
            lasso.path(X, y**2, grid, sample_weight=half),
        ),
        (
            task(matrix, classes, ElasticNet(), default, family=families.Binomial()),
            lasso.path(X, classes, family="binomial", **shape),
        ),
        (task(matrix, y, McpScad(0, 3), default), concave.path(X, y, **shape)),
    ]
    with forcing(forms_gram=forms_gram), Team(2) as team:
        solved = solve([own for own, _ in pairs], team)
    for solutions, (_, path) in zip(solved, pairs, strict=True):
        assert_allclose(solutions.alphas, path.alphas)
        assert_allclose(solutions.objectives, path.objectives, 2e-6)


def test_regressions_that_each_leave_out_a_column_share_their_passes():
    X = numbers(40, 400)[0]
    matrix, tasks = DenseMatrix(X), []
    for j in range(20):
        bound = np.where(np.arange(400) == j, 0, np.inf)
        tasks.append(task(matrix, X[:, j].copy(), ElasticNet(1.0, -bound, bound), np.array([0.3])))
    with mock.patch.object(matrix, "estimate", wraps=matrix.estimate) as passes, Team(1) as team:
        solved = solve(tasks, team)
    assert passes.call_count < 8
    for j, solutions in enumerate(solved):
        others = np.delete(X, j, axis=1)
        Oracle(others, X[:, j]).verify(alone := lasso.fit(others, X[:, j], 0.3))
        assert_allclose(solutions.objectives, alone.objective, 2e-6)
