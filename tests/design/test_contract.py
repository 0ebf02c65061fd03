"""Every kind of DesignMatrix gives NumPy's answers to the solvers' questions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from fastsparse._inputs.matrix import read_matrix
from fastsparse._team import Team
from tests.data import FORMS
from tests.design.storages import STORAGES
from tests.design.streams import STREAMS, small_tiles

pytestmark = pytest.mark.kernels

KINDS = (
    FORMS
    | STREAMS
    | {
        "strided": lambda X: np.repeat(X[::-1], 2, axis=1)[::-1, ::2],
        "big-endian": lambda X: X.astype(">f4"),
    }
)


@pytest.fixture(params=[(5, 9), (71, 203), (2500, 37)], ids=str)
def X(request):
    rng = np.random.default_rng(0)
    values = rng.integers(-20, 90, request.param) * (rng.random(request.param) < 0.6)
    values[:, 1], values[:, 2] = 0, 7
    return values.astype(float)


@pytest.fixture(params=[*KINDS, *STORAGES])
def matrix(request, X):
    if request.param in STORAGES:
        return STORAGES[request.param](X)
    with small_tiles():
        return read_matrix(KINDS[request.param](X))


@pytest.fixture
def team():
    with Team(2) as team:
        yield team


def random_weights(n, rows=1):
    weights = np.random.default_rng(1).integers(0, 4, (rows, n)) + np.eye(1, n)
    return weights / weights.sum(axis=1, keepdims=True)


def test_estimates_stay_within_their_slack(matrix, X, team):
    # The columns themselves and their signs are the residuals that rounding errors line up with.
    residuals = np.vstack([np.random.default_rng(2).normal(size=(15, len(X))), X.T[2:5]])
    residuals = np.vstack([residuals, np.sign(residuals[-1])])
    residuals /= np.linalg.norm(residuals, axis=1, keepdims=True)
    survey = matrix.survey(team)
    errors = np.abs(matrix.estimate(residuals, team) - residuals @ X / survey.units)
    assert (errors <= survey.slack + 1e-7).all()
    assert survey.slack.max() < 0.02


def test_correlations_and_predictions_are_products(matrix, X, team):
    rng = np.random.default_rng(3)
    for columns in (np.array([8, 0, 3]), rng.permutation(X.shape[1])):
        residuals, coefs = rng.normal(size=(5, len(X))), rng.normal(size=(3, len(columns)))
        assert_allclose(matrix.correlate(residuals, columns, team), residuals @ X[:, columns], 1e-9)
        assert_allclose(matrix.predict(columns, coefs, team), X[:, columns] @ coefs.T, 1e-9)


def test_moments_are_weighted_and_a_constant_has_no_variance(matrix, X, team):
    weights = random_weights(len(X), 3)
    means, variances = matrix.moments(weights, team)
    assert_allclose(means, weights @ X, atol=1e-12)
    assert_allclose(variances, [w @ (X - w @ X) ** 2 for w in weights], atol=1e-9)
    assert not variances[:, 1:3].any()


def test_statistics_of_parts_add_up_to_the_covariance(matrix, X, team):
    y, weights = np.sin(np.arange(len(X)))[:, None], 1.0 + np.arange(len(X)) % 3
    first, second = (
        matrix.take_rows(rows).statistics(y[rows], weights[rows], team)
        for rows in (np.arange(0, len(X), 2), np.arange(1, len(X), 2))
    )
    expected = np.cov(np.hstack([X, y]).T, aweights=weights, bias=True)
    assert_allclose((first + second).mean_products(centred=True), expected, atol=1e-9)


@pytest.mark.parametrize("centred", [True, False])
def test_gathered_columns_follow_additions_and_removals(matrix, X, team, centred):
    weights = random_weights(len(X))[0]
    gathered, gram = matrix.gather(weights, centred), np.empty((7, 7))
    gathered.append(np.array([4, 8, 2, 0]), team)
    if centred:
        gathered.rest()
    gathered.keep(np.array([0, 2, 3]))
    gathered.extend_gram(gram, 0, team)
    gathered.append(np.array([1, 7, 5, 3]), team)
    gathered.extend_gram(gram, 3, team)

    columns = (X - centred * weights @ X)[:, [4, 2, 0, 1, 7, 5, 3]] * np.sqrt(weights)[:, None]
    coefs, y = np.random.default_rng(4).normal(size=(10, 7)), columns.sum(axis=1)
    residuals = y - coefs @ columns.T
    assert_allclose(gram, columns.T @ columns, atol=1e-9)
    assert_allclose(gathered.residuals(y, coefs, team), residuals, atol=1e-9)
    assert_allclose(
        gathered.quadratic(y).correlations_at(coefs[0]), residuals[0] @ columns, atol=1e-8
    )
