"""The two levels of `group_newton.pyx`'s preconditioner. Either may be out of date."""

from libc.math cimport INFINITY, sqrt
from libc.string cimport memcpy

from fastsparse._kernels.solvers.cholesky cimport Factor
from fastsparse._kernels.penalties.group_lasso cimport GroupLassoKernel
from fastsparse._kernels.solvers.active_set_newton cimport Newton, update_factor
from fastsparse._kernels.solvers.meter cimport Meter
from fastsparse._kernels.solvers.quadratics cimport GramQuadratic, Quadratic, StackedQuadratic
from fastsparse._kernels.vectors cimport add_products, mirror

import numpy as np

from fastsparse._arrays import aligned_zeros

cdef double REBUILD_SHARE = 0.2  # of the iterations' work, spent on keeping each factor fresh
cdef double BUILD_OVERHEAD = 50_000
cdef Py_ssize_t BAND = 64  # rows of a Gram matrix between checkpoints


cdef class Preconditioner:
    """A factor on some of size members. Its credit is the work of iterations since it was built."""

    def __init__(self, Py_ssize_t size, Py_ssize_t n_outputs, Meter meter):
        self.factor, self.meter, self.members = Factor(), meter, np.empty(size, np.intp)
        self.shifts, self.right = np.empty(size), np.empty(n_outputs * size)
        self.factor.make_room(size)

    cdef bint is_due(self, double cost, double allowance) noexcept nogil:
        """Whether to build it now, in which case it is emptied. The allowance is for the first."""
        if cost > (REBUILD_SHARE * self.credit if self.built else self.credit + allowance):
            return False
        self.factor.clear()
        self.built, self.credit = True, 0
        return True


cdef class RadialPreconditioner(Preconditioner):
    """U'GU, where U has a column for each group: its coefficients over their norm."""

    def __init__(self, Quadratic quadratic, GroupLassoKernel groups, bint explicit, Meter meter):
        """explicit tells whether the quadratic has a Gram matrix."""
        cdef Py_ssize_t size = quadratic.size
        super().__init__(groups.count, 1, meter)
        self.quadratic, self.shared, self.groups = quadratic, quadratic, groups
        self.sources, self.outputs = np.arange(size), np.zeros(size, np.intp)
        if isinstance(quadratic, StackedQuadratic):
            stack = <StackedQuadratic>quadratic
            self.shared, self.sources, self.outputs = stack.shared, stack.sources, stack.outputs
        self.explicit, self.gram_work = explicit, BUILD_OVERHEAD
        if explicit:
            self.gram_work += 2.0 * (size + groups.count) * self.shared.size
        elif <double>groups.count * quadratic.state_size <= size * quadratic.column_work:
            self.gram_work += quadratic.state_size * (size + groups.count ** 2 / 5.0)
        else:  # the columns are so sparse that XU would take more room than they do
            self.gram_work = INFINITY

    cdef int measure(self, const double* coef) except -1:
        """Form it for all groups. One at zero would enter along its correlation."""
        cdef Py_ssize_t j, h, count = self.groups.count, size = self.quadratic.size
        cdef double[::1] units = np.empty(size), squares = np.zeros(count)
        gram = aligned_zeros(count, count)
        with nogil:
            for j in range(size):
                h, units[j] = self.groups.labels[j], coef[j]
                if self.groups.norms[h] == 0:
                    units[j] = self.quadratic.correlation(j, self.quadratic.state)
                    units[j] /= self.groups.scales[j] ** 2
                squares[h] += (self.groups.scales[j] * units[j]) ** 2
            for j in range(size):
                units[j] /= sqrt(squares[self.groups.labels[j]]) or 1
        if self.explicit:
            self.combine_gram(&units[0], gram)
        else:
            self.combine_columns(&units[0], gram)
        self.gram = GramQuadratic(gram, np.zeros(count), 0)
        return 0

    cdef int combine_gram(self, const double* units, double[:, ::1] out) except -1:
        cdef Py_ssize_t h, k, j, c, width = self.shared.size
        cdef double[:, ::1] by_output = np.zeros((np.max(self.outputs) + 1, width))
        cdef double[::1] row = np.empty(width)
        cdef Py_ssize_t[::1] labels = np.empty(width, np.intp)
        cdef const double* products
        cdef const double* partners
        with nogil:
            for j in range(self.quadratic.size):
                by_output[self.outputs[j], self.sources[j]] = units[j]
                labels[self.sources[j]] = self.groups.labels[j]
            for h in range(self.groups.count):
                row[:] = 0
                for k in range(self.groups.starts[h], self.groups.starts[h + 1]):
                    j = self.groups.members[k]
                    products = self.shared.products(self.sources[j])
                    partners = &by_output[self.outputs[j], 0]
                    for c in range(width):
                        row[c] += units[j] * products[c] * partners[c]
                for c in range(width):
                    out[h, labels[c]] += row[c]
                self.meter.add(self.gram_work / self.groups.count)
        return 0

    cdef int combine_columns(self, const double* units, double[:, ::1] out) except -1:
        """A move along each radial leaves that column of XU in a state."""
        cdef Py_ssize_t j, band, first, height, count = self.groups.count
        cdef double[:, ::1] columns = aligned_zeros(count, self.quadratic.state_size)
        cdef Py_ssize_t n = columns.shape[1]
        cdef double[:, ::1] weighed = aligned_zeros(min(BAND, count), n)
        with nogil:
            for j in range(self.quadratic.size):
                self.quadratic.move(j, units[j], &columns[self.groups.labels[j], 0])
            for band in range((count + BAND - 1) // BAND):
                first, height = band * BAND, min(BAND, count - band * BAND)
                memcpy(&weighed[0, 0], &columns[first, 0], height * n * sizeof(double))
                for j in range(height):
                    self.quadratic.weigh(&weighed[j, 0])
                add_products(
                    &weighed[0, 0], n, height, &columns[0, 0], n, first + height, n,
                    &out[first, 0], out.shape[1], first,
                )
                self.meter.add(height * (first + height) * n / 2.5)
            mirror(&out[0, 0], out.shape[1], 0, count, True)
        return 0

    cdef int follow(self, const double* shifts) except -1 nogil:
        """Cover the groups that have a shift, and had a direction when it was measured."""
        cdef Py_ssize_t h
        self.count = 0
        for h in range(self.groups.count):
            self.members[self.count], self.shifts[h] = h, shifts[h] * (self.gram.diagonal[h] > 0)
            self.count += self.shifts[h] != 0
        return update_factor(self.factor, self.gram, &self.shifts[0], self.meter)

    cdef void solve(self, double* sums, const double* inverses) noexcept nogil:
        """In place, on a number for each group. Any that it does not cover use their inverses."""
        cdef Py_ssize_t k
        for k in range(self.count):
            self.right[k] = sums[self.members[k]]
        self.factor.solve(&self.members[0], self.count, &self.right[0], &self.right[0])
        for k in range(self.groups.count):
            sums[k] *= inverses[k]
        for k in range(self.count):
            sums[self.members[k]] = self.right[k]


cdef class ColumnPreconditioner(Preconditioner):
    """G + diag(curvature) on the columns that several outputs share, where it is alike for all."""

    def __init__(self, StackedQuadratic stack, Meter meter):
        super().__init__(stack.shared.size, stack.n_outputs, meter)
        self.stack, self.rescales = stack, np.empty(stack.size)
        self.ranks, self.positions = np.empty((2, stack.size), np.intp)

    cdef int follow(self, Newton newton) except -1 nogil:
        """Cover the active set. A young group's curvature falls fast, so rescale the factor."""
        cdef Py_ssize_t k, c
        cdef double diagonal
        self.shifts[:] = 0
        self.count = 0
        for k in range(newton.count):
            c = self.stack.sources[newton.active[k]]
            if self.shifts[c] == 0:
                self.members[self.count], self.ranks[c] = c, self.count
                self.shifts[c] = newton.curvature[k]
                self.count += 1
        update_factor(self.factor, self.stack.shared, &self.shifts[0], self.meter)
        for k in range(newton.count):
            c = self.stack.sources[newton.active[k]]
            self.positions[k] = self.stack.outputs[newton.active[k]] * self.count + self.ranks[c]
            diagonal = self.stack.shared.diagonal[c] + self.factor.shifts[self.factor.places[c]]
            self.rescales[k] = sqrt(diagonal * newton.inverses[k])
        return 0

    cdef void solve(self, const double* residual, Py_ssize_t count, double* out) noexcept nogil:
        cdef Py_ssize_t k
        cdef double* right
        self.right[:] = 0
        for k in range(count):
            self.right[self.positions[k]] = self.rescales[k] * residual[k]
        for k in range(self.stack.n_outputs):
            right = &self.right[k * self.count]
            self.factor.solve(&self.members[0], self.count, right, right)
        for k in range(count):
            out[k] = self.rescales[k] * self.right[self.positions[k]]
