"""Random problems on which float64 runs out of digits, judged in many more."""

import warnings
from dataclasses import dataclass
from decimal import Decimal
from itertools import combinations

import numpy as np
from scipy import sparse

from fastsparse import ConvergenceWarning, concave, lasso, ols, subset
from tests.guarantees.estimators import Estimator
from tests.guarantees.exact import Exact, exact, in_many_digits

EPOCHS = (1.7e9, 3e7), (1.7e12, 3e10), (1.7e15, 1e11)  # a start and a span


def one_column_explains_y(X, signal, rng):
    X[:, 0] *= 10.0 ** rng.integers(0, 10)
    return X, signal, X[:, 0] / X[:, 0].std() * 10.0 ** rng.integers(3, 11)


def timestamps(X, signal, rng):
    """A start, an end, and perhaps the duration between them, in whole numbers."""
    epoch, span = EPOCHS[rng.integers(3)]
    duration = np.round(np.abs(X[:, 1] * 10.0 ** rng.integers(2 + (epoch > 1e15), 7)))
    X[:, 0] = np.round(epoch + rng.uniform(0, span, len(X)))
    X[:, 1] = X[:, 0] + duration
    if rng.random() < 0.5:
        X[:, 2] = duration
    return X, signal + duration / duration.std(), X[:, 0] * (rng.random() < 0.3) * (epoch < 1e15)


def near_dependence(X, signal, rng):
    """The little that sets a column apart from some others may be what explains y."""
    apart, sources = rng.normal(size=len(X)), rng.choice([1, 1, 2, 3])
    X[:, 3] = X[:, :sources].sum(axis=1) + sources * 10.0 ** rng.uniform(-14, -6) * apart
    return X, signal + rng.choice([0, 1, 3]) * apart, 0


def outliers(X, signal, rng):
    for _ in range(rng.integers(1, 3)):
        X[rng.integers(len(X)), rng.integers(4)] = rng.choice([999999, -1e9, 1e12])
    return X, signal, 0


def sentinel_rows(X, signal, rng):
    """A code for a missing record, in several columns at once, makes them nearly dependent."""
    rows = rng.choice(len(X), rng.integers(1, 3), replace=False)
    X[rows, rng.integers(2) : rng.integers(3, 5)] = rng.choice([999999, 1e8 - 1, -1e9, 1e12])
    return X, signal, 0


def mixed_units(X, signal, rng):
    """With a full set of dummies, in units that keep them exactly dependent."""
    X[:, -3:] = np.eye(3)[np.arange(len(X)) % 3]
    signal = signal + X[:, -1]
    return X * 2.0 ** rng.integers(-20, 21, X.shape[1]), signal, 0


TROUBLES = one_column_explains_y, timestamps, near_dependence, outliers, sentinel_rows, mixed_units


@dataclass(frozen=True)
class Case:
    estimator: Estimator
    X: np.ndarray
    y: np.ndarray
    options: dict

    def exact(self, alpha, **changes):
        known = self.options.keys() - {"penalty", "l2", "k"}
        return Exact(self.X, self.y, alpha, **{k: self.options[k] for k in known} | changes)


def draw(estimator, trouble, rng):
    """The wide shape is screened."""
    is_plain = estimator.family.endswith("gaussian")
    n, p = [(40, 5), (24, 7), (12, 110)][rng.choice(3, p=[0.5, 0.35, 0.15])]
    if p > n and (estimator.module is not lasso or estimator.options.keys() - {"family"}):
        n, p = (n, 600) if estimator.module is concave else (7, 9)
    X = rng.normal(size=(n, p))
    X, signal, bulk = trouble(X, X[:, 1:4] @ rng.normal(size=3) + rng.normal(size=n), rng)
    y = estimator.response(signal)
    y = (y.T + bulk).T if is_plain else y
    if estimator.family == "poisson" and trouble is one_column_explains_y:
        y = rng.poisson(np.exp(X[:, 0] / X[:, 0].std() + rng.uniform(5, 25))).astype(float)
    choices = {"fit_intercept": False, "standardize": True, "l2": 10.0 ** rng.integers(-9, 0)}
    choices["sample_weight"] = rng.integers(1, 4, n)
    if is_plain and "groups" not in estimator.options:
        choices["penalty_factor"] = 1.0 * (np.arange(p) >= rng.integers(1, 5))
    options = {k: v for k, v in choices.items() if estimator.takes(k) and rng.random() < 0.25}
    return Case(estimator, X, y, estimator.own_options(p) | options)


def solve(case, rng):
    """One model, from a fit or from the middle of a path, and whether the call warned."""
    module, options = case.estimator.module, case.options
    X = [np.array, np.asfortranarray, sparse.csc_array][rng.integers(3)](case.X)
    alpha = 10 ** rng.uniform(-4, 0)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ConvergenceWarning)
        if module is ols:
            fit = ols.fit(X, case.y, **options)
        elif module is subset:
            k = int(rng.integers(1, 5))
            is_single = rng.random() < 0.5
            fit = (
                subset.fit(X, case.y, k, **options)
                if is_single
                else subset.path(X, case.y, 5, **options)[k]
            )
        elif rng.random() < 0.5:
            fit = module.fit(X, case.y, alpha, **options)
        else:
            fit = module.path(X, case.y, alpha * np.geomspace(1e4, 0.1, 6), **options)[4]
    return fit, bool(caught)


@in_many_digits
def verify(case, fit):
    """The objective is the model's own, and the optimum is within the gap of it."""
    module = case.estimator.module
    if module is concave:
        return _verify_local_minimum(case, fit)
    alpha = case.options.get("l2", 0) if module is subset else fit.alpha
    judge = case.exact(alpha, **({} if module is lasso else {"l1_ratio": 0}))
    model = judge.model(fit)
    reached, rounding = judge.objective(model), judge.rounding(model)
    slack = reached / 10**7 + rounding + _drift(reached, rounding)
    assert abs(Decimal(fit.objective) - reached) <= slack
    least = reached * (1 - Decimal(fit.gap) - Decimal("1e-8")) - rounding
    if module is subset:
        assert len(fit.support) <= fit.params["k"]
        assert least <= _best_subset(judge, fit.params["k"])
    else:
        assert least <= judge.bound(model, least)


def _drift(objective, rounding):
    """A stated objective may leave out what the intercept's last digit does, to first order."""
    return (objective * rounding).sqrt() / 100


def _best_subset(judge, size):
    intercept, *columns = judge.blocks
    zero = exact(np.zeros((1, len(judge.scales))))
    steps = (judge._newton(zero, [intercept, *own])[0] for own in combinations(columns, size))
    return min(map(judge.objective, steps))


def _verify_local_minimum(case, fit):
    """No zero coefficient gains by entering, and the loss is no more than the objective states."""
    judge = case.exact(0)
    model = judge.model(fit)
    loss, rounding = judge.objective(model), judge.rounding(model)
    assert loss <= Decimal(fit.objective) * (1 + Decimal("1e-7")) + rounding
    assert Decimal(fit.objective) <= judge.w @ judge.y[:, 0] ** 2 / 2 * (1 + Decimal("1e-7"))
    if case.options.get("penalty") != "lq" and case.options.get("fit_intercept", True):
        centred = judge.A[:, :-1] - judge.w @ judge.A[:, :-1]
        products = abs((judge.w * judge.residual(model)[:, 0]) @ centred)
        slack = np.sqrt(judge.w @ centred**2) * (
            Decimal(fit.objective).sqrt() / 10**4 + 100 * rounding.sqrt()
        )
        assert (products <= Decimal(fit.alpha) + slack).all()


def check(estimator, trouble, seed):
    """Returns whether the model was proved, or needed no proof."""
    rng = np.random.default_rng(seed)
    case = draw(estimator, trouble, rng)
    fit, has_warned = solve(case, rng)
    if not (has_warned and estimator.module is concave):
        verify(case, fit)
    if estimator.is_convex and not fit.certified:
        assert has_warned
    return fit.certified is not False and not has_warned
