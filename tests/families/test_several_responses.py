"""The multigaussian family, and groups that span several outputs."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.linear_model import MultiTaskElasticNet

from fastsparse import lasso
from tests.data import H
from tests.likelihood_oracle import LikelihoodOracle, simulate

MULTI = {"family": "multigaussian"}


def test_orthogonal_columns_shrink_each_row_of_coefficients_as_a_whole():
    Y = [10, 1e9] + H @ [[3, 4], [0.3, -0.4], [0, 2]]
    fit = lasso.fit(H, Y, 1, **MULTI)
    assert_allclose(fit.coef.T, [[2.4, 3.2], [0, 0], [0, 1]], atol=1e-6)
    assert_allclose(fit.intercept, [10, 1e9])
    assert fit.support.tolist() == [0, 2]
    assert lasso.path(H, Y, **MULTI).alphas[0] == pytest.approx(5)


@pytest.mark.parametrize("shape", [(80, 10), (30, 300)])
@pytest.mark.parametrize("form", [np.asarray, sparse.csc_array])
@pytest.mark.parametrize("l1_ratio", [1, 0.5])
def test_it_is_the_multi_task_elastic_net(shape, form, l1_ratio):
    X, Y = simulate("multigaussian", *shape)
    fit = lasso.fit(form(X), Y, 0.1, l1_ratio=l1_ratio, tol=1e-12, **MULTI)
    expected = MultiTaskElasticNet(0.1, l1_ratio=l1_ratio, tol=1e-12, max_iter=10**5).fit(X, Y)
    assert_allclose(fit.coef, expected.coef_, atol=1e-6)
    assert_allclose(fit.predict(X), expected.predict(X), atol=1e-6)


def test_one_response_is_the_lasso():
    X, Y = simulate("multigaussian", 40, 60)
    options = {"standardize": True, "sample_weight": np.arange(40), "offset": Y[:, 1], "folds": 4}
    several, one = (
        lasso.cv(X, Y[:, :1], tol=1e-12, **options, **MULTI),
        lasso.cv(X, Y[:, 0], **options),
    )
    assert_allclose(several.loss, one.loss, 1e-6)


def test_responses_keep_their_names_but_are_no_classes():
    fit = lasso.fit(H, pd.DataFrame(H, columns=["u", "v", "w"]), 0.1, **MULTI)
    assert fit.classes.tolist() == ["u", "v", "w"]
    with pytest.raises(TypeError, match="no classes"):
        fit.classify(H)


def test_constant_responses_give_zero_coefficients():
    path = lasso.path(H, np.full((4, 2), 0.1), **MULTI)
    assert path.coefs.nnz == 0
    assert path.certified.all()


def test_bounds_are_refused():
    with pytest.raises(ValueError, match="multigaussian"):
        lasso.fit(H, H, 0.1, lower=0, **MULTI)


@pytest.mark.parametrize("family", ["binomial", "poisson", "multinomial", "multigaussian"])
def test_a_group_spans_every_output(family):
    X, y = simulate(family, 80, 24)
    labels, alpha = np.arange(24) // 4, 0.05
    fit = lasso.fit(X, y, alpha, family=family, groups=labels, tol=1e-13)
    coef = np.atleast_2d(fit.coef)
    slopes = LikelihoodOracle(X, y, family).smooth(coef, fit.intercept, 0)[1]
    for group in labels == np.arange(6)[:, None]:
        norm = np.linalg.norm(coef[:, group])
        if norm:
            assert_allclose(slopes[:, group], -2 * alpha * coef[:, group] / norm, atol=1e-7)
        else:
            assert np.linalg.norm(slopes[:, group]) <= 2 * alpha
    assert len(fit.support) >= 4


@pytest.mark.parametrize("shape", [(60, 10), (30, 120)])
def test_cross_validation_sums_the_responses_errors(shape):
    X, Y = simulate("multigaussian", *shape)
    offset, labels, alphas = Y[::-1] / 3, np.arange(len(Y)) % 3, [3, 0.4, 0.01]
    cv = lasso.cv(X, Y, alphas, folds=labels, offset=offset, tol=1e-12, **MULTI)
    errors = np.empty((3, *Y.shape))
    for test in labels == np.arange(3)[:, None]:
        for k, alpha in enumerate(alphas):
            peer = MultiTaskElasticNet(alpha, l1_ratio=1, tol=1e-10, max_iter=10**5)
            peer.fit(X[~test], (Y - offset)[~test])
            errors[k, test] = peer.predict(X[test]) - (Y - offset)[test]
    assert_allclose(cv.loss, (errors**2).sum(axis=2).mean(axis=1), 1e-5)


@pytest.mark.parametrize("shape", [(60, 10), (40, 120)])
@pytest.mark.parametrize("group_ratio", [1, 0.3, 0])
def test_a_refit_is_least_squares_on_each_responses_own_support(shape, group_ratio):
    X, Y = simulate("multigaussian", *shape)
    fit = lasso.fit(X, Y, 0.4, relax=1, group_ratio=group_ratio, tol=1e-12, **MULTI)
    assert fit.coef.any()
    for coef, intercept, y in zip(fit.coef, fit.intercept, Y.T, strict=True):
        expected = np.linalg.lstsq(np.c_[X[:, coef != 0], np.ones(len(y))], y)[0]
        assert_allclose([*coef[coef != 0], intercept], expected, atol=1e-6)
