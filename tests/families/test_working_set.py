"""The state that a family's working set carries from one batch to the next."""

import numpy as np

from fastsparse import lasso
from fastsparse._design.dense import DenseMatrix
from fastsparse._families.binomial import Binomial
from fastsparse._penalties.elastic_net import ElasticNet
from fastsparse._solvers.problem import Effort, Observations
from fastsparse._solvers.sets.likelihood import LikelihoodSet
from fastsparse._team import Team
from tests.likelihood_oracle import simulate


def test_a_gap_is_true_just_after_a_column_has_left_and_been_dropped():
    X, y = simulate("binomial", 60, 100)
    exact = lasso.path(X, y, family="binomial", n_alphas=30, tol=1e-12)
    coefs = exact.coefs.toarray()
    leaving = abs(coefs[:-2]) * (coefs[1:-1] == 0) * (coefs[2:] == 0)
    k, column = np.unravel_index(leaving.argmax(), leaving.shape)
    assert leaving[k, column] > 0

    data = Observations(DenseMatrix(X), y.astype(float), None, Binomial())
    members = LikelihoodSet(data, True, ElasticNet(), Effort(1e-6, 100), Team(1), 10**9)
    members.admit(np.setdiff1d(np.arange(100), members.columns))
    members.solve(exact.alphas[: k + 2], np.full(k + 2, 1e-10))
    members.keep(np.flatnonzero(members.columns != column))
    after = members.solve(exact.alphas[k + 2 :][:1], np.array([1e-3]))
    assert 1 - exact.objectives[k + 2] / after.objectives[0] <= after.gaps[0] + 1e-11
