"""A working set's columns, stored in full."""

from libc.string cimport memset

from fastsparse._kernels.design.columns cimport Columns, Weights
from fastsparse._kernels.elementary cimport add_multiplied, multiply
from fastsparse._kernels.vectors cimport (
    TILE, WIDTH, add_products, add_scaled, aligned, dot, dots, mirror, subtract_scaled, tile_of
)

from functools import partial

import numpy as np

cdef enum:
    DEPTH = 512  # rows of X in a panel
    BAND = 16  # columns that are weighted together, and stay cached while the others stream past
    HEIGHT = 1024  # a pass reads so many rows at a time
    BREADTH = 64  # of so many columns, which stay cached while one output after another uses them

cdef double SHARED_WORK = 1e6  # a shorter pass is not worth asking the team about


cdef struct Band:
    # Those from start to stop of some members, in so many rows of X from one on.
    const Py_ssize_t* members
    Py_ssize_t start, stop, row, height


ctypedef void (*Pass)(DenseColumns, Py_ssize_t, Py_ssize_t) noexcept nogil


cdef class DenseColumns(Columns):
    """One column in each row of block."""

    cdef const double[:, ::1] block
    cdef const Py_ssize_t[::1] sources, order
    cdef Pass kernel  # the pass under way, which reads `given` and adds to `sums`
    cdef const double* given
    cdef double* sums

    def __init__(self, block, sources, outputs, split):
        self.block, self.sources, self.outputs, self.split = block, sources, outputs, split
        self.order = np.lexsort((outputs, sources // BREADTH))
        self.size, self.n = len(sources), block.shape[1]
        self.pass_work = self.size * self.n

    cdef inline const double* column(self, Py_ssize_t j) noexcept nogil:
        return &self.block[self.sources[j], 0]

    cdef double product(self, Py_ssize_t j, const double* vector) noexcept nogil:
        return dot(self.column(j), vector, self.n)

    cdef double weighted_product(
        self, Py_ssize_t j, const double* weights, const double* vector
    ) noexcept nogil:
        cdef Py_ssize_t i
        cdef const double* x = self.column(j)
        cdef double total = 0
        for i in range(self.n):
            total += x[i] * weights[i] * vector[i]
        return total

    cdef double weighted_square(self, Py_ssize_t j, const double* weights) noexcept nogil:
        return self.weighted_product(j, weights, self.column(j))

    cdef void add(self, Py_ssize_t j, double scale, double* vector) noexcept nogil:
        add_scaled(vector, scale, self.column(j), self.n)

    cdef void add_weighted(
        self, Py_ssize_t j, double scale, const double* weights, double* vector
    ) noexcept nogil:
        add_multiplied(vector, scale, self.column(j), weights, self.n)

    cdef int add_all(self, const double* coef, double* vectors) except -1 nogil:
        cdef Py_ssize_t j
        cdef double work = 0
        for j in range(self.size):
            work += self.n * (coef[j] != 0)
        self.kernel, self.given, self.sums = DenseColumns.add_rows, coef, vectors
        return self.run(self.n, work)

    cdef int correlate(self, const double* vectors, double* out) except -1 nogil:
        memset(out, 0, self.size * sizeof(double))
        self.kernel, self.given, self.sums = DenseColumns.correlate_members, vectors, out
        return self.run(self.size, self.pass_work)

    cdef int run(self, Py_ssize_t count, double work) except -1 nogil:
        if work < SHARED_WORK or self.split is None:
            self.kernel(self, 0, count)
        else:
            with gil:
                self.split(self.run_part, count, work)
        return 0

    def run_part(self, Py_ssize_t start, Py_ssize_t stop):
        with nogil:
            self.kernel(self, start, stop)

    cdef void add_rows(self, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        cdef Py_ssize_t place, k, count
        cdef Py_ssize_t[WIDTH] members
        cdef double[WIDTH] scales
        cdef (const double*)[WIDTH] x
        while start < stop:
            place = 0
            while count := self.take(&place, self.size, self.given, members):
                for k in range(WIDTH):
                    x[k] = self.column(members[k]) + start
                    scales[k] = -self.given[members[k]] if k < count else 0
                subtract_scaled(
                    self.sums + self.outputs[members[0]] * self.n + start, scales, x,
                    min(stop - start, <Py_ssize_t>HEIGHT),
                )
            start += HEIGHT

    cdef void correlate_members(self, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        cdef Py_ssize_t place, k, count, row = 0
        cdef Py_ssize_t[WIDTH] members
        cdef double[WIDTH] sums
        cdef (const double*)[WIDTH] x
        while row < self.n:
            place = start
            while count := self.take(&place, stop, NULL, members):
                for k in range(WIDTH):
                    x[k] = self.column(members[k]) + row
                dots(
                    x, self.given + self.outputs[members[0]] * self.n + row,
                    min(self.n - row, <Py_ssize_t>HEIGHT), sums,
                )
                for k in range(count):
                    self.sums[members[k]] += sums[k]
            row += HEIGHT

    cdef inline Py_ssize_t take(
        self, Py_ssize_t* place, Py_ssize_t stop, const double* coef, Py_ssize_t* members
    ) noexcept nogil:
        """The next members in order that feed one output, and are not 0 in coef if there is one.

        Returns their count. Repeats of the first make them up to WIDTH.
        """
        cdef Py_ssize_t j, count = 0
        while place[0] < stop and count < WIDTH:
            j = members[count] = self.order[place[0]]
            if self.outputs[j] != self.outputs[members[0]]:
                break
            count += coef == NULL or coef[j] != 0
            place[0] += 1
        for j in range(count, WIDTH):
            members[j] = members[0]
        return count

    cdef int fill_products(
        self, Weights weights, double[:, ::1] gram, Py_ssize_t first, double work
    ) except -1:
        self.split(partial(self.fill_lower, weights, gram, first), self.size - first, work, True)
        with nogil:
            mirror(&gram[0, 0], gram.shape[1], first, self.size, True)
        return 0

    def fill_lower(
        self, Weights weights, double[:, ::1] gram, Py_ssize_t first, Py_ssize_t start,
        Py_ssize_t stop,
    ):
        """Rows first + start to first + stop. W's diagonal gives the entries within each output,
        and its coupling those between them.
        """
        start, stop = first + start, first + stop
        cdef Py_ssize_t depth = min(self.n, <Py_ssize_t>DEPTH), m, j, k, count, new, row
        cdef double[::1] numbers = np.empty((BAND + stop * (weights.n_outputs > 1)) * depth + WIDTH)
        cdef Py_ssize_t[::1] own = np.empty(stop, np.intp)  # the members of one output
        cdef double* weighted = aligned(&numbers[0])
        with nogil:
            for j in range(start, stop):
                memset(&gram[j, 0], 0, (j + 1) * sizeof(double))
            row = 0 if weights.coupling else self.n
            while row < self.n:
                count = min(depth, self.n - row)
                self.couple(weights, 0, stop, row, count, weighted)
                add_products(
                    weighted + start * count, count, stop - start, weighted, count, stop, count,
                    &gram[start, 0], gram.shape[1], start,
                )
                row += depth
            for j in range(start, stop if weights.coupling else 0):
                for k in range(j + 1):
                    gram[j, k] *= -(self.outputs[k] != self.outputs[j])
            for m in range(weights.n_outputs):
                count = new = row = 0
                for j in range(stop):
                    own[count] = j
                    count += self.outputs[j] == m
                    new += self.outputs[j] == m and j >= start
                while row < self.n:
                    k = count - new
                    while k < count:
                        self.add_band(
                            Band(&own[0], k, min(k + BAND, count), row, min(depth, self.n - row)),
                            weights.diagonal + m * self.n, weighted, &gram[0, 0], gram.shape[1],
                        )
                        k += BAND
                    row += depth

    cdef void couple(
        self, Weights weights, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t row, Py_ssize_t height,
        double* out,
    ) noexcept nogil:
        """Some rows of these members, each times its output's coupling."""
        cdef Py_ssize_t j
        for j in range(start, stop):
            multiply(
                out + (j - start) * height, self.column(j) + row,
                weights.coupling + self.outputs[j] * self.n + row, height,
            )

    cdef int add_coupled(
        self, Weights weights, double[:, ::1] vectors, double[:, ::1] out
    ) except -1:
        work = vectors.shape[0] * self.pass_work / 5
        self.split(partial(self.add_coupled_part, weights, vectors, out), self.size, work)
        return 0

    def add_coupled_part(
        self, Weights weights, double[:, ::1] vectors, double[:, ::1] out, Py_ssize_t start,
        Py_ssize_t stop,
    ):
        cdef double[::1] numbers = np.empty(BREADTH * DEPTH + WIDTH)
        cdef double* coupled = aligned(&numbers[0])
        cdef Py_ssize_t first, count, height, row = 0
        with nogil:
            while row < self.n:
                first, height = start, min(<Py_ssize_t>DEPTH, self.n - row)
                while first < stop:
                    count = min(<Py_ssize_t>BREADTH, stop - first)
                    self.couple(weights, first, first + count, row, height, coupled)
                    add_products(
                        &vectors[0, row], self.n, vectors.shape[0], coupled, height, count, height,
                        &out[0, first], out.shape[1], count,
                    )
                    first += count
                row += height

    cdef void add_band(
        self, Band band, const double* weights, double* weighted, double* gram, Py_ssize_t stride
    ) noexcept nogil:
        """Add the band's weighted products with the members up to it to the lower triangle."""
        cdef Py_ssize_t a, b, j, k = 0
        cdef const Py_ssize_t* members = band.members
        cdef (const double*)[TILE] x, y
        cdef double[TILE * TILE] sums
        for j in range(band.start, band.stop):
            multiply(
                weighted + (j - band.start) * band.height, self.column(members[j]) + band.row,
                weights + band.row, band.height,
            )
        while k < band.stop:
            for b in range(TILE):
                y[b] = self.column(members[min(k + b, band.stop - 1)]) + band.row
            j = band.start + max(k - band.start, 0) // TILE * TILE
            while j < band.stop:
                for a in range(TILE):
                    x[a] = weighted + (min(j + a, band.stop - 1) - band.start) * band.height
                tile_of(&x[0], &y[0], band.height, &sums[0])
                for a in range(min(<Py_ssize_t>TILE, band.stop - j)):
                    for b in range(min(<Py_ssize_t>TILE, j + a + 1 - k)):
                        gram[members[j + a] * stride + members[k + b]] += sums[a * TILE + b]
                j += TILE
            k += TILE
