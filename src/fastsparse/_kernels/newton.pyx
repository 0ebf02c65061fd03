"""Newton's method on the *face*: the coefficients at which the penalty is smooth.

Once the sweeps have found the signs, the objective is a quadratic on the face, and one linear solve
lands on its minimum. The solve is by conjugate gradients, preconditioned by a Cholesky factor when
one pays for itself (a current factor ends it in one iteration) and by the diagonal otherwise.
"""

from libc.math cimport fabs
from libc.string cimport memset

from fastsparse._kernels.factor cimport DAMPING, Factor
from fastsparse._kernels.penalties cimport Penalty, Piece
from fastsparse._kernels.quadratics cimport GramQuadratic, Quadratic
from fastsparse._kernels.vectors cimport WIDTH, add_scaled, aligned, dot, round_up

import numpy as np

# A factor is built if it costs less than the iterations made without it, plus this many more.
cdef double ITERATIONS_SAVED = 40
cdef double STALE_ITERATIONS_SAVED = 4
cdef double REBUILDS_SAVED = 20
cdef Py_ssize_t EASY_ITERATIONS = 40  # with blocks, only iterations beyond these call for a factor
cdef double ITERATION_OVERHEAD = 10_000

cdef double CHECKPOINT_WORK = 1e8  # about 10 ms
cdef Py_ssize_t MAX_CG_ITERATIONS = 500


cdef class Meter:
    """Counts work, in numbers read, so that no choice depends on the clock."""

    def __init__(self, checkpoint):
        """checkpoint is called now and then, and raises to stop the solver."""
        self.checkpoint = checkpoint

    cdef int add(self, double work) except -1 nogil:
        self.work += work
        if self.work > self.checked + CHECKPOINT_WORK:
            self.checked = self.work
            with gil:
                self.checkpoint()
        return 0


cdef inline double factor_work(double count) noexcept nogil:
    return count * count * count / 12


cdef class Newton:
    def __init__(self, Quadratic quadratic, Penalty penalty, Factor factor, Meter meter):
        """factor is None unless the quadratic is a Gram matrix."""
        cdef Py_ssize_t size = round_up(quadratic.size, WIDTH)
        cdef double[::1] numbers = np.empty(19 * size + quadratic.state_size + WIDTH)
        cdef Py_ssize_t[::1] indices = np.empty(2 * size + 1, np.intp)
        cdef double* free = aligned(&numbers[0])
        self.memory = numbers, indices
        self.quadratic, self.penalty, self.factor, self.meter = quadratic, penalty, factor, meter
        self.factored = factor is not None
        if self.factored:
            factor.make_room(quadratic.size)
        self.face, self.entering = &indices[0], &indices[size]
        # Indexed by coordinate.
        self.shifts, self.spread, self.trial_state = free, free + size, free + 19 * size
        # Indexed as the face is.
        self.low, self.high, self.curvature = free + 2 * size, free + 3 * size, free + 4 * size
        self.gradient, self.residual = free + 5 * size, free + 6 * size
        self.direction, self.gram_direction = free + 7 * size, free + 8 * size
        self.search, self.gram_search = free + 9 * size, free + 10 * size
        self.preconditioned, self.bent = free + 11 * size, free + 12 * size
        self.times, self.edges = free + 13 * size, free + 14 * size
        self.radials, self.inverses = free + 15 * size, free + 16 * size
        # Indexed by block.
        self.overlaps, self.gains = free + 17 * size, free + 18 * size

    cdef int descend(
        self, double* coef, double noise, double forcing, double reach
    ) except -1 nogil:
        """Move coef toward the minimum on its face, leaving the quadratic's state out of date.

        Gradients below noise (per unit of column norm) count as zero. An inexact solve cuts the
        gradient by the factor forcing. `step` explains reach.
        """
        cdef Py_ssize_t k, j, left = 1
        cdef bint settled
        cdef Piece piece
        self.find_face(coef)
        if self.factor is not None:
            self.follow_face(coef)
        for k in range(self.count):
            self.gradient[k] = self.quadratic.gradient(self.face[k], self.quadratic.state)
        while left:
            settled = True
            self.penalty.locate(coef)
            for k in range(self.count):
                j = self.face[k]
                piece = self.penalty.piece(j, coef[j])
                self.residual[k] = self.gradient[k] - piece.slope
                self.curvature[k] = piece.curvature + DAMPING * self.quadratic.diagonal[j]
                self.radials[k] = self.penalty.radial(j, coef[j]) if self.penalty.labels else 0
                if self.residual[k] ** 2 <= noise * noise * self.quadratic.diagonal[j] / 4:
                    self.residual[k] = 0
                else:
                    settled = False
            if settled:
                break
            self.find_direction(forcing)
            left = self.step(coef, reach)
            self.stale |= left > 0 and self.penalty.labels != NULL
            if not self.factored:  # sweeps are then the cheaper way to sort out the signs
                break
        return 0

    cdef void find_face(self, const double* coef) noexcept nogil:
        cdef Py_ssize_t j, k = 0
        cdef Piece piece
        self.penalty.locate(coef)
        for j in range(self.quadratic.size):
            piece = self.penalty.piece(j, coef[j])
            self.shifts[j] = 0
            if piece.low < piece.high and self.quadratic.diagonal[j] > 0:
                self.face[k], self.low[k], self.high[k] = j, piece.low, piece.high
                self.curvature[k] = piece.curvature + DAMPING * self.quadratic.diagonal[j]
                self.shifts[j] = max(piece.curvature, 0.0) + DAMPING * self.quadratic.diagonal[j]
                k += 1
        self.count = k

    cdef int follow_face(self, const double* coef) except -1 nogil:
        """Bring the factor's members up to date, or rebuild it, if either is worth the work."""
        cdef Py_ssize_t k, j, place, batch, count = 0
        cdef double update = 0, rebuild = factor_work(self.count), later
        cdef double iteration = <double>self.count * self.quadratic.size + ITERATION_OVERHEAD
        self.stale = False
        for place in range(self.factor.length):
            j = self.factor.members[place]
            if j >= 0 and self.shifts[j] == 0:
                later = self.factor.length - place
                update += later * later
        for k in range(self.count):
            j, place = self.face[k], self.factor.places[self.face[k]]
            count += place < 0
            self.stale |= place >= 0 and (
                fabs(self.factor.shifts[place] - self.shifts[j])
                > 10 * DAMPING * self.quadratic.diagonal[j]
            )
        update += rebuild - factor_work(self.count - count)
        self.factored = min(update, rebuild) <= self.factor.credit + ITERATIONS_SAVED * iteration
        if self.penalty.labels:  # the Hessian moves on, so rebuilding must be cheap or necessary
            self.factor.needed |= rebuild <= self.factor.credit
            self.factored = self.factor.needed or rebuild <= REBUILDS_SAVED * iteration
        if not self.factored:
            return 0
        if rebuild < update or (
            self.stale and rebuild <= self.factor.credit + STALE_ITERATIONS_SAVED * iteration
        ):
            self.factor.clear()
            self.stale = False
        if not self.stale:
            self.factor.credit = 0
        for place in range(self.factor.length - 1, -1, -1):
            j = self.factor.members[place]
            if j >= 0 and self.shifts[j] == 0:
                self.factor.remove(j)
                self.meter.add(iteration / 4)
        count = 0
        for k in range(self.count):
            self.entering[count] = self.face[k]
            count += self.factor.places[self.face[k]] < 0
            self.stale |= self.curvature[k] < self.shifts[self.face[k]]
        if self.penalty.labels:  # the old members' radials are gone, so only new ones are coupled
            self.stale |= count < self.count
            memset(self.spread, 0, self.quadratic.size * sizeof(double))
            for k in range(count):
                j = self.entering[k]
                self.spread[j] = self.penalty.radial(j, coef[j])
        self.factor.reserve(count)
        for k in range((count + 63) // 64):
            batch = min(64, count - 64 * k)
            self.factor.append(
                <GramQuadratic>self.quadratic, self.entering + 64 * k, batch, self.shifts,
                self.spread, self.penalty.labels,
            )
            self.meter.add(batch * iteration / 4)
        return 0

    cdef int find_direction(self, double forcing) except -1 nogil:
        """Solve (G + the penalty's Hessian) direction = residual, and keep G @ direction too."""
        cdef Py_ssize_t k, iteration, count = self.count
        cdef double* residual = self.residual
        cdef double* search = self.search
        cdef double* gram_search = self.gram_search
        cdef double* preconditioned = self.preconditioned
        cdef const double* diagonal = self.quadratic.diagonal
        cdef double size, target = 0, overlap, last_overlap = 0, carry, bend, length
        cdef double work = count * (count if self.factored else self.quadratic.column_work)
        cdef const Py_ssize_t* labels = self.penalty.labels
        cdef Py_ssize_t free = 1 if self.factored else EASY_ITERATIONS if labels else 0
        for k in range(count):
            self.direction[k] = self.gram_direction[k] = search[k] = gram_search[k] = 0
            self.inverses[k] = 1 / (diagonal[self.face[k]] + self.shifts[self.face[k]])
        if labels:
            for k in range(count):
                self.bent[k] = self.inverses[k] * self.radials[k]
            self.sum_by_block(self.bent, self.gains)
        for iteration in range(MAX_CG_ITERATIONS):
            self.precondition()
            size = dot(residual, preconditioned, count)
            if iteration == 0:
                target = forcing * forcing * size
            elif size <= target:
                break
            if self.factored:
                self.factor.solve(self.face, count, residual, preconditioned)
            overlap = dot(residual, preconditioned, count)
            carry = overlap / last_overlap if iteration else 0
            last_overlap = overlap
            for k in range(count):
                search[k] = preconditioned[k] + carry * search[k]
            if self.factored and not labels:  # the solve itself tells G @ preconditioned
                for k in range(count):
                    gram_search[k] = carry * gram_search[k] + residual[k] - (
                        self.factor.shifts[self.factor.places[self.face[k]]] * preconditioned[k]
                    )
            else:
                self.multiply(search, gram_search)
            self.meter.add(work)
            if self.factor is not None and iteration >= free:
                self.factor.credit += work
            for k in range(count):
                self.bent[k] = gram_search[k] + self.curvature[k] * search[k]
            if labels:
                self.sum_by_block(search, self.overlaps)
                for k in range(count):
                    self.bent[k] -= self.radials[k] * self.overlaps[labels[self.face[k]]]
            bend = dot(search, self.bent, count)
            if bend <= 0 and iteration:
                break
            length = overlap / bend if bend > 0 else 1
            add_scaled(self.direction, length, search, count)
            add_scaled(self.gram_direction, length, gram_search, count)
            if bend <= 0 or (self.factored and not self.stale):
                break
            add_scaled(residual, -length, self.bent, count)
        return 0

    cdef void sum_by_block(self, const double* vector, double* out) noexcept nogil:
        """Each block's product of the radials with a vector on the face."""
        cdef Py_ssize_t k
        memset(out, 0, self.quadratic.size * sizeof(double))
        for k in range(self.count):
            out[self.penalty.labels[self.face[k]]] += self.radials[k] * vector[k]

    cdef void precondition(self) noexcept nogil:
        """Solve for the residual with G cut to its diagonal; blocks by Sherman and Morrison."""
        cdef Py_ssize_t k, h
        for k in range(self.count):
            self.preconditioned[k] = self.inverses[k] * self.residual[k]
        if self.penalty.labels:
            self.sum_by_block(self.preconditioned, self.overlaps)
            for k in range(self.count):
                h = self.penalty.labels[self.face[k]]
                self.preconditioned[k] += (
                    self.inverses[k] * self.radials[k] * self.overlaps[h]
                    / max(1 - self.gains[h], DAMPING)
                )

    cdef void multiply(self, const double* vector, double* out) noexcept nogil:
        """out = G @ vector, on the face."""
        cdef Py_ssize_t k
        memset(self.spread, 0, self.quadratic.size * sizeof(double))
        memset(self.trial_state, 0, self.quadratic.state_size * sizeof(double))
        for k in range(self.count):
            self.spread[self.face[k]] = -vector[k]
        self.quadratic.move_all(self.spread, self.trial_state)
        for k in range(self.count):
            out[k] = self.quadratic.gradient(self.face[k], self.trial_state)

    cdef Py_ssize_t step(self, double* coef, double reach) noexcept nogil:
        """Move along the direction, and return how many coefficients left the face.

        Stopping where the first one reaches the edge of its piece is sure to descend. Going on to
        the fraction reach of the step, with each stopped at its edge, sheds many at once; it is
        tried unless the step is longer than coef itself, as it is along a null direction.
        """
        cdef Py_ssize_t k, m, j, count = self.count, kept = 0
        cdef double length = 1, edge, moved, coef_size = 0, step_size = 0
        cdef const double* products
        for k in range(count):
            j = self.face[k]
            self.edges[k] = self.high[k] if self.direction[k] > 0 else self.low[k]
            self.times[k] = fabs((self.edges[k] - coef[j]) / self.direction[k])
            coef_size += self.quadratic.diagonal[j] * coef[j] * coef[j]
            step_size += self.quadratic.diagonal[j] * self.direction[k] * self.direction[k]
        self.penalty.find_exits(self.face, count, coef, self.direction, self.times, self.edges)
        for k in range(count):
            length = min(length, self.times[k])
        if self.penalty.labels:  # the objective is not quadratic, so even a clear step may be long
            length = min(length, reach)
        if step_size <= coef_size:
            length = max(length, reach)
        add_scaled(self.gradient, -length, self.gram_direction, count)
        for k in range(count - 1, -1, -1):
            j, edge = self.face[k], self.edges[k]
            moved = coef[j] + length * self.direction[k]
            if self.times[k] > length and self.low[k] < moved < self.high[k]:
                coef[j] = moved
                continue
            coef[j], self.shifts[j] = edge, 0
            if self.factored:
                self.factor.remove(j)
                products = &(<GramQuadratic>self.quadratic).gram[j, 0]
                for m in range(count):
                    self.gradient[m] -= (edge - moved) * products[self.face[m]]
        for k in range(count):
            j = self.face[k]
            self.face[kept], self.low[kept], self.high[kept] = j, self.low[k], self.high[k]
            self.gradient[kept] = self.gradient[k]
            kept += self.shifts[j] != 0
        self.count = kept
        return count - kept
