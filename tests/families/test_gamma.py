import io
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import GammaRegressor
from sklearn.metrics import mean_gamma_deviance

import fastsparse
from fastsparse import families, lasso, ridge
from tests.data import H, data_file
from tests.likelihood_oracle import LikelihoodOracle, simulate


def test_one_balanced_column_shrinks_the_ratio_of_the_two_means():
    """At best, y over its mean averages 1 + alpha on one side, and 1 - alpha on the other."""
    fit = lasso.fit(H[:, :1], [5, 7, 1, 2], 0.2, family="gamma")
    assert_allclose(fit.predict(H[:, :1]), [6 / 1.2, 6 / 1.2, 1.5 / 0.8, 1.5 / 0.8], 1e-9)
    assert lasso.path(H[:, :1], [5, 7, 1, 2], family="gamma").alphas[0] == pytest.approx(0.6)


def test_ridge_agrees_with_scikit_learn():
    X, y = simulate("gamma", 200, 6)
    weights = 1 + np.arange(200) % 3
    theirs = GammaRegressor(alpha=0.1, solver="newton-cholesky", tol=1e-12).fit(X, y, weights)
    ours = ridge.fit(X, y, 0.1, family=families.Gamma(), sample_weight=weights)
    assert_allclose([ours.intercept, *ours.coef], [theirs.intercept_, *theirs.coef_], atol=1e-8)


@pytest.mark.parametrize("unit", [1e-40, 1e40])
def test_the_unit_of_y_only_moves_the_intercept(unit):
    X, y = simulate("gamma", 100, 20)
    plain, scaled = (lasso.path(X, own, family="gamma") for own in (y, unit * y))
    assert_allclose(scaled.alphas, plain.alphas)
    assert_allclose(scaled.objectives, plain.objectives, 2e-6)
    assert_allclose(scaled.intercepts - np.log(unit), plain.intercepts, atol=1e-3)
    assert scaled.select("bic").alpha == pytest.approx(plain.select("bic").alpha)


def test_the_held_out_loss_is_the_gamma_deviance():
    X, y = simulate("gamma", 90, 10)
    cv = lasso.cv(X, y, family="gamma", keep_predictions=True)
    assert_allclose(cv.loss, [mean_gamma_deviance(y, own) for own in cv.predictions.T])


def test_a_close_fit_does_not_end_the_path_and_criteria_see_the_small_noise():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 30))
    y = np.round(1e6 * rng.gamma(1e4, np.exp(X[:, 0] + X[:, 1] / 100) / 1e4))
    path = lasso.path(X, y, family="gamma", relax=1, alpha_min_ratio=1e-4)
    assert (len(path), path.saturated) == (100, False)
    assert path.select("bic").support.tolist() == [0, 1]


def test_y_must_be_positive_wherever_it_has_weight():
    with pytest.raises(
        ValueError, match=r"positive for the gamma family, but has 0\.0 at position 1"
    ):
        lasso.fit(H, [1, 0, 2, 3], 0.1, family="gamma")
    assert lasso.fit(H, [1, 0, 2, 3], 0.1, family="gamma", sample_weight=[1, 0, 1, 1]).certified


def test_the_sizes_of_car_claims():
    table = pd.read_csv(data_file("car_claims.csv.gz")).query("numclaims > 0")
    X = table[["veh_value", "veh_body", "veh_age", "gender", "area", "agecat"]]
    y, options = table["claimcst0"] / table["numclaims"], {"sample_weight": table["numclaims"]}
    fit = lasso.cv(X, y, family="gamma", standardize=True, **options).path[40]
    dense = pd.get_dummies(X, dtype=float)[list(fit.feature_names)]
    LikelihoodOracle(dense, y, "gamma", standardize=True, **options).verify(fit)


@pytest.mark.parametrize("kind", sorted(set(families.__all__) - {"Family"}))
def test_a_family_is_its_name_and_survives_files_and_pickles(kind):
    family = getattr(families, kind)()
    X, y = simulate(kind.lower(), 40, 5)
    y = y[:, 0] if kind == "Gaussian" else y
    fit = lasso.fit(X, y, 0.05, family=family)
    assert_allclose(fit.coef, lasso.fit(X, y, 0.05, family=kind.lower()).coef)
    fit.save(file := io.BytesIO())
    for copy in fit, pickle.loads(pickle.dumps(fit)), fastsparse.load(io.BytesIO(file.getvalue())):
        assert (type(copy.family), copy.family, f"{copy.family}") == (
            type(family),
            *[kind.lower()] * 2,
        )
        assert_allclose(lasso.fit(X, y, 0.05, family=copy.family).predict(X), copy.predict(X))
