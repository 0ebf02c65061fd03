"""What programs written for scikit-learn's own classes rely on."""

import warnings

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose
from sklearn import exceptions, linear_model
from sklearn.model_selection import KFold

import fastsparse
from fastsparse import sklearn as ours
from fastsparse.datasets import simulate

X, y, _ = simulate(40, 5, 3)
WEIGHTS = 1 + np.arange(40) % 3


@pytest.mark.parametrize("category", [exceptions.ConvergenceWarning, fastsparse.ConvergenceWarning])
def test_the_filters_of_either_library_catch_the_warning(category):
    wide, target, _ = simulate(50, 90, 40, correlation=0.9)
    with pytest.warns(category):
        ours.Lasso(1e-4, max_iter=1).fit(wide, target)
    with pytest.warns(category):
        ours.LogisticNet(1e-4, max_iter=1).fit(wide, target > 0)


def test_no_warning_filter_is_touched_even_during_a_fit():
    before, seen = list(warnings.filters), []

    def loss(truth, predicted):
        seen.append(list(warnings.filters))
        return np.abs(truth - predicted).mean()

    ours.LogisticNetCV(alphas=[0.2, 0.1], metric=loss).fit(X, y > 0)
    assert seen[-1] == before


@pytest.mark.parametrize(("target", "options"), [(y, {"eps": 1}), (np.full(40, 5.0), {})])
def test_grids_with_nothing_to_choose(target, options):
    fits = [own.LassoCV(alphas=3, **options).fit(X, target) for own in (ours, linear_model)]
    assert_allclose(fits[0].alphas_, fits[1].alphas_)


def test_path_takes_a_count_and_weights_and_refuses_misspellings():
    alphas, coefs, _ = ours.Lasso.path(X, y, l1_ratio=1, n_alphas=4, sample_weight=WEIGHTS)
    expected = linear_model.Lasso(alphas[2], fit_intercept=False, tol=1e-12).fit(X, y, WEIGHTS)
    assert len(alphas) == 4
    assert_allclose(coefs[:, 2], expected.coef_, atol=1e-6)
    with pytest.raises(ValueError, match="max_itr"):
        ours.Lasso.path(X, y, max_itr=5)


@pytest.mark.parametrize("name", ["RidgeCV", "LassoCV"])
@pytest.mark.parametrize("folds", [lambda: 3, lambda: KFold(3).split(X)])
def test_weights_under_metadata_routing(name, folds):
    with sklearn.config_context(enable_metadata_routing=True):
        fits = [getattr(own, name)(cv=folds()).fit(X, y, WEIGHTS) for own in (ours, linear_model)]
    assert fits[0].alpha_ == pytest.approx(fits[1].alpha_)


def test_a_scorer_gets_the_frame():
    def score(model, rows, target):
        return model.score(rows[list("abcde")], target)

    model = ours.RidgeCV(cv=3, scoring=score).fit(pd.DataFrame(X, columns=list("abcde")), y)
    assert model.best_score_ == pytest.approx(linear_model.RidgeCV(cv=3).fit(X, y).best_score_)
