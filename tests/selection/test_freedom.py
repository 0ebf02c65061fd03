import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import comb

from fastsparse import lasso, load
from fastsparse._strategy import forcing
from fastsparse.datasets import simulate
from tests.data import H, Y


def test_orthogonal_elastic_net_has_the_closed_form_df():
    path = lasso.path(H, Y, [7, 5, 2, 0.5], l1_ratio=0.5)
    assert_allclose(path.df, np.array([0, 1, 2, 3]) / (1 + path.alphas / 2))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"l1_ratio": 0.5, "standardize": True, "sample_weight": 1 + np.arange(16) % 3},
        {"l1_ratio": 0.01, "standardize": True, "sample_weight": 1 + np.arange(16) % 3},
        {"l1_ratio": 0.0, "fit_intercept": False},
        {"l1_ratio": 0.8, "relax": 0.4},
        {"groups": "pairs", "relax": 0.5},
        {"lower": -0.05, "upper": 0.2},
    ],
    ids=lambda options: ",".join(options),
)
@pytest.mark.parametrize(("p", "form"), [(5, np.array), (100, np.array), (100, sparse.csc_array)])
def test_df_is_the_divergence_of_the_fitted_values(options, p, form):
    X, y, _ = simulate(16, p, 3)
    X = form(X * np.linspace(1, 2, p) + 1)
    options = options | {"tol": 1e-14, "penalty_factor": np.minimum(np.arange(p), 1)}
    if "groups" in options:
        options |= {"groups": np.arange(p) // 2, "penalty_factor": None}
    path, step = lasso.path(X, y, [0.4, 0.15], **options), 1e-5
    nudged = [lasso.path(X, y + step * row, path.alphas, **options) for row in np.eye(16)]
    divergence = sum((other.predict(X) - path.predict(X))[i] for i, other in enumerate(nudged))
    assert_allclose(path.df + options.get("fit_intercept", True), divergence / step, atol=2e-3)


@pytest.mark.parametrize("criterion", ["aic", "bic", "ebic", "cp"])
@pytest.mark.parametrize("seed", range(3))
def test_select_takes_the_variance_from_least_squares_with_its_rank(criterion, seed):
    X, y, _ = simulate(45, 12, 5, snr=1, seed=seed)
    X = np.column_stack([X, -X[:, :8]])
    residuals = y - y.mean() - (X - X.mean(0)) @ np.linalg.lstsq(X - X.mean(0), y - y.mean())[0]
    path = lasso.path(X, y, l1_ratio=0.8)
    price = path.df * (2 if criterion in ("aic", "cp") else np.log(45))
    if criterion == "ebic":
        price += 2 * np.log(comb(20, np.minimum(path.df, 10)))
    rss = ((path.predict(X) - y[:, None]) ** 2).sum(axis=0)
    expected = np.argmin(rss / (residuals @ residuals / (45 - 13)) + price)
    assert path.select(criterion).alpha == path.alphas[expected]


def test_wide_select_uses_the_log_of_the_rss_unless_given_sigma():
    X, y, _ = simulate(50, 120, 3)
    path = lasso.path(X, y, relax=0.5, alpha_min_ratio=0.1)
    rss = ((path.predict(X) - y[:, None]) ** 2).sum(axis=0)
    bic, cp = 50 * np.log(rss / 50) + np.log(50) * path.df, rss / 4 + 2 * path.df
    assert path.select("bic").alpha == path.alphas[bic.argmin()]
    assert path.select("cp", sigma=2).alpha == path.alphas[cp.argmin()]
    with pytest.raises(ValueError, match="pass sigma="):
        path.select("cp")
    with pytest.raises(ValueError, match="criterion must be one of"):
        path.select("gcv")


@pytest.mark.parametrize("shape", [(700, 300), (300, 700)])
def test_pickle_holds_the_values_and_not_what_they_came_from(shape):
    path = lasso.path(*simulate(*shape, 5)[:2], l1_ratio=0.5, n_alphas=4)
    stored = pickle.dumps(path)
    assert len(stored) < 30_000
    assert_allclose(pickle.loads(stored).df, path.df)
    assert pickle.loads(stored).select().alpha == path.select().alpha


@pytest.mark.parametrize(
    "options", [{}, {"groups": np.arange(600) // 4}, {"relax": 0.5}], ids=lambda own: ",".join(own)
)
def test_a_slow_df_is_estimated_within_its_stated_error(tmp_path, options):
    X, y, _ = simulate(300, 600, 5, nonzeros_per_column=4)
    options = options | {"l1_ratio": 0.5, "n_alphas": 8, "sample_weight": 1 + np.arange(300) % 2}
    exact = lasso.path(X, y, **options)
    assert not exact.df_error.any()
    with forcing(estimates_df=True):
        path, dense = lasso.path(X, y, **options), lasso.path(X.toarray(), y, **options)
    path.save(tmp_path / "path")
    for copy in pickle.loads(pickle.dumps(path)), load(tmp_path / "path"), dense:
        assert_allclose(copy.df, path.df, rtol=0.01)
        assert copy.df_error[-1] == pytest.approx(path.df_error[-1], rel=0.01)
    assert (np.abs(path.df - exact.df) <= 4 * path.df_error + 1e-9).all()
    assert 0 < path.df_error[-1] < 0.03 * exact.df[-1]


@pytest.mark.parametrize("options", [{}, {"l1_ratio": 0.7, "group_ratio": 0.8}])
def test_df_of_groups_is_the_divergence_on_either_side_of_n(options):
    X, y, _ = simulate(12, 60, 5)
    options = options | {"groups": np.arange(60) // 5, "tol": 1e-14, "standardize": True}
    path, step = lasso.path(X, y, n_alphas=12, **options), 1e-5
    assert path.sizes[1] < 15 < path.sizes[-1]
    alphas = path.alphas[[1, -1]]
    nudged = [lasso.path(X, y + step * row, alphas, **options).predict(X) for row in np.eye(12)]
    divergence = sum((other - path.predict(X)[:, [1, -1]])[i] for i, other in enumerate(nudged))
    assert_allclose(path.df[[1, -1]] + 1, divergence / step, atol=5e-3)


@pytest.mark.parametrize("per_column", [None, 8])
def test_the_variance_is_found_for_over_a_thousand_columns(per_column, tmp_path):
    X, y, _ = simulate(2100, 1010, 5, nonzeros_per_column=per_column)
    lasso.path(X, y, n_alphas=12).save(tmp_path / "path")
    path, dense = load(tmp_path / "path"), X.toarray() if per_column else X
    centred = np.column_stack([dense, y]) - np.append(dense.mean(0), y.mean())
    variance = np.linalg.cholesky(centred.T @ centred)[-1, -1] ** 2 / (2100 - 1011)
    assert path._variance == pytest.approx(variance)
    assert path.select("cp").alpha == path.select("cp", sigma=variance**0.5).alpha


@pytest.mark.parametrize("form", [np.array, sparse.csc_array])
def test_df_of_supports_wider_than_the_rows_as_columns_enter_and_leave(form):
    X, y, _ = simulate(20, 150, 5, correlation=0.8)
    path = lasso.path(form(X), y, l1_ratio=0.1)
    supports = path.coefs.toarray() != 0
    assert (supports[:-1] & ~supports[1:])[path.sizes[:-1] > 20].any()
    for used, alpha, df in zip(supports[1:], path.alphas[1:], path.df[1:], strict=True):
        squares = np.linalg.svd((X - X.mean(0))[:, used], compute_uv=False) ** 2 / 20
        assert_allclose(df, (squares / (squares + 0.9 * alpha)).sum())
