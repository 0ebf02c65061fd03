"""Proximal Newton steps along a grid, for a model whose passes over X are made for it.

It has no line search and no remedy for rounding. At the first sign of a need for either it gives
up, and `proximal_newton.pyx` goes on from its last solution.
"""

from libc.float cimport DBL_EPSILON
from libc.math cimport INFINITY, log, sqrt
from libc.stdint cimport uint8_t

from fastsparse._kernels.penalties.penalty cimport PenaltyKernel, Piece
from fastsparse._kernels.solvers.certificate cimport relative_gap
from fastsparse._kernels.solvers.cholesky cimport Factor
from fastsparse._kernels.solvers.coordinate_descent cimport Solver, negligible_share
from fastsparse._kernels.solvers.meter cimport Meter
from fastsparse._kernels.solvers.quadratics cimport GramQuadratic
from fastsparse._kernels.solvers.zigzag cimport zigzags

import numpy as np

cdef double INNER_SHARE = 0.3  # of tol, for the quadratic's own gap
cdef Py_ssize_t MAX_INNER = 50  # the Solver's iterations on one quadratic
cdef Py_ssize_t MAX_STEPS = 20  # for one alpha
cdef double CANCELLATION = 1e4  # of the loss: the most that the fit's squared terms may sum to
cdef double MOST_RISE = 1e-3  # of the objective, in one step
cdef double HOPE = 0.5  # of tol: a step that is forecast to leave less should end its alpha


cdef class Chord:
    """Points have the intercept last. The penalty, the Hessian and the solver leave it out."""

    cdef readonly object points, coefs, reports
    cdef readonly Py_ssize_t solved, steps
    cdef readonly double dual_scale
    cdef readonly bint has_given_up, is_zigzagging
    cdef PenaltyKernel penalty
    cdef Solver solver
    cdef Meter meter
    cdef const double[::1] alphas, means
    cdef double[::1] latest, ahead, linear, first_step, last_step
    cdef uint8_t[::1] loose
    cdef Py_ssize_t p, max_steps
    cdef double tol, intercept_curvature
    cdef double start_objective, penalty_gap, energy  # of the latest step
    cdef double gap_per_energy  # of the one before

    def __init__(
        self, PenaltyKernel penalty, alphas, double tol, Py_ssize_t max_iter, start, Meter meter
    ):
        self.penalty, self.alphas, self.tol, self.meter = penalty, alphas, tol, meter
        self.p, self.max_steps = penalty.size, min(max_iter, MAX_STEPS)
        self.points = np.array([start, start])
        self.latest, self.ahead = self.points
        self.coefs, self.reports = np.empty((len(alphas), self.p + 1)), np.zeros((len(alphas), 6))
        self.linear, self.loose = np.zeros(self.p), np.zeros(self.p, np.uint8)
        self.first_step, self.last_step = np.zeros((2, self.p))
        self.gap_per_energy = 1

    def take_hessian(self, gram, means, double intercept_curvature):
        """gram is centred on these means. An infinite curvature holds the intercept still."""
        self.means, self.intercept_curvature = means, intercept_curvature
        quadratic = GramQuadratic(gram, self.linear, 0)
        self.solver = Solver(quadratic, self.penalty, Factor(), self.latest[: self.p], self.meter)

    def review(self, double loss, double divergence, double saturated):
        """Take what a pass measured at the latest point, and keep that point if it is proved."""
        if not self.steps:
            return
        cdef Py_ssize_t j
        cdef double objective = loss + self.penalty.value(&self.latest[0]), terms = 0
        cdef double noise = self.solver.noise, allowed = negligible_share(self.tol) * objective
        cdef double rounding = noise * (sqrt(2 * loss) + noise) + DBL_EPSILON * saturated
        cdef double gap = relative_gap(divergence + self.penalty_gap, objective - rounding)
        self.gap_per_energy = min(divergence / self.energy, 1.0) if self.energy > 0 else 0
        if gap > self.tol:
            self.has_given_up = not (
                self.steps < self.max_steps and objective <= (1 + MOST_RISE) * self.start_objective
            )
            return
        for j in range(self.p):
            terms += self.solver.quadratic.diagonal[j] * self.latest[j] ** 2
        self.has_given_up = not (
            rounding <= allowed and terms <= CANCELLATION * self.solver.quadratic.null_loss
            and self.solver.is_resolved(objective, allowed, &self.loose[0])
        )
        if not self.has_given_up:
            self.coefs[self.solved] = self.latest
            self.reports[self.solved, :5] = loss, objective, gap, self.steps, noise
            self.solved, self.steps = self.solved + 1, 0

    def step(self, const double[::1] correlation, double loss):
        """From the point ahead, given the correlations and the loss there."""
        cdef Py_ssize_t j, p = self.p
        cdef double* coef = &self.latest[0]
        cdef double* step = &self.last_step[0]
        cdef double* linear = &self.linear[0]
        cdef double intercept_step = correlation[p] / self.intercept_curvature, fitted = 0, own
        cdef Solver solver = self.solver
        with nogil:
            self.penalty.alpha, self.steps = self.alphas[self.solved], self.steps + 1
            self.latest[:] = self.ahead
            self.start_objective = loss + self.penalty.value(coef)
            self.linear[:] = 0
            solver.quadratic.reset(coef)
            for j in range(p):
                own = correlation[j] - self.means[j] * correlation[p]
                linear[j] = own - solver.quadratic.state[j]
                fitted += coef[j] * (linear[j] + own) / 2
            solver.quadratic.null_loss = loss + max(fitted, 0.0)
            solver.begin(NULL)
            solver.minimise(INNER_SHARE * self.tol, MAX_INNER, INFINITY)
            self.energy = intercept_step * correlation[p]
            for j in range(p):
                own = correlation[j] - self.means[j] * correlation[p]
                step[j] = coef[j] - self.ahead[j]
                self.energy += step[j] * (own - solver.dual[j])
                intercept_step -= self.means[j] * step[j]
            coef[p] += intercept_step
            self.is_zigzagging = self.steps == 1 and zigzags(coef, step, &self.first_step[0], p)
            self.choose_dual_scale()
        self.ahead[:] = self.latest
        own = self.gap_per_energy * self.energy + self.penalty_gap
        if own <= HOPE * self.tol * self.start_objective and 0 < self.solved < len(self.alphas) - 1:
            self.extrapolate(self.coefs[self.solved - 1])

    cdef void choose_dual_scale(self) noexcept nogil:
        """Before the loss's share of the gap is known."""
        cdef const double* dual = self.solver.dual
        cdef double scale = self.penalty.dual_scale(&self.latest[0], dual)
        cdef double scaled = self.penalty.fenchel_gap(&self.latest[0], dual, scale)
        cdef double unscaled = self.penalty.fenchel_gap(&self.latest[0], dual, 1)
        if unscaled < scaled + (1 - scale) ** 2 * self.start_objective:
            scale, scaled = 1, unscaled
        self.dual_scale, self.penalty_gap = scale, scaled

    cdef void extrapolate(self, const double[::1] earlier) noexcept:
        """Put the point ahead where the path should be at the next alpha."""
        cdef Py_ssize_t j
        cdef Piece piece
        cdef const double* alphas = &self.alphas[self.solved - 1]
        cdef double distance = log(alphas[2] / alphas[1]) / log(alphas[1] / alphas[0])
        self.penalty.locate(&self.latest[0])
        for j in range(self.p + 1 if 0 < distance < 5 else 0):
            self.ahead[j] += distance * (self.latest[j] - earlier[j])
            if j < self.p:
                piece = self.penalty.piece(j, self.latest[j])
                self.ahead[j] = min(max(self.ahead[j], piece.low), piece.high)
