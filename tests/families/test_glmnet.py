"""Agreement with R's glmnet on public data. glmnet_figures.R made the figures."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from fastsparse import lasso
from tests.data import load

FIGURES = json.loads(Path(__file__).with_name("glmnet_figures.json").read_text())
OPTIONS = {
    "leukemia": {"family": "binomial"},
    "spam": {"family": "binomial", "l1_ratio": 0.5},
    "khan": {"family": "multinomial"},
    "car_claims": {"family": "poisson"},
}


def problem(name):
    data, options = load(name), {"standardize": True, "tol": 1e-13, **OPTIONS[name]}
    if "exposure" in data:
        options["offset"] = np.log(data["exposure"])
    return data["X"], data["y"], options


def assert_same_models(path, figures):
    for model in figures["models"]:
        fit = path[model["index"]]
        assert np.flatnonzero(fit.coef).tolist() == model["columns"]
        assert_allclose(fit.coef.ravel()[model["columns"]], model["coef"], 1e-5, 1e-5)
        assert_allclose(fit.intercept, model["intercept"], 1e-5, 1e-5)


@pytest.mark.parametrize("name", OPTIONS)
def test_coefficients_and_start_agree(name):
    (X, y, options), figures = problem(name), FIGURES[name]
    assert lasso.path(X, y, n_alphas=1, **options).alphas == pytest.approx(figures["start"], 1e-7)
    assert_same_models(lasso.path(X, y, figures["alphas"], **options), figures)


@pytest.mark.filterwarnings("ignore:the least loss is at the grid")
@pytest.mark.parametrize(
    ("name", "metric"), [(name, metric) for name in OPTIONS for metric in FIGURES[name]["curves"]]
)
def test_cross_validation_curves_agree(name, metric):
    (X, y, options), figures = problem(name), FIGURES[name]
    cv = lasso.cv(X, y, figures["alphas"], folds=np.arange(len(y)) % 5, metric=metric, **options)
    expected = np.array(figures["curves"][metric])
    assert_allclose(cv.loss, 1 - expected if metric == "auc" else expected, 1e-5, 1e-9)


@pytest.mark.filterwarnings("ignore:the least loss is at the grid")
def test_several_responses_agree():
    genes, figures = load("khan")["X"], FIGURES["khan_genes"]
    options = {"family": "multigaussian", "standardize": True, "tol": 1e-13}
    cv = lasso.cv(
        genes[:, 3:300], genes[:, :3], figures["alphas"], folds=np.arange(83) % 5, **options
    )
    assert_same_models(cv.path, figures)
    assert_allclose(cv.loss, figures["curves"]["mse"], 1e-5)
