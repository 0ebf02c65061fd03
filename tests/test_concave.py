import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from fastsparse import ConvergenceWarning, Design, Gram, concave, lasso
from fastsparse.datasets import simulate
from tests.data import FORMS, H, Y, load

PENALTIES = [
    {"penalty": "mcp", "gamma": 3.0},
    {"penalty": "mcp", "gamma": 1.2},
    {"penalty": "scad", "gamma": 3.7},
    {"penalty": "lq", "q": 0.5},
    {"penalty": "lq", "q": 0.1},
    {"penalty": "lq", "q": 0.9},
]


def cost(t, level, penalty, gamma=None, q=None):
    """The textbook formulas."""
    t = np.abs(t)
    if penalty == "lq":
        return level * t**q
    if penalty == "mcp":
        return np.where(t <= gamma * level, level * t - t**2 / (2 * gamma), gamma * level**2 / 2)
    middle = (2 * gamma * level * t - t**2 - level**2) / (2 * (gamma - 1))
    flat = level**2 * (gamma + 1) / 2
    return np.where(t <= level, level * t, np.where(t <= gamma * level, middle, flat))


def assert_coordinatewise_minimum(X, y, fit, shape, factors=1.0, scales=1.0, weights=None):
    """No value on a grid, for any one coefficient, lowers the objective; nor does a small step."""
    w = np.full(len(y), 1 / len(y)) if weights is None else weights / weights.sum()
    residual, level = y - fit.predict(X), fit.alpha * factors
    own = cost(fit.coef * scales, level, **shape)
    objective = w @ residual**2 / 2 + own.sum()
    assert fit.objective == pytest.approx(objective, rel=1e-6)
    X = X - (w @ X) * (fit.intercept != 0)
    curvatures, gradient = w @ X**2, (w * residual) @ X
    unpenalised = fit.coef + gradient / np.maximum(curvatures, 1e-20)
    trials = np.vstack(
        [np.linspace(0, 1, 60)[:, None] * unpenalised, np.outer([0.999, 1.001], fit.coef)]
    )
    steps = trials - fit.coef
    changes = curvatures * steps**2 / 2 - gradient * steps + cost(trials * scales, level, **shape)
    assert (changes - own).min() >= -1e-9 * objective


@pytest.mark.parametrize(
    ("options", "alpha", "coef"),
    [
        ({}, 1, [3, -1.5, 0]),
        ({"gamma": 2}, 0.4, [3, -2, 0.2]),
        ({"penalty": "scad"}, 1, [(2.7 * 3 - 3.7) / 1.7, -1, 0]),
        ({"penalty_factor": [np.inf, 1, 0]}, 1, [0, -1.5, 0.5]),
        ({"penalty": "lq"}, 2 * np.sqrt(2), [2, 0, 0]),  # b + alpha / (2 √b) = 3
        ({"penalty": "lq"}, 0, [3, -2, 0.5]),
    ],
)
def test_closed_forms_on_orthogonal_columns(options, alpha, coef):
    fit = concave.fit(H, Y, alpha * (1 - 1e-9), **options)
    assert_allclose(fit.coef, coef, atol=1e-6)
    assert fit.intercept == pytest.approx(10)


def test_no_optimum_is_claimed():
    path = concave.path(H, Y)
    assert path.certified is None
    assert path[5].certified is None
    assert np.isnan(path.gaps).all()
    assert "no optimum is claimed" in str(path[5])


@pytest.mark.kernels
@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.integers(0, 10**6), st.integers(5, 60), st.sampled_from([2, 10, 150, 600]),
    st.sampled_from(PENALTIES), st.booleans(), st.booleans(),
)  # fmt: skip
def test_a_path_is_of_coordinatewise_minima(seed, n, p, shape, standardize, intercept):
    rng = np.random.default_rng(seed)
    X, y, _ = simulate(n, p, 2, correlation=rng.choice([0, 0.9]), seed=rng)
    X = (X + rng.random(p)) * 10 ** rng.uniform(-1.5, 1, p)
    X[:, -1] = X[:, rng.integers(p)]
    weights, factors = rng.uniform(0.2, 2, n), rng.uniform(0.5, 2, p)
    factors[0] = rng.integers(2)
    path = concave.path(
        rng.choice([np.asarray, sparse.csc_array])(X), y, n_alphas=12, standardize=standardize,
        fit_intercept=intercept, sample_weight=weights, penalty_factor=factors, **shape,
    )  # fmt: skip
    scales = np.sqrt(np.cov(X.T, aweights=weights, ddof=0).diagonal()) if standardize else 1.0
    assert not path[0].coef[factors > 0].any()
    for i in (0, 1, 6, 11):
        assert_coordinatewise_minimum(X, y, path[i], shape, factors, scales, weights)


@pytest.mark.parametrize("p", [5, 600])
@pytest.mark.parametrize("shape", PENALTIES)
def test_the_grid_starts_where_the_first_column_enters(shape, p):
    X, y, _ = simulate(50, p, 3)
    alphas = concave.path(0.1 * X, y, n_alphas=3, **shape).alphas
    assert alphas[2] / alphas[0] == pytest.approx(1e-3 if p < 50 else 1e-2)
    assert_array_equal(
        concave.path(0.1 * X, y, alphas[0] * np.r_[1, 0.9999], **shape).sizes, [0, 1]
    )


@pytest.mark.parametrize("name", ["riboflavin", "cookie", "diabetes64"])
@pytest.mark.parametrize("shape", [PENALTIES[0], PENALTIES[2], PENALTIES[3]])
def test_real_data_reach_coordinatewise_minima(name, shape):
    data = load(name)
    X, y = data["X"].astype(float), data["y"].astype(float)
    path = concave.path(X, y, standardize=True, **shape)
    for i in (30, 99):
        assert_coordinatewise_minimum(X, y, path[i], shape, scales=X.std(axis=0))


def test_a_large_gamma_gives_the_lasso():
    X, y, _ = simulate(50, 200, 5)
    assert_allclose(concave.fit(X, y, 0.2, gamma=1e9).coef, lasso.fit(X, y, 0.2).coef, atol=1e-5)


@pytest.mark.parametrize("form", FORMS)
def test_strong_effects_are_not_shrunk_in_any_form(form):
    rng = np.random.default_rng(0)
    X = rng.integers(-3, 4, (100, 400)) * (rng.random((100, 400)) < 0.5)
    y = X[:, :3] @ [3, -2, 2] + 0.3 * rng.standard_normal(100)
    expected = np.linalg.lstsq(np.column_stack([X[:, :3], np.ones(100)]), y, rcond=None)[0]
    assert_allclose(concave.fit(FORMS[form](X), y, 0.3).coef, np.r_[expected[:3], np.zeros(397)])


@pytest.mark.parametrize("p", [300, 600])
@pytest.mark.parametrize("penalty", ["mcp", "scad", "lq"])
def test_an_overfitted_path_meets_the_same_minima_in_any_form(penalty, p):
    X, y, _ = simulate(120, p, 10, correlation=0.8)
    X, counts = (X * (X > -0.5)).astype(np.float32), 1 + np.arange(120) % 2
    options = {"penalty": penalty, "standardize": True, "alpha_min_ratio": 0.01, "n_alphas": 40}
    rows = X.repeat(counts, axis=0), y.repeat(counts)
    expected = concave.path(*rows, **options)
    for path in (
        concave.path(sparse.csr_array(X), y, sample_weight=counts, threads=1, **options),
        concave.path(Design(rows[0]), rows[1], **options),
        concave.path(Gram.from_data(*rows), **options),
    ):
        assert_allclose(path.predict(X), expected.predict(X), atol=1e-6)
    capped = concave.path(*rows, max_features=20, **options)
    assert_allclose(capped.objectives, expected.objectives[: (expected.sizes > 20).argmax()])


@pytest.mark.parametrize("empty", [0, 600])
def test_a_warm_start_stays_in_its_own_minimum(empty):
    X = np.column_stack([H[:, 0], H[:, 0] + 0.1 * H[:, 1], np.zeros((4, empty))])
    first, second = 3 * np.eye(2, 2 + empty)
    assert concave.fit(X, 3 * H[:, 0], 0.5, warm_start=second).support.tolist() == [1]
    assert concave.fit(X, 3 * H[:, 0], 0.5, warm_start=first).support.tolist() == [0]
    excluded = {"warm_start": first, "penalty_factor": np.where(first, np.inf, 1)}
    assert concave.fit(X, 3 * H[:, 0], 0.5, **excluded).support.tolist() == [1]


@pytest.mark.parametrize("p", [8, 600])
@pytest.mark.parametrize("penalty", ["mcp", "lq"])
def test_cv_equals_a_loop_over_folds(penalty, p):
    X, y, _ = simulate(90, p, 3, snr=20)
    options, labels = {"penalty": penalty, "standardize": True}, np.arange(90) % 3
    cv = concave.cv(X, y, folds=labels, **options)
    errors = np.empty((90, 30))
    for test in labels == np.arange(3)[:, None]:
        path = concave.path(X[~test], y[~test], cv.alphas[:30], **options)
        errors[test] = y[test, None] - path.predict(X[test])
    assert_allclose(cv.loss[:30], (errors**2).mean(axis=0), rtol=1e-5)


@pytest.mark.parametrize("p", [1, 600])
@pytest.mark.parametrize("penalty", ["mcp", "scad", "lq"])
def test_constant_columns_and_responses_get_zeros(penalty, p):
    X, y, _ = simulate(30, p, 1)
    assert concave.cv(X, np.full(30, 0.1), penalty=penalty).path.coefs.nnz == 0
    X[:, 0] = 0.1
    assert concave.fit(X, y, 0.01, penalty=penalty, standardize=True).coef[0] == 0


def test_stopping_short_warns():
    X, y, _ = simulate(50, 40, 20, correlation=0.9)
    with pytest.warns(ConvergenceWarning, match="short of a local minimum"):
        concave.path(X, y, [1e-2], max_iter=1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"penalty": "l1"}, "penalty must be one of"),
        ({"gamma": 1}, "gamma must be finite and above 1"),
        ({"penalty": "scad", "gamma": 2}, "gamma must be finite and above 2"),
        ({"penalty": "lq", "q": 1}, "q must be strictly between 0 and 1"),
        ({"penalty": "lq", "gamma": 3}, "gamma cannot apply"),
        ({"q": 0.5}, "q cannot apply"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        concave.fit(H, Y, 1.0, **options)
