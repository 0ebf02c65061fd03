"""Agreement with R's glmnet, on the figures that figures.R stored."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from fastsparse import lasso

FIGURES = json.loads(Path(__file__).with_name("figures.json").read_text())


def translate(case, data):
    """A case's options, and the alpha for a lambda of 1."""
    p = len(data["X"][0])
    factors = np.array([0, 2, 1, 0.5, np.inf] + [1] * (p - 5))
    factors *= p / np.where(np.isinf(factors), 1, factors).sum()
    ridge = 0.6 / np.std(data["y"])
    options = {
        "default": {},
        "unscaled": {"standardize": False},
        "no_intercept": {"standardize": False, "fit_intercept": False},
        "mixed": {"l1_ratio": 0.4 / (0.4 + ridge)},
        "weights": {"sample_weight": data["weights"]},
        "offset": {"offset": data["offset"]},
        "factors": {"penalty_factor": factors},
        "bounds": {"lower": -0.5, "upper": 1},
        "relaxed": {"relax": 0.75},
    }
    options["together"] = options["weights"] | options["offset"] | options["factors"]
    options["together"] |= options["bounds"]
    return {"standardize": True, "tol": 1e-12} | options[
        case
    ], 0.4 + ridge if case == "mixed" else 1


@pytest.mark.filterwarnings("ignore:the least loss")
@pytest.mark.parametrize("form", [np.array, sparse.csc_array])
@pytest.mark.parametrize("case", FIGURES["tall"]["answers"])
@pytest.mark.parametrize("shape", ["tall", "wide"])
def test_path_and_cross_validation_agree_with_glmnet(shape, case, form):
    data = FIGURES[shape]
    X, y, expected = form(data["X"]), data["y"], data["answers"][case]
    options, unit = translate(case, data)

    assert_allclose(lasso.path(X, y, n_alphas=1, **options).alphas, unit * expected["start"], 1e-6)

    cv = lasso.cv(X, y, unit * np.array(expected["lambda"]), folds=data["folds"], **options)
    coefs = np.column_stack([cv.path.intercepts, cv.path.coefs.toarray()])
    assert_allclose(coefs[expected["shown"]], expected["coefs"], atol=1e-7)
    if case == "mixed":  # glmnet's ridge term changes with each fold's sd(y)
        return
    assert_allclose(cv.loss, expected["cvm"], 1e-7)
    assert_allclose(cv.loss_se, expected["cvsd"], 1e-7)
    assert (cv.alpha_min, cv.alpha_1se) == (expected["lambda_min"], expected["lambda_1se"])
