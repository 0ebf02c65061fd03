"""Newton's method for a group penalty, whose Hessian moves too fast for one factor to follow it.

A group's norm is curved across its own direction, and flat along that *radial* one. So the
preconditioner has two levels. The first takes that curvature in all directions, with G cut to its
diagonal or, if several outputs share G, whole. The second solves along the radials, where the
problem is a lasso with a column for each group. Radials turn slowly along a path, so their factor
lasts. A factor of the whole Hessian takes over where it is cheap, or the levels do not suffice.
"""

from libc.math cimport sqrt
from libc.string cimport memcpy

from fastsparse._kernels.solvers.cholesky cimport DAMPING, Factor, factor_work
from fastsparse._kernels.penalties.group_lasso cimport GroupLassoKernel
from fastsparse._kernels.solvers.group_preconditioners cimport (
    ColumnPreconditioner, RadialPreconditioner
)
from fastsparse._kernels.solvers.active_set_newton cimport Newton, update_factor
from fastsparse._kernels.solvers.meter cimport Meter
from fastsparse._kernels.solvers.quadratics cimport Quadratic, StackedQuadratic
from fastsparse._kernels.vectors cimport add_scaled, dot

import numpy as np

# Each factor is built at once if it costs less than so many products with G. Else iterations must
# pay for it: any for the radials', and for the others those past the easy ones at each alpha.
cdef double RADIAL_PRODUCTS = 40
cdef double COLUMN_PRODUCTS = 2
cdef double WHOLE_PRODUCTS = 12
cdef Py_ssize_t EASY_ITERATIONS = 30
cdef double WHOLE_GROWTH = 2  # in its cost, after which the levels are tried again
cdef double STALE_PRODUCTS = 1  # saved by rebuilding the whole factor before a solve
cdef double PRODUCT_OVERHEAD = 2000

# The share of G's diagonal in the first level, if the second is there. With more columns than
# rows most directions meet no curvature but the penalty's, and a small share keeps them together.
cdef double DIAGONAL_SHARE = 0.1
cdef double LEAST_DESCENT = 0.3  # of the first level's; with less, the radials are solved alone
cdef double AT_ZERO = 1e-9  # of a norm: what rounding may leave of a group that a step ends at
cdef double RADIAL_DAMPING = 1e-6  # of the diagonal, since old radials may be wrongly dependent


cdef class CoupledGram(Quadratic):
    """G - radials radials' within each group, for a factor to read."""

    def __init__(self, Quadratic quadratic, GroupLassoKernel groups):
        self.quadratic, self.groups, self.radials = quadratic, groups, np.zeros(quadratic.size)
        self.allocate(quadratic.size, quadratic.size)

    cdef const double* products(self, Py_ssize_t j) noexcept nogil:
        cdef Py_ssize_t k, i, h = self.groups.labels[j]
        memcpy(self.state, self.quadratic.products(j), self.size * sizeof(double))
        for k in range(self.groups.starts[h], self.groups.starts[h + 1]):
            i = self.groups.members[k]
            self.state[i] -= self.radials[i] * self.radials[j]
        return self.state


cdef class GroupNewton(Newton):
    def __init__(self, Quadratic quadratic, GroupLassoKernel penalty, Factor factor, Meter meter):
        """A given factor only shows that there is a Gram matrix: none would last between calls."""
        cdef Py_ssize_t size = quadratic.size
        super().__init__(quadratic, penalty, None if factor is None else Factor(), meter)
        self.groups, self.coupled, self.factored = penalty, CoupledGram(quadratic, penalty), False
        self.by_radial = RadialPreconditioner(quadratic, penalty, factor is not None, meter)
        if factor is not None and isinstance(quadratic, StackedQuadratic):
            self.by_column = ColumnPreconditioner(quadratic, meter)
        # Indexed as the active set is.
        self.owners = np.empty(size, np.intp)
        self.units, self.radials, self.correction, self.gram_correction = np.empty((4, size))
        # Indexed by group.
        self.sums, self.squares, self.gains, self.radial_shifts = np.empty((4, penalty.count))

    cdef void sum_by_group(self, const double* weights, const double* vector) noexcept nogil:
        cdef Py_ssize_t k
        self.sums[:] = 0
        for k in range(self.count):
            self.sums[self.owners[k]] += weights[k] * vector[k]

    cdef int follow_active_set(self, const double* coef) except -1 nogil:
        """The factors follow it in `prepare`, which knows the radials."""
        return 0

    cdef int prepare(self, const double* coef) except -1 nogil:
        """A group's Hessian is diag(curvature) - radials radials', and its direction is units."""
        cdef Py_ssize_t k, j, h
        cdef double diagonal, across
        self.squares[:] = 0
        self.radial_shifts[:] = 0
        for k in range(self.count):
            j = self.active[k]
            h = self.owners[k] = self.groups.labels[j]
            self.units[k] = coef[j] / (self.groups.norms[h] or 1)
            self.radials[k] = sqrt(self.groups.curvatures[h]) * self.groups.scales[j] ** 2
            self.radials[k] *= self.units[k]
            self.curvature[k] *= 1 + DAMPING  # which covers the rounding of that difference
            self.inverses[k] = 1 / (self.quadratic.diagonal[j] + self.curvature[k])
            self.squares[h] += self.units[k] ** 2 * self.quadratic.diagonal[j]
            self.radial_shifts[h] += self.units[k] ** 2 * self.groups.alpha * self.groups.l2[j]
        self.n_groups = 0
        for h in range(self.groups.count):  # gains make up for the curvature that radials lack
            self.radial_shifts[h] += RADIAL_DAMPING * self.squares[h]
            diagonal = self.squares[h] + self.radial_shifts[h]
            across = diagonal + self.groups.curvatures[h]
            self.gains[h] = 1 / diagonal - 1 / across if diagonal else 0
            self.n_groups += diagonal != 0
        if self.alpha != self.groups.alpha:
            self.alpha, self.iterations = self.groups.alpha, 0
        self.coef = coef
        self.product_work = PRODUCT_OVERHEAD + self.count * self.quadratic.column_work
        return self.review_factor(True)

    cdef int review_factor(self, bint moved) except -1 nogil:
        """Choose between the whole factor and the levels, and bring the choice up to date."""
        cdef Py_ssize_t k, j
        cdef double cost = factor_work(self.count)
        if self.factor is None:
            return self.review_levels(moved)
        if cost <= self.factor.credit and not self.factored:
            self.affordable = WHOLE_GROWTH * cost
        self.factored = cost <= max(self.affordable, WHOLE_PRODUCTS * self.product_work)
        if not self.factored:
            self.factor.clear()
            return self.review_levels(moved)
        self.stale = True
        if cost <= self.factor.credit + moved * STALE_PRODUCTS * self.product_work:
            self.factor.clear()
            self.factor.credit, self.stale = 0, not moved
        elif not moved:
            return 0
        self.coupled.radials[:] = 0
        for k in range(self.count):
            j = self.active[k]
            if self.factor.places[j] < 0:  # the old members' radials are gone
                self.coupled.radials[j], self.shifts[j] = self.radials[k], self.curvature[k]
                self.coupled.diagonal[j] = self.quadratic.diagonal[j] - self.radials[k] ** 2
        return update_factor(self.factor, self.coupled, self.shifts, self.meter)

    cdef int review_levels(self, bint moved) except -1 nogil:
        """Rebuild those that are due, and follow the active set if it has moved."""
        cdef double cost = self.by_radial.gram_work + factor_work(self.n_groups)
        cdef bint due = self.by_radial.is_due(cost, RADIAL_PRODUCTS * self.product_work)
        if due:
            with gil:
                self.by_radial.measure(self.coef)
        if due or (moved and self.by_radial.built):
            self.aided = True
            self.by_radial.follow(&self.radial_shifts[0])
        if self.by_column is not None:
            cost = PRODUCT_OVERHEAD + factor_work(self.count / self.by_column.stack.n_outputs)
            due = self.by_column.is_due(cost, COLUMN_PRODUCTS * self.product_work)
            if due or (moved and self.by_column.built):
                self.by_column.follow(self)
        return 0

    cdef double residual_size(self) noexcept nogil:
        cdef Py_ssize_t h
        cdef double size = Newton.residual_size(self)
        self.sum_by_group(&self.units[0], self.residual)
        for h in range(self.groups.count):
            size += self.gains[h] * self.sums[h] ** 2
        return size

    cdef int precondition(self, Py_ssize_t iteration) except -1 nogil:
        cdef Py_ssize_t k
        cdef bint hard = self.iterations >= EASY_ITERATIONS
        cdef double work = 2 * self.product_work
        self.iterations += 1
        if iteration:
            self.review_factor(False)
        if self.factored:
            self.factor.solve(self.active, self.count, self.residual, self.preconditioned)
            self.multiply(self.preconditioned, self.gram_preconditioned)
            self.factor.credit += (iteration > 0) * work
            return self.meter.add(work)
        if not self.by_radial.built:
            self.solve_first_level()
            work /= 2
        elif iteration == 0 or not self.solve_both_levels():
            for k in range(self.count):
                self.preconditioned[k] = self.gram_preconditioned[k] = 0
            self.solve_second_level()
        if self.by_column is not None:
            work += self.by_column.built * self.product_work
            self.by_column.credit += (hard or self.by_column.built) * work
        if self.factor is not None:
            self.factor.credit += hard * work
        self.by_radial.credit += work
        return self.meter.add(work)

    cdef bint solve_both_levels(self) noexcept nogil:
        """Whether the result descends as it does once the residual is solved along the radials."""
        self.solve_first_level()
        cdef double descent = dot(self.residual, self.preconditioned, self.count)
        self.solve_second_level()
        return dot(self.residual, self.preconditioned, self.count) > LEAST_DESCENT * descent

    cdef void solve_first_level(self) noexcept nogil:
        cdef Py_ssize_t k
        cdef double* out = self.preconditioned
        cdef double share = DIAGONAL_SHARE if self.by_radial.built else 1
        if self.by_column is not None and self.by_column.built:
            self.by_column.solve(self.residual, self.count, out)
        else:
            for k in range(self.count):
                out[k] = self.residual[k] / (
                    share * self.quadratic.diagonal[self.active[k]] + self.curvature[k]
                )
        if not self.by_radial.built:
            self.sum_by_group(&self.units[0], self.residual)
            for k in range(self.count):
                out[k] += self.units[k] * self.gains[self.owners[k]] * self.sums[self.owners[k]]
        self.multiply(out, self.gram_preconditioned)

    cdef void solve_second_level(self) noexcept nogil:
        """Add the move along the radials that removes what the first level left there."""
        cdef Py_ssize_t k, count = self.count
        cdef double* correction = &self.correction[0]
        self.curve(self.preconditioned, self.gram_preconditioned, correction)
        add_scaled(correction, -1, self.residual, count)
        self.sum_by_group(&self.units[0], correction)
        self.by_radial.solve(&self.sums[0], &self.gains[0])
        for k in range(count):
            correction[k] = -self.units[k] * self.sums[self.owners[k]]
        self.multiply(correction, &self.gram_correction[0])
        add_scaled(self.preconditioned, 1, correction, count)
        add_scaled(self.gram_preconditioned, 1, &self.gram_correction[0], count)

    cdef void curve(self, const double* vector, const double* product, double* out) noexcept nogil:
        cdef Py_ssize_t k
        Newton.curve(self, vector, product, out)
        self.sum_by_group(&self.radials[0], vector)
        for k in range(self.count):
            out[k] -= self.radials[k] * self.sums[self.owners[k]]

    cdef void find_exits(self, const double* coef) noexcept nogil:
        """A group also leaves when the step would turn it back through zero."""
        cdef Py_ssize_t k, h
        cdef double inward, norm
        Newton.find_exits(self, coef)
        self.sum_by_group(&self.radials[0], self.direction)
        for k in range(self.count):
            h = self.owners[k]
            inward, norm = -self.sums[h], self.groups.norms[h] * sqrt(self.groups.curvatures[h])
            if inward * self.times[k] > norm > 0:
                self.times[k], self.edges[k] = norm / inward, 0

    cdef double shorten(self, double length) noexcept nogil:
        """Halve it until the objective is sure to gain a good part of what its model does."""
        cdef Py_ssize_t k, j
        self.curve(self.direction, self.gram_direction, self.hessian_search)
        cdef double scaled, energy = dot(self.direction, self.hessian_search, self.count)
        self.sums[:] = 0
        self.squares[:] = 0
        for k in range(self.count):
            j = self.active[k]
            scaled = self.groups.scales[j] ** 2 * self.direction[k]
            self.sums[self.owners[k]] += scaled * self.units[k]
            self.squares[self.owners[k]] += scaled * self.direction[k]
        while energy > 0 and self.excess(length) > 0.75 * energy * length * (1 - length / 2):
            length /= 2
        return length

    cdef double excess(self, double length) noexcept nogil:
        """How far the objective may be above its model, given the direction's sums and squares."""
        cdef Py_ssize_t k, j, h
        cdef double norm, along, across, net_correlation, size, total = 0
        for h in range(self.groups.count):
            norm = self.groups.norms[h]
            along = norm + length * self.sums[h]
            across = length ** 2 * max(self.squares[h] - self.sums[h] ** 2, 0.0)
            if along > AT_ZERO * norm:
                total += self.groups.curvatures[h] * across * (
                    norm / (sqrt(along ** 2 + across) + along) - 0.5
                )
        for k in range(self.count):  # a group that stops at zero drops its move across
            j, h = self.active[k], self.owners[k]
            norm = self.groups.norms[h]
            if self.groups.curvatures[h] and norm + length * self.sums[h] <= AT_ZERO * norm:
                across = length * (self.direction[k] - self.sums[h] * self.units[k])
                net_correlation = self.correlation[k] - self.penalty.piece(j, self.coef[j]).slope
                size = self.groups.starts[h + 1] - self.groups.starts[h]
                total += across * (net_correlation - length * self.hessian_search[k])
                total += across ** 2 * (self.curvature[k] + size * self.quadratic.diagonal[j]) / 2
        return total
