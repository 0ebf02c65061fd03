"""The elastic net in plain NumPy and SciPy, sharing no code with the library."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import optimize, sparse


@dataclass
class Oracle:
    """One problem, given by the same arguments as `lasso.fit` takes."""

    X: Any
    y: Any
    l1_ratio: float = 1.0
    fit_intercept: bool = True
    standardize: bool = False
    sample_weight: Any = None
    penalty_factor: Any = 1.0
    lower: Any = -np.inf
    upper: Any = np.inf
    offset: Any = 0.0

    def __post_init__(self):
        X = np.array(self.X.toarray() if sparse.issparse(self.X) else self.X, float)
        y = np.array(self.y, float) - self.offset
        w = np.ones(len(y)) if self.sample_weight is None else np.array(self.sample_weight, float)
        X, y, w = X[w > 0], y[w > 0], w[w > 0] / w.sum()
        centred = (X - X[0]) - w @ (X - X[0])
        deviations = np.sqrt(w @ centred**2)
        scales = np.where(deviations > 0, deviations, 1) if self.standardize else 1.0
        self.means, self.y_mean = w @ X, w @ y
        if self.fit_intercept:
            X, y = centred, (y - y[0]) - w @ (y - y[0])
        self.A, self.b = X * np.sqrt(w)[:, None], y * np.sqrt(w)
        factors = np.broadcast_to(self.penalty_factor, X.shape[1])
        excluded = np.isinf(factors)
        factors = np.where(excluded, 0, factors)
        self.l1 = self.l1_ratio * factors * scales
        self.l2 = (1 - self.l1_ratio) * factors * scales**2
        self.low, self.high = np.where(excluded, 0, self.lower), np.where(excluded, 0, self.upper)
        self.null_loss = self.b @ self.b / 2

    def intercept(self, coef):
        return self.y_mean - self.means @ coef if self.fit_intercept else 0.0

    def objective(self, coef, alpha):
        residual = self.b - self.A @ coef
        return residual @ residual / 2 + alpha * (self.l1 @ abs(coef) + self.l2 @ coef**2 / 2)

    def violation(self, coef, alpha):
        """The worst failure of the optimality conditions, as a correlation with y."""
        z = self.A.T @ (self.b - self.A @ coef) - alpha * self.l2 * coef
        threshold = alpha * self.l1
        gain_up = np.where(coef < self.high, z - np.where(coef < 0, -threshold, threshold), 0)
        gain_down = np.where(coef > self.low, np.where(coef > 0, threshold, -threshold) - z, 0)
        sizes = np.linalg.norm(self.A, axis=0) * np.linalg.norm(self.b)
        return (np.maximum(gain_up, gain_down).clip(0) / np.where(sizes > 0, sizes, 1)).max()

    def improve(self, coef, alpha):
        """The objective that L-BFGS-B reaches from coef: an upper bound on the optimum."""
        p = len(coef)
        units = np.sqrt((self.A**2).sum(axis=0) + alpha * self.l2)
        units = np.sqrt(2 * self.null_loss or 1) / np.where(units > 0, units, 1)
        start = self.objective(coef, alpha) or 1

        def value_and_gradient(parts):
            b = (parts[:p] - parts[p:]) * units
            residual = self.b - self.A @ b
            smooth = (alpha * self.l2 * b - self.A.T @ residual) * units
            l1 = np.tile(alpha * self.l1 * units, 2)
            value = residual @ residual / 2 + alpha * self.l2 @ b**2 / 2 + l1 @ parts
            return value / start, (np.concatenate([smooth, -smooth]) + l1) / start

        def split(positive, negative):
            return np.concatenate([positive / units, -negative / units]).clip(0)

        bounds = optimize.Bounds(split(self.low, self.high), split(self.high, self.low))
        parts = optimize.minimize(
            value_and_gradient,
            split(coef, coef),
            jac=True,
            bounds=bounds,
            options={"ftol": 1e-15, "gtol": 1e-13, "maxiter": 2000},
        ).x
        return self.objective((parts[:p] - parts[p:]) * units, alpha)

    def verify(self, fit, tol=1e-6):
        """Assert that a fit is feasible, reports its own objective, and has a true gap."""
        coef, floor = fit.coef, 1e-13 * self.null_loss
        objective = self.objective(coef, fit.alpha)
        cancellation = 1e-14 * ((self.A * coef) ** 2).sum()
        assert np.all((self.low <= coef) & (coef <= self.high))
        assert abs(fit.objective - objective) <= 1e-9 * objective + floor + cancellation
        assert abs(fit.intercept - self.intercept(coef)) <= 1e-9 * (
            abs(self.y_mean) + abs(self.means) @ abs(coef) + np.sqrt(self.null_loss)
        )
        assert 0 <= fit.gap <= tol
        assert objective - self.improve(coef, fit.alpha) <= (fit.gap + 1e-11) * objective + floor
