import io
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.linear_model import RidgeCV

import fastsparse
from fastsparse import datasets, lasso, ridge
from fastsparse._strategy import forcing
from tests.data import FORMS, H, Y, load
from tests.oracle import Oracle

SHAPES = [(30, 8), (12, 40)]


def closed_form(oracle, alpha):
    """The coefficients, and the trace of the hat matrix."""
    used = oracle.low < oracle.high
    A, coef = oracle.A[:, used], np.zeros(len(used))
    stacked = np.vstack([A, np.diag(np.sqrt(alpha * oracle.l2[used]))])
    norms = np.linalg.norm(stacked, axis=0)
    norms[norms == 0] = 1
    inverse = np.linalg.pinv(stacked / norms, 1e-13)[:, : len(A)] / norms[:, None]
    coef[used] = inverse @ oracle.b
    return coef, np.trace(A @ inverse)


def noise(shape, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=shape)
    return X, X[:, 0] + rng.normal(size=len(X))


@pytest.fixture
def iterating():
    with forcing(factorises=False):
        yield


@st.composite
def problems(draw):
    rng = np.random.default_rng(draw(st.integers(0, 9999)))
    n, p = draw(st.integers(2, 16)), draw(st.integers(1, 16))
    X = rng.integers(-3, 4, (n, p)) * (rng.random((n, p)) < 0.6) + rng.choice([0.0, 5], p)
    X[:, -1] = X[:, 0] * draw(st.sampled_from([0, -1, 1]))
    options = {"fit_intercept": draw(st.booleans()), "standardize": draw(st.booleans())}
    if draw(st.booleans()):
        options["sample_weight"] = np.append(1, rng.choice([0, 1, 2.5], n - 1))
    if draw(st.booleans()):
        options["penalty_factor"] = rng.choice([0, 1, 1, 3, np.inf], p)
    return FORMS[draw(st.sampled_from(["C", "float32", "CSR"]))](X), rng.normal(size=n), options


@pytest.mark.parametrize("form", FORMS)
def test_exact_answers(form):
    assert_allclose(ridge.fit(FORMS[form](H), Y, 1).coef, [1.5, -1, 0.25])
    fit = ridge.fit(FORMS[form](H + 1), Y, 1, sample_weight=[3, 1, 1, 1])
    assert_allclose([fit.intercept, *fit.coef], [131 / 14, 9 / 7, -5 / 7, 2 / 7])


@given(problems())
def test_fit_and_path_match_the_closed_form(problem):
    X, y, options = problem
    oracle = Oracle(X, y, 0.0, **options)
    for fit in ridge.fit(X, y, 0.3, **options), *ridge.path(X, y, [5, 1e-3], **options):
        coef, df = closed_form(oracle, fit.alpha)
        assert_allclose(oracle.A @ fit.coef, oracle.A @ coef, atol=1e-8)
        assert fit.objective == pytest.approx(oracle.objective(coef, fit.alpha), abs=1e-12)
        assert fit.intercept == pytest.approx(oracle.intercept(fit.coef))
        assert (fit.df, fit.certified) == (pytest.approx(df, abs=1e-7), True)
        assert not fit.coef[oracle.high == 0].any()


@given(problems())
def test_iterated_gaps_are_true(iterating, problem):
    X, y, options = problem
    oracle = Oracle(X, y, 0.0, **options)
    for fit in ridge.path(X, y, [5, 0.3, 0.3, 1e-2], tol=1e-3, **options):
        objective = oracle.objective(fit.coef, fit.alpha)
        optimum = oracle.objective(closed_form(oracle, fit.alpha)[0], fit.alpha)
        assert fit.objective == pytest.approx(objective, abs=1e-12)
        assert objective - optimum <= fit.gap * objective + 1e-12
        assert fit.certified


@pytest.mark.parametrize("shape", [(300, 100), (100, 300)])
def test_iteration_covers_the_default_grid_and_unequal_columns(iterating, shape):
    X, y = noise(shape)
    path = ridge.path(X, y, n_alphas=10)
    assert 0 < path.n_iter.max() < 100
    assert_allclose(path.df[3], ridge.shrinkage(X, path.alphas[3]).sum())
    oracle = Oracle(X * np.geomspace(1e-6, 1e6, shape[1]), y, 0.0)
    fit = ridge.fit(oracle.X, y, 0.1, max_iter=200)
    assert fit.objective == pytest.approx(oracle.objective(closed_form(oracle, 0.1)[0], 0.1))


@pytest.mark.parametrize("alpha", [1.0, 1e-9])
def test_a_trial_of_iteration_gives_way_to_a_factorisation(alpha):
    X, y, _ = datasets.simulate(1100, 1010, 50, nonzeros_per_column=3)
    fit, oracle = ridge.fit(X, y, alpha), Oracle(X, y, 0.0)
    coef = np.linalg.solve(oracle.A.T @ oracle.A + alpha * np.eye(1010), oracle.A.T @ oracle.b)
    assert fit.objective == pytest.approx(oracle.objective(coef, alpha))
    assert np.isnan(fit.df) == (alpha == 1)
    assert ridge.path(X, y, [alpha]).df > 0


@pytest.mark.parametrize("shape", [(600, 700), (700, 600)])
def test_df_is_known_wherever_a_factorisation_is_affordable(shape):
    X, y, _ = datasets.simulate(*shape, 50, nonzeros_per_column=3)
    squares = np.linalg.eigvalsh(np.cov(X.T.toarray(), ddof=0))
    assert ridge.fit(X, y, 1).df == pytest.approx((squares / (squares + 1)).sum())


@pytest.mark.parametrize("mean", [0, 3, 1e9])
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("form", ["C", "Fortran"])
@pytest.mark.parametrize("shape", [(40, 2600), (650, 600)])
def test_a_large_dense_x_read_in_place_gives_the_closed_form(shape, form, intercept, mean):
    X, y = noise(shape)
    X = FORMS[form](X + mean * intercept)
    oracle, before = Oracle(X, y, 0.0, fit_intercept=intercept), X.copy()
    dual = np.linalg.solve(oracle.A @ oracle.A.T + 30 * np.eye(len(X)), oracle.b)
    options = {"fit_intercept": intercept}
    for fit in ridge.fit(X, y, 30, **options), ridge.path(X, y, [50, 30], **options)[1]:
        assert_allclose(fit.coef, dual @ oracle.A, atol=1e-9)
        assert fit.intercept == pytest.approx(oracle.intercept(fit.coef))
    assert X.flags.writeable
    assert np.array_equal(X, before)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("form", ["C", "CSC"])
@pytest.mark.parametrize("trouble", ["units", "timestamps", "correlated"])
def test_hard_columns(shape, form, trouble):
    X, y = noise(shape)
    X = {
        "units": X * np.append(np.full(shape[1] - 4, 1e-6), [1, 1e3, 1e6, 1e6]),
        "timestamps": X + 1e9,
        "correlated": X[:, :1] + 1e-7 * X,
    }[trouble]
    oracle, X = Oracle(X, y, 0.0), FORMS[form](X)
    for fit in *ridge.path(X, y, n_alphas=5), ridge.fit(X, y, 1e-13), ridge.fit(X, y, 1):
        optimum = oracle.objective(closed_form(oracle, fit.alpha)[0], fit.alpha)
        assert oracle.objective(fit.coef, fit.alpha) == pytest.approx(optimum, 1e-7, 1e-13)


def test_it_agrees_with_the_elastic_net_on_nearly_collinear_spectra():
    data = load("cookie")
    fit = ridge.cv(data["X"], data["y"]).best
    other = lasso.fit(data["X"], data["y"], fit.alpha, l1_ratio=0)
    assert fit.objective == pytest.approx(other.objective)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_default_grid_spans_the_spectrum(shape):
    X, y = noise(shape)
    path, rank = ridge.path(X, y), min(shape[0] - 1, shape[1])
    assert (type(path.coefs), path.coefs.shape) == (np.ndarray, (100, shape[1]))
    assert path.df[0] < 0.01
    assert path.df[-1] > 0.99 * rank
    assert_allclose(ridge.path(X * 1e8, y).alphas, path.alphas * 1e16)
    short = ridge.path(X, y, n_alphas=3, alpha_min_ratio=0.01)
    assert_allclose(short.alphas, path.alphas[0] * np.array([1, 0.1, 0.01]))


@pytest.mark.parametrize("shape", SHAPES)
def test_shrinkage_factors_sum_to_df(shape):
    X, y = noise(shape)
    squares = np.linalg.svd(X - X.mean(0), compute_uv=False) ** 2
    factors = ridge.shrinkage(X, 0.7)
    assert_allclose(factors, squares / (squares + len(X) * 0.7), atol=1e-14)
    assert factors.sum() == pytest.approx(ridge.fit(X, y, 0.7).df)


@pytest.mark.parametrize("shape", [*SHAPES, (9, 8), (10, 8)])
@pytest.mark.parametrize("form", ["C", "CSC"])
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("free", [True, False])
@pytest.mark.filterwarnings("ignore:the least loss")
def test_leave_one_out_equals_refitting(shape, form, intercept, free):
    (X, y), n = noise(shape), shape[0]
    X[:, 1] = np.arange(n) == 3  # a leverage of 1 at an alpha of 0
    weights, factors = 1 + np.arange(n) % 3, np.append(not free, np.ones(shape[1] - 1))
    options = {"fit_intercept": intercept, "penalty_factor": factors}
    cv = ridge.cv(FORMS[form](X), y, [2, 0.01, 0], sample_weight=weights, **options)
    errors = np.empty((n, 3))
    for row, model in np.ndindex(errors.shape):
        kept = weights * (np.arange(n) != row)
        oracle = Oracle(X, y, 0.0, sample_weight=kept, **options)
        coef = closed_form(oracle, (cv.alphas[model] or 1e-11) * weights.sum() / kept.sum())[0]
        errors[row, model] = y[row] - X[row] @ coef - oracle.intercept(coef)
    assert_allclose(cv.loss, np.average(errors**2, 0, weights), 1e-4)
    spread = np.average((errors**2 - cv.loss) ** 2, 0, weights)
    assert_allclose(cv.loss_se, np.sqrt(spread / (n - 1)), 1e-4)


@pytest.mark.parametrize("shape", SHAPES)
def test_leave_one_out_matches_scikit_learn_with_any_metric(shape):
    X, y = noise(shape)
    offset = np.arange(len(y))
    cv = ridge.cv(X, y + offset, offset=offset, metric="mae", keep_predictions=True)
    theirs = RidgeCV(cv.alphas * len(y), store_cv_results=True).fit(X, y).cv_results_
    assert_allclose((cv.predictions - (y + offset)[:, None]) ** 2, theirs, 1e-5)
    assert_allclose(cv.loss, np.sqrt(theirs).mean(0), 1e-6)


@pytest.mark.parametrize("shape", SHAPES)
def test_folds_redo_the_centring_and_scaling(shape):
    X, y = noise(shape)
    labels = np.arange(len(y)) % 3
    cv, errors = ridge.cv(X, y, n_alphas=4, folds=labels, standardize=True), 0
    for fold in range(3):
        oracle, test = Oracle(X, y, 0.0, True, True, labels != fold), labels == fold
        coefs = [closed_form(oracle, alpha)[0] for alpha in cv.alphas]
        errors += np.array([((y - X @ b - oracle.intercept(b))[test] ** 2).sum() for b in coefs])
    assert_allclose(cv.loss, errors / len(y))


@pytest.mark.parametrize("folds", [None, 5])
def test_a_default_grid_is_extended_and_a_given_one_warns(folds):
    X, _ = noise((30, 3))
    assert len(ridge.cv(X, X[:, 0], folds=folds).alphas) > 100
    with pytest.warns(UserWarning, match="smallest alpha"):
        ridge.cv(X, X[:, 0], [1, 2], folds=folds)


@pytest.mark.parametrize("X", [H, H[:2], H[:, :1], np.zeros((4, 2)), np.ones((3, 5))])
def test_constant_y_gives_zero_coefficients(X):
    y = np.full(len(X), 0.1)
    for fit in ridge.fit(X, y, 1), ridge.path(X, y)[-1], ridge.cv(X, y).best:
        assert (fit.coef.any(), fit.intercept, fit.certified) == (False, 0.1, True)


def test_results_print_plot_pickle_and_save():
    X, y = noise((40, 2))
    frame = pd.DataFrame({"a": X[:, 0], "b": np.where(X[:, 1] > 0, "u", "v")})
    cv, file = ridge.cv(frame, y, threads=1), io.BytesIO()
    cv.save(file)
    for copy in pickle.loads(pickle.dumps(cv)), fastsparse.load(io.BytesIO(file.getvalue())):
        assert (repr(copy), repr(copy.best)) == (repr(cv), repr(cv.best))
        assert copy.path.select("cp").df == cv.path.select("aic").df
        assert_allclose(copy.best.predict(frame), cv.path.predict(frame)[:, cv.index_min])
    assert len(cv.path.plot(Figure().subplots()).lines) == 3 + 2  # and the two choices


def test_refusals():
    with pytest.raises(ValueError, match=r"need [\d,.]+ GB"):
        ridge.path(sparse.csc_array((4, 10**6)), Y, n_alphas=10**7)
    with pytest.raises(ValueError, match="pass folds"):
        ridge.cv(sparse.eye_array(20_000), np.ones(20_000))
    with pytest.raises(ValueError, match="NaN in column 1"):
        ridge.fit([[1, np.nan, 3], [1, 2, 5]], [1, 2], 1, penalty_factor=[1, np.inf, 1])
    with pytest.raises(TypeError, match="no option 'max_features'"):
        ridge.path(H, Y, max_features=2)


def test_another_family_meets_its_own_optimality_conditions():
    X, y = noise((60, 4))
    for fit in (
        ridge.fit(X, y > 0, 0.1, family="binomial"),
        ridge.cv(X, y > 0, family="binomial").best,
    ):
        assert_allclose(X.T @ ((y > 0) - fit.predict(X)) / 60, fit.alpha * fit.coef, atol=1e-3)
        assert repr(fit).startswith("logistic ridge")
    assert ridge.path(X, np.arange(60) % 3, [1], family="multinomial")[0].coef.shape == (3, 4)
