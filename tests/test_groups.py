import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import optimize, sparse, special

from fastsparse import lasso
from fastsparse.datasets import simulate
from tests.data import H, Y
from tests.oracle import Oracle


def worst_violation(gradient, coef, alpha, labels, factors=1.0, scales=1.0, l1_ratio=1, ratio=1):
    """Of the optimality conditions, as a share of alpha."""
    z, u, worst = gradient / scales, coef * scales, 0
    for label in np.unique(labels):
        own = labels == label
        level = alpha * np.broadcast_to(factors, len(labels))[own][0]
        if level == np.inf:
            assert not coef[..., own].any()
            continue
        b, pull = u[..., own], z[..., own] - level * (1 - l1_ratio) * u[..., own]
        l1, weight = level * l1_ratio * (1 - ratio), level * l1_ratio * ratio * np.sqrt(own.sum())
        left = np.where(b != 0, pull - l1 * np.sign(b), pull - pull.clip(-l1, l1))
        if b.any():
            worst = max(worst, np.linalg.norm(left - weight * b / np.linalg.norm(b)))
        else:
            worst = max(worst, np.linalg.norm(left) - weight)
    return worst / alpha


def test_orthogonal_groups_shrink_by_their_norms():
    fit = lasso.fit(H, Y, 1, groups=["b", "b", "a"])
    assert_allclose(fit.coef, np.array([3, -2, 0]) * (1 - np.sqrt(2 / 13)), atol=1e-9)
    assert lasso.path(H, Y, groups=[5, 5, 2]).alphas[0] == pytest.approx(np.sqrt(13 / 2))


@pytest.mark.parametrize("factors", [(0, 0, 0.25), (0.25, 0), {"a": 0.25, "b": 0}])
def test_factors_go_by_column_by_group_or_by_label(factors):
    fit = lasso.fit(H, Y, 1, groups=["b", "b", "a"], penalty_factor=factors)
    assert_allclose(fit.coef, (3, -2, 0.25), atol=1e-9)


@pytest.mark.parametrize("ratio", [1, 0.4])
def test_correlated_groups_match_a_general_convex_solver(ratio):
    X, y, _ = simulate(30, 9, 4, correlation=0.9)
    labels, alpha, oracle = np.array([2, 0, 0, 1, 2, 0, 1, 3, 3]), 0.15, Oracle(X, y)
    members = np.equal.outer(range(4), labels) * 1.0

    def smoothed(b, width):
        norms = np.sqrt(members @ b**2 + width**2) @ np.sqrt(members.sum(axis=1))
        singles = np.sqrt(b**2 + width**2).sum()
        return oracle.objective(b, 0) + alpha * (ratio * norms + (1 - ratio) * singles)

    coef = np.zeros(9)
    for width in np.geomspace(1e-1, 1e-7, 7):
        coef = optimize.minimize(smoothed, coef, args=(width,), jac="3-point", tol=1e-13).x
    fit = lasso.fit(X, y, alpha, groups=labels, group_ratio=ratio, tol=1e-12)
    assert fit.objective == pytest.approx(smoothed(fit.coef, 0), rel=1e-12)
    assert smoothed(coef, 0) * (1 - 1e-6) <= fit.objective <= smoothed(coef, 0) * (1 + 1e-12)
    assert_allclose(fit.coef, coef, atol=1e-4)


@pytest.mark.kernels
@given(
    st.integers(0, 2**32),
    st.sampled_from([(50, 12), (30, 300), (8, 150), (300, 700)]),
    st.sampled_from([1, 0.5, 0.02]),
    st.sampled_from([1, 0.5]),
    st.tuples(st.booleans(), st.booleans(), st.booleans()),
)
def test_paths_meet_the_optimality_conditions(seed, shape, ratio, l1_ratio, switches):
    rng, (n, p), (standardize, is_sparse, has_factors) = (
        np.random.default_rng(seed),
        shape,
        switches,
    )
    X, y, _ = simulate(n, p, 6, correlation=0.7, seed=seed)
    X *= rng.uniform(0.1, 10, p) * (rng.random((n, p)) < (0.3 if is_sparse else 1))
    labels, weights = rng.integers(0, p // 3, p), rng.integers(1, 4, n)
    factors = (np.r_[0, np.inf, rng.uniform(0.5, 2, p)] if has_factors else np.ones(p))[labels]
    options = {"standardize": standardize, "sample_weight": weights}
    path = lasso.path(
        sparse.csc_array(X) if is_sparse else X, y, n_alphas=8, groups=labels, group_ratio=ratio,
        l1_ratio=l1_ratio, penalty_factor=factors, tol=1e-11, **options,
    )  # fmt: skip
    oracle = Oracle(X, y, **options)
    if path.losses[0] < 1e-9 * oracle.null_loss:  # the unpenalised group fits y exactly
        return
    assert not path[0].coef[factors > 0].any()
    assert path[1].coef[factors > 0].any()
    for fit in path:
        gradient = oracle.A.T @ (oracle.b - oracle.A @ fit.coef)
        terms = labels, factors, oracle.l1, l1_ratio, ratio
        assert worst_violation(gradient, fit.coef, fit.alpha, *terms) < 1e-3


@pytest.mark.kernels
@pytest.mark.parametrize(
    ("shape", "size", "n_responses"),
    [((120, 1500), 6, 0), ((260, 240), 4, 0), ((60, 400), 1, 4), ((150, 130), 1, 4)],
)
def test_large_correlated_supports_take_few_iterations(shape, size, n_responses):
    """These are past the sizes at which a factor of the whole Hessian is cheap."""
    X, y, _ = simulate(*shape, 10, correlation=0.9)
    X, labels = X + X[:, :1], np.arange(shape[1]) // size
    if n_responses:
        y = y[:, None] + y.std() * np.random.default_rng(0).normal(size=(len(y), n_responses))
    family = "multigaussian" if n_responses else "gaussian"
    path = lasso.path(X, y, groups=labels, family=family, n_alphas=30, alpha_min_ratio=1e-3)
    fit = path[-1]
    gradient = (y - fit.predict(X)).T @ X / len(y)
    assert worst_violation(gradient, fit.coef, fit.alpha, labels) < 1e-2
    assert path.n_iter.max() < 25


@pytest.mark.parametrize("ratio", [1, 0.05])
def test_copies_of_columns_are_certified_far_down_the_path(ratio):
    rng = np.random.default_rng(24)
    X = rng.normal(size=(30, 40))[:, rng.integers(0, 40, 100)]
    Y = X[:, :5] @ rng.normal(size=(5, 4)) + rng.normal(size=(30, 4))
    options = {"family": "multigaussian", "group_ratio": ratio, "tol": 1e-9}
    fit = lasso.path(X, Y, n_alphas=6, alpha_min_ratio=1e-4, **options)[-1]
    gradient = (Y - fit.predict(X)).T @ X / 30
    coef = fit.coef * (abs(fit.coef).max(axis=0) > 1e-6)  # a speck's direction costs nothing
    assert worst_violation(gradient, coef, fit.alpha, np.arange(100), ratio=ratio) < 1e-3


@pytest.mark.parametrize("p", [12, 400])
def test_groups_work_for_classes(p):
    X, y, _ = simulate(80, p, 6, correlation=0.5)
    labels = np.arange(p) % (p // 4)
    fit = lasso.path(X, y > 0, family="binomial", groups=labels, n_alphas=9, tol=1e-10)[4]
    gradient = X.T @ ((y > 0) - special.expit(X @ fit.coef + fit.intercept)) / 80
    assert fit.coef.any()
    assert worst_violation(gradient, fit.coef, fit.alpha, labels) < 1e-4


def test_a_categorical_column_enters_as_a_whole():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"kind": rng.choice(list("uvw"), 90), "x": rng.normal(size=90)})
    y = 3 * (frame["kind"] == "u") + 0.1 * frame["x"] + rng.normal(size=90)
    dummies = lasso.path(frame, y, groups="columns").coefs.toarray()[:, :3] != 0
    assert set(dummies.sum(axis=1)) == {0, 3}
    assert lasso.cv(frame, y, groups="columns").best.coef[0] > 1


def test_degrees_of_freedom_are_the_divergence_of_the_fit():
    X, y, _ = simulate(20, 12, 5, correlation=0.5)
    options = {"groups": np.arange(12) // 3, "group_ratio": 0.7, "standardize": True, "tol": 1e-14}

    def fitted(i, step):
        return lasso.fit(X, y + step * np.eye(20)[i], 0.3, **options).predict(X)[i]

    divergence = sum(fitted(i, 1e-3) - fitted(i, -1e-3) for i in range(20)) / 2e-3
    assert lasso.path(X, y, [0.3], **options).df[0] == pytest.approx(divergence - 1, abs=1e-2)


def test_a_budget_is_on_the_groups_norms():
    fit = lasso.fit(H, Y, max_l1=np.sqrt(26) - 2, groups=[0, 0, 1])
    assert fit.alpha == pytest.approx(1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"groups": [0, 1]}, "groups has shape"),
        ({"groups": [0, 1, np.nan]}, "missing label"),
        ({"groups": [0, 0, 1], "lower": 0}, "cannot apply together"),
        ({"groups": [0, 0, 1], "penalty_factor": [1, 2, 1]}, "equal within each group"),
        ({"group_ratio": 0.5}, "without groups"),
    ],
)
def test_bad_groups_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        lasso.fit(H, Y, 1, **options)
