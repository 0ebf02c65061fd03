"""Changing the import changes no fitted attribute. The oracle is a converged scikit-learn."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn import linear_model
from sklearn.datasets import load_iris

from fastsparse import sklearn as fast
from tests.data import H, Y

rng = np.random.default_rng(0)
X = rng.normal(1, 1, (43, 8))
TARGETS = X[:, :3] @ rng.normal(size=(3, 2)) + rng.normal(size=(43, 2))
y, WEIGHTS = TARGETS[:, 0], rng.integers(0, 4, 43).astype(float)
DATA = {
    "plain": (X, y),
    "weighted": (X, y, WEIGHTS),
    "one weight": (X, y, 2.0),
    "float32": (X.astype(np.float32), y),
    "integers": (X.round().astype(int), y.round().astype(int)),
    "sparse": (sparse.csr_array(X * (X > 1)), y),
    "one column": (X, TARGETS[:, :1]),
    "two columns": (X, TARGETS, WEIGHTS),
}
ESTIMATORS = [
    ("Lasso", {"alpha": 0.1, "selection": "random", "random_state": 0, "precompute": True}),
    ("ElasticNet", {"alpha": 0.1, "positive": True, "fit_intercept": False}),
    ("LassoCV", {}),
    ("LassoCV", {"positive": True, "eps": 0.1, "cv": 3}),
    ("ElasticNetCV", {"l1_ratio": [0.01, 0.9]}),
    ("ElasticNetCV", {"l1_ratio": [0.2, 0.9], "alphas": [0.1, 1, 0.5]}),
    ("Ridge", {"alpha": 3}),
    ("Ridge", {"positive": True, "fit_intercept": False}),
    ("RidgeCV", {}),
    ("RidgeCV", {"alphas": [10, 0.5, 3], "cv": 3}),
    ("RidgeCV", {"scoring": "r2", "store_cv_results": True}),
]


@pytest.mark.parametrize("data", DATA)
@pytest.mark.parametrize(("name", "parameters"), ESTIMATORS)
def test_fitted_attributes_are_scikit_learns(name, parameters, data):
    arguments = DATA[data]
    if name.endswith(("oCV", "NetCV")) and arguments[1].ndim == 2:
        arguments = X, y, np.arange(43.0)
    if name == "RidgeCV" and parameters and data == "one weight":  # its scorers need one a row
        arguments = X, y, np.full(43, 2.0)
    theirs = getattr(linear_model, name)(**parameters)
    if "tol" in theirs.get_params():
        theirs.set_params(tol=1e-6 if data == "float32" else 1e-10, max_iter=100_000)
    if "scoring" in parameters and data in ("weighted", "two columns"):
        arguments = (*arguments[:2], WEIGHTS + 1)
    ours = getattr(fast, name)(**parameters).fit(*arguments)
    theirs.fit(*arguments)
    public = [{key for key in vars(model) if key[0] != "_"} for model in (ours, theirs)]
    assert public[0] == public[1]
    for attribute in (key for key in vars(theirs) if key.endswith("_")):
        actual, expected = getattr(ours, attribute), getattr(theirs, attribute)
        if attribute not in ("n_iter_", "solver_"):
            assert np.shape(actual) == np.shape(expected), attribute
            assert_allclose(actual, expected, rtol=1e-3, atol=1e-3, err_msg=attribute)
    assert ours.coef_.dtype == theirs.coef_.dtype
    assert ours.predict(arguments[0]).shape == theirs.predict(arguments[0]).shape


@pytest.mark.parametrize("name", ["Lasso", "ElasticNet", "LassoCV", "ElasticNetCV"])
@pytest.mark.parametrize("target", [y, TARGETS])
def test_path_is_scikit_learns(name, target):
    ours, theirs = (
        getattr(module, name).path(X, target, alphas=[0.1, 1], tol=1e-10)
        for module in (fast, linear_model)
    )
    for actual, expected in zip(ours, theirs, strict=True):
        assert_allclose(actual, expected, atol=1e-4)


def test_ridge_takes_a_penalty_for_each_target():
    model = fast.Ridge([4, 12]).fit(sparse.csc_array(H), np.c_[Y, Y])
    assert_allclose(model.coef_, np.outer([1 / 2, 1 / 4], [3, -2, 0.5]))


def test_a_loose_tol_still_gives_the_certified_answer():
    wide = rng.normal(size=(40, 120))
    model = fast.Lasso(1e-4, tol=0.1).fit(wide, y[:40])
    gradient = wide.T @ (y[:40] - model.predict(wide)) / 40
    assert np.abs(gradient).max() == pytest.approx(1e-4, rel=1e-3)


def test_a_warm_start_survives_new_data():
    model = fast.Lasso(1.0, warm_start=True).fit(X, y).fit(H, -Y).fit(H, Y)
    assert_allclose(model.sparse_coef_.toarray(), [[2, -1, 0]])


def test_fit_does_not_copy_x():
    wide = rng.normal(size=(500, 4000))
    tracemalloc.start()
    fast.Lasso(0.5).fit(wide, wide[:, 0])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < wide.nbytes / 2


@pytest.mark.parametrize("class_weight", [None, "balanced"])
@pytest.mark.parametrize("rows", [slice(60, 150), slice(20, 150)])
def test_logistic_net_without_l1_is_logistic_regression(rows, class_weight):
    flowers, species = (part[rows] for part in load_iris(return_X_y=True))
    ours = fast.LogisticNet(1 / len(species), l1_ratio=0, class_weight=class_weight, tol=1e-10)
    theirs = linear_model.LogisticRegression(
        solver="newton-cg", tol=1e-10, class_weight=class_weight
    )
    for model in ours, theirs:
        model.fit(flowers, species)
    assert_allclose(ours.coef_, theirs.coef_, atol=1e-4)
    assert_allclose(ours.predict_proba(flowers), theirs.predict_proba(flowers), atol=1e-4)


def test_logistic_net_cv_reports_each_folds_deviance():
    labels, train, test = y > 0, np.arange(30), np.arange(30, 43)
    model = fast.LogisticNetCV(alphas=[0.05], cv=[(train, test)]).fit(X, labels)
    chances = fast.LogisticNet(0.05).fit(X[train], labels[train]).predict_proba(X[test])
    deviance = -2 * np.log(chances[np.arange(13), labels[test].astype(int)]).mean()
    assert_allclose(model.loss_path_, [[deviance]], rtol=1e-3)


def test_best_subset_takes_a_size_or_a_price():
    assert_allclose(fast.BestSubset(2).fit(H, Y).coef_, [3, -2, 0])
    assert_allclose(fast.BestSubset(alpha=3).fit(H, Y).predict(H), 10 + 3 * H[:, 0])


def test_best_subset_chooses_for_each_target():
    model = fast.BestSubset(1).fit(H, np.c_[Y, H[:, 2]])
    assert_allclose(model.coef_, [[3, 0, 0], [0, 0, 1]])
    assert model.support_.tolist() == [0, 2]
