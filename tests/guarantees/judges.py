"""Checks of one fit in plain NumPy and SciPy. Each takes the fit, dense X, y and the options."""

from decimal import Decimal
from itertools import combinations
from math import comb
from types import SimpleNamespace

import numpy as np

from tests.guarantees.exact import Exact
from tests.likelihood_oracle import LikelihoodOracle
from tests.oracle import Oracle

MOST_ENUMERATED = 60  # subsets


def elastic_net(fit, X, y, **options):
    Oracle(X, y, **options).verify(fit)


def ridge(fit, X, y, **options):
    elastic_net(fit, X, y, l1_ratio=0, **options)


def least_squares(fit, X, y, **options):
    oracle = Oracle(X, y, **options)
    _assert_true_gap(fit, oracle.objective(fit.coef, 0), _refit(oracle, slice(None)), oracle)


def likelihood(fit, X, y, **options):
    """On the rows that count, measured from one of them so that a large mean costs nothing."""
    kept = np.broadcast_to(options.get("sample_weight", 1), len(X)) > 0
    for name in options.keys() & {"sample_weight", "offset"}:
        options[name] = np.asarray(options[name])[kept]
    origin = X[kept][0] * options.get("fit_intercept", True)
    fields = {name: getattr(fit, name) for name in ("coef", "alpha", "objective", "gap")}
    moved = SimpleNamespace(**fields, intercept=fit.intercept + fit.coef @ origin)
    if options["family"] == "multinomial":  # only their differences count
        moved.intercept -= moved.intercept.mean()
    LikelihoodOracle(X[kept] - origin, np.asarray(y)[kept], **options).verify(moved)


def likelihood_ridge(fit, X, y, **options):
    likelihood(fit, X, y, l1_ratio=0, **options)


def blocks(fit, X, y, groups=None, family="gaussian", offset=0.0, **options):
    """A norm on each group of columns, or on each column across several responses.

    The bound is the dual objective at the residual or, if float64 cannot find one that is close
    enough, at a point found in many more digits.
    """
    responses = (np.reshape(y, (len(X), -1)).T - offset).astype(float)
    oracles = [Oracle(X, response, **options) for response in responses]
    first, targets = oracles[0], np.array([oracle.b for oracle in oracles])
    scales, used = _scales(X, **options), first.low < first.high
    labels = np.arange(X.shape[1]) if groups is None else groups
    members = np.equal.outer(labels, np.unique(labels[used])).astype(float)
    leaders, A, u = members.argmax(axis=0), first.A / scales, np.atleast_2d(fit.coef) * scales
    levels = fit.alpha * (first.l1 / scales)[leaders] * np.sqrt(members.sum(axis=0))
    ridges = fit.alpha * (first.l2 / scales**2)[leaders]

    def norms(values):
        return np.sqrt((values**2).sum(axis=0) @ members)

    residuals = targets - u @ A.T
    reached = (residuals**2).sum() / 2 + levels @ norms(u) + ridges @ norms(u) ** 2 / 2
    free = A[:, members @ (levels + ridges == 0) > 0]
    free = free / np.maximum(np.linalg.norm(free, axis=0), 1e-300)
    residuals -= (free @ np.linalg.lstsq(free, residuals.T, rcond=1e-12)[0]).T
    products, curved = norms(residuals @ A), ridges > 0
    capped = (products > levels) & (levels > 0) & ~curved
    scale = (levels[capped] / products[capped]).min(initial=1)
    bound = scale * (residuals * targets).sum() - scale**2 * (residuals**2).sum() / 2
    bound -= (np.maximum(scale * products - levels, 0)[curved] ** 2 / ridges[curved]).sum() / 2
    first.null_loss = (targets**2).sum() / 2
    assert not u[:, ~used].any()
    least = reached * (1 - fit.gap - 1e-11) - 1e-13 * first.null_loss
    if bound < least:
        bound = _exact_bound(
            fit, X, y, used, least, labels, family=family, offset=offset, **options
        )
    _assert_true_gap(fit, reached, bound, first)


def _exact_bound(
    fit, X, y, used, least, labels, penalty_factor=1.0, sample_weight=1, offset=0.0, **options
):
    weights = np.broadcast_to(sample_weight, len(X))
    rows, factors = weights > 0, np.broadcast_to(penalty_factor, len(used))[used]
    judge = Exact(
        X[rows][:, used], np.asarray(y)[rows], fit.alpha, penalty_factor=factors,
        groups=labels[used], sample_weight=weights[rows],
        offset=np.broadcast_to(offset, len(X))[rows], **options,
    )  # fmt: skip
    model = judge.model(SimpleNamespace(coef=fit.coef[..., used], intercept=fit.intercept))
    return float(judge.bound(model, Decimal(least)))


def best_subset(fit, X, y, l2=0.0, **options):
    """By enumeration if that is quick, and otherwise against the least loss on its own support."""
    oracle, k = Oracle(X, y, l1_ratio=0, **options), fit.params["k"]
    rivals = [fit.support]
    if comb(X.shape[1], k) <= MOST_ENUMERATED:
        rivals += map(list, combinations(range(X.shape[1]), k))
    assert len(fit.support) <= k
    reached = oracle.objective(fit.coef, l2)
    _assert_true_gap(fit, reached, min(_refit(oracle, s, l2) for s in rivals), oracle, tol=1)
    assert reached <= _refit(oracle, fit.support, l2) * (1 + 1e-6) + _floor(fit, oracle)


def local_minimum(fit, X, y, penalty="mcp", **options):
    """No single coefficient can be moved, towards 0 or its unpenalised value, to any advantage."""
    oracle, scales = Oracle(X, y, **options), _scales(X, **options)
    level, free = fit.alpha * oracle.l1 / scales, oracle.low < oracle.high

    def cost(coef):
        t, onset = np.abs(coef) * scales, level * (penalty == "scad")
        if penalty == "lq":
            return level * np.sqrt(t)
        gamma = 3.7 if penalty == "scad" else 3
        t = np.minimum(t, gamma * level)
        return level * t - np.maximum(t - onset, 0) ** 2 / (2 * (gamma - (penalty == "scad")))

    reached = oracle.objective(fit.coef, 0) + cost(fit.coef).sum()
    curvatures = (oracle.A**2).sum(axis=0)
    gradient = free * ((oracle.b - oracle.A @ fit.coef) @ oracle.A)
    unpenalised = fit.coef + gradient / np.where(curvatures > 0, curvatures, 1)
    steps = np.linspace(0, 1, 40)[:, None] * unpenalised - fit.coef
    changes = curvatures * steps**2 / 2 - gradient * steps + cost(fit.coef + steps) - cost(fit.coef)
    assert not fit.coef[~free].any()
    assert abs(fit.objective - reached) <= 1e-8 * reached + _floor(fit, oracle)
    assert changes.min() >= -1e-6 * reached - _floor(fit, oracle)


def _scales(X, standardize=False, sample_weight=None, **_):
    return Oracle(X, X[:, 0], standardize=standardize, sample_weight=sample_weight).l1


def _refit(oracle, columns, l2=0.0):
    """The objective of NumPy's least squares on some columns."""
    coef, ridges = np.zeros(oracle.A.shape[1]), np.diag(np.sqrt(l2 * oracle.l2[columns]))
    A, b = np.vstack([oracle.A[:, columns], ridges]), np.append(oracle.b, np.zeros(len(ridges)))
    norms = np.linalg.norm(A, axis=0)
    norms[norms == 0] = 1
    coef[columns] = np.linalg.lstsq(A / norms, b, rcond=1e-10)[0] / norms
    return oracle.objective(coef, l2)


def _floor(fit, oracle):
    return 1e-13 * oracle.null_loss + 1e-14 * ((oracle.A**2).sum(axis=0) * fit.coef**2).sum()


def _assert_true_gap(fit, reached, rival, oracle, tol=1e-6):
    assert abs(fit.objective - reached) <= 1e-9 * reached + _floor(fit, oracle)
    assert 0 <= fit.gap <= tol
    assert reached - rival <= (fit.gap + 1e-11) * reached + 1e-13 * oracle.null_loss
