"""A family on nearly dependent columns: Newton's method, by reweighted least squares and QR."""

import numpy as np

from fastsparse._arrays import Floats
from fastsparse._design.dense import DenseMatrix
from fastsparse._solvers.families import Likelihood
from fastsparse._solvers.linear.system import System
from fastsparse._solvers.problem import Observations, Problem
from fastsparse._solvers.retry.orthogonal import ROUNDING, SETTLED, ActiveSet, Report
from fastsparse._team import Team

MOST_STEPS = 100  # an outlier's row moves by about 1 a step, until its weight is negligible
LEAST_SHARE = 1e-30  # of a step, at which the search along it gives up
LEAST_VARIANCE = 1e-8  # of a row's residual, so that its working response stays moderate
NEGLIGIBLE_MEAN = 1e-15  # of the loss: a mean predicted to fall no further below 0 is rounding


class Reweighted:
    """Its coefficients have a row for each output, which ends with the intercept."""

    def __init__(self, data: Observations, fit_intercept: bool, terms: Floats, team: Team) -> None:
        assert isinstance(data.family, Likelihood)
        self._family, self._team = data.family, team
        (n, p), used = data.matrix.shape, data.unit_weights() > 0
        self._weights, self._y = data.unit_weights()[used], data.y[used]
        self._offset = 0.0 if data.offset is None else data.offset[used]
        gathered = data.matrix.gather(np.ones(n), centred=False)
        gathered.append(np.arange(p), team)
        X = gathered.as_block(team).dense().T[used]
        self._centres = np.median(X, axis=0) * fit_intercept  # a mean would follow an outlier
        self._X = np.column_stack([X - self._centres, np.ones(len(X))])
        terms = np.pad(terms.reshape(4, -1, p), [(0, 0), (0, 0), (0, 1)])
        if fit_intercept:
            terms[2, :, -1], terms[3, :, -1] = -np.inf, np.inf
        self._terms = terms.reshape(4, -1)

    def start_from(self, coef: Floats, intercepts: Floats) -> None:
        coef = coef.reshape(self._family.n_outputs, -1)
        self._coef = np.column_stack([coef, intercepts + coef @ self._centres]).ravel()

    def model(self) -> tuple[Floats, Floats]:
        """The coefficients and intercepts, in X's own terms."""
        coef = self._coef.reshape(self._family.n_outputs, -1)
        intercepts = coef[:, -1] - coef[:, :-1] @ self._centres
        intercepts -= intercepts.mean() * self._family.coupled
        return coef[:, :-1].ravel(), intercepts.reshape(self._family.shape)

    def minimise(self, alpha: float, tol: float) -> Report:
        """The gap is twice what the last step promised, plus the loss's rounding error."""
        loss, objective = self._evaluate(self._coef, alpha)
        for step in range(1, MOST_STEPS + 1):
            direction, gain, noise, overshoot = self._newton(alpha, tol * objective)
            share = 1.0
            while share > LEAST_SHARE:
                trial = (self._coef + share * direction).clip(*self._terms[2:])
                if (values := self._evaluate(trial, alpha))[1] <= objective * (1 + SETTLED * tol):
                    self._coef, (loss, objective) = trial, values
                    break
                share /= 2
            if 2 * gain <= max(tol * objective, noise) and overshoot <= NEGLIGIBLE_MEAN * loss:
                return loss, objective, (2 * gain + noise) / (objective or 1), step
            if share <= LEAST_SHARE or gain == np.inf:
                break
        return loss, objective, np.inf, step

    def _newton(self, alpha: float, allowed: float) -> tuple[Floats, float, float, float]:
        """The step, its gain, the loss's rounding, and how far a mean would leave its range."""
        n, linear = len(self._y), self._linear(self._coef) + self._offset
        means = self._family.mean(linear).reshape(n, -1)
        residuals = self._y.reshape(n, -1) - means
        variances = self._family.variance(linear).reshape(n, -1)
        variances = np.maximum(variances, LEAST_VARIANCE * abs(residuals) + np.finfo(float).tiny)
        centring = np.eye(means.shape[1]) - means[:, None] * self._family.coupled
        scales = np.sqrt(self._weights[:, None] * variances * means.size)
        A = np.einsum("ik,ikm,ij->ikmj", scales, centring, self._X).reshape(means.size, -1)
        misfit = (residuals / variances * scales).ravel()
        rows = Observations(DenseMatrix(A), A @ self._coef + misfit, None)
        system = System(Problem(rows, fit_intercept=False, standardize=False), self._team)
        before = (misfit**2).mean() / 2 + self._penalty(self._coef, alpha)
        active_set = ActiveSet(system, self._terms)
        _, after, gap, _ = active_set.minimise(alpha, SETTLED * allowed / (before or 1))
        direction = active_set.coef - self._coef
        moves = np.einsum("ikm,im->ik", centring, self._linear(direction).reshape(n, -1))
        noise = ROUNDING * float(np.linalg.norm(misfit * (abs(A) @ abs(self._coef)))) / len(A)
        overshoot = float((variances * (abs(moves) - 0.9)).max())
        return direction, max(before - after, 0) + gap * after, noise, overshoot

    def _linear(self, coef: Floats) -> Floats:
        return (self._X @ coef.reshape(self._family.n_outputs, -1).T).reshape(self._y.shape)

    def _penalty(self, coef: Floats, alpha: float) -> float:
        return float(alpha * (self._terms[0] @ abs(coef) + self._terms[1] @ coef**2 / 2))

    def _evaluate(self, coef: Floats, alpha: float) -> tuple[float, float]:
        deviances = self._family.deviance(self._y, self._linear(coef) + self._offset)
        loss = float(self._weights @ deviances) / 2
        return loss, loss + self._penalty(coef, alpha)
