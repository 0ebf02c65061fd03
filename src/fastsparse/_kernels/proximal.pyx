"""Minimise a family's loss plus a penalty on a working set, and prove it.

Each iteration hands the Solver a quadratic with the loss's gradient, and searches along the step
d that it returns. The dual point is the residual that the quadratic predicts, r - WXd. Its
products with the columns are the quadratic's gradients, so it is feasible whenever the Solver's
is, however old the weights W are; and the gap is of second order in what the step left undone.
"""

from libc.math cimport INFINITY, log
from libc.string cimport memcpy, memset

from fastsparse._kernels.factor cimport Factor
from fastsparse._kernels.families cimport Family
from fastsparse._kernels.hessian cimport Hessian
from fastsparse._kernels.newton cimport Meter
from fastsparse._kernels.penalties cimport Penalty, Piece
from fastsparse._kernels.solver cimport Descent, Solver
from fastsparse._kernels.vectors cimport WIDTH, add_scaled, aligned, dot

import numpy as np

from fastsparse._kernels.solver import ROUNDING_FLOOR

cdef double FLOOR = ROUNDING_FLOOR
cdef double INNER_SHARE = 0.3  # of tol, for the quadratic's own gap
cdef Py_ssize_t MAX_INNER = 50  # the Solver's iterations on one quadratic
cdef Py_ssize_t MAX_STALLS = 8  # iterations without progress, after which rounding has won
cdef Py_ssize_t MAX_POLISH = 6  # iterations after the proof, which only sharpen the coefficients
cdef double ROUGH = 1e-3  # a tol that shows no interest in polish
cdef double NOISE = 1e-11  # the relative change in the objective that may be rounding error
cdef double SETTLED = 1e-20  # a step whose energy is this share of the null loss ends the polish
cdef double SLOW = 0.1  # a step with this share of the last one's energy calls for a new Hessian


class UnboundedError(ValueError):
    """The objective falls for ever in some direction."""


cdef class ProximalNewton(Descent):
    cdef Hessian hessian
    cdef Family family
    cdef Factor factor
    cdef Solver solver
    cdef Py_ssize_t length
    cdef double* intercepts
    cdef double* earlier_intercepts
    cdef const double* retreat  # the solution that coef was extrapolated from
    cdef double* before
    cdef double* intercepts_before
    cdef double* step
    cdef double* intercept_step
    cdef double* fit
    cdef double* fit_step
    cdef double* dual_point
    cdef double null_loss, polish
    cdef double[:, ::1] found_intercepts, found_duals

    def __init__(
        self, Hessian hessian, Penalty penalty, Factor factor, double[::1] coef,
        double[:, ::1] intercepts, double null_loss, double polish, Meter meter,
        double[:, ::1] found_intercepts, double[:, ::1] found_duals,
    ):
        """Works in place on coef, and on the rows of intercepts: the latest, and the one before.

        After its proof, a solution is sharpened for as long as it has cost less work than polish.
        `follow` records intercepts and dual points in as many rows as the found arrays have.
        """
        self.hessian, self.family, self.penalty = hessian, hessian.family, penalty
        self.factor, self.meter = factor, meter
        self.null_loss, self.polish = null_loss, polish
        self.found_intercepts, self.found_duals = found_intercepts, found_duals
        self.solver = Solver(hessian.quadratic, penalty, factor, coef, meter)
        self.size, self.length = coef.shape[0], self.family.n_outputs * self.family.n
        cdef double[::1] numbers = np.empty(
            3 * self.length + 2 * self.size + 2 * self.family.n_outputs + WIDTH
        )
        self.memory = numbers, coef, intercepts
        self.coef, self.dual = &coef[0], self.solver.dual
        self.intercepts, self.earlier_intercepts = &intercepts[0, 0], &intercepts[1, 0]
        self.fit = aligned(&numbers[0])
        self.fit_step, self.dual_point = self.fit + self.length, self.fit + 2 * self.length
        self.before = self.fit + 3 * self.length
        self.step, self.intercept_step = self.before + self.size, self.before + 2 * self.size
        self.intercepts_before = self.intercept_step + self.family.n_outputs

    cdef int predict(
        self, const double* coef, const double* intercepts, double* out
    ) except -1 nogil:
        cdef Py_ssize_t k, n = self.family.n
        memset(out, 0, self.length * sizeof(double))
        self.hessian.columns.add_all(coef, out)
        for k in range(self.hessian.n_intercepts):
            add_scaled(out + k * n, intercepts[k], self.family.roots, n)
        return self.meter.add(self.hessian.columns.pass_work)

    cdef int evaluate(self) except -1 nogil:
        self.loss = self.family.evaluate(self.fit)
        self.objective = self.loss + self.penalty.value(self.coef)
        return self.meter.add(self.family.work)

    def current_loss(self):
        """The loss at coef. The residual there is recorded as the first dual point."""
        with nogil:
            self.predict(self.coef, self.intercepts, self.fit)
            self.family.evaluate(self.fit)
            memcpy(&self.found_duals[0, 0], self.family.residual, self.length * sizeof(double))
        return self.family.loss

    def quadratic(self):
        """The quadratic that touches the loss at coef."""
        self.current_loss()
        with nogil:
            self.update_hessian()
            self.hessian.expand(self.coef, self.step)
        return self.hessian.quadratic

    cdef bint update_hessian(self) except -1 nogil:
        """Renew it once the iterations that its age has cost would have paid for that."""
        cdef Py_ssize_t j
        cdef double support = 0, cost = 0
        if self.hessian.explicit:
            for j in range(self.size):
                support += self.coef[j] != 0
            cost = self.hessian.columns.gram_work + support ** 3 / 12
        if self.hessian.wasted < cost and self.hessian.held:
            if not self.hessian.measured:
                self.hessian.measure()
            return False
        self.hessian.renew()
        if self.factor is not None:
            self.factor.clear()
        self.meter.add(cost)
        return True

    cdef double find_step(self, double tol, double max_work) except -1 nogil:
        """Move coef to the quadratic's minimum, and set the dual point. Returns d'Hd."""
        cdef Py_ssize_t j, i
        cdef const double* residual = self.family.residual
        cdef double* dual = self.dual_point
        cdef double energy
        memcpy(self.before, self.coef, self.size * sizeof(double))
        self.hessian.expand(self.coef, self.step)
        self.meter.add(self.hessian.columns.pass_work)
        self.solver.estimate_noise()
        self.solver.minimise(INNER_SHARE * tol, MAX_INNER, max_work)
        for j in range(self.size):
            self.step[j] = self.coef[j] - self.before[j]
        self.hessian.intercept_step(self.step, self.intercept_step)
        self.predict(self.step, self.intercept_step, self.fit_step)
        self.hessian.weights.apply(self.fit_step, self.dual_point)
        energy = dot(self.fit_step, self.dual_point, self.length)
        for i in range(self.length):
            dual[i] = residual[i] - dual[i]
        return energy if energy > 0 else 0

    cdef double search(self) except -1 nogil:
        """Shorten the step until the objective does not rise. Returns the share of it taken."""
        cdef Py_ssize_t j
        cdef double share = 1, limit = self.objective * (1 + NOISE) + FLOOR * self.null_loss
        memcpy(self.intercepts_before, self.intercepts, self.family.n_outputs * sizeof(double))
        add_scaled(self.intercepts, 1, self.intercept_step, self.hessian.n_intercepts)
        add_scaled(self.fit, 1, self.fit_step, self.length)
        self.evaluate()
        while not self.objective <= limit and share:
            share = share / 2 if share > 1e-3 else share / 16 if share > 1e-100 else 0
            for j in range(self.size):
                self.coef[j] = self.before[j] + share * self.step[j] if share else self.before[j]
            for j in range(self.hessian.n_intercepts):
                self.intercepts[j] = self.intercepts_before[j] + (
                    share * self.intercept_step[j] if share else 0
                )
            self.predict(self.coef, self.intercepts, self.fit)
            self.evaluate()
        return share

    cdef double divergence(self, double scale) noexcept nogil:
        return self.family.divergence(self.dual_point, scale)

    cdef int refuse_unbounded(self) except -1 nogil:
        """Raise if the step, in the coefficients that nothing holds back, could go on for ever."""
        cdef Py_ssize_t j
        cdef Piece piece
        cdef bint free = False
        self.penalty.locate(self.coef)
        for j in range(self.size):
            piece = self.penalty.piece(j, self.coef[j])
            if piece.slope or piece.curvature or (
                piece.high if self.step[j] > 0 else -piece.low
            ) < INFINITY:
                self.step[j] = 0
            free |= self.step[j] != 0
        if free:
            self.predict(self.step, self.intercept_step, self.fit_step)
            if self.family.recedes(self.fit_step):
                with gil:
                    raise UnboundedError
        return 0

    cdef Py_ssize_t minimise(
        self, double tol, Py_ssize_t max_iter, double max_work
    ) except -1 nogil:
        cdef Py_ssize_t iteration, stalls = 0, polished = 0
        cdef double energy = INFINITY, least_gap = INFINITY, last_energy, objective, share, work
        cdef bint fresh
        cdef double polish = INFINITY if tol == 0 else self.polish if tol < ROUGH else 0
        polish += self.meter.work
        self.predict(self.coef, self.intercepts, self.fit)
        self.evaluate()
        if self.retreat and not self.loss <= 2 * self.null_loss:  # Newton would crawl back
            memcpy(self.coef, self.retreat, self.size * sizeof(double))
            memcpy(self.intercepts, self.earlier_intercepts, self.family.n_outputs * sizeof(double))
            self.predict(self.coef, self.intercepts, self.fit)
            self.evaluate()
        for iteration in range(1, max_iter + 1):
            fresh = self.update_hessian()
            work, objective, last_energy = self.meter.work, self.objective, energy
            energy = self.find_step(tol, max_work)
            share = self.search()
            self.bound(tol, 0, self.null_loss)
            if self.gap <= tol:
                polished += 1
                if (
                    self.meter.work > polish or polished > MAX_POLISH
                    or energy <= SETTLED * self.null_loss
                ):
                    return iteration
            elif fresh and iteration > 1:
                self.refuse_unbounded()
            if self.objective < objective * (1 - NOISE) or self.gap < 0.9 * least_gap:
                stalls, least_gap = 0, min(least_gap, self.gap)
            else:
                stalls += 1
            if stalls == MAX_STALLS or self.meter.work > max_work:
                return iteration
            self.hessian.wasted += self.meter.work - work
            if share < 1 or energy > SLOW * last_energy:
                self.hessian.wasted = INFINITY
        return max_iter

    cdef double distance(self, double earlier, double latest, double ahead) noexcept nogil:
        """As classes separate, coefficients come to grow with the logarithm."""
        return log(ahead / latest) / log(latest / earlier)

    cdef void extrapolate(self, double* earlier, double distance) noexcept nogil:
        cdef Py_ssize_t k
        cdef double now
        self.retreat = earlier
        self.solver.extrapolate(earlier, distance)
        for k in range(self.hessian.n_intercepts):
            now = self.intercepts[k]
            self.intercepts[k] += distance * (now - self.earlier_intercepts[k])
            self.earlier_intercepts[k] = now

    cdef void record(self, Py_ssize_t k) noexcept nogil:
        cdef size_t size = self.family.n_outputs * sizeof(double)
        memcpy(&self.found_intercepts[k, 0], self.intercepts, size)
        if k < self.found_duals.shape[0]:
            memcpy(&self.found_duals[k, 0], self.dual_point, self.length * sizeof(double))
