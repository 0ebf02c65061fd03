"""Newton's method for a group penalty, whose Hessian moves too fast for one factor to follow it.

A group's norm is stiff across its own direction, and flat along that *radial* one. So the
preconditioner has two levels. The first takes the penalty's stiffness in all directions, with the
diagonal of G or, if that is not enough, a factor of G on the columns, which all outputs share. The
second solves along the radials, where the problem is a lasso with a column for each group. Radials
turn slowly along a path, so that a factor of their Gram matrix lasts.
"""

from libc.math cimport INFINITY, sqrt
from libc.string cimport memcpy

from fastsparse._kernels.factor cimport DAMPING, Factor, factor_work
from fastsparse._kernels.groups cimport GroupNet
from fastsparse._kernels.newton cimport Meter, Newton
from fastsparse._kernels.quadratics cimport (
    DenseQuadratic, GramQuadratic, Quadratic, StackedQuadratic
)
from fastsparse._kernels.vectors cimport add_products, add_scaled, mirror

import numpy as np

from fastsparse._arrays import aligned_zeros

# A factor is first built if it costs less than the iterations made without it, plus this many
# products with G. For the columns' factor, only a solve's iterations beyond the easy ones count.
cdef double RADIAL_PRODUCTS = 40
cdef double COLUMN_PRODUCTS = 10
cdef double WHOLE_PRODUCTS = 20
cdef double STALE_PRODUCTS = 4
cdef double WHOLE_SHARE = 1
cdef Py_ssize_t EASY_ITERATIONS = 30
cdef double REBUILD_SHARE = 0.2  # of the iterations' work, spent on keeping each factor fresh
cdef double PRODUCT_OVERHEAD = 2000

# The share of G's diagonal in the first level, if the second is there. With more columns than
# rows most directions meet no curvature but the penalty's, and a small share keeps them together.
cdef double DIAGONAL_SHARE = 0.1
cdef double RADIAL_DAMPING = 1e-6  # of the diagonal: old radials may be wrongly dependent
cdef Py_ssize_t BAND = 64  # rows of the radials' Gram matrix between checkpoints


cdef class CoupledGram(Quadratic):
    """G - radials radials' within each block, for a factor to read."""

    def __init__(self, Quadratic quadratic, GroupNet groups):
        self.quadratic, self.groups, self.radials = quadratic, groups, np.zeros(quadratic.size)
        self.allocate(quadratic.size, quadratic.size)

    cdef const double* products(self, Py_ssize_t j) noexcept nogil:
        cdef Py_ssize_t k, i, h = self.groups.labels[j]
        memcpy(self.state, self.quadratic.products(j), self.size * sizeof(double))
        for k in range(self.groups.starts[h], self.groups.starts[h + 1]):
            i = self.groups.members[k]
            self.state[i] -= self.radials[i] * self.radials[j]
        return self.state


cdef class BlockNewton(Newton):
    def __init__(self, Quadratic quadratic, GroupNet penalty, Factor factor, Meter meter):
        """It keeps factors of its own, so that the given one only shows a Gram matrix."""
        cdef Py_ssize_t size = quadratic.size
        super().__init__(quadratic, penalty, None, meter)
        self.groups, self.explicit = penalty, factor is not None
        self.aided = self.explicit
        self.shared, self.n_outputs = quadratic, 1
        self.sources, self.outputs = np.arange(size), np.zeros(size, np.intp)
        if isinstance(quadratic, StackedQuadratic):
            stack = <StackedQuadratic>quadratic
            self.shared, self.n_outputs = stack.shared, stack.n_outputs
            self.sources, self.outputs = stack.sources, stack.outputs
        self.radial_factor, self.column_factor = Factor(), Factor()
        self.factor, self.coupled = Factor(), CoupledGram(quadratic, penalty)
        self.factor.make_room(size)
        self.radial_factor.make_room(penalty.count)
        self.column_factor.make_room(self.shared.size)
        self.radial_gram_work = INFINITY
        if self.explicit:
            self.radial_gram_work = 2.0 * (size + penalty.count) * self.shared.size
        elif isinstance(self.shared, DenseQuadratic):
            self.radial_gram_work = quadratic.state_size * (size + penalty.count ** 2 / 5.0)
        self.radial_gram_work += 20 * PRODUCT_OVERHEAD
        self.owners, self.positions, self.blocks, self.columns, self.ranks = np.empty(
            (5, size), np.intp
        )
        self.units, self.radials, self.rescales = np.empty((3, size))
        self.smoothing, self.correction, self.gram_correction = np.empty((3, size))
        self.sums, self.gains = np.empty((2, penalty.count))
        self.radial_diagonal, self.radial_shifts = np.empty((2, penalty.count))
        self.column_shifts = np.empty(self.shared.size)
        self.right = np.empty(self.n_outputs * self.shared.size)

    cdef void sum_by_block(self, const double* weights, const double* vector) noexcept nogil:
        cdef Py_ssize_t k
        self.sums[:] = 0
        for k in range(self.count):
            self.sums[self.owners[k]] += weights[k] * vector[k]

    cdef int prepare(self, const double* coef) except -1 nogil:
        """Each block's Hessian is diag(curvature) - radials radials'; units is its direction."""
        cdef Py_ssize_t k, j, h
        cdef double square, diagonal
        self.radial_diagonal[:] = 0
        self.radial_shifts[:] = 0
        self.gains[:] = 0
        for k in range(self.count):
            j = self.face[k]
            h = self.owners[k] = self.groups.labels[j]
            square, diagonal = self.groups.scales[j] ** 2, self.quadratic.diagonal[j]
            self.units[k] = coef[j] / self.groups.norms[h] if self.groups.norms[h] else 0
            self.radials[k] = sqrt(self.groups.bends[h]) * square * self.units[k]
            self.curvature[k] *= 1 + DAMPING  # which covers the rounding of that difference
            self.inverses[k] = 1 / (diagonal + self.curvature[k])
            self.smoothing[k] = 1 / (DIAGONAL_SHARE * diagonal + self.curvature[k])
            square = self.units[k] ** 2
            self.radial_diagonal[h] += square * diagonal
            self.radial_shifts[h] += square * self.groups.alpha * self.groups.l2[j]
        self.n_blocks = 0
        for h in range(self.groups.count):
            if self.radial_diagonal[h]:
                self.radial_shifts[h] += RADIAL_DAMPING * self.radial_diagonal[h]
                self.radial_diagonal[h] += self.radial_shifts[h]
                diagonal = self.radial_diagonal[h]
                self.gains[h] = 1 / diagonal - 1 / (diagonal + self.groups.bends[h])
                self.n_blocks += 1
        self.product_work = PRODUCT_OVERHEAD + self.count * self.quadratic.column_work
        if self.alpha != self.groups.alpha:
            self.alpha, self.iterations = self.groups.alpha, 0
        self.review_factor(True)
        if not self.factored:
            self.review_radial_factor(True)
            self.review_column_factor(True)
        return 0

    cdef int follow_face(self, const double* coef) except -1 nogil:
        return 0

    cdef int review_factor(self, bint moved) except -1 nogil:
        cdef Py_ssize_t k, j
        cdef double spare = STALE_PRODUCTS if self.factored else WHOLE_PRODUCTS
        self.stale = True
        spare *= moved * self.product_work
        if self.explicit and factor_work(self.count) <= WHOLE_SHARE * self.factor.credit + spare:
            self.stale = not moved
            self.factor.clear()
            self.factor.credit, self.factored, moved = 0, True, True
        if not (moved and self.factored):
            return 0
        self.coupled.radials[:] = 0
        for k in range(self.count):
            j = self.face[k]
            if self.factor.places[j] < 0:  # the old members' radials are gone
                self.coupled.radials[j], self.shifts[j] = self.radials[k], self.curvature[k]
                self.coupled.diagonal[j] = self.quadratic.diagonal[j] - self.radials[k] ** 2
        return self.update(self.factor, self.coupled, self.shifts)

    cdef int review_radial_factor(self, bint moved) except -1 nogil:
        """Build or rebuild it if that is due, and follow the face if that has moved."""
        cdef Py_ssize_t h
        cdef double cost = self.radial_gram_work + factor_work(self.n_blocks)
        if cost <= (
            REBUILD_SHARE * self.radial_factor.credit if self.two_level
            else self.radial_factor.credit + RADIAL_PRODUCTS * self.product_work
        ):
            with gil:
                self.measure_radials()
            self.radial_factor.clear()
            self.radial_factor.credit, self.two_level, moved = 0, True, True
            self.aided = True
        if not (moved and self.two_level):
            return 0
        self.n_blocks = 0
        for h in range(self.groups.count):
            self.sums[h] = self.radial_shifts[h] if self.radial_gram.diagonal[h] else 0
            self.blocks[self.n_blocks] = h
            self.n_blocks += self.sums[h] != 0
        return self.update(self.radial_factor, self.radial_gram, &self.sums[0])

    cdef int measure_radials(self) except -1:
        """Form the radials' Gram matrix. A block at zero would enter along its gradient."""
        cdef Py_ssize_t k, j, h, i, first, count = self.groups.count, size = self.quadratic.size
        cdef Py_ssize_t n = self.shared.size if self.explicit else self.quadratic.state_size
        cdef double[::1] units = np.zeros(size)
        cdef double[:, ::1] gram = aligned_zeros(count, count)
        cdef double[:, ::1] rows = aligned_zeros(self.n_outputs + 1 if self.explicit else count, n)
        cdef Py_ssize_t[::1] labels = np.zeros(n, np.intp)
        cdef const double* products
        cdef double* total = &rows[self.n_outputs if self.explicit else 0, 0]
        cdef double* partner
        with nogil:
            self.sums[:] = 0
            for j in range(size):
                h = self.groups.labels[j]
                if self.radial_diagonal[h] == 0:
                    units[j] = self.quadratic.gradient(j, self.quadratic.state)
                    units[j] /= self.groups.scales[j] ** 2
                    self.sums[h] += (self.groups.scales[j] * units[j]) ** 2
            for j in range(size):
                units[j] /= sqrt(self.sums[self.groups.labels[j]]) if units[j] else 1
            for k in range(self.count):
                if self.radial_diagonal[self.owners[k]]:
                    units[self.face[k]] = self.units[k]
            if self.explicit:
                for j in range(size):
                    rows[self.outputs[j], self.sources[j]] = units[j]
                    labels[self.sources[j]] = self.groups.labels[j]
                for h in range(count):
                    for i in range(n):
                        total[i] = 0
                    for k in range(self.groups.starts[h], self.groups.starts[h + 1]):
                        j = self.groups.members[k]
                        products = self.shared.products(self.sources[j])
                        partner = &rows[self.outputs[j], 0]
                        for i in range(n):
                            total[i] += units[j] * products[i] * partner[i]
                    for i in range(n):
                        gram[h, labels[i]] += total[i]
                self.meter.add(self.radial_gram_work)
            else:
                for j in range(size):
                    self.quadratic.move(j, units[j], &rows[self.groups.labels[j], 0])
                for k in range((count + BAND - 1) // BAND):
                    first = k * BAND
                    i = min(BAND, count - first)
                    add_products(
                        &rows[first, 0], rows.shape[1], i, &rows[0, 0], rows.shape[1], first + i,
                        rows.shape[1], &gram[first, 0], gram.shape[1], first,
                    )
                    self.meter.add(i * (first + i) * n / 2.5)
                mirror(&gram[0, 0], gram.shape[1], 0, count, True)
        self.radial_gram = GramQuadratic(gram, np.zeros(count), 0)
        return 0

    cdef int review_column_factor(self, bint moved) except -1 nogil:
        cdef Py_ssize_t k, c
        cdef double shift, cost = factor_work(self.count / self.n_outputs) + PRODUCT_OVERHEAD
        if self.explicit and self.n_outputs > 1 and cost <= (
            REBUILD_SHARE * self.column_factor.credit if self.column_factor.count
            else self.column_factor.credit + COLUMN_PRODUCTS * self.product_work
        ):
            self.column_factor.clear()
            self.column_factor.credit = 0
        elif not (moved and self.column_factor.count):
            return 0
        self.column_shifts[:] = 0
        self.n_columns = 0
        for k in range(self.count):
            c = self.sources[self.face[k]]
            if self.column_shifts[c] == 0:
                self.columns[self.n_columns], self.ranks[c] = c, self.n_columns
                self.column_shifts[c] = self.curvature[k]
                self.n_columns += 1
        self.update(self.column_factor, self.shared, &self.column_shifts[0])
        for k in range(self.count):
            c = self.sources[self.face[k]]
            self.positions[k] = self.outputs[self.face[k]] * self.n_columns + self.ranks[c]
            shift = self.column_factor.shifts[self.column_factor.places[c]]
            self.rescales[k] = sqrt((self.shared.diagonal[c] + shift) * self.inverses[k])
        return 0

    cdef double residual_size(self) noexcept nogil:
        cdef Py_ssize_t h
        cdef double size = Newton.residual_size(self)
        self.sum_by_block(&self.units[0], self.residual)
        for h in range(self.groups.count):
            size += self.gains[h] * self.sums[h] ** 2
        return size

    cdef int precondition(self, Py_ssize_t iteration) except -1 nogil:
        cdef Py_ssize_t k, count = self.count
        cdef double* out = self.preconditioned
        cdef double work = self.product_work * (1 + self.two_level)
        self.iterations += 1
        if iteration:
            self.review_factor(False)
        if self.factored:
            self.factor.solve(self.face, count, self.residual, out)
            self.multiply(out, self.gram_preconditioned)
            self.factor.credit += (iteration > 0) * 2 * self.product_work
            return self.meter.add(2 * self.product_work)
        self.review_radial_factor(False)
        self.review_column_factor(False)
        cdef const double* inverses = &self.smoothing[0] if self.two_level else self.inverses
        if self.two_level and iteration == 0:
            for k in range(count):
                out[k] = self.gram_preconditioned[k] = 0
        else:
            if self.column_factor.count:
                self.solve_by_column()
                work += self.product_work
            else:
                for k in range(count):
                    out[k] = self.residual[k] * inverses[k]
            if not self.two_level:
                self.sum_by_block(&self.units[0], self.residual)
                for k in range(count):
                    out[k] += self.units[k] * self.gains[self.owners[k]] * self.sums[self.owners[k]]
            self.multiply(out, self.gram_preconditioned)
        if self.two_level:
            self.solve_radially()
        self.radial_factor.credit += work
        if self.iterations > EASY_ITERATIONS:
            self.factor.credit += work
        if self.column_factor.count or self.iterations > EASY_ITERATIONS:
            self.column_factor.credit += work
        return self.meter.add(work)

    cdef void solve_by_column(self) noexcept nogil:
        """Solve with the columns' factor, rescaled to the diagonal that it would have now."""
        cdef Py_ssize_t k
        cdef double* right
        self.right[:] = 0
        for k in range(self.count):
            self.right[self.positions[k]] = self.rescales[k] * self.residual[k]
        for k in range(self.n_outputs):
            right = &self.right[k * self.n_columns]
            self.column_factor.solve(&self.columns[0], self.n_columns, right, right)
        for k in range(self.count):
            self.preconditioned[k] = self.rescales[k] * self.right[self.positions[k]]

    cdef void solve_radially(self) noexcept nogil:
        """Add the move along the radials that removes what the first level left there."""
        cdef Py_ssize_t k, h, count = self.count
        cdef double* left = &self.correction[0]
        cdef double* right = &self.right[0]
        self.curve(self.preconditioned, self.gram_preconditioned, left)
        add_scaled(left, -1, self.residual, count)
        self.sum_by_block(&self.units[0], left)
        for k in range(self.n_blocks):
            right[k] = self.sums[self.blocks[k]]
        self.radial_factor.solve(&self.blocks[0], self.n_blocks, right, right)
        for h in range(self.groups.count):
            self.sums[h] *= self.gains[h]
        for k in range(self.n_blocks):
            self.sums[self.blocks[k]] = right[k]
        for k in range(count):
            self.correction[k] = -self.units[k] * self.sums[self.owners[k]]
        self.multiply(&self.correction[0], &self.gram_correction[0])
        add_scaled(self.preconditioned, 1, &self.correction[0], count)
        add_scaled(self.gram_preconditioned, 1, &self.gram_correction[0], count)

    cdef void curve(self, const double* vector, const double* product, double* out) noexcept nogil:
        cdef Py_ssize_t k
        Newton.curve(self, vector, product, out)
        self.sum_by_block(&self.radials[0], vector)
        for k in range(self.count):
            out[k] -= self.radials[k] * self.sums[self.owners[k]]

    cdef double longest_step(self, const double* coef, double reach) noexcept nogil:
        """The objective is not quadratic, so even a clear step may be too long.

        A group leaves the face when the step would turn it back through zero.
        """
        cdef Py_ssize_t k, h
        cdef double inward, norm
        self.sum_by_block(&self.radials[0], self.direction)
        for k in range(self.count):
            h = self.owners[k]
            inward, norm = -self.sums[h], self.groups.norms[h] * sqrt(self.groups.bends[h])
            if inward * self.times[k] > norm > 0:
                self.times[k], self.edges[k] = norm / inward, 0
        return reach
