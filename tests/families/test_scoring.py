"""Cross-validation of classes and counts, against a loop over the folds."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics

from fastsparse import lasso
from tests.likelihood_oracle import simulate

pytestmark = pytest.mark.filterwarnings("ignore:the least loss is at the grid")


def deviance(y, predicted, sample_weight):
    return 2 * metrics.log_loss(y, predicted, sample_weight=sample_weight)


def misclassified(y, predicted, sample_weight):
    chosen = predicted.argmax(axis=1) if predicted.ndim == 2 else predicted > 0.5
    return metrics.zero_one_loss(y, chosen, sample_weight=sample_weight)


def misranked(y, predicted, sample_weight):
    return 1 - metrics.roc_auc_score(y, predicted, sample_weight=sample_weight)


@pytest.mark.parametrize(
    ("family", "metric", "score"),
    [
        ("binomial", None, deviance),
        ("binomial", "misclassification", misclassified),
        ("binomial", "auc", misranked),
        ("binomial", "mse", metrics.mean_squared_error),
        ("multinomial", "deviance", deviance),
        ("multinomial", "misclassification", misclassified),
        ("poisson", None, metrics.mean_poisson_deviance),
        ("poisson", "mae", metrics.mean_absolute_error),
    ],
)
def test_the_loss_is_that_of_refitting_each_fold(family, metric, score):
    X, y = simulate(family, 90, 8)
    X, rng = X.round(), np.random.default_rng(0)
    weights, folds, alphas = rng.uniform(1, 3, 90), np.arange(90) % 3, [1, 0.2, 0.02]
    offset = rng.integers(0, 2, (90, 3) if family == "multinomial" else 90) / 3
    options = {"family": family, "standardize": True, "tol": 1e-13}
    cv = lasso.cv(
        X, y, alphas, folds=folds, metric=metric, sample_weight=weights, offset=offset, **options
    )
    expected = np.zeros(3)
    for test in folds == np.arange(3)[:, None]:
        own = {"sample_weight": weights[~test], "offset": offset[~test]}
        for k, fit in enumerate(lasso.path(X[~test], y[~test], alphas, **own, **options)):
            predicted = fit.predict(X[test], offset=offset[test])
            loss = score(y[test], predicted, sample_weight=weights[test])
            expected[k] += loss * weights[test].sum() / weights.sum()
    assert_allclose(cv.loss, expected, 1e-6)


def test_folds_are_stratified():
    X, y = simulate("binomial", 100, 2)[0], np.arange(100) < 10
    cv = lasso.cv(X, y, [10.0], family="binomial", keep_predictions=True)
    assert_allclose(cv.predictions, 0.1)  # only if each fold trains on 9 positives in 90


def test_what_the_folds_cannot_support_is_refused():
    X, y = simulate("binomial", 30, 2)
    with pytest.raises(ValueError, match="class 'c' of y is too rare"):
        lasso.cv(X, list("ab" * 14 + "ac"), family="multinomial")
    split = [(np.arange(25), np.arange(25, 30))]
    with pytest.raises(ValueError, match="'auc' needs both classes"):
        lasso.cv(X, np.arange(30) < 4, family="binomial", metric="auc", folds=split)
    with pytest.raises(ValueError, match="metric must be one of"):
        lasso.cv(X, y, family="poisson", metric="auc")


@pytest.mark.parametrize("family", ["gaussian", "binomial", "multinomial"])
def test_an_extended_grid_scores_as_if_it_were_given_whole(family):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 120))
    X[:, 1:] /= 60  # so that these enter late
    signal = X[:, 0] + 60 * X[:, 1]
    y = {"gaussian": signal, "binomial": signal > 0, "multinomial": np.digitize(signal, [-1, 1])}
    options = {"family": family, "folds": 3, "tol": 1e-10}
    extended = lasso.cv(X, y[family], n_alphas=20, **options)
    assert len(extended.alphas) > 24
    whole = lasso.cv(X, y[family], extended.alphas, **options)
    assert_allclose(extended.loss, whole.loss, 1e-3)
    assert_allclose(extended.path.objectives, whole.path.objectives, 1e-9)
