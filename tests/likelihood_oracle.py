"""Penalised likelihoods in plain NumPy and SciPy, sharing no code with the library."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import optimize, sparse, special


def loss_and_mean(family, y, eta):
    """Half of each row's deviance, and its fitted mean. Arrays have a column for each output."""
    if family == "binomial":
        loss = -y * special.log_expit(eta) - (1 - y) * special.log_expit(-eta)
        return loss - special.entr(y) - special.entr(1 - y), special.expit(eta)
    if family == "poisson":
        mean = np.exp(np.minimum(eta, 300))
        return special.xlogy(y, y) - y * eta - y + mean, mean
    if family == "gamma":
        ratio = y * np.exp(np.minimum(-eta, 300))
        return ratio - 1 - np.log(y) + eta, np.exp(np.clip(eta, -300, 300))
    if family == "multinomial":
        logs = special.log_softmax(eta, axis=1)
        return -y * logs - special.entr(y), np.exp(logs)
    return (y - eta) ** 2 / 2, eta


def simulate(family, n, p, seed=0, classes=3):
    """X and y, with correlated columns of which the first three matter."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p)) + rng.normal(size=(n, 1)) / 2
    eta = X[:, :3] @ rng.normal(size=(min(p, 3), classes))
    if family == "multinomial":
        y = (eta + rng.gumbel(size=eta.shape)).argmax(axis=1)
        y[:classes] = range(classes)
    elif family == "binomial":
        y = (eta[:, 0] + rng.logistic(size=n) > 0).astype(int)
        y[:2] = 0, 1
    elif family == "poisson":
        y = rng.poisson(np.exp(eta[:, 0] / 2))
        y[0] += 1
    elif family == "gamma":
        y = rng.gamma(2, np.exp(eta[:, 0] / 2))
    else:
        y = eta + rng.normal(size=eta.shape)
    return X, y


@dataclass
class LikelihoodOracle:
    """One problem, given by the same arguments as `lasso.fit` takes; labels count from 0."""

    X: Any
    y: Any
    family: str
    l1_ratio: float = 1.0
    fit_intercept: bool = True
    standardize: bool = False
    sample_weight: Any = None
    penalty_factor: Any = 1.0
    lower: Any = -np.inf
    upper: Any = np.inf
    offset: Any = 0.0

    def __post_init__(self):
        self.X = np.array(self.X.toarray() if sparse.issparse(self.X) else self.X, float)
        y, (n, p) = np.asarray(self.y), self.X.shape
        if self.family == "multinomial" and y.ndim == 1:
            y = np.eye(y.max() + 1)[y]
        self.y = y.reshape(n, -1).astype(float)
        self.offset = np.reshape(self.offset, (n, -1) if np.ndim(self.offset) else ())
        w = np.ones(n) if self.sample_weight is None else np.array(self.sample_weight, float)
        self.w = w / w.sum()
        moved = self.X - self.X[w.argmax()]  # which makes a constant column exactly 0
        deviations = np.sqrt(self.w @ (moved - self.w @ moved) ** 2)
        scales = np.where(deviations > 0, deviations, 1) if self.standardize else 1.0
        factors = np.broadcast_to(self.penalty_factor, (self.y.shape[1], p))
        excluded = np.isinf(factors)
        factors = np.where(excluded, 0, factors)
        self.l1, self.l2 = (
            self.l1_ratio * factors * scales,
            (1 - self.l1_ratio) * factors * scales**2,
        )
        self.low, self.high = np.where(excluded, 0, self.lower), np.where(excluded, 0, self.upper)

    def smooth(self, coef, intercept, alpha):
        """The objective without its L1 term, and the gradients in coef and in the intercept."""
        loss, mean = loss_and_mean(self.family, self.y, self.X @ coef.T + intercept + self.offset)
        slopes = self.w[:, None] * (mean - self.y) / (mean if self.family == "gamma" else 1)
        value = self.w @ loss.sum(axis=1) + alpha * (self.l2 * coef**2).sum() / 2
        return value, slopes.T @ self.X + alpha * self.l2 * coef, slopes.sum(axis=0)

    def objective(self, fit):
        coef = np.atleast_2d(fit.coef)
        smooth = self.smooth(coef, fit.intercept, fit.alpha)[0]
        return smooth + fit.alpha * (self.l1 * abs(coef)).sum()

    def improve(self, fit):
        """The objective that L-BFGS-B reaches from a fit: an upper bound on the optimum."""
        coef, size = np.atleast_2d(fit.coef), self.l1.size

        def value_and_gradient(parts):
            b = (parts[:size] - parts[size : 2 * size]).reshape(coef.shape)
            value, slope, intercept_slope = self.smooth(b, parts[2 * size :], fit.alpha)
            l1 = fit.alpha * np.tile(self.l1.ravel(), 2)
            slopes = np.concatenate([slope.ravel(), -slope.ravel()]) + l1
            return value + l1 @ parts[: 2 * size], np.concatenate([slopes, intercept_slope])

        def split(positive, negative, intercept):
            parts = np.concatenate([positive.ravel(), -negative.ravel()]).clip(0)
            return np.concatenate([parts, np.broadcast_to(intercept, len(coef))])

        reach = np.inf if self.fit_intercept else 0
        return optimize.minimize(
            value_and_gradient,
            split(coef, coef, fit.intercept),
            jac=True,
            bounds=optimize.Bounds(
                split(self.low, self.high, -reach), split(self.high, self.low, reach)
            ),
            options={"ftol": 1e-15, "gtol": 1e-12, "maxiter": 500},
        ).fun

    def verify(self, fit, tol=1e-6):
        """Assert that a fit is feasible, reports its own objective, and has a true gap."""
        objective, floor = self.objective(fit), 1e-13 * (1 + abs(self.y).max())
        assert np.all((self.low <= fit.coef) & (fit.coef <= self.high))
        assert self.fit_intercept or not np.any(fit.intercept)
        assert abs(fit.objective - objective) <= 1e-9 * objective + floor
        assert 0 <= fit.gap <= tol
        assert objective - self.improve(fit) <= (fit.gap + 1e-11) * objective + floor
