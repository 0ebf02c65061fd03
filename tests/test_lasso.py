import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import load_diabetes

from fastsparse import ConvergenceWarning, lasso
from fastsparse.datasets import simulate
from tests.data import FORMS, H, Y, load
from tests.oracle import Oracle

pytestmark = pytest.mark.kernels

# One shape for each way to solve: sums of all columns, a screened Gram matrix, and no int8 copy.
SHAPES = {"summed": (120, 30), "screened": (60, 700), "few rows": (12, 400)}


def small_integers(n, p, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.integers(-3, 9, (n, p)) * (rng.random((n, p)) < 0.4)
    return X.astype(float), 5 + X[:, :6] @ rng.normal(size=6) + rng.normal(size=n)


def assert_optimal(path, oracle, tolerance=1e-9):
    assert path.certified.all()
    for fit in path:
        assert oracle.violation(fit.coef, fit.alpha) < tolerance
        assert fit.objective == pytest.approx(oracle.objective(fit.coef, fit.alpha), rel=1e-9)
        assert fit.intercept == pytest.approx(oracle.intercept(fit.coef), rel=1e-9, abs=1e-9)


@pytest.mark.parametrize(
    ("options", "coef", "intercept", "start"),
    [
        ({}, (2, -1, 0), 10, 3),
        ({"l1_ratio": 0.5}, (5 / 3, -1, 0), 10, 6),
        ({"penalty_factor": (0, 1, 1)}, (3, -1, 0), 10, 2),
        ({"penalty_factor": (np.inf, 1, 0.25)}, (0, -1, 0.25), 10, 2),
        ({"sample_weight": (3, 1, 1, 1)}, (8 / 5, -2 / 5, 0), 10.1, 7 / 3),
        ({"upper": 0}, (0, -1, 0), 10, 2),
        ({"lower": (0, -0.5, 1)}, (2, -0.5, 1), 10, 3),
        ({"offset": 1 + H[:, 0]}, (1, -1, 0), 9, 2),
        ({"fit_intercept": False}, (2, -1, 0), 0, 3),
    ],
)
@pytest.mark.parametrize("empty_columns", [0, 200], ids=["summed", "screened"])
def test_orthogonal_columns_give_the_closed_form(options, coef, intercept, start, empty_columns):
    X = np.pad(H, [(0, 0), (0, empty_columns)])
    for name in options.keys() & {"penalty_factor", "lower"}:
        options = options | {name: np.pad(options[name], (0, empty_columns), constant_values=0)}
    fit = lasso.fit(X, Y, alpha=1, **options)
    assert_allclose(fit.coef, np.pad(coef, (0, empty_columns)), atol=1e-10)
    assert fit.intercept == pytest.approx(intercept)
    assert lasso.path(X, Y, **options).alphas[0] == pytest.approx(start)


def test_diabetes_gives_the_published_coefficients_and_order_of_entry():
    """Efron, Hastie, Johnstone and Tibshirani (2004), Least Angle Regression."""
    X, y = load_diabetes(return_X_y=True)
    fit = lasso.fit(X, y, alpha=0.045206458547728666)
    published = [0, -197.7565, 522.2648, 297.1597, -103.9462, 0, -223.9260, 0, 514.7495, 54.7677]
    assert_allclose(fit.coef, published, atol=0.02)  # scikit-learn's copy is rounded differently
    assert fit.intercept == pytest.approx(152.133484)

    used = lasso.path(X, y, n_alphas=2000, alpha_min_ratio=1e-4).coefs.toarray() != 0
    assert_array_equal(used.argmax(axis=0).argsort() + 1, [3, 9, 4, 7, 2, 10, 5, 8, 6, 1])
    assert np.abs(np.diff(used[:, 6].astype(int))).sum() == 3  # enters, leaves and returns


def test_nearly_collinear_spectra_match_an_exact_homotopy():
    data = load("cookie")
    X, y = data["X"][data["train"]], data["y"][data["train"]]
    start = lasso.path(X, y, standardize=True, n_alphas=1).alphas[0]
    fit = lasso.fit(X, y, alpha=start / 1000, standardize=True)
    assert len(fit.support) == 20
    assert fit.objective == pytest.approx(0.044897, abs=1e-6)


@pytest.mark.parametrize("name", ["riboflavin", "mice", "flights", "imdb", "rotten"])
def test_real_data_are_certified_at_every_penalty(name):
    data = load(name)
    X, y = data["X"], data["y"].astype(float)
    path = lasso.path(X, y, n_alphas=30, alpha_min_ratio=0.05)
    assert path.certified.all()
    last = path[-1]
    residual = y - X[:, last.support].astype(float) @ last.coef[last.support] - last.intercept
    gradient = X.T @ residual / len(y)
    assert np.abs(gradient).max() <= last.alpha * (1 + 1e-5)
    assert_allclose(gradient[last.support], last.alpha * np.sign(last.coef[last.support]), 1e-5)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("options", [{}, {"standardize": True, "fit_intercept": False}], ids=str)
def test_every_form_of_x_meets_the_optimality_conditions(form, shape, options):
    X, y = small_integers(*SHAPES[shape])
    path = lasso.path(FORMS[form](X), y, n_alphas=20, **options)
    assert_optimal(path, Oracle(X, y, **options))


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize(
    ("problem", "options"),
    [
        (lambda: simulate(400, 3000, 40, correlation=0.9), {}),
        (lambda: simulate(700, 900, 600), {}),
        (
            lambda: simulate(60, 2500, 10, correlation=0.6, structure="all_pairs"),
            {"l1_ratio": 0.01},
        ),
        (lambda: simulate(1500, 6000, 100, nonzeros_per_column=8), {}),
    ],
    ids=["correlated", "nearly every column", "support far above n", "large sparse support"],
)
def test_large_supports_meet_the_optimality_conditions(problem, options, threads):
    X, y, _ = problem()
    path = lasso.path(X, y, n_alphas=25, threads=threads, **options)
    assert path.sizes[-1] > 300
    oracle = Oracle(X, y, **options)
    assert path.certified.all()
    oracle.verify(path[12])
    oracle.verify(path[-1])


def test_rare_words_that_depend_on_each_other_are_certified():
    rng = np.random.default_rng(0)
    words = (rng.zipf(1.15, 2000 * 30) - 1) % 12_000
    X = sparse.csc_array((rng.random(len(words)), (np.arange(len(words)) // 30, words)))
    y = rng.normal(size=2000)
    fit = lasso.fit(X, y, alpha=0.004, standardize=True)
    assert len(fit.support) > 1000
    assert Oracle(X, y, standardize=True).violation(fit.coef, fit.alpha) < 2e-5 * fit.alpha


@pytest.mark.parametrize("shape", SHAPES)
def test_the_default_grid_starts_where_the_first_column_enters(shape):
    X, y = small_integers(*SHAPES[shape])
    n, p = X.shape
    path = lasso.path(X, y)
    start = np.abs(X.T @ (y - y.mean())).max() / n
    assert_allclose(path.alphas, np.geomspace(start, start * (1e-2 if n < p else 1e-3), 100))
    assert path.sizes[0] == 0 < path.sizes[1]


@pytest.mark.parametrize("shape", SHAPES)
def test_a_given_grid_is_solved_whole_in_decreasing_order(shape):
    X, y = small_integers(*SHAPES[shape])
    path = lasso.path(X, y, [0.5, 1e6, 0.01, 0.5, 3])
    assert_array_equal(path.alphas, [1e6, 3, 0.5, 0.5, 0.01])
    assert_optimal(path, Oracle(X, y))


@pytest.mark.parametrize("shape", SHAPES)
def test_max_features_ends_the_path_just_before_it_is_passed(shape):
    X, y = small_integers(*SHAPES[shape])
    whole, short = lasso.path(X, y), lasso.path(X, y, max_features=7)
    assert len(short) == (whole.sizes > 7).argmax()
    assert_allclose(short.coefs.toarray(), whole.coefs.toarray()[: len(short)], atol=1e-9)


@pytest.mark.parametrize("shape", SHAPES)
def test_every_warm_start_reaches_the_same_objective(shape):
    X, y = small_integers(*SHAPES[shape])
    cold = lasso.fit(X, y, 0.05, lower=-1)
    noise = np.random.default_rng(1).normal(size=X.shape[1]) * 1e3
    for start in (cold, lasso.fit(X, y, 2.0), lasso.path(X, y), noise):
        warm = lasso.fit(X, y, 0.05, lower=-1, warm_start=start)
        assert warm.objective == pytest.approx(cold.objective, rel=1e-6)


@pytest.mark.parametrize("tol", [0.3, 1e-2, 1e-4])
def test_a_loose_tol_still_gives_a_true_bound(tol):
    X, y, _ = simulate(1200, 5000, 100, nonzeros_per_column=8)
    exact = lasso.path(X, y, n_alphas=12, tol=1e-10)
    loose = lasso.path(X, y, exact.alphas, tol=tol)
    oracle = Oracle(X, y)
    reached = np.array([oracle.objective(fit.coef, fit.alpha) for fit in loose])
    assert (reached > exact.objectives * (1 + 1e-12)).any()
    assert (reached - exact.objectives <= (loose.gaps + 1e-13) * reached).all()
    assert loose.gaps.max() <= tol


@pytest.mark.parametrize("p", [80, 400])
def test_an_unfinished_fit_warns_and_its_gap_is_true(p):
    X, y, _ = simulate(100, p, 40, correlation=0.95)
    with pytest.warns(ConvergenceWarning, match="not certified") as caught:
        fit = lasso.fit(X, y, 1e-3, max_iter=1)
    assert caught[0].filename == __file__
    assert not fit.certified
    assert fit.n_iter == 1
    Oracle(X, y).verify(fit, tol=1)


@pytest.mark.parametrize("form", ["C", "int8 Fortran", "CSR"])
def test_predictions_are_the_linear_model(form):
    X, y = small_integers(*SHAPES["screened"])
    new, _ = small_integers(9, X.shape[1], seed=1)
    path = lasso.path(X, y, n_alphas=11)
    expected = new @ path.coefs.toarray().T + path.intercepts
    assert_allclose(path.predict(FORMS[form](new)), expected)
    assert_allclose(path[0].predict(FORMS[form](new)), expected[:, 0])
    assert_allclose(path[-1].predict(FORMS[form](new)), expected[:, -1])


def test_a_crowded_sparse_x_meets_the_optimality_conditions():
    X, y = small_integers(4000, 40)
    weights = 1 + np.arange(4000) % 3
    path = lasso.path(sparse.csr_array(X), y, n_alphas=5, sample_weight=weights)
    assert_optimal(path, Oracle(X, y, sample_weight=weights))
