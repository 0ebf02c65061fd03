"""A node of the branch and bound: some columns fixed in the subset, some dropped, the rest free."""

from libc.string cimport memcpy

from fastsparse._kernels.solvers.meter cimport Meter
from fastsparse._kernels.subsets.tableau cimport dependent, hides_gain
from fastsparse._kernels.vectors cimport WIDTH, add_scaled, aligned, round_up

import numpy as np

# An inverse loses about as many digits as its smallest pivot has zeros, and a bound needs 8.
cdef double LEAST_PIVOT = 1e-7

cdef enum:
    VECTORS = 6


cdef inline void move_last(
    double* matrix, Py_ssize_t stride, Py_ssize_t last, Py_ssize_t j
) noexcept nogil:
    """Overwrite row and column j of a symmetric matrix with the last."""
    cdef Py_ssize_t i
    if j == last:
        return
    memcpy(matrix + j * stride, matrix + last * stride, (last + 1) * sizeof(double))
    for i in range(last):
        matrix[i * stride + j] = matrix[i * stride + last]


cdef class Node:
    """The free columns, seen from both ends, on the scale that `tableau` describes.

    From below, `gram`, `products` and `rss` are what the fixed columns leave of X'X, X'y and y'y.
    From above, while `inverted`, `inverse`, `coef` and `full_rss` are the fit with every free
    column too. Fixing a column updates the first and leaves the second; dropping does the reverse.

    gram - diag(ridge) stays positive semidefinite, full_rss is always a lower bound, and rank is
    at least that of gram. `relaxed` and `level` are where the last relaxation ended. A node is
    `waiting` while its child has subsets left to look at.
    """

    def __init__(self, Py_ssize_t capacity):
        cdef Py_ssize_t stride = round_up(capacity + 1, WIDTH)
        cdef double[::1] numbers = np.zeros((2 * capacity + VECTORS) * stride + WIDTH)
        cdef Py_ssize_t[::1] columns = np.empty(stride, np.intp)
        self.memory, self.columns, self.stride = (numbers, columns), &columns[0], stride
        self.capacity = capacity
        self.products = aligned(&numbers[0])
        self.coef, self.inverse_diagonal = self.products + stride, self.products + 2 * stride
        self.ridge, self.relaxed = self.products + 3 * stride, self.products + 4 * stride
        self.row, self.gram = self.products + 5 * stride, self.products + VECTORS * stride
        self.inverse = self.gram + capacity * stride

    @staticmethod
    def root(
        const double[:, ::1] gram, const double[::1] linear, const double[::1] ridge,
        Py_ssize_t kept, Py_ssize_t rank, Meter meter,
    ):
        """Fix the first kept columns, and drop those that are empty or repeat another."""
        cdef Py_ssize_t j, size = linear.shape[0]
        cdef Node node = Node(size)
        with nogil:
            node.size, node.rank, node.rss = size, rank, 1
            for j in range(size):
                memcpy(node.gram + j * node.stride, &gram[j, 0], size * sizeof(double))
                node.columns[j], node.products[j], node.ridge[j] = j, linear[j], ridge[j]
            for j in range(kept - 1, -1, -1):
                node.fix(j)
                meter.add(size * size)
            node.fixed = 0
            for j in range(node.size - 1, -1, -1):
                if node.is_redundant(j):
                    node.forget(j)
        return node

    def first_bounds(self, Meter meter):
        """Invert if possible, and return a bound on the RSS for each size from 0 to all.

        A subset of size s leaves out one of any s + 1 columns, and so pays at least its cost.
        """
        cdef Py_ssize_t j
        with nogil:
            self.invert(meter)
        costs = np.zeros(self.size + 1)
        for j in range(self.size if self.inverted else 0):
            costs[j] = self.coef[j] * self.coef[j] / self.inverse_diagonal[j]
        return self.full_rss - np.sort(-costs)

    cdef bint is_redundant(self, Py_ssize_t j) noexcept nogil:
        """Whether column j is empty, or a multiple of an earlier one."""
        cdef Py_ssize_t i
        cdef const double* row = self.gram + j * self.stride
        cdef double ratio, square
        for i in range(j + 1):
            square = self.gram[i * self.stride + i]
            ratio = row[i] / square if i < j and square > dependent() else 0
            square = row[j] - ratio * row[i]
            if square <= dependent():
                return not hides_gain(self.products[j] - ratio * self.products[i], square)
        return False

    cdef void copy(self, Node other) noexcept nogil:
        cdef Py_ssize_t i, length = other.size * sizeof(double)
        self.size, self.rank, self.fixed = other.size, other.rank, other.fixed
        self.rss, self.full_rss, self.inverted = other.rss, other.full_rss, other.inverted
        self.level = other.level
        memcpy(self.columns, other.columns, other.size * sizeof(Py_ssize_t))
        for i in range(VECTORS + other.size):
            memcpy(self.products + i * self.stride, other.products + i * other.stride, length)
        for i in range(other.size if other.inverted else 0):
            memcpy(self.inverse + i * self.stride, other.inverse + i * other.stride, length)

    cdef void eliminate(self, double* matrix, double* vector, Py_ssize_t j) noexcept nogil:
        """One step of Gaussian elimination, which leaves row j as it was."""
        cdef Py_ssize_t i, width = round_up(self.size, WIDTH)
        cdef const double* row = matrix + j * self.stride
        cdef double inverse = 1 / row[j]
        add_scaled(vector, -vector[j] * inverse, row, self.size)
        for i in range(self.size, width):  # whole vectors are quicker, if they stay finite
            matrix[j * self.stride + i] = 0
        for i in range(self.size):
            if i != j:
                add_scaled(matrix + i * self.stride, -row[i] * inverse, row, width)

    cdef void forget(self, Py_ssize_t j) noexcept nogil:
        """Take column j out of the free ones. The last moves to its place."""
        cdef Py_ssize_t i, last = self.size - 1
        self.size, self.columns[j] = last, self.columns[last]
        for i in range(VECTORS):
            self.products[i * self.stride + j] = self.products[i * self.stride + last]
        move_last(self.gram, self.stride, last, j)
        if self.inverted:
            move_last(self.inverse, self.stride, last, j)

    cdef void fix(self, Py_ssize_t j) noexcept nogil:
        """Put column j in the subset. It takes no place there if the fixed columns span it."""
        cdef double square = self.gram[j * self.stride + j]
        if square > dependent():
            self.rss -= self.products[j] * self.products[j] / square
            self.eliminate(self.gram, self.products, j)
            self.fixed += 1
            self.rank -= 1
        self.forget(j)

    cdef void drop(self, Py_ssize_t j) noexcept nogil:
        cdef Py_ssize_t i
        if self.inverted:
            self.full_rss += self.coef[j] * self.coef[j] / self.inverse_diagonal[j]
            self.eliminate(self.inverse, self.coef, j)
            for i in range(self.size):
                self.inverse_diagonal[i] = self.inverse[i * self.stride + i]
        self.forget(j)

    cdef Py_ssize_t invert(self, Meter meter) except -2 nogil:
        """Invert gram by Gauss-Jordan steps on the largest pivots, and return -1.

        If a column is left that the others (almost) span, return it instead.
        """
        cdef Py_ssize_t i, j = -1, done, size = self.size, stride = self.stride
        cdef double* inverse = self.inverse
        cdef double* swept = self.row
        cdef double pivot = 1, ratio, rss = self.rss
        cdef bint spanned
        for i in range(size):
            memcpy(inverse + i * stride, self.gram + i * stride, size * sizeof(double))
            self.coef[i], swept[i] = self.products[i], False
        for done in range(size):
            j = -1
            for i in range(size):
                if not swept[i] and (j < 0 or inverse[i * stride + i] > pivot):
                    j, pivot = i, inverse[i * stride + i]
            if pivot < LEAST_PIVOT:
                spanned = pivot <= dependent()
                for i in range(size):
                    spanned &= swept[i] != 0 or not hides_gain(self.coef[i], pivot)
                if spanned:  # what is left adds nothing, so the bound stands
                    self.full_rss, self.rank = max(self.full_rss, rss), done
                return j
            ratio = self.coef[j] / pivot
            rss -= ratio * self.coef[j]
            self.eliminate(inverse, self.coef, j)
            for i in range(size):
                inverse[j * stride + i] /= pivot
                inverse[i * stride + j] = inverse[j * stride + i]
            inverse[j * stride + j], self.coef[j], swept[j] = -1 / pivot, ratio, True
            meter.add(size * (size + 50))
        for i in range(size):
            for j in range(size):
                inverse[i * stride + j] *= -1
            self.inverse_diagonal[i] = inverse[i * stride + i]
        self.full_rss, self.rank, self.inverted = max(rss, 0.0), size, True
        return -1
