"""Least squares on a changing subset, with every addition and swap scored after refitting.

The columns and y have unit length, ridge term included. A column's gain ratio is what it would
gain, over what the member that it replaces would cost: above 1, the swap lowers the RSS.
"""

from libc.math cimport INFINITY
from libc.string cimport memcpy, memset

from fastsparse._kernels.vectors cimport WIDTH, add_scaled, aligned, round_up, subtract_rows

import numpy as np

cdef Py_ssize_t MAX_PIVOTS = 200  # plus some for each member; then rounding is cleared by a reset
cdef Py_ssize_t BLOCK = 512  # columns scanned together, so that their tableau stays in the cache


cdef class Tableau:
    """The members' rows of the Gram matrix, once it is swept on the members.

    With H the inverse of the members' Gram matrix, member i's row holds its coefficient in the
    regression of each other column, and -H on the members. For a column outside, `products` and
    `squares` hold what the members leave of its x'y and x'x; for a member, bᵢ and -Hᵢᵢ. A column
    may enter while its square is above `least`.
    """

    def __init__(
        self, const double[:, ::1] gram, const double[::1] linear, Py_ssize_t kept,
        Py_ssize_t capacity,
    ):
        """The first kept columns never leave. gram needs rows only for those that will enter."""
        cdef Py_ssize_t stride = round_up(linear.shape[0], WIDTH)
        cdef double[::1] memory = np.zeros((kept + capacity + 6) * stride + WIDTH)
        self.gram, self.linear, self.memory, self.kept = gram, linear, memory, kept
        self.size, self.stride = linear.shape[0], stride
        self.members = np.empty(kept + capacity + 1, np.intp)
        self.wanted = np.zeros(self.size + 1, np.uint8)
        self.products = aligned(&memory[0])
        self.squares, self.least = self.products + stride, self.products + 2 * stride
        self.gain_ratios, self.rows = self.products + 3 * stride, self.products + 4 * stride

    cdef void reset(self) noexcept nogil:
        """Go back to the kept columns."""
        cdef Py_ssize_t j
        for j in range(self.size):
            self.products[j], self.squares[j], self.least[j] = self.linear[j], 1, dependent()
        self.rss, self.count, self.pivots = 1, 0, 0
        for j in range(self.kept):
            self.add(j)
            self.least[j] = INFINITY
        self.locked = self.count

    cdef void pivot(self, Py_ssize_t j, double sign) noexcept nogil:
        """Sweep column j in (sign 1) or out (-1). Its row is the one after the other members'."""
        cdef Py_ssize_t i, stride = self.stride
        cdef double* row = self.rows + self.count * stride
        cdef double* squares = self.squares
        cdef double inverse = 1 / squares[j], ratio = self.products[j] * inverse
        self.rss -= ratio * self.products[j]
        add_scaled(self.products, -ratio, row, stride)
        self.products[j] = sign * ratio
        for i in range(self.count):
            ratio = row[self.members[i]] * inverse
            add_scaled(self.rows + i * stride, -ratio, row, stride)
            self.rows[i * stride + j] = sign * ratio
        for i in range(stride):
            squares[i] -= row[i] * row[i] * inverse
            row[i] *= sign * inverse
        squares[j] = row[j] = -inverse
        self.pivots += 1
        self.work += (2 * self.count + 8) * stride

    cdef void add(self, Py_ssize_t j) noexcept nogil:
        """Bring in column j, unless the members span it."""
        cdef Py_ssize_t i, stride = self.stride
        cdef double* row = self.rows + self.count * stride
        cdef double* scales = row + stride
        if not self.squares[j] > dependent():
            return
        memcpy(row, &self.gram[j, 0], self.size * sizeof(double))
        memset(row + self.size, 0, (stride - self.size) * sizeof(double))
        for i in range(self.count):
            scales[i] = row[self.members[i]]
        subtract_rows(row, scales, self.rows, stride, self.count, stride)
        for i in range(self.count):
            row[self.members[i]] = self.rows[i * stride + j]
        self.pivot(j, 1)
        self.members[self.count], self.least[j] = j, INFINITY
        self.count += 1

    cdef void remove(self, Py_ssize_t place) noexcept nogil:
        """Take out a member. The last one moves to its place."""
        cdef Py_ssize_t i, j = self.members[place]
        cdef double* row = self.rows + place * self.stride
        cdef double* last = self.rows + (self.count - 1) * self.stride
        self.count -= 1
        if row != last:
            for i in range(self.stride):
                row[i], last[i] = last[i], row[i]
        self.members[place], self.least[j] = self.members[self.count], dependent()
        self.pivot(j, -1)

    cdef void move_to(self, const Py_ssize_t* support, Py_ssize_t count) noexcept nogil:
        """Make these the members, beside the kept columns."""
        cdef Py_ssize_t i
        if self.pivots > MAX_PIVOTS + 8 * self.count:
            self.reset()
        for i in range(count):
            self.wanted[support[i]] = True
        for i in range(self.count - 1, self.locked - 1, -1):
            if not self.wanted[self.members[i]]:
                self.remove(i)
        for i in range(count):
            self.wanted[support[i]] = False
            self.add(support[i])

    cdef double cost(self, Py_ssize_t place) noexcept nogil:
        """The rise in RSS from taking out a member: bᵢ² / Hᵢᵢ."""
        cdef Py_ssize_t i = self.members[place]
        return gain(self.products[i], -self.squares[i], 0)

    cdef double swap_gain(self, Py_ssize_t place, Py_ssize_t j) noexcept nogil:
        """What column j would gain once a member is out."""
        cdef Py_ssize_t i = self.members[place]
        cdef double u = self.rows[place * self.stride + j], share = -u / self.squares[i]
        return gain(
            self.products[j] + share * self.products[i], self.squares[j] + share * u, self.least[j]
        )

    cdef void press_additions(self) noexcept nogil:
        """Set each column's gain ratio on a vacant place, which costs next to nothing."""
        cdef Py_ssize_t j
        cdef double* gain_ratios = self.gain_ratios
        cdef const double* products = self.products
        cdef const double* squares = self.squares
        cdef const double* least = self.least
        for j in range(self.stride):
            gain_ratios[j] = gain(products[j], squares[j], least[j]) * (1 / negligible())
        self.work += 8 * self.stride

    cdef void press_swaps(self) noexcept nogil:
        """Set each column's greatest gain ratio on a member: `swap_gain` over `cost`."""
        cdef Py_ssize_t place, j
        cdef double* gain_ratios = self.gain_ratios
        cdef const double* products = self.products
        cdef const double* squares = self.squares
        cdef const double* least = self.least
        cdef const double* u
        cdef double square, product, weight, gain_ratio
        memset(gain_ratios, 0, self.stride * sizeof(double))
        for place in range(self.locked, self.count):
            u, square = self.rows + place * self.stride, -1 / squares[self.members[place]]
            product = products[self.members[place]] * square
            weight = 1 / (self.cost(place) + negligible())
            for j in range(self.stride):
                gain_ratio = weight * gain(
                    products[j] + u[j] * product, squares[j] + u[j] * u[j] * square, least[j]
                )
                gain_ratios[j] = gain_ratio if gain_ratio > gain_ratios[j] else gain_ratios[j]
        self.work += 3 * self.count * self.stride


def scan(
    const double[:, ::1] gram, const double[::1] linear, Py_ssize_t kept,
    const Py_ssize_t[:, ::1] supports, const Py_ssize_t[::1] counts, const Py_ssize_t[::1] sizes,
    list estimates, const double[::1] scales, double[::1] out, Py_ssize_t start, Py_ssize_t stop,
):
    """Find the greatest gain ratio of X's columns start to stop on any of some subsets.

    gram and linear cover the subsets' members. The products of member i with X's columns are
    estimates[i] * scales, and y's come last. Subset s has counts[s] members, and
    room for sizes[s].
    """
    cdef Py_ssize_t used = linear.shape[0], first = start, width, i, j, s
    cdef double[:, ::1] block = np.zeros((used + 1, used + BLOCK))
    cdef Tableau tableau = Tableau(block[:used], block[used], kept, supports.shape[1])
    cdef const float[::1] estimate
    cdef size_t[::1] addresses = np.empty(used + 1, np.uintp)
    cdef const float* lane
    for i, estimate in enumerate(estimates):
        addresses[i] = <size_t>&estimate[0]
    block[:used, :used] = gram
    block[used, :used] = linear
    with nogil:
        while first < stop:
            width = min(BLOCK, stop - first)
            for i in range(used + 1):
                lane = <const float*>addresses[i] + first
                for j in range(width):
                    block[i, used + j] = lane[j] * scales[first + j]
            tableau.reset()
            memset(&out[first], 0, width * sizeof(double))
            for s in range(counts.shape[0]):
                tableau.move_to(&supports[s, 0], counts[s])
                if counts[s] < sizes[s]:
                    tableau.press_additions()
                else:
                    tableau.press_swaps()
                for j in range(width):
                    out[first + j] = max(out[first + j], tableau.gain_ratios[used + j])
            first += width
