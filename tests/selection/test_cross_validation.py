import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.linear_model import ElasticNet
from sklearn.metrics import mean_absolute_error
from sklearn.model_selection import KFold, LeaveOneOut, ShuffleSplit, TimeSeriesSplit

from fastsparse import ConvergenceWarning, lasso
from fastsparse.datasets import simulate
from tests.data import H, Y

pytestmark = pytest.mark.filterwarnings("ignore:the least loss")

SHAPES = {"tall": (60, 6), "wide": (40, 130)}
ALPHAS = [1.0, 0.3, 0.1]


@pytest.fixture(params=SHAPES)
def data(request):
    X, y, _ = simulate(*SHAPES[request.param], 3)
    return X * np.linspace(0.5, 3, X.shape[1]) + 2, y + 5


def held_out_predictions(X, y, train, test, weights, l1_ratio=1.0):
    """By scikit-learn, standardising on the training rows alone."""
    w = weights[train]
    scales = np.sqrt(np.average((X[train] - np.average(X[train], 0, w)) ** 2, 0, w))
    models = (ElasticNet(a, l1_ratio=l1_ratio, tol=1e-13, max_iter=10**6) for a in ALPHAS)
    fitted = (model.fit(X[train] / scales, y[train], w) for model in models)
    return np.column_stack([model.predict(X[test] / scales) for model in fitted])


@pytest.mark.parametrize(
    "splitter",
    [KFold(7), KFold(18), TimeSeriesSplit(3), ShuffleSplit(3, test_size=9, random_state=0)],
    ids=str,
)
def test_curve_is_the_weighted_loss_of_separate_fits(data, splitter):
    X, y = data
    weights = np.random.default_rng(0).integers(1, 4, len(y)).astype(float)
    losses, shares = [], []
    for train, test in splitter.split(X):
        errors = held_out_predictions(X, y, train, test, weights, 0.7) - y[test, None]
        losses.append(np.average(errors**2, 0, weights[test]))
        shares.append(weights[test].sum())
    loss = np.average(losses, 0, shares)
    error = np.sqrt(np.average((losses - loss) ** 2, 0, shares) / (len(shares) - 1))

    options = {"sample_weight": weights, "standardize": True, "l1_ratio": 0.7, "tol": 1e-12}
    for form in (np.asarray, sparse.csr_array):
        cv = lasso.cv(form(X), y, ALPHAS, folds=splitter, **options)
        assert_allclose(cv.loss, loss, 1e-6)
        assert_allclose(cv.loss_se, error, 1e-6)


def test_predictions_and_metrics_include_the_offset_and_skip_dropped_rows(data):
    X, y = data
    n = len(y)
    labels, offset, weights = np.arange(n) % 4, np.linspace(0, 9, n), 1.0 + np.arange(n) % 3
    weights[5], kept = 0, np.arange(n) != 5
    expected = np.full((n, 3), np.nan)
    for label in range(4):
        train, test = kept & (labels != label), kept & (labels == label)
        expected[test] = held_out_predictions(X, y - offset, train, test, weights)
    expected += offset[:, None]
    loss = np.average(np.abs(expected - y[:, None])[kept], 0, weights[kept])

    options = {"sample_weight": weights, "offset": offset, "standardize": True, "tol": 1e-12}
    for metric in ("mae", mean_absolute_error):
        cv = lasso.cv(X, y, ALPHAS, folds=labels, metric=metric, keep_predictions=True, **options)
        assert_allclose(cv.predictions, expected, atol=1e-5)
        assert_allclose(cv.loss, loss, 1e-6)
        assert cv.metric == "mean absolute error"


def test_folds_may_be_labels_of_any_kind_pairs_or_masks(data):
    X, y = data
    labels = np.arange(len(y)) % 3
    masks = [(labels != k, labels == k) for k in range(3)]
    pairs = [[np.flatnonzero(mask).tolist() for mask in pair] for pair in masks]
    expected = lasso.cv(X, y, ALPHAS, folds=labels).loss
    for folds in (list(labels), np.array(list("abc"), object)[labels], masks, pairs, iter(pairs)):
        assert_allclose(lasso.cv(X, y, ALPHAS, folds=folds).loss, expected)


def test_a_single_split_chooses_by_its_loss_alone(data):
    X, y = data
    train, test = np.arange(30), np.arange(30, len(y))
    errors = held_out_predictions(X, y, train, test, np.ones(len(y))) - y[test, None]
    cv = lasso.cv(X, y, ALPHAS, folds=[(train, test)], standardize=True, tol=1e-12)
    assert_allclose(cv.loss, (errors**2).mean(axis=0), 1e-6)
    assert np.isnan(cv.loss_se).all()
    assert cv.index_1se == cv.index_min


@pytest.mark.parametrize("folds", [5, ShuffleSplit(5, random_state=0)], ids=str)
def test_tall_folds_do_not_copy_x(folds):
    X, y, _ = simulate(20_000, 120, 50)
    tracemalloc.start()
    lasso.cv(X, y, ALPHAS, folds=folds)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes * 0.75


def test_a_count_of_folds_is_shuffled_by_the_seed(data):
    first, again, other = (lasso.cv(*data, ALPHAS, seed=seed).loss for seed in (1, 1, 2))
    assert_array_equal(first, again)
    assert not np.allclose(first, other)


def test_lists_of_l1_ratio_and_relax_give_the_best_single_run(data):
    options = {"folds": 4, "n_alphas": 12}
    runs = [lasso.cv(*data, l1_ratio=a, relax=r, **options) for a in (0.5, 1) for r in (0, 0.5, 1)]
    best = min(runs, key=lambda run: run.loss.min())
    cv = lasso.cv(*data, l1_ratio=[0.5, 1], relax=[0, 0.5, 1], **options)
    assert cv.params == cv.best.params == best.params
    assert_allclose(cv.best.coef, best.best.coef)
    assert [{**tried, "loss": 0} for tried in cv.candidates] == [
        {**run.params, "loss": 0} for run in runs
    ]


def test_default_grid_grows_past_the_least_loss():
    X, y, _ = simulate(300, 20, 3, snr=1e6)
    cv, plain = lasso.cv(X, y), lasso.path(X, y)
    assert 100 <= cv.index_min < len(cv.alphas) - 1
    assert_allclose(cv.alphas[:100], plain.alphas)


def test_an_exact_response_is_followed_down_to_rounding_in_few_steps():
    X, _, coef = simulate(50, 5, 3)
    cv = lasso.cv(X, X @ coef)
    assert len(cv.alphas) < 160
    assert_allclose(cv.best.coef, coef, atol=1e-10)


@pytest.mark.parametrize(("alphas", "end"), [([2, 1], "smallest"), ([1e-2, 1e-5], "largest")])
def test_least_loss_at_an_end_of_a_given_grid_warns_at_the_callers_line(alphas, end):
    X, y, _ = simulate(30, 24, 3, seed=1)
    with pytest.warns(UserWarning, match=end) as caught:
        lasso.cv(X, 3 * y, alphas)
    assert caught[0].filename == __file__


def test_uncertified_folds_are_reported():
    X, y, _ = simulate(40, 120, 10, correlation=0.9)
    with pytest.warns(ConvergenceWarning) as caught:
        lasso.cv(X, y, [1e-4], max_iter=1, tol=1e-14)
    assert any("folds" in str(warning.message) for warning in caught)


def test_max_features_ends_the_whole_path_but_not_the_folds(data):
    capped, full = lasso.cv(*data, max_features=2, folds=3), lasso.cv(*data, folds=3)
    assert capped.path.sizes.max() == 2
    assert_allclose(capped.loss, full.loss[: len(capped.alphas)], 1e-3)


def test_constant_response_gives_zeros(data):
    cv = lasso.cv(data[0], np.full(len(data[1]), 0.1), relax=[0, 1], folds=3)
    assert (cv.path.coefs.nnz, cv.index_min, cv.best.intercept) == (0, 0, 0.1)


@pytest.mark.parametrize("form", [np.asarray, sparse.csc_array])
def test_column_that_is_constant_in_a_fold_and_timestamps_lose_no_digits(data, form):
    X, y = np.round(data[0] * 8) / 8, data[1]
    X[:, 0] = np.arange(len(y)) == 0
    options = {"standardize": True, "tol": 1e-10, "folds": 4}
    shifted = lasso.cv(form(X + 1e9), y, ALPHAS, **options)
    assert_allclose(shifted.loss, lasso.cv(X, y, ALPHAS, **options).loss, 1e-4)


def test_leave_one_out_does_not_hold_a_gram_matrix_for_every_row():
    X, y, _ = simulate(400, 60, 3)
    tracemalloc.start()
    lasso.cv(X, y, [0.5], folds=LeaveOneOut())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 400 * 61**2 * 8 / 2


@settings(max_examples=20)
@given(st.integers(2, 30), st.sampled_from([1, 5, 100]), st.integers(0, 99), st.booleans())
def test_choices_follow_their_rules(n, p, seed, standardize):
    X, y, _ = simulate(n, p, 1, seed=seed)
    cv = lasso.cv(X, y, folds=min(n, 3), n_alphas=8, standardize=standardize)
    within = cv.loss <= cv.loss.min() + cv.loss_se[cv.index_min]
    assert cv.loss[cv.index_min] == cv.loss.min()
    assert cv.one_se.alpha == cv.alpha_1se == cv.alphas[within].max() >= cv.best.alpha
    assert cv.path.certified.all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": 5}, "only 4 rows"),
        ({"folds": 4, "sample_weight": [1, 1, 1, 0]}, "only 3 rows"),
        ({"folds": 1}, "folds must be at least 2"),
        ({"folds": 2.5}, "folds must be a count"),
        ({"folds": [0, 1, 0]}, "4 rows, but the labels"),
        ({"folds": [0, 1, np.nan, 1]}, "no label at position 2"),
        ({"folds": [7, 7, 7, 7]}, "at least 2 sets"),
        ({"folds": [([0, 1], [4]), ([2], [3])]}, "names row 4"),
        ({"folds": [([], [1]), ([2], [3])]}, "no rows of positive weight"),
        ({"folds": [([0], [1]), ([2], [1])], "keep_predictions": True}, "more than once"),
        ({"folds": 2, "metric": "r2"}, "metric must be one of"),
        ({"folds": 2, "l1_ratio": [0.5, 2]}, "l1_ratio must be between"),
        ({"folds": 2, "relax": []}, "relax must list"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        lasso.cv(H, Y, **options)
