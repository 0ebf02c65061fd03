"""A judge that cannot fail proves nothing, so each is given fits with a forged report."""

from dataclasses import replace

import numpy as np
import pytest

from fastsparse import concave, ols, subset
from tests.guarantees import ill_posed
from tests.guarantees.estimators import each_estimator, numbers

pytestmark = pytest.mark.usefixtures("one_blas_thread")


def spoilt(estimator, X, y):
    """A model for a slightly different problem, with its true objective here and a gap of 0."""
    fit, options = estimator.fit(X, y), estimator.own_options(X.shape[1])
    if estimator.module is subset:
        rest = np.arange(X.shape[1]) != fit.support[0]
        return replace(estimator.fit(X * rest, y), gap=0.0)
    if estimator.module in (ols, concave):
        worse = estimator.fit(X * (np.arange(X.shape[1]) > 0), y)
        return replace(worse, gap=0 * worse.gap)
    worse = estimator.fit(X, y, alpha=1.2 * fit.alpha)
    ratio = {} if estimator.takes("l1_ratio") else {"l1_ratio": 0}
    judge = ill_posed.Case(estimator, X, y, options).exact(fit.alpha, **ratio)
    objective = float(judge.objective(judge.model(worse)))
    return replace(worse, alpha=fit.alpha, objective=objective, gap=0.0)


@each_estimator()
@pytest.mark.parametrize("correlation", [0, 0.999])
def test_a_forged_gap_or_objective_is_found_out(estimator, correlation):
    X, signal = numbers(40, 6)
    X[:, 4] = correlation * X[:, 3] + (1 - correlation) * X[:, 4]
    y = estimator.response(signal)
    case, fit = ill_posed.Case(estimator, X, y, estimator.own_options(6)), estimator.fit(X, y)
    judges = [lambda own: estimator.verify(own, X, y), lambda own: ill_posed.verify(case, own)]
    if estimator.options.get("penalty") == "lq":  # whose zeros are always stationary
        del judges[1]
    for judge in judges:
        judge(fit)
        for forged in spoilt(estimator, X, y), replace(fit, objective=fit.objective / 2):
            with pytest.raises(AssertionError):
                judge(forged)
