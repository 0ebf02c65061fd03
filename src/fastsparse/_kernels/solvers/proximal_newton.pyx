"""Minimise a smooth loss plus a penalty on a working set, and prove it.

Each iteration hands the Solver a quadratic with the loss's gradient, and searches along the step
d that it returns. The dual point is the residual that the quadratic predicts, r - WXd. Its
products with the columns are the quadratic's correlations, so it is feasible whenever the Solver's
is, however old the weights W are; and the gap is of second order in what the step left undone.

With a concave penalty the quadratic may mislead, since its minimum can be far off. A step that does
not descend is then replaced by one on the penalty's tangent, which lies above it: Zou and Li's
local linear approximation.
"""

from libc.float cimport DBL_EPSILON
from libc.math cimport INFINITY, fabs, log, sqrt
from libc.string cimport memcpy

from fastsparse._kernels.solvers.cholesky cimport Factor
from fastsparse._kernels.losses.loss cimport Loss
from fastsparse._kernels.solvers.hessian cimport Hessian
from fastsparse._kernels.solvers.meter cimport Meter
from fastsparse._kernels.penalties.elastic_net cimport ElasticNetKernel
from fastsparse._kernels.penalties.penalty cimport PenaltyKernel, Piece
from fastsparse._kernels.solvers.coordinate_descent cimport Descent, Solver
from fastsparse._kernels.solvers.zigzag cimport zigzags
from fastsparse._kernels.vectors cimport WIDTH, aligned, dot

import numpy as np

cdef double INNER_SHARE = 0.3  # of tol, for the quadratic's own gap
cdef Py_ssize_t MAX_INNER = 50  # the Solver's iterations on one quadratic
cdef Py_ssize_t MAX_STALLS = 8  # iterations without progress, after which rounding has won
cdef Py_ssize_t MAX_POLISH = 6  # iterations after the proof, which only sharpen the coefficients
cdef double ROUGH = 1e-3  # a tol that shows no interest in polish
cdef double NOISE = 1e-11  # the relative change in the objective that may be rounding error
cdef double SETTLED = 1e-20  # a step whose energy is this share of the objective ends the polish

# A step that leaves this share of the last one's energy is slow, and foretells a few more like it.
cdef double SLOW = 0.1, SLOW_STEPS = 4
cdef double NEAR = 1e-4  # of the loss: a step with less energy leaves the Hessian much as it was
cdef Py_ssize_t YOUNG = 3  # alphas for which a Hessian is not blamed for a zigzag
cdef Py_ssize_t MOST_LEAD = 5  # alphas ahead for which a Hessian is made; further is mostly noise

# A jump from 0 is shortened to no less than this, and must then gain this share of its energy.
cdef double LEAST_JUMP = 1e-3, LEAST_GAIN = 0.01

cdef double TRACE = 1e-7  # of a step's move: a row that rises less counts as flat
FLAT = TRACE

cdef enum:  # the rows of the intercepts
    LATEST, EARLIER, BEFORE, STEP


cdef inline void advance(double* x, double* earlier, double distance, Py_ssize_t n) noexcept nogil:
    """Go on along the line from earlier, which becomes what x was."""
    cdef Py_ssize_t i
    cdef double now
    for i in range(n):
        now = x[i]
        x[i] += distance * (now - earlier[i])
        earlier[i] = now


cdef class ProximalNewton(Descent):
    """Outlives the working set's changes: `attach` gives it the current one."""

    cdef Hessian hessian
    cdef Loss datafit  # whose value is `loss`
    cdef Factor factor
    cdef Solver solver, on_tangent
    cdef double[:, ::1] tangent
    cdef object refuse, rows
    cdef readonly object intercept, found_intercepts, found_duals
    cdef double polish
    cdef bint just_attached
    cdef bint is_crawling  # the latest quadratic had a saddle that its solver could not leave
    cdef Py_ssize_t n_rows, length, age  # of X, unpadded; of a fit; and of the Hessian, in alphas
    cdef double[:, ::1] intercepts
    cdef double[:, ::1] intercept_records, dual_records
    cdef double* earlier  # the solution that coef was extrapolated from, if it was
    cdef double* before
    cdef double* step
    cdef double* first_step  # of the latest alpha
    cdef double* fit
    cdef double* earlier_fit
    cdef double* spare_fit
    cdef double* dual_point

    def __init__(self, Hessian hessian, Py_ssize_t n_rows, Meter meter, double polish):
        """After its proof, a solution is sharpened for as long as it has cost less than polish."""
        self.hessian, self.datafit, self.n_rows = hessian, hessian.loss, n_rows
        self.meter, self.polish = meter, polish
        self.intercepts = intercepts = np.zeros((4, self.datafit.n_outputs))
        self.intercept = intercepts[LATEST]
        self.length = self.datafit.n_outputs * self.datafit.n
        cdef double[::1] rows = np.zeros(4 * self.length + WIDTH)
        self.rows, self.fit = rows, aligned(&rows[0])
        self.earlier_fit, self.spare_fit = self.fit + self.length, self.fit + 2 * self.length
        self.dual_point = self.fit + 3 * self.length

    def attach(self, PenaltyKernel penalty, Factor factor, double[::1] coef, refuse):
        """Work in place on coef, for the Hessian's current columns.

        refuse(step, uphill) is called if the objective seems to fall for ever along a step.
        """
        self.solver = Solver(self.hessian.quadratic, penalty, factor, coef, self.meter)
        self.size, self.penalty, self.factor, self.refuse = coef.shape[0], penalty, factor, refuse
        self.memory = np.zeros(3 * self.size + 1)
        cdef double[::1] numbers = self.memory
        self.coef, self.dual = &coef[0], self.solver.dual
        self.step, self.before = &numbers[0], &numbers[self.size]
        self.first_step, self.just_attached = &numbers[2 * self.size], True
        if not penalty.is_convex:
            self.tangent = np.repeat([[0], [0], [-np.inf], [np.inf]], self.size, axis=1)
            self.on_tangent = Solver(
                self.hessian.quadratic, ElasticNetKernel(self.tangent), factor, coef, self.meter
            )
            self.on_tangent.penalty.alpha = 1
            self.hessian.wasted = INFINITY  # coef may have gone back to an earlier solution

    def make_room(self, Py_ssize_t solutions, Py_ssize_t duals):
        """Have `follow` record so many solutions' intercepts, and so many dual points."""
        cdef Py_ssize_t count = self.datafit.n_outputs
        self.intercept_records = self.found_intercepts = np.empty((solutions, count))
        self.dual_records = self.found_duals = np.empty((duals, count * self.n_rows))

    def current_loss(self):
        """The loss at coef. The residual there is recorded as the only dual point."""
        self.make_room(1, 1)
        with nogil:
            self.refit()
            self.record_dual(0, self.datafit.residual)
        return self.loss

    def quadratic(self):
        """The quadratic that touches the loss at coef."""
        self.current_loss()
        with nogil:
            self.update_hessian()
            self.hessian.expand(self.coef, self.step)
        return self.hessian.quadratic

    cdef int predict(self, const double* coef, Py_ssize_t row, double* out) except -1 nogil:
        """The fit of coef and of a row of the intercepts."""
        cdef Py_ssize_t k, i, n = self.datafit.n
        cdef const double* roots = self.datafit.roots
        cdef double intercept
        for k in range(self.datafit.n_outputs):
            intercept = self.intercepts[row, k]
            for i in range(n):
                out[k * n + i] = intercept * roots[i]
        self.hessian.columns.add_all(coef, out)
        return self.meter.add(self.hessian.columns.pass_work)

    cdef inline void copy_intercepts(self, Py_ssize_t row, double* out) noexcept nogil:
        memcpy(out, &self.intercepts[row, 0], self.datafit.n_outputs * sizeof(double))

    cdef int evaluate(self) except -1 nogil:
        self.loss = self.datafit.evaluate(self.fit)
        self.objective = self.loss + self.penalty.value(self.coef)
        return self.meter.add(self.datafit.work)

    cdef int refit(self) except -1 nogil:
        self.predict(self.coef, LATEST, self.fit)
        return self.evaluate()

    cdef int start(self) except -1 nogil:
        """Bring the fit to coef, or go back to the last solution if Newton would crawl from it."""
        cdef double last_objective = self.objective
        if self.just_attached:  # the earlier fit may hold columns that have been dropped since
            self.just_attached = False
            self.predict(self.coef, LATEST, self.fit)
        else:
            self.hessian.columns.add_all(self.step, self.fit)
        self.evaluate()
        if self.earlier and not self.objective <= 2 * last_objective:
            memcpy(self.coef, self.earlier, self.size * sizeof(double))
            self.copy_intercepts(EARLIER, &self.intercepts[LATEST, 0])
            self.refit()
        return 0

    cdef double iteration_work(self) noexcept nogil:
        """About that of one more iteration, which finds the signs and the factor ready."""
        return 2 * self.hessian.columns.pass_work + self.datafit.work + 4 * self.size * self.size

    cdef bint update_hessian(self) except -1 nogil:
        """Renew it once the iterations that its age has cost would have paid for that."""
        cdef Py_ssize_t j
        cdef double support = 0, cost = 0
        if self.hessian.explicit:
            for j in range(self.size):
                support += self.coef[j] != 0
            cost = self.hessian.gram_work + support ** 3 / 12
        if self.hessian.wasted < cost and self.hessian.held:
            if not self.hessian.measured:
                self.hessian.measure()
            return False
        # The next one should last as long as this did, so it is made for the middle of that time.
        self.renew_ahead(min(self.age // 2, MOST_LEAD) if self.earlier and cost else 0)
        if self.factor is not None:
            if self.factor.count and self.age > 2 and self.penalty.is_convex:
                self.factor.credit += cost  # a new factor, too, will pay for itself
            self.factor.clear()
        self.age = 0
        self.meter.add(cost)
        return True

    cdef int renew_ahead(self, Py_ssize_t lead) except -1 nogil:
        """Take the weights of the fit that is forecast for so many alphas ahead."""
        cdef Py_ssize_t i
        if not lead:
            return self.hessian.renew()
        for i in range(self.length):
            self.spare_fit[i] = self.fit[i] + lead * (self.fit[i] - self.earlier_fit[i])
        self.datafit.evaluate(self.spare_fit)
        self.hessian.renew()
        return self.evaluate()

    cdef double take_step(self, Solver solver, double tol, double max_work) except -1 nogil:
        """Move to the quadratic's minimum, and set the dual point. Returns d'Hd."""
        cdef Py_ssize_t j
        memcpy(self.before, self.coef, self.size * sizeof(double))
        self.hessian.expand(self.coef, self.step)
        self.meter.add(self.hessian.columns.pass_work)
        solver.estimate_noise()
        solver.minimise(INNER_SHARE * tol, MAX_INNER, max_work)
        for j in range(self.size):
            self.step[j] = self.coef[j] - self.before[j]
        self.hessian.intercept_step(self.step, &self.intercepts[STEP, 0])
        for j in range(self.hessian.n_intercepts):
            self.intercepts[BEFORE, j] = self.intercepts[LATEST, j]
            self.intercepts[LATEST, j] += self.intercepts[STEP, j]
        self.fit, self.spare_fit = self.spare_fit, self.fit
        self.predict(self.coef, LATEST, self.fit)
        return self.hessian.predict(self.spare_fit, self.fit, self.dual_point)

    cdef int shorten_step(self, double share) except -1 nogil:
        cdef Py_ssize_t j
        for j in range(self.size):
            self.coef[j] = self.before[j] + share * self.step[j] if share else self.before[j]
        for j in range(self.hessian.n_intercepts):
            self.intercepts[LATEST, j] = self.intercepts[BEFORE, j] + (
                share * self.intercepts[STEP, j] if share else 0
            )
        return self.refit()

    cdef bint has_entrant(self) noexcept nogil:
        cdef Py_ssize_t j
        for j in range(self.size):
            if self.step[j] and not self.before[j]:
                return True
        return False

    cdef void take_tangent(self) noexcept nogil:
        """At a coefficient of 0, that is the penalty's slope just beside it."""
        cdef Py_ssize_t j
        cdef double slope
        for j in range(self.size):
            slope = fabs(self.penalty.piece(j, self.coef[j] or 1e-200).slope)
            self.tangent[0, j] = slope if slope < 1e100 else 1e100

    cdef double search(self, double limit) except -1 nogil:
        """Shorten the step until the objective is within the limit. Returns the share taken."""
        cdef double share = 1
        self.evaluate()
        while not self.objective <= limit and share:
            share = share / 2 if share > 1e-3 else share / 16 if share > 1e-100 else 0
            self.shorten_step(share)
        return share

    cdef double descend(self, double tol, double max_work, double* energy) except -1 nogil:
        """Take a step that does not raise the objective, and certify. Returns the share taken."""
        cdef double share, limit = self.objective * (1 + NOISE) + self.rounding()
        if not self.penalty.is_convex:
            return self.descend_locally(tol, max_work, limit, energy)
        energy[0] = self.take_step(self.solver, tol, max_work)
        share = self.search(limit)
        self.rounding_bound = self.rounding()
        self.bound(tol, 0)
        if self.gap <= tol:
            self.count_margin(tol)
        return share

    cdef double descend_locally(
        self, double tol, double max_work, double limit, double* energy
    ) except -1 nogil:
        cdef double share = 0, left = 0
        if not self.is_crawling:
            energy[0] = self.take_step(self.solver, tol, max_work)
            share, left = self.try_jump(limit, energy[0]), self.solver.worst_violation
        self.is_crawling = share > 0 and self.solver.gap > tol
        if not share:
            self.take_tangent()
            energy[0] = self.take_step(self.on_tangent, tol, max_work)
            share, left = self.search(limit), self.on_tangent.worst_violation
            self.solver.estimate_noise()  # in place of that of a step refused
            if share < 1:  # as along a direction that separates some rows, where steps stay long
                energy[0] = min(energy[0], self.worst_violation())
        self.rounding_bound = self.rounding()
        self.measure_stationarity(max(energy[0], left))
        return share

    cdef double try_jump(self, double limit, double energy) except -1 nogil:
        """The share of the step that is kept. Only an entrant, which no tangent could bring in, is
        worth shortening it for.
        """
        cdef double share = 1, before = self.objective
        self.evaluate()
        if self.objective <= limit:
            return 1
        while share > LEAST_JUMP and self.has_entrant():
            share /= 2 if share > 0.1 else 4
            self.shorten_step(share)
            if self.objective < before - LEAST_GAIN * share * energy:
                return share
        self.shorten_step(0)
        return 0

    cdef double worst_violation(self) except -1 nogil:
        """The energy of the longest step in one coefficient, and of the intercepts'."""
        cdef const double* score = &self.hessian.intercept_score[0]
        self.hessian.expand(self.coef, self.before)
        self.take_tangent()
        self.on_tangent.certify(0)
        return self.on_tangent.worst_violation + dot(score, score, self.hessian.n_intercepts)

    cdef double divergence(self, double scale) noexcept nogil:
        return self.datafit.divergence(self.dual_point, scale)

    cdef Solver inner(self):
        return self.solver

    cdef double rounding(self) noexcept nogil:
        """The loss's rounding error: from the fit's, and from what a perfect fit would score."""
        cdef double noise = self.solver.noise
        return noise * (sqrt(2 * self.loss) + noise) + DBL_EPSILON * self.datafit.saturated

    cdef void count_margin(self, double tol) noexcept nogil:
        """The Hessian's margin resists a step, which the dual point's true products do not show."""
        cdef Py_ssize_t j
        cdef const double* diagonal = self.solver.quadratic.diagonal
        cdef double* reaches = self.solver.targets
        cdef double margin, error, hidden = 0, padding = 0
        self.penalty.reaches(self.objective, reaches)
        for j in range(self.size):
            margin = self.hessian.margin(j)
            if margin > padding * diagonal[j]:
                padding = margin / diagonal[j]
            error = margin * fabs(self.step[j])
            if error * error > self.solver.noise ** 2 * diagonal[j]:
                hidden += error * reaches[j]
        self.solver.padding = padding
        if hidden:
            self.bound(tol, hidden)

    cdef int refuse_unbounded(self) except -1 nogil:
        """Raise if the step, in the coefficients that nothing holds back, could go on for ever."""
        cdef Py_ssize_t j
        cdef Piece piece
        cdef bint free = False
        cdef double uphill, largest
        self.penalty.locate(self.coef)
        for j in range(self.size):
            piece = self.penalty.piece(j, self.coef[j])
            if piece.slope or piece.curvature or (
                piece.high if self.step[j] > 0 else -piece.low
            ) < INFINITY:
                self.step[j] = 0
            free |= self.step[j] != 0
        if free:
            self.predict(self.step, STEP, self.spare_fit)
            uphill, largest = self.datafit.rise(self.spare_fit)
            if largest > 0.1 and uphill <= TRACE * largest:
                with gil:
                    self.refuse(self.memory[: self.size], uphill)
        return 0

    cdef Py_ssize_t minimise(
        self, double tol, Py_ssize_t max_iter, double max_work
    ) except -1 nogil:
        cdef Py_ssize_t iteration = 0, stalls = 0, polished = 0
        cdef double energy = INFINITY, least_gap = INFINITY, last_energy, objective, share, work
        cdef bint fresh, is_convex = self.penalty.is_convex
        cdef double polish = INFINITY if tol == 0 else self.polish if tol < ROUGH else 0
        polish += self.meter.work
        self.start()
        self.age, self.is_crawling = self.age + 1, False
        for iteration in range(1, max_iter + 1):
            fresh = self.update_hessian()
            work, objective, last_energy = self.meter.work, self.objective, energy
            share = self.descend(tol, max_work, &energy)
            if iteration == 1 and self.earlier and 10 * self.size < self.n_rows:
                if zigzags(self.coef, self.step, self.first_step, self.size) and self.age > YOUNG:
                    self.hessian.wasted = INFINITY
            if energy <= SETTLED * self.objective and (self.gap <= tol or tol == 0):
                break
            if self.gap <= tol:
                polished += 1
                if self.meter.work > polish or polished > MAX_POLISH or not is_convex:
                    break
            elif fresh and iteration > 1 and is_convex:
                self.refuse_unbounded()
            if self.objective < objective * (1 - NOISE) or self.gap < 0.9 * least_gap:
                stalls, least_gap = 0, min(least_gap, self.gap)
            else:
                stalls += 1
            if stalls == MAX_STALLS or self.meter.work > max_work:
                break
            work = self.meter.work - work if iteration > 1 else self.iteration_work()
            if share < 1 or energy > SLOW * last_energy:
                work *= INFINITY if stalls > 1 or polished or share < 0.1 else SLOW_STEPS
            if not is_convex:  # what X costs to read must not decide which minimum is reached
                work = 0 if energy < min(SLOW * last_energy, NEAR * self.loss) else INFINITY
            self.hessian.wasted += work
        if is_convex and self.hessian.is_blind(self.coef, self.solver.newton, self.step):
            self.gap = 1
        return iteration

    cdef double distance(self, double earlier, double latest, double ahead) noexcept nogil:
        """As classes separate, coefficients come to grow with the logarithm. Concave paths jump."""
        return log(ahead / latest) / log(latest / earlier) if self.penalty.is_convex else 0

    cdef void extrapolate(self, double* earlier, double distance) noexcept nogil:
        """Leaves in step how far the edges held coef back from the line, which the fit follows."""
        cdef Py_ssize_t j, count = self.datafit.n_outputs
        for j in range(self.size):
            self.before[j] = self.coef[j] + distance * (self.coef[j] - earlier[j])
        self.solver.extrapolate(earlier, distance)
        for j in range(self.size):
            self.step[j] = self.coef[j] - self.before[j]
        advance(&self.intercepts[LATEST, 0], &self.intercepts[EARLIER, 0], distance, count)
        advance(self.fit, self.earlier_fit, distance, self.length)
        self.earlier = earlier if distance else NULL

    cdef void record(self, Py_ssize_t k) noexcept nogil:
        self.copy_intercepts(LATEST, &self.intercept_records[k, 0])
        if k < self.dual_records.shape[0]:
            self.record_dual(k, self.dual_point)

    cdef void record_dual(self, Py_ssize_t row, const double* dual) noexcept nogil:
        """As X itself multiplies it. With intercepts, it is centred so X's means play no part."""
        cdef Py_ssize_t k, i, n = self.n_rows
        cdef const double* roots = self.datafit.roots
        cdef double* out = &self.dual_records[row, 0]
        cdef double total
        for k in range(self.datafit.n_outputs):
            total = dot(roots, dual, n) if self.hessian.n_intercepts else 0
            for i in range(n):
                out[k * n + i] = roots[i] * (dual[i] - total * roots[i])
            dual += self.datafit.n
