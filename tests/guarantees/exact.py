"""Objectives and dual bounds in 80 decimal digits, sharing no code with the library.

A bound is the value of a feasible dual point, so it holds wherever its search began.
"""

from decimal import Context, Decimal, localcontext
from functools import wraps

import numpy as np

ZERO, ONE = Decimal(0), Decimal(1)
VANISHING = Decimal("1e-36")  # of a column's length: far below any dependence that float64 holds


def exact(values):
    return np.vectorize(Decimal, [object])(np.asarray(values, float))


def in_many_digits(function):
    @wraps(function)
    def run(*arguments, **options):
        with localcontext(Context(prec=80, Emin=-9999, traps=[])):
            return function(*arguments, **options)

    return run


def _x_log_x(values):
    return np.vectorize(lambda x: x * x.ln() if x > 0 else ZERO, [object])(values)


_ln = np.vectorize(Decimal.ln, [object])


def _solve(matrix, vector):
    system = np.column_stack([matrix, vector])
    for k in range(len(system)):
        system[k, k:] /= system[k, k]
        system[k + 1 :, k:] -= np.outer(system[k + 1 :, k], system[k, k:])
    for k in range(len(system))[::-1]:
        system[:k, -1] -= system[:k, k] * system[k, -1]
    return system[:, -1]


class Exact:
    """A model has a row for each output: the scaled columns' coefficients, then the intercept."""

    @in_many_digits
    def __init__(
        self, X, y, alpha, family="gaussian", l1_ratio=1, fit_intercept=True, standardize=False,
        sample_weight=1, offset=0, penalty_factor=1, groups=None,
    ):  # fmt: skip
        n, p = X.shape
        y = np.eye(y.max() + 1)[y] if family == "multinomial" else y.reshape(n, -1)
        self.family, self.y, self.w = family, exact(y), exact(np.broadcast_to(sample_weight, n))
        self.w = self.w / self.w.sum()
        self.offset, X = exact(np.broadcast_to(offset, n))[:, None], exact(X)
        variances = self.w @ (X - self.w @ X) ** 2
        varies = variances > VANISHING * (self.w @ X**2)
        self.scales = np.append(np.where(standardize & varies, np.sqrt(variances), ONE), ONE)
        self.A = np.column_stack([X, exact(np.full(n, fit_intercept))]) / self.scales
        self.lengths = np.sqrt(self.w @ self.A**2)
        count, factors = y.shape[1], exact(np.broadcast_to(penalty_factor, p)) * Decimal(alpha)
        together = groups is not None or family == "multigaussian"
        labels = np.arange(p) if groups is None else groups
        self.blocks = [([k * (p + 1) + p], ZERO, ZERO) for k in range(count)]
        for columns in (np.flatnonzero(labels == label) for label in np.unique(labels)):
            members, factor = columns + (p + 1) * np.arange(count)[:, None], factors[columns[0]]
            l1 = factor * Decimal(l1_ratio) * Decimal(len(columns)).sqrt()
            for own in members.reshape(1, -1) if together else members:
                self.blocks.append((own.tolist(), l1, factor * (1 - Decimal(l1_ratio))))

    @in_many_digits
    def model(self, fit):
        return exact(np.column_stack([np.atleast_2d(fit.coef), fit.intercept])) * self.scales

    def _respond(self, model):
        """The loss, and the means."""
        eta = self.A @ model.T + self.offset
        if self.family.endswith("gaussian"):
            return self.w @ ((self.y - eta) ** 2).sum(axis=1) / 2, eta
        if self.family == "gamma":  # in terms of y over its mean, which is then like a count's mean
            ratios = self.y * np.exp(np.minimum(-eta, Decimal(1000)))
            return self.w @ (ratios - 1 - _ln(self.y) + eta)[:, 0], ratios
        if self.family == "poisson":
            means = partitions = np.exp(np.minimum(eta, Decimal(1000)))
        else:
            scores = np.column_stack([eta, eta * 0]) if self.family == "binomial" else eta
            top = scores.max(axis=1, keepdims=True)
            totals = np.exp(scores - top).sum(axis=1, keepdims=True)
            means, partitions = np.exp(eta - top) / totals, top + _ln(totals)
        rows = partitions[:, 0] - (self.y * eta).sum(axis=1) + self._conjugate(self.y)
        return self.w @ rows, means

    def _conjugate(self, means):
        if self.family.endswith("gaussian"):
            return (means**2).sum(axis=1) / 2
        rest = {"binomial": lambda: _x_log_x(1 - means), "poisson": lambda: -means}
        return (_x_log_x(means) + rest.get(self.family, int)()).sum(axis=1)

    @in_many_digits
    def objective(self, model):
        norms = ((np.sqrt((model.flat[own] ** 2).sum()), l1, l2) for own, l1, l2 in self.blocks)
        return self._respond(model)[0] + sum(l1 * t + l2 * t * t / 2 for t, l1, l2 in norms)

    @in_many_digits
    def residual(self, model):
        means = self._respond(model)[1]
        return means - 1 if self.family == "gamma" else self.y - means

    @in_many_digits
    def rounding(self, model):
        """The rise in the objective from moving each term of the residual by a few ulps.

        It is capped, so that wild coefficients excuse nothing.
        """
        sizes = np.abs(self.A) @ np.abs(model).T + np.abs(self.offset) + 1 * self._is_likelihood
        sizes = sizes + np.abs(self.y) * (not self._is_likelihood)
        variances = self._respond(model)[1] if self.family in ("poisson", "gamma") else 1
        cap = (self.w @ ((self.y - self.w @ self.y) ** 2 / 10**12 + self.y**2 / 10**29)).sum()
        return min(Decimal("2e-30") * (self.w @ (variances * sizes**2)).sum(), cap)

    @property
    def _is_likelihood(self):
        return not self.family.endswith("gaussian")

    def _dual(self, residual):
        """The dual objective at this residual, shrunk until it is feasible."""
        products, scale = (self.A.T @ (self.w[:, None] * residual)).T, ONE
        size = np.sqrt(self.w @ (residual**2).sum(axis=1))
        products = np.where(abs(products) > VANISHING * self.lengths * size, products, ZERO)
        norms = [(np.sqrt((products.flat[own] ** 2).sum()), l1, l2) for own, l1, l2 in self.blocks]
        scale = min([ONE, *(l1 / z for z, l1, l2 in norms if z > l1 and not l2)])
        conjugate = sum(max(scale * z - l1, ZERO) ** 2 / (2 * l2) for z, l1, l2 in norms if l2)
        if self.family == "gamma":
            ratios, slopes = 1 + scale * residual, scale * residual
            rows = slopes * (_ln(self.y) - self.offset + 1) - _x_log_x(ratios)
            return self.w @ rows[:, 0] - conjugate if ratios.min() >= 0 else ZERO
        means, linear = self.y - scale * residual, scale * (residual * self.offset).sum(axis=1)
        if self._is_likelihood and (
            means.min() < -VANISHING or (self.family != "poisson" and means.max() > 1 + VANISHING)
        ):
            return ZERO
        return self.w @ (self._conjugate(self.y) - self._conjugate(means) - linear) - conjugate

    def _newton(self, model, blocks):
        """A step on these blocks, and the residual that it predicts."""
        means, width = self._respond(model)[1], self.A.shape[1]
        members = np.array([j for own, _, _ in blocks for j in own], int)
        outputs, A, residual = members // width, self.A[:, members % width], self.residual(model)
        variances = means if self._is_likelihood else means * 0 + 1
        variances = variances * (1 - means) if self.family == "binomial" else variances
        hessian = (A * variances[:, outputs] * self.w[:, None]).T @ A
        hessian *= np.equal.outer(outputs, outputs)
        if self.family == "multinomial":
            hessian -= (A * means[:, outputs] * self.w[:, None]).T @ (A * means[:, outputs])
        gradient, first = self.w @ (A * residual[:, outputs]), 0
        hessian += np.diag(
            VANISHING**2 * 10**20 * self.lengths[members % width] ** 2 + VANISHING**9
        )
        for own, l1, l2 in blocks:
            u, places = model.flat[own], slice(first, first := first + len(own))
            norm, identity = np.sqrt((u**2).sum()) or ONE, np.eye(len(own), dtype=int)
            gradient[places] -= (l1 / norm + l2) * u
            hessian[places, places] += l2 * identity
            if len(own) > 1:
                hessian[places, places] += l1 / norm * (identity - np.outer(u, u) / norm**2)
        step = model * 0
        step.flat[members] = _solve(hessian, gradient)
        moves = self.A @ step.T
        if self.family == "multinomial":
            moves = moves - (moves * means).sum(axis=1, keepdims=True)
        return step, residual - variances * moves, gradient @ step.flat[members]

    @in_many_digits
    def bound(self, model, enough, steps=150):
        """A lower bound on the optimum. The search for it stops once it is above enough."""
        best, objective = ZERO, self.objective(model)
        for _ in range(steps):
            if best >= enough or objective < enough:
                break
            blocks = [b for b in self.blocks if model.flat[b[0]].any() or not b[1]]
            step, residual, gain = self._newton(model, blocks)
            best = max(best, self._dual(residual))
            if gain > objective * Decimal("1e-24"):
                model, objective = self._search(model, step, blocks, objective)
            else:
                model = self._admit(model + step, residual)
                objective = self.objective(model)
        return best

    def _search(self, model, step, blocks, objective):
        exits = [
            ((model.flat[own] ** 2).sum() / fall, own)
            for own, l1, _ in blocks
            if l1 and (fall := -(model.flat[own] * step.flat[own]).sum()) > 0
        ]
        share, leaving = min([*exits, (ONE, [])])
        for _ in range(200):
            trial = model + share * step
            trial.flat[leaving] = ZERO
            if (value := self.objective(trial)) <= objective * (1 + VANISHING):
                return trial, value
            share, leaving = share / 4, []
        return model, objective

    def _admit(self, model, residual):
        products, model = (self.A.T @ (self.w[:, None] * residual)).T, model.copy()
        waiting = [
            (np.sqrt((products.flat[own] ** 2).sum()) / l1, own)
            for own, l1, _ in self.blocks
            if l1 and not model.flat[own].any()
        ]
        ratio, own = max(waiting, default=(0, []))
        if ratio > 1:
            direction = products.flat[own] / abs(products.flat[own]).max()
            model.flat[own] = direction * Decimal("1e-25") / self.lengths.max()
        return model
