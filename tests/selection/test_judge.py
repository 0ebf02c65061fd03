"""Held-out scores: their direction, their errors, and folds that are small or that separate."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special
from sklearn import metrics
from sklearn.model_selection import KFold, ShuffleSplit

from fastsparse import lasso, ridge
from fastsparse.datasets import simulate
from tests import likelihood_oracle


def correlation(y, predicted):
    return np.corrcoef(y, predicted)[0, 1] if np.ptp(predicted) else np.nan


@pytest.mark.parametrize(
    ("family", "metric", "is_score"),
    [
        ("gaussian", metrics.r2_score, True),
        ("gaussian", correlation, True),
        ("gaussian", metrics.median_absolute_error, False),
        ("binomial", metrics.average_precision_score, True),
        ("binomial", lambda y, predicted: np.mean(y == (predicted > 0.5)), True),
        ("binomial", metrics.log_loss, False),
        ("poisson", metrics.mean_poisson_deviance, False),
        ("multinomial", metrics.roc_auc_score, True),
    ],
)
def test_a_score_is_maximised_and_a_loss_minimised(family, metric, is_score):
    X, y = likelihood_oracle.simulate(family, 200, 5)
    y = y[:, 0] if family == "gaussian" else y
    cv = lasso.cv(X, y, family=family, metric=metric, n_alphas=8, folds=3)
    assert cv.metric.startswith("negative") == is_score
    assert len(cv.best.support) >= 2


def test_ridges_leave_one_out_maximises_a_score_too():
    X, y, _ = simulate(80, 5, 5)
    assert ridge.cv(X, y, metric=metrics.r2_score).alpha_min == ridge.cv(X, y).alpha_min


def test_holding_the_same_rows_out_again_does_not_shrink_the_error():
    X, y, _ = simulate(100, 10, 3)
    pairs = list(KFold(5).split(X))
    once, often = (lasso.cv(X, y, [0.1], folds=pairs * times) for times in (1, 20))
    assert_allclose(often.loss_se, once.loss_se)
    drawn = lasso.cv(X, y, [0.1], folds=ShuffleSplit(200, test_size=20, random_state=0))
    assert 0.5 < drawn.loss_se[0] / once.loss_se[0] < 2


@pytest.mark.parametrize("metric", ["auc", metrics.roc_auc_score])
@pytest.mark.parametrize("folds", [10, 60])
def test_auc_of_folds_that_lack_a_class_is_that_of_all_their_rows(metric, folds):
    X, signal, _ = simulate(60, 4, 1, snr=5)
    y, labels = signal >= np.sort(signal)[-6], np.arange(60) % folds
    options = {"folds": labels, "keep_predictions": True}
    cv = lasso.cv(X, y, family="binomial", metric=metric, n_alphas=6, **options)
    null = special.logit([y[labels != label].mean() for label in labels])
    levelled = (special.logit(cv.predictions) - null[:, None]).round(9)
    pooled = [metrics.roc_auc_score(y, column) for column in levelled.T]
    assert_allclose((metric == "auc") - cv.loss, pooled)
    assert 0 < cv.loss_se.max() < 0.3
    assert len(cv.best.support)


def test_a_fold_that_separates_is_dropped_and_the_result_says_so():
    X, y = likelihood_oracle.simulate("binomial", 120, 5)
    X[:, 4], y[:4], labels = np.arange(120) < 4, [1, 0, 0, 0], np.arange(120) % 5
    options = {"family": "binomial", "penalty_factor": [1, 1, 1, 1, 0]}
    cv = lasso.cv(X, y, folds=labels, **options)
    others = [(np.flatnonzero(labels != k), np.flatnonzero(labels == k)) for k in range(1, 5)]
    assert_allclose(cv.loss, lasso.cv(X, y, cv.alphas, folds=others, **options).loss, rtol=1e-3)
    assert cv.n_folds == 4
    assert "1 of the 5 folds is dropped" in repr(cv)


def test_an_alpha_of_zero_that_separates_a_fold_is_dropped():
    x = np.linspace(-1, 1, 40)
    y = (x > 0) != (np.arange(40) == 5)
    cv = lasso.cv(x[:, None], y, [0.1, 0.01, 0], family="binomial", folds=4)
    assert cv.alphas.tolist() == [0.1, 0.01]
    assert "dropped" in repr(cv)


@pytest.mark.parametrize("family", ["binomial", "multinomial"])
def test_relaxed_refits_that_separate_are_dropped(family):
    X, y = likelihood_oracle.simulate(family, 60, 80)
    cv = lasso.cv(X, y, family=family, relax=[0, 1], folds=4, keep_predictions=True)
    assert "dropped" in repr(cv)
    assert np.isfinite(cv.loss).all()
    assert cv.predictions.shape[1] == len(cv.path) == len(cv.path.df)
    path = lasso.path(X, y, family=family, relax=1)
    assert 1 < len(path) < 100
    assert "dropped" in repr(path)
    with pytest.raises(ValueError, match="separate"):
        lasso.fit(X, y, path.alphas[0] / 100, family=family, relax=1)


def test_separation_names_its_columns():
    X, y = likelihood_oracle.simulate("binomial", 100, 6)
    X[:, 3] = y * (np.arange(100) < 20)
    with pytest.raises(ValueError, match=r"are best: column 3\. "):
        lasso.fit(X, y, 0, family="binomial")


@pytest.mark.parametrize("events", [1, 2])
def test_poisson_folds_share_out_the_few_counts(events):
    X, y = simulate(30, 3, 0).X, np.arange(30) < events
    for seed in range(8):
        cv = lasso.cv(X, y, family="poisson", folds=3, seed=seed, n_alphas=4)
        assert cv.n_folds == 3 - (events == 1)


def test_folds_may_be_drawn_afresh_but_not_from_a_spent_generator():
    X, y, _ = simulate(50, 4, 2)
    assert len({lasso.cv(X, y, [0.1], seed=None).loss[0] for _ in range(3)}) == 3
    lasso.cv(X, y, folds=(pairs := KFold(3).split(X)))
    with pytest.raises(ValueError, match="folds is empty"):
        lasso.cv(X, y, folds=pairs)


@pytest.mark.parametrize("folds", [10, 120])
@pytest.mark.parametrize("metric", ["auc", metrics.roc_auc_score])
def test_the_empty_model_ranks_pooled_rows_no_worse_than_chance(folds, metric):
    X, y = np.random.default_rng(0).normal(size=(120, 5)), np.arange(120) < 8
    cv = lasso.cv(X, y, [10.0], family="binomial", metric=metric, folds=folds)
    assert abs(cv.loss[0]) == 0.5


@pytest.mark.parametrize("folds", [None, 60])
def test_leaving_one_out_does_not_spoil_the_correlation_of_a_shrunken_model(folds):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 1))
    y = X[:, 0] + rng.normal(size=60) / 2
    cv = ridge.cv(X, y, [1e4], folds=folds, metric=lambda a, b: np.corrcoef(a, b)[0, 1])
    assert -cv.loss[0] == pytest.approx(np.corrcoef(X[:, 0], y)[0, 1], abs=0.05)


def test_a_score_that_constant_predictions_can_match_is_still_a_score():
    X = np.random.default_rng(0).normal(size=(100, 2))
    cv = lasso.cv(
        X, X[:, 0] > -0.5, [1.0], family="binomial", metric=lambda y, p: (p[y == 1] > 0.5).mean()
    )
    assert cv.loss[0] == -1


@pytest.mark.parametrize("metric", [lambda y: 0.0, lambda y, p: y - p])
def test_a_function_that_is_no_metric_is_refused_by_name(metric):
    X = np.random.default_rng(0).normal(size=(30, 2))
    with pytest.raises(TypeError, match=r"metric must be a function of \(y_true, y_pred\)"):
        lasso.cv(X, X[:, 0], metric=metric)


def test_an_alpha_of_zero_that_separates_all_rows_is_dropped():
    X = np.random.default_rng(0).normal(size=(60, 2))
    cv = lasso.cv(X, X[:, 0] > 0, [0.1, 0.01, 0], family="binomial")
    assert cv.alphas.tolist() == [0.1, 0.01]
    assert "dropped" in str(cv)
