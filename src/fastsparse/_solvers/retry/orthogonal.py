"""The elastic net by QR on the active set, which loses half the digits that a Gram matrix does."""

from typing import TypeAlias

import numpy as np
from scipy.linalg import solve_triangular

from fastsparse._arrays import Floats
from fastsparse._kernels.solver import ROUNDING_FLOOR
from fastsparse._solvers.linear.root import RANK_TOL, lengths
from fastsparse._solvers.linear.system import System

STEPS_PER_COLUMN = 10
ROUNDING = 4 * np.finfo(float).eps  # of a product, relative to the lengths of its vectors
SETTLED = 1e-4  # of tol

Report: TypeAlias = tuple[float, float, float, int]  # the loss, objective, gap and steps


class ActiveSet:
    """Takes Newton steps on the face until they settle, then lets the worst violator join it."""

    def __init__(self, system: System, terms: Floats) -> None:
        self._system, self._terms = system, terms
        self._columns = system.gather(np.arange(system.p)).dense()
        self._norms = lengths((self._columns**2).sum(axis=1))
        self.coef = np.zeros(system.p).clip(*terms[2:])
        self._signs = np.zeros(system.p)  # 0 off the face

    def start_from(self, coef: Floats, intercepts: Floats) -> None:
        """It goes on from its own last solution: one that stalled may have the wrong face."""

    def model(self) -> tuple[Floats, Floats]:
        return self.coef, self._system.intercepts(self.coef[None])[0]

    def minimise(self, alpha: float, tol: float) -> Report:
        """With no violator, the gap is what a step gains."""
        system, coef = self._system, self.coef
        (l1, l2), (lower, upper) = alpha * self._terms[:2], self._terms[2:]
        floor = ROUNDING_FLOOR * system.null_loss
        for step in range(1, 50 + STEPS_PER_COLUMN * system.order):
            system.team.checkpoint()
            residual = system.target - coef @ self._columns
            loss = residual @ residual / 2
            objective = loss + l1 @ np.abs(coef) + l2 @ coef**2 / 2
            doubt = (ROUNDING * self._norms @ np.abs(coef)) ** 2
            direction, dual, gain = self._newton(residual, l1 * self._signs + l2 * coef, l2)
            if gain > SETTLED * tol * objective + doubt:
                self._move(direction)
                continue
            gradient = self._columns @ dual - l2 * coef
            signs = np.sign(np.where(coef != 0, coef, gradient))
            slopes = gradient - l1 * signs
            blocked = np.where(slopes > 0, coef >= upper, coef <= lower)
            blocked |= (self._signs != 0) | ((coef == 0) & (np.abs(gradient) <= l1))
            violations = ~blocked * np.abs(slopes) / self._norms
            if violations.max() <= ROUNDING * np.sqrt(2 * loss) or objective <= floor:
                excess = max(min(gain + doubt, objective) - floor, 0)
                return loss, objective, excess / (objective or 1), step
            self._move(direction)
            self._signs[violations.argmax()] = signs[violations.argmax()]
        return loss, objective, np.inf, step

    def _newton(self, residual: Floats, slopes: Floats, l2: Floats) -> tuple[Floats, Floats, float]:
        """The step to the face's minimum, the residual there, and the fall in the objective.

        Damping sends a dependent column along its null direction, until another leaves the face.
        """
        face = self._signs.nonzero()[0]
        if not len(face):
            return np.empty(0), residual, 0.0
        damping = np.sqrt(l2[face] + (RANK_TOL / 10 * self._norms[face]) ** 2)
        q, r = np.linalg.qr(np.vstack([self._columns[face].T, np.diag(damping)]))
        q = q[: len(residual)]
        pull = residual @ q - solve_triangular(r, slopes[face], "T")
        return solve_triangular(r, pull), residual - q @ pull, float(pull @ pull) / 2

    def _move(self, direction: Floats) -> None:
        """As far as the first coefficient to reach 0 or a bound, which leaves the face."""
        face = self._signs.nonzero()[0]
        lower, upper = self._terms[2:, face]
        low = np.where(self._signs[face] > 0, np.maximum(lower, 0), lower)
        high = np.where(self._signs[face] < 0, np.minimum(upper, 0), upper)
        edges = np.where(direction > 0, high, low)
        times = np.full(len(face), np.inf)
        np.divide(edges - self.coef[face], direction, out=times, where=direction != 0)
        length = times.min(initial=1)
        moved = (self.coef[face] + length * direction).clip(low, high)
        self.coef[face] = np.where(times <= length, edges, moved)
        self._signs[face[times <= length]] = 0
