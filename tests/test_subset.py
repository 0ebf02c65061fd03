import pickle
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import fastsparse
from fastsparse import subset
from fastsparse._solvers.subsets.search import Searcher
from fastsparse.datasets import simulate
from tests.data import FORMS, H, Y, load

h1, h2, h3 = H.T
seeded = settings(max_examples=60, deadline=None, derandomize=True)


def refit(X, y, columns, l2=0.0, weights=None, intercept=True):
    """The least objective on some columns, by NumPy's least squares."""
    w = np.full(len(y), 1 / len(y)) if weights is None else weights / weights.sum()
    A = X[:, list(columns)]
    A, y = (A - intercept * (w @ A)) * np.sqrt(w)[:, None], (y - intercept * (w @ y)) * np.sqrt(w)
    A = np.vstack([A, np.sqrt(l2) * np.eye(A.shape[1])])
    y = np.append(y, np.zeros(A.shape[1]))
    return np.sum((y - A @ np.linalg.lstsq(A, y, rcond=1e-9)[0]) ** 2) / 2


def enumerate_best(X, y, max_k, keep=(), **options):
    """The least objective of each size, from that of keep on."""
    others = [j for j in range(X.shape[1]) if j not in keep]
    return np.array(
        [
            min(refit(X, y, [*keep, *extra], **options) for extra in combinations(others, size))
            for size in range(max_k - len(keep) + 1)
        ]
    )


def best_after_one_swap(X, y, support):
    X, y = X - X.mean(axis=0), y - y.mean()
    least = np.inf
    for out in support:
        Q = np.linalg.qr(X[:, support[support != out]])[0]
        Z, r = X - Q @ (Q.T @ X), y - Q @ (Q.T @ y)
        least = min(least, r @ r - ((r @ Z) ** 2 / ((Z * Z).sum(axis=0) + 1e-9)).max())
    return least / (2 * len(y))


def losses(X, y, path):
    return ((y[:, None] - path.predict(X)) ** 2).mean(axis=0) / 2


def awkward_problem(seed, n, p):
    """Correlated columns, of which some are constant, repeated, or sums of others."""
    rng = np.random.default_rng(seed)
    X, y, _ = simulate(n, p, p // 2, correlation=rng.choice([0, 0.7, 0.97]), seed=rng)
    for j in rng.choice(p, min(p, rng.integers(4)), replace=False):
        X[:, j] = 0.1 + X[:, rng.choice(p, rng.integers(4))].sum(axis=1)
    return X, y, rng


def test_a_tie_still_gives_one_column():
    y = h1 + h2 + 0.1 * h3
    fit = subset.fit(H, y, k=1)
    assert len(fit.support) == 1
    assert np.sum((y - fit.predict(H)) ** 2) == pytest.approx(4.04)


def test_the_path_has_every_fingerprint_past_the_rank():
    X = np.column_stack([h1, h2, h1 + h2, h1 - h2])
    path = subset.path(X, Y)
    assert_array_equal(path.sizes, range(5))
    assert_array_equal(path.df, [0, 1, 2, 2, 2])
    assert_allclose(8 * losses(X, Y, path), [53, 3, 1, 1, 1])
    assert path.certified.all()
    assert path[-1].params == {"k": 4, "l2": 0}


@pytest.mark.parametrize("keep", [[2], 2, {2}, [False, False, True]])
def test_a_kept_column_stays_at_any_price(keep):
    fit = subset.fit(H, Y, alpha=100, keep=keep)
    assert_allclose(fit.coef, [0, 0, 0.5])
    assert fit.objective == pytest.approx(106.5)
    assert fit.certified


def test_a_frames_column_is_kept_by_name_with_its_dummies():
    frame = pd.DataFrame({"a": h1, "b": h2, "c": list("uvvu")})
    assert subset.fit(frame, Y, k=2, keep=["c"]).predict(frame) == pytest.approx(10 + 0.5 * h3)


@pytest.mark.kernels
@seeded
@given(st.integers(0, 10**6), st.integers(3, 30), st.integers(1, 9), st.sampled_from([0, 0, 0.05]))
def test_every_fingerprint_and_price_equals_enumeration(seed, n, p, l2):
    X, y, rng = awkward_problem(seed, n, p)
    keep = rng.choice(p, rng.integers(min(p, 3)), replace=False).tolist()
    weights, intercept = rng.uniform(0.1, 2, n), bool(rng.integers(2))
    best = enumerate_best(X, y, p, keep, l2=l2, weights=weights, intercept=intercept)
    options = {"l2": l2, "keep": keep, "sample_weight": weights, "fit_intercept": intercept}
    path = subset.path(X, y, p, **options)
    assert path.certified.all()
    assert_allclose(path.objectives, best, rtol=1e-7, atol=1e-11)
    alpha = (best[0] + 1e-3) * 10 ** rng.uniform(-3, 0)
    fit = subset.fit(X, y, alpha=alpha, **options)
    extra = len(np.setdiff1d(fit.support, keep))
    assert fit.certified
    assert best[extra] + alpha * extra == pytest.approx((best + alpha * np.arange(len(best))).min())


@pytest.mark.kernels
@pytest.mark.parametrize("l2", [0, 0.1])
def test_the_tree_finds_the_optimum_with_no_search_to_start_it(l2, monkeypatch):
    monkeypatch.setattr(Searcher, "_improve", lambda self, top, _: self.records.extend(top))
    for seed in range(25):
        X, y, _ = awkward_problem(seed, 6 + seed, 9)
        best = enumerate_best(X, y, 9, l2=l2)
        assert_allclose(subset.path(X, y, 9, l2=l2).objectives, best, rtol=1e-7, atol=1e-11)
    X, y, _ = simulate(30, 41, 3, correlation=0.5)  # wide enough for the relaxation
    best = min(refit(X, y, triple, l2=l2) for triple in combinations(range(41), 3))
    assert subset.fit(X, y, k=3, l2=l2).objective == pytest.approx(best)


@pytest.mark.parametrize(
    ("name", "r_squared"),
    [
        ("hitters", [0.3214501, 0.4252237, 0.4514294, 0.4754067, 0.4908036, 0.5087146, 0.5141227,
                     0.5285569, 0.5346124, 0.5404950, 0.5426153, 0.5436302, 0.5444570, 0.5452164,
                     0.5454692, 0.5457656, 0.5459518, 0.5460945, 0.5461159]),
        ("diabetes64", [0.3439238, 0.4594852, 0.4800828, 0.4957354, 0.5086325, 0.5224335]),
    ],
)  # fmt: skip
def test_published_subsets_are_proved(name, r_squared):
    data = load(name)
    path = subset.path(data["X"], data["y"], len(r_squared))
    assert path.certified.all()
    unexplained = losses(data["X"], data["y"], path)
    assert_allclose(1 - unexplained[1:] / unexplained[0], r_squared, atol=1e-7)


def test_criteria_pick_the_published_sizes_of_hitters():
    data = load("hitters")
    path = subset.path(data["X"], data["y"])
    assert path.select("cp").params["k"] == 10
    assert path.select("bic").intercept == pytest.approx(91.5117981)


def test_the_best_pair_of_prostate():
    data = load("prostate")
    X, train = (data["X"] - data["X"].mean(0)) / data["X"].std(0), data["train"].astype(bool)
    fit = subset.fit(X[train], data["y"][train], k=2)
    assert_allclose([fit.intercept, *fit.coef[:2]], [2.477, 0.736, 0.315], atol=1e-3)


@pytest.mark.kernels
def test_a_ridge_term_proves_a_wide_problem():
    X, _, _ = simulate(200, 400, 0, correlation=0.1)
    y = X[:, ::80].sum(axis=1) + np.random.default_rng(1).standard_normal(200)
    fit = subset.fit(X, y, k=5, l2=0.1)
    assert fit.certified
    assert fit.objective == pytest.approx(refit(X, y, range(0, 400, 80), l2=0.1))


@pytest.mark.parametrize("sources", [[0], [0, 1]])
def test_a_column_too_near_dependence_for_a_gram_matrix_is_found_and_proved(sources):
    X, y, _ = simulate(50, 8, 3)
    X[:, 7] = X[:, sources].sum(axis=1) + 3e-8 * y
    path = subset.path(X, y)
    assert (path.objectives * (1 - path.gaps) <= enumerate_best(X, y, 8) + 1e-12).all()
    assert path.certified.all()
    assert path.objectives[len(sources) + 1] < 1e-12  # together, they give y away


def test_a_proof_cut_short_has_a_true_gap():
    X, y, _ = simulate(100, 44, 22, correlation=0.8)
    exact, rushed = subset.path(X, y), subset.path(X, y, time_limit=0)
    assert exact.certified.all()
    assert not rushed.certified[20]
    assert "the best subset found" in str(rushed[20])
    assert 0 < rushed.gaps[20] < 0.5
    assert (rushed.objectives * (1 - rushed.gaps) <= exact.objectives * (1 + 1e-12)).all()


@pytest.mark.kernels
@pytest.mark.parametrize("correlation", [0, 0.85])
def test_no_swap_improves_a_wide_search(correlation):
    X, y, coef = simulate(150, 3000, 8, correlation=correlation, snr=10)
    path = subset.path(X, y, 12)
    assert_allclose(path.losses, losses(X, y, path))
    assert path.losses[8] <= refit(X, y, coef.nonzero()[0]) * (1 + 1e-12)
    for size in (1, 5, 12):
        assert path.losses[size] <= best_after_one_swap(X, y, path[size].support) * (1 + 1e-9)
    assert_array_equal(path.certified, path.sizes <= 1)
    assert path.gaps[-1] == pytest.approx(1)


@pytest.mark.parametrize("p", [12, 1500])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_subset(form, p):
    rng = np.random.default_rng(0)
    X = rng.integers(-9, 9, (80, p)) * (rng.random((80, p)) < 0.5)
    y = X[:, [1, 4, 7]] @ [3, -2, 1] + rng.standard_normal(80)
    fit = subset.fit(FORMS[form](X), y, k=4, keep=[9])
    assert_array_equal(fit.support, [1, 4, 7, 9])
    assert fit.objective == pytest.approx(refit(X, y, fit.support))


@pytest.mark.parametrize("p", [12, 1500])
@pytest.mark.parametrize("form", [np.asarray, sparse.csc_array])
def test_units_means_and_constant_columns_change_nothing(form, p):
    X, y, _ = simulate(60, p, 3, snr=50)
    X[:, 0] = 0.1
    moved = X * np.geomspace(1e-6, 1e6, p)
    expected = subset.fit(X, y, k=3, l2=0.1, standardize=True)
    moved[:, expected.support[0]] = X[:, expected.support[0]] + 1e9
    fit = subset.fit(form(moved), 1e-8 * y, k=3, l2=0.1, standardize=True)
    assert_array_equal(fit.support, expected.support)
    assert fit.objective == pytest.approx(1e-16 * expected.objective, rel=1e-5, abs=0)


@pytest.mark.parametrize("p", [1, 8, 1500])
def test_a_constant_y_needs_no_columns(p):
    X, y = simulate(30, p, 0).X, np.full(30, 0.1)
    for fit in subset.fit(X, y, k=1), subset.fit(X, y, alpha=0), subset.cv(X, y, folds=3).best:
        assert (len(fit.support), fit.intercept, fit.certified) == (0, pytest.approx(0.1), True)


@pytest.mark.parametrize("p", [8, 1500])
def test_a_perfect_fit_is_certified(p):
    X, y, coef = simulate(100, p, 3, snr=np.inf)
    fit = subset.fit(X, y, k=5)
    assert fit.certified
    assert_allclose(fit.coef, coef, atol=1e-10)


def test_sizes_past_the_number_of_rows_cost_nothing():
    X, y, _ = simulate(10, 100_000, 3)
    fit = subset.fit(X, y, k=100_000)
    assert fit.certified
    assert_allclose(fit.predict(X), y)


def test_a_price_finds_a_wide_support_of_unknown_size():
    X, _, _ = simulate(300, 2000, 0)
    y = X[:, ::100].sum(axis=1) + 0.3 * np.random.default_rng(1).standard_normal(300)
    assert_array_equal(subset.fit(X, y, alpha=0.02).support, range(0, 2000, 100))


@pytest.mark.parametrize("partition", [True, False])
def test_cv_searches_afresh_in_each_fold(partition):
    X, y, _ = simulate(40, 6, 3, correlation=0.6)
    rows = np.arange(40)
    folds = [(rows[rows % 4 != f], rows[rows % 4 == f]) for f in range(4 if partition else 2)]
    errors = []
    for train, test in folds:
        pair = min(combinations(range(6), 2), key=lambda s: refit(X[train], y[train], s))
        A = np.column_stack([np.ones(40), X[:, pair]])
        errors.append(y[test] - A[test] @ np.linalg.lstsq(A[train], y[train], rcond=None)[0])
    assert subset.cv(X, y, folds=folds).loss[2] == pytest.approx(np.mean(np.square(errors)))


def test_cv_tries_more_sizes_while_the_largest_is_best():
    X, _, _ = simulate(400, 120, 0)
    y = X[:, :40].sum(axis=1) + 0.3 * np.random.default_rng(1).standard_normal(400)
    assert subset.cv(X, y, folds=3, time_limit=0).one_se.params["k"] == 40


def test_a_path_keeps_its_sizes_in_a_file_and_a_pickle(tmp_path):
    path = subset.path(H, Y, keep=[2])
    path.save(tmp_path / "path.npz")
    for copy in fastsparse.load(tmp_path / "path.npz"), pickle.loads(pickle.dumps(path)):
        assert_array_equal(copy.sizes, [1, 2, 3])
        assert_allclose(copy[1].coef, [3, 0, 0.5])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "either k or alpha"),
        ({"k": 1, "alpha": 1}, "either k or alpha"),
        ({"k": 4}, "k must be at most X's 3 columns"),
        ({"k": -1}, "k must be at least 0"),
        ({"k": 0.5}, "k must be an integer"),
        ({"alpha": -1}, "alpha must be"),
        ({"k": 1, "keep": [0, 1]}, "k counts the 2 columns in keep"),
        ({"k": 1, "keep": [3]}, "keep has 3"),
        ({"k": 1, "keep": [0.5]}, "keep must hold"),
        ({"k": 1, "keep": ["a"]}, "only if X is a data frame"),
        ({"k": 1, "l2": -1}, "l2 must be"),
        ({"k": 1, "time_limit": -1}, "time_limit must be"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        subset.fit(H, Y, **options)


@pytest.mark.parametrize("p", [3, 1500])
def test_nan_is_refused_with_its_column(p):
    X, y, _ = simulate(30, p, 1)
    X[4, 2] = np.nan
    with pytest.raises(ValueError, match="NaN in column 2"):
        subset.path(X, y)


@pytest.mark.parametrize("k", [6, 8, 10])
def test_the_gap_is_true_for_a_close_fit_on_nearly_dependent_columns(k):
    x = np.linspace(0, 1, 60)
    X = x[:, None] ** np.arange(1, 13)
    y = np.sin(6 * x) + 1e-5 * np.random.default_rng(0).normal(size=60)
    centred, target = X - X.mean(axis=0), y - y.mean()
    bases = (np.linalg.qr(centred[:, columns])[0] for columns in combinations(range(12), k))
    optimum = min(np.mean((target - Q @ (Q.T @ target)) ** 2) / 2 for Q in bases)
    fit = subset.fit(X, y, k=k)
    reached = np.mean((y - fit.predict(X)) ** 2) / 2
    assert reached - optimum <= fit.gap * reached + 1e-14 * y.var()
