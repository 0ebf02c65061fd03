"""Newton's method on the active set: the coefficients at which the penalty is smooth.

Once the sweeps have found the signs, the objective is a quadratic on the active set, and one linear
solve lands on its minimum. The solve is by conjugate gradients, preconditioned by a Cholesky factor
when one pays for itself (a current factor ends it in one iteration) and by the diagonal otherwise.
"""

from libc.math cimport fabs
from libc.string cimport memset

from fastsparse._kernels.solvers.cholesky cimport DAMPING, PANEL, Factor, factor_work
from fastsparse._kernels.penalties.penalty cimport PenaltyKernel, Piece
from fastsparse._kernels.solvers.meter cimport Meter
from fastsparse._kernels.solvers.quadratics cimport Quadratic
from fastsparse._kernels.vectors cimport WIDTH, add_scaled, aligned, dot, round_up

import numpy as np

# A factor is built if it costs less than the iterations made without it, plus this many more.
cdef double ITERATIONS_SAVED = 40
cdef double STALE_ITERATIONS_SAVED = 4
cdef double ITERATION_OVERHEAD = 10_000

cdef Py_ssize_t MAX_CG_ITERATIONS = 500
cdef double SADDLE_STRIDE = 30  # a step that curves downward, over the loss's own step that way


cdef int update_factor(
    Factor factor, Quadratic quadratic, const double* shifts, Meter meter
) except -1 nogil:
    """Make a factor's members those with a shift. Any that stay keep their old one."""
    cdef Py_ssize_t place, j, count = 0, total = 0
    cdef Py_ssize_t[PANEL] entering
    for place in range(factor.length - 1, -1, -1):
        j = factor.members[place]
        if j >= 0 and shifts[j] == 0:
            factor.remove(j)
            meter.add(factor.count * factor.count / 4)
    for j in range(quadratic.size):
        total += shifts[j] != 0
    factor.reserve(total - factor.count)
    for j in range(quadratic.size):
        entering[count] = j
        count += shifts[j] != 0 and factor.places[j] < 0
        if count == PANEL or (count and factor.count + count == total):
            factor.append(quadratic, entering, count, shifts)
            meter.add(count * factor.count * factor.count / 4)
            count = 0
    return 0


cdef class Newton:
    def __init__(self, Quadratic quadratic, PenaltyKernel penalty, Factor factor, Meter meter):
        """factor is None unless the quadratic is a Gram matrix."""
        cdef Py_ssize_t size = round_up(quadratic.size, WIDTH)
        cdef double[::1] numbers = np.empty(17 * size + quadratic.state_size + WIDTH)
        cdef Py_ssize_t[::1] indices = np.empty(size + 1, np.intp)
        cdef double* free = aligned(&numbers[0])
        self.memory = numbers, indices
        self.quadratic, self.penalty, self.factor, self.meter = quadratic, penalty, factor, meter
        self.aided = self.factored = factor is not None
        if self.factored:
            factor.make_room(quadratic.size)
        self.active = &indices[0]
        # Indexed by coordinate.
        self.shifts, self.spread, self.trial_state = free, free + size, free + 17 * size
        # Indexed as the active set is.
        self.low, self.high, self.curvature = free + 2 * size, free + 3 * size, free + 4 * size
        self.correlation, self.residual = free + 5 * size, free + 6 * size
        self.direction, self.gram_direction = free + 7 * size, free + 8 * size
        self.search, self.gram_search = free + 9 * size, free + 10 * size
        self.preconditioned, self.gram_preconditioned = free + 11 * size, free + 12 * size
        self.times, self.edges = free + 13 * size, free + 14 * size
        self.hessian_search, self.inverses = free + 15 * size, free + 16 * size

    cdef int descend(
        self, double* coef, double noise, double forcing, double reach
    ) except -1 nogil:
        """Move toward the minimum on the active set, leaving the quadratic's state out of date.

        Correlations below noise (per unit of column norm) count as zero. An inexact solve cuts the
        correlation by the factor forcing. `step` explains reach.
        """
        cdef Py_ssize_t k, j
        cdef bint settled
        cdef Piece piece
        self.find_active_set(coef)
        self.follow_active_set(coef)
        self.quadratic.correlate(self.active, self.count, self.quadratic.state, self.correlation)
        while True:
            settled = True
            self.penalty.locate(coef)
            for k in range(self.count):
                j = self.active[k]
                piece = self.penalty.piece(j, coef[j])
                self.residual[k] = self.correlation[k] - piece.slope
                self.curvature[k] = piece.curvature + DAMPING * self.quadratic.diagonal[j]
                if self.residual[k] ** 2 <= noise * noise * self.quadratic.diagonal[j] / 4:
                    self.residual[k] = 0
                else:
                    settled = False
            self.prepare(coef)
            if settled:
                return 0
            self.find_direction(forcing)
            if not (self.step(coef, reach) and self.factored):  # else sweeps sort out the signs
                return 0

    cdef void find_active_set(self, const double* coef) noexcept nogil:
        cdef Py_ssize_t j, k = 0
        cdef Piece piece
        self.penalty.locate(coef)
        for j in range(self.quadratic.size):
            piece = self.penalty.piece(j, coef[j])
            self.shifts[j] = 0
            if piece.low < piece.high and self.quadratic.diagonal[j] > 0:
                self.active[k], self.low[k], self.high[k] = j, piece.low, piece.high
                self.curvature[k] = piece.curvature + DAMPING * self.quadratic.diagonal[j]
                self.shifts[j] = max(piece.curvature, 0.0) + DAMPING * self.quadratic.diagonal[j]
                k += 1
        self.count = k

    cdef int follow_active_set(self, const double* coef) except -1 nogil:
        """Bring the factor's members up to date, or rebuild it, if either is worth the work."""
        cdef Py_ssize_t k, j, place, count = 0
        cdef double update = 0, rebuild = factor_work(self.count), later
        cdef double iteration = <double>self.count * self.quadratic.size + ITERATION_OVERHEAD
        if self.factor is None:
            return 0
        self.stale = False
        for place in range(self.factor.length):
            j = self.factor.members[place]
            if j >= 0 and self.shifts[j] == 0:
                later = self.factor.length - place
                update += later * later
        for k in range(self.count):
            j, place = self.active[k], self.factor.places[self.active[k]]
            count += place < 0
            self.stale |= place >= 0 and (
                fabs(self.factor.shifts[place] - self.shifts[j])
                > 10 * DAMPING * self.quadratic.diagonal[j]
            )
        update += rebuild - factor_work(self.count - count)
        self.factored = min(update, rebuild) <= self.factor.credit + ITERATIONS_SAVED * iteration
        if not self.factored:
            return 0
        if rebuild < update or (
            self.stale and rebuild <= self.factor.credit + STALE_ITERATIONS_SAVED * iteration
        ):
            self.factor.clear()
            self.stale = False
        if not self.stale:
            self.factor.credit = 0
        for k in range(self.count):
            self.stale |= self.curvature[k] < self.shifts[self.active[k]]
        return update_factor(self.factor, self.quadratic, self.shifts, self.meter)

    cdef int find_direction(self, double forcing) except -1 nogil:
        """Solve (G + the penalty's Hessian) direction = residual, and keep G @ direction too.

        The coefficients are in the flexible form, which a preconditioner need not be symmetric for.
        """
        cdef Py_ssize_t k, iteration, count = self.count
        cdef double* search = self.search
        cdef double* gram_search = self.gram_search
        cdef double target, length, step_curvature, carry = 0, energy = 0
        for k in range(count):
            self.direction[k] = self.gram_direction[k] = search[k] = gram_search[k] = 0
        target = forcing * forcing * self.residual_size()
        for iteration in range(MAX_CG_ITERATIONS):
            self.precondition(iteration)
            if iteration:
                carry = -dot(self.preconditioned, self.hessian_search, count) / energy
            for k in range(count):
                search[k] = self.preconditioned[k] + carry * search[k]
                gram_search[k] = self.gram_preconditioned[k] + carry * gram_search[k]
            self.curve(search, gram_search, self.hessian_search)
            energy = dot(search, self.hessian_search, count)
            # Past a saddle of a concave penalty, creeping away would magnify rounding errors.
            step_curvature = energy
            if not energy > 0:
                step_curvature = dot(search, gram_search, count) / SADDLE_STRIDE
            if step_curvature <= 0 and iteration:
                break
            length = dot(self.residual, search, count) / step_curvature if step_curvature > 0 else 1
            add_scaled(self.direction, length, search, count)
            add_scaled(self.gram_direction, length, gram_search, count)
            if energy <= 0 or (self.factored and not self.stale):
                break
            add_scaled(self.residual, -length, self.hessian_search, count)
            if self.residual_size() <= target:
                break
        return 0

    cdef void multiply(self, const double* vector, double* out) noexcept nogil:
        """out = G @ vector, on the active set."""
        cdef Py_ssize_t k
        memset(self.spread, 0, self.quadratic.size * sizeof(double))
        memset(self.trial_state, 0, self.quadratic.state_size * sizeof(double))
        for k in range(self.count):
            self.spread[self.active[k]] = -vector[k]
        self.quadratic.move_all(self.spread, self.trial_state)
        self.quadratic.correlate(self.active, self.count, self.trial_state, out)

    cdef Py_ssize_t step(self, double* coef, double reach) noexcept nogil:
        """Move along the direction, and return how many coefficients left the active set.

        Stopping where the first one reaches the edge of its piece is sure to descend. Going on to
        the fraction reach of the step, with each stopped at its edge, sheds many at once; it is
        tried unless the step is longer than coef itself, as it is along a null direction.
        """
        cdef Py_ssize_t k, m, j, count = self.count, kept = 0
        cdef const double* products
        cdef double length = 1, edge, moved, coef_size = 0, step_size = 0
        self.find_exits(coef)
        for k in range(count):
            j = self.active[k]
            coef_size += self.quadratic.diagonal[j] * coef[j] * coef[j]
            step_size += self.quadratic.diagonal[j] * self.direction[k] * self.direction[k]
            length = min(length, self.times[k])
        if step_size <= coef_size:
            length = max(length, reach)
        length = self.shorten(length)
        add_scaled(self.correlation, -length, self.gram_direction, count)
        for k in range(count - 1, -1, -1):
            j, edge = self.active[k], self.edges[k]
            moved = coef[j] + length * self.direction[k]
            if self.times[k] > length and self.low[k] < moved < self.high[k]:
                coef[j] = moved
                continue
            coef[j], self.shifts[j] = edge, 0
            if self.factored:
                self.factor.remove(j)
                products = self.quadratic.products(j)
                for m in range(count):
                    self.correlation[m] -= (edge - moved) * products[self.active[m]]
        for k in range(count):
            j = self.active[k]
            self.active[kept], self.low[kept], self.high[kept] = j, self.low[k], self.high[k]
            self.correlation[kept] = self.correlation[k]
            kept += self.shifts[j] != 0
        self.count = kept
        return count - kept

    # The rest is what differs if the penalty couples its coordinates in groups.

    cdef int prepare(self, const double* coef) except -1 nogil:
        """Set up the preconditioner for the curvatures at coef."""
        cdef Py_ssize_t k, j
        for k in range(self.count):
            j = self.active[k]
            self.inverses[k] = 1 / (self.quadratic.diagonal[j] + self.shifts[j])
        return 0

    cdef double residual_size(self) noexcept nogil:
        """About twice what a sweep would gain from the residual."""
        cdef Py_ssize_t k
        cdef double size = 0
        for k in range(self.count):
            size += self.inverses[k] * self.residual[k] * self.residual[k]
        return size

    cdef int precondition(self, Py_ssize_t iteration) except -1 nogil:
        """Solve roughly for the residual, and multiply the result by G."""
        cdef Py_ssize_t k, count = self.count
        cdef double* out = self.preconditioned
        cdef double work = count * (count if self.factored else self.quadratic.column_work)
        if self.factored:
            self.factor.solve(self.active, count, self.residual, out)
            for k in range(count):  # the solve itself tells the product
                self.gram_preconditioned[k] = self.residual[k] - (
                    self.factor.shifts[self.factor.places[self.active[k]]] * out[k]
                )
        else:
            for k in range(count):
                out[k] = self.inverses[k] * self.residual[k]
            self.multiply(out, self.gram_preconditioned)
        if self.factor is not None and iteration >= self.factored:
            self.factor.credit += work
        return self.meter.add(work)

    cdef void curve(self, const double* vector, const double* product, double* out) noexcept nogil:
        """out = (G + the penalty's Hessian) @ vector, given the product G @ vector."""
        cdef Py_ssize_t k
        for k in range(self.count):
            out[k] = product[k] + self.curvature[k] * vector[k]

    cdef void find_exits(self, const double* coef) noexcept nogil:
        """The edge that each coefficient is heading for, and the share of the step to reach it."""
        cdef Py_ssize_t k
        for k in range(self.count):
            self.edges[k] = self.high[k] if self.direction[k] > 0 else self.low[k]
            self.times[k] = fabs((self.edges[k] - coef[self.active[k]]) / self.direction[k])

    cdef double shorten(self, double length) noexcept nogil:
        """The share of the step, up to length, for which the quadratic model can be trusted."""
        return length
