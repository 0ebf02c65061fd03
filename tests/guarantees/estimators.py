"""Every estimator, with what the tests in this folder need to know of it.

A new one joins all of them with a line in `ESTIMATORS`.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from types import ModuleType

import numpy as np
import pytest
from scipy import sparse

from fastsparse import concave, lasso, ols, ridge, subset
from fastsparse._results.alerts import GridEndWarning, substitutes
from tests.guarantees import judges


def _ranks(signal):
    return np.argsort(np.argsort(signal))


# From a vector of real numbers to a y of each family.
RESPONSES = {
    "gaussian": lambda signal: signal,
    "binomial": lambda signal: 2 * _ranks(signal) // len(signal),
    "poisson": lambda signal: np.floor(6 * ((1 + _ranks(signal)) / len(signal)) ** 3),
    "gamma": lambda signal: np.exp(4 * _ranks(signal) / len(signal)),
    "multinomial": lambda signal: min(len(signal), 3) * _ranks(signal) // len(signal),
    "multigaussian": lambda signal: np.column_stack([signal, np.roll(signal, 1) - signal]),
}


@dataclass(frozen=True)
class Estimator:
    module: ModuleType
    judge: Callable
    options: dict = field(default_factory=dict)  # a function among them is called with p

    @property
    def family(self):
        return self.options.get("family", "gaussian")

    @property
    def is_convex(self):
        return self.module not in (subset, concave)

    @property
    def verbs(self):
        return [verb for verb in ("fit", "path", "cv") if hasattr(self.module, verb)]

    def takes(self, option, verb="fit"):
        return option in inspect.signature(getattr(self.module, verb)).parameters

    def response(self, signal):
        return RESPONSES[self.family](np.asarray(signal))

    def call(self, verb, X, y, **options):
        """With a penalty that suits data in units of about 1, or a short default grid."""
        p = np.shape(X)[-1]
        if self.module is subset:
            defaults = {"k" if verb == "fit" else "max_k": min(p, 2)}
        elif verb == "fit":
            defaults = {"alpha": 0.05} if self.takes("alpha") else {}
        else:
            defaults = {} if "alphas" in options else {"n_alphas": 5}
        defaults["threads"] = 2  # whatever limit the judges put on BLAS
        if verb == "cv":
            defaults["folds"] = 3
        # A cap on the sizes keeps the tests quick, and may well be where the least loss is.
        token = substitutes.set({GridEndWarning: None} if self.module is subset else {})
        try:
            return getattr(self.module, verb)(X, y, **self.own_options(p) | defaults | options)
        finally:
            substitutes.reset(token)

    def fit(self, X, y, **options):
        return self.call("fit", X, y, **options)

    def fits(self, verb, X, y, **options):
        """The models to judge of a verb's result."""
        result = self.call(verb, X, y, **options)
        if verb == "path":
            return [result[0], result[len(result) // 2], result[-1]]
        return [result.best if verb == "cv" else result]

    def verify(self, fit, X, y, **options):
        dense = np.array(X.toarray() if sparse.issparse(X) else X, float)
        self.judge(fit, dense, y, **self.own_options(dense.shape[1]) | options)

    def own_options(self, p):
        return {name: own(p) if callable(own) else own for name, own in self.options.items()}


ESTIMATORS = {
    "lasso": Estimator(lasso, judges.elastic_net),
    "elastic net": Estimator(lasso, judges.elastic_net, {"l1_ratio": 0.3}),
    "groups": Estimator(lasso, judges.blocks, {"groups": lambda p: np.arange(p) // 3}),
    "binomial": Estimator(lasso, judges.likelihood, {"family": "binomial"}),
    "poisson": Estimator(lasso, judges.likelihood, {"family": "poisson"}),
    "gamma": Estimator(lasso, judges.likelihood, {"family": "gamma"}),
    "multinomial": Estimator(lasso, judges.likelihood, {"family": "multinomial"}),
    "multigaussian": Estimator(lasso, judges.blocks, {"family": "multigaussian"}),
    "binomial ridge": Estimator(ridge, judges.likelihood_ridge, {"family": "binomial"}),
    "ridge": Estimator(ridge, judges.ridge),
    "ols": Estimator(ols, judges.least_squares),
    "subset": Estimator(subset, judges.best_subset),
    "mcp": Estimator(concave, judges.local_minimum),
    "scad": Estimator(concave, judges.local_minimum, {"penalty": "scad"}),
    "lq": Estimator(concave, judges.local_minimum, {"penalty": "lq"}),
}


def each_estimator(chosen=lambda estimator: True):
    own = {name: estimator for name, estimator in ESTIMATORS.items() if chosen(estimator)}
    return pytest.mark.parametrize("estimator", own.values(), ids=list(own))


def numbers(n, p, seed=0):
    """Small integers, which every dtype holds, half of them 0; and a signal from three columns."""
    rng = np.random.default_rng(seed)
    X = (rng.integers(-2, 4, (n, p)) * (rng.random((n, p)) < 0.6)).astype(float)
    return X, X[:, :3] @ [1, -0.7, 0.4][:p] + rng.normal(size=n)
