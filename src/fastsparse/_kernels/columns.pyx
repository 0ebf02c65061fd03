"""Gathered columns under row weights that keep changing, as a likelihood's Hessian has them.

Member j of a working set is the gathered column sources[j], and feeds outputs[j]. `vectors` are
one output after another, each of n rows, where n includes the padding to a multiple of WIDTH.
"""

from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy, memset

from fastsparse._kernels.elementary cimport add_multiplied, multiply
from fastsparse._kernels.families cimport Family
from fastsparse._kernels.vectors cimport (
    TILE, WIDTH, add_scaled, aligned, dot, dots, round_up, subtract_scaled, tile_of
)

from functools import partial

import numpy as np

from fastsparse._kernels.sparse import transpose

cdef enum:
    DEPTH = 512  # rows of X in a panel
    BAND = 16  # columns that are weighted together, and stay cached while the others stream past
    HEIGHT = 1024  # a pass reads so many rows at a time
    BREADTH = 64  # of so many columns, which stay cached while one output after another uses them

cdef Py_ssize_t CACHED_ENTRIES = 700_000  # of a sparse X, in a band of rows that fits the L3 cache
cdef double SHARED_WORK = 1e6  # a shorter pass is not worth asking the team about
cdef double SPARSE_ENTRY_WORK = 5  # an indexed read costs about this many consecutive ones


cdef class Weights:
    """W: for each row, the matrix diag(variance) - coupling coupling' between the outputs.

    Its diagonal is also kept apart, because that difference can lose every digit.
    """

    def __init__(self, Py_ssize_t n, Py_ssize_t n_outputs):
        cdef bint coupled = n_outputs > 1
        cdef double[::1] numbers = np.zeros((1 + 2 * coupled) * n_outputs * n + n + WIDTH)
        self.memory, self.n, self.n_outputs = numbers, n, n_outputs
        self.pooled = aligned(&numbers[0])
        self.diagonal = self.variance = self.pooled + n
        if coupled:
            self.variance = self.diagonal + n_outputs * n
            self.coupling = self.variance + n_outputs * n

    cdef void take(self, Family family) noexcept nogil:
        """Become the Hessian at the family's current point."""
        cdef Py_ssize_t size = self.n_outputs * self.n
        family.curvature(self.diagonal, self.coupling)
        if self.coupling:
            memcpy(self.variance, self.diagonal, size * sizeof(double))
            add_multiplied(self.variance, 1, self.coupling, self.coupling, size)

    cdef inline double entry(self, Py_ssize_t k, Py_ssize_t m, Py_ssize_t i) noexcept nogil:
        """W's entry for outputs k and m, in row i."""
        cdef Py_ssize_t n = self.n
        if k == m:
            return self.diagonal[k * n + i]
        return -self.coupling[k * n + i] * self.coupling[m * n + i]

    cdef void between(
        self, Py_ssize_t k, Py_ssize_t m, Py_ssize_t first, Py_ssize_t count, double* out
    ) noexcept nogil:
        """The same entry in count rows from the first."""
        cdef Py_ssize_t left = k * self.n + first, right = m * self.n + first
        if k == m:
            memcpy(out, self.diagonal + left, count * sizeof(double))
            return
        memset(out, 0, count * sizeof(double))
        add_multiplied(out, -1, self.coupling + left, self.coupling + right, count)

    cdef double predict(
        self, const double* residual, const double* start, const double* end, double* out
    ) noexcept nogil:
        """out = residual - W d, for the step d from one fit to another. Returns d'Wd."""
        cdef Py_ssize_t k, i, n = self.n
        cdef const double* variance = self.variance
        cdef const double* coupling = self.coupling
        cdef double* pooled = self.pooled
        cdef double energy = 0
        for i in range(self.n_outputs * n):
            energy += variance[i] * (end[i] - start[i]) * (end[i] - start[i])
            out[i] = residual[i] - variance[i] * (end[i] - start[i])
        if coupling:
            memset(pooled, 0, n * sizeof(double))
            for k in range(self.n_outputs):
                for i in range(n):
                    pooled[i] += coupling[k * n + i] * (end[k * n + i] - start[k * n + i])
            for k in range(self.n_outputs):
                add_multiplied(out + k * n, 1, coupling + k * n, pooled, n)
            energy -= dot(pooled, pooled, n)
        return energy if energy > 0 else 0


cdef class Columns:
    cdef double product(self, Py_ssize_t j, const double* vector) noexcept nogil:
        """Σ xⱼ vector."""

    cdef double weighted_product(
        self, Py_ssize_t j, const double* weights, const double* vector
    ) noexcept nogil:
        """Σ xⱼ weights vector."""

    cdef double weighted_square(self, Py_ssize_t j, const double* weights) noexcept nogil:
        """Σ xⱼ² weights."""

    cdef void add(self, Py_ssize_t j, double scale, double* vector) noexcept nogil:
        """vector += scale xⱼ."""

    cdef void add_weighted(
        self, Py_ssize_t j, double scale, const double* weights, double* vector
    ) noexcept nogil:
        """vector += scale xⱼ weights."""

    def gram_kernel(self, Weights weights, gram, Py_ssize_t first):
        """A kernel for Team.split that fills X'WX between the columns from first on and the rest.

        Returns the kernel, its count of items, and whether it fills the lower triangle.
        """

    cdef int add_all(self, const double* coef, double* vectors) except -1 nogil:
        """vectors += X coef."""
        cdef Py_ssize_t j
        for j in range(self.size):
            if coef[j] != 0:
                self.add(j, coef[j], vectors + self.outputs[j] * self.n)
        return 0

    cdef int correlate(self, const double* vectors, double* out) except -1 nogil:
        """out = X' vectors."""
        cdef Py_ssize_t j
        for j in range(self.size):
            out[j] = self.product(j, vectors + self.outputs[j] * self.n)
        return 0


cdef struct Band:
    # Members start to stop, weighted, in so many rows of X from one on.
    const double* values
    Py_ssize_t start, stop, row, height


ctypedef void (*Pass)(PackedColumns, Py_ssize_t, Py_ssize_t) noexcept nogil


cdef class PackedColumns(Columns):
    """One column in each row of block."""

    cdef const double[:, ::1] block
    cdef const Py_ssize_t[::1] sources, order
    cdef Pass kernel  # the pass under way, which reads `given` and adds to `sums`
    cdef const double* given
    cdef double* sums

    def __init__(self, block, sources, outputs, double gram_work):
        self.block, self.sources, self.outputs = block, sources, outputs
        self.order = np.lexsort((outputs, sources // BREADTH))
        self.size, self.n = len(sources), block.shape[1]
        self.pass_work, self.gram_work = self.size * self.n, gram_work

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
        self.kernel, self.given, self.sums = PackedColumns.add_rows, coef, vectors
        return self.run(self.n, work)

    cdef int correlate(self, const double* vectors, double* out) except -1 nogil:
        memset(out, 0, self.size * sizeof(double))
        self.kernel, self.given, self.sums = PackedColumns.correlate_members, vectors, out
        return self.run(self.size, self.pass_work)

    cdef int run(self, Py_ssize_t count, double work) except -1 nogil:
        if work < SHARED_WORK:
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

    def gram_kernel(self, Weights weights, gram, Py_ssize_t first):
        return partial(self.fill_lower, weights, gram, first), self.size - first, True

    def fill_lower(
        self, Weights weights, double[:, ::1] gram, Py_ssize_t first, Py_ssize_t start,
        Py_ssize_t stop,
    ):
        """Rows first + start to first + stop, by the columns of one output m at a time."""
        start, stop = first + start, first + stop
        cdef Py_ssize_t depth = min(self.n, <Py_ssize_t>DEPTH), n_outputs = weights.n_outputs
        cdef double[::1] numbers = np.zeros((BAND + n_outputs) * depth + WIDTH)
        cdef Py_ssize_t[::1] rights = np.empty(stop, np.intp)
        cdef double* weighted = aligned(&numbers[0])
        cdef double* between = weighted + BAND * depth
        cdef Py_ssize_t chunk, row, height, m, j, a, count, top
        with nogil:
            for j in range(start, stop):
                memset(&gram[j, 0], 0, (j + 1) * sizeof(double))
            for chunk in range(n_outputs * ((self.n + depth - 1) // depth)):
                row, m, count = chunk // n_outputs * depth, chunk % n_outputs, 0
                height = min(depth, self.n - row)
                for a in range(n_outputs):
                    weights.between(a, m, row, height, between + a * depth)
                for j in range(stop):
                    rights[count] = j
                    count += self.outputs[j] == m
                top = start
                while top < stop:
                    for j in range(top, min(top + BAND, stop)):
                        multiply(
                            weighted + (j - top) * height, self.column(j) + row,
                            between + self.outputs[j] * depth, height,
                        )
                    self.add_band(
                        Band(weighted, top, min(top + BAND, stop), row, height), &rights[0], count,
                        &gram[0, 0], gram.shape[1],
                    )
                    top += BAND

    cdef void add_band(
        self, Band band, const Py_ssize_t* rights, Py_ssize_t count, double* gram, Py_ssize_t stride
    ) noexcept nogil:
        """Add the band's products with these members to the lower triangle."""
        cdef Py_ssize_t a, b, j, k = 0
        cdef (const double*)[TILE] x, y
        cdef double[TILE * TILE] sums
        while k < count and rights[k] < band.stop:
            for b in range(TILE):
                y[b] = self.column(rights[min(k + b, count - 1)]) + band.row
            j = band.start + max(rights[k] - band.start, 0) // TILE * TILE
            while j < band.stop:
                for a in range(TILE):
                    x[a] = band.values + (j - band.start + a) * band.height
                tile_of(&x[0], &y[0], band.height, &sums[0])
                for a in range(min(<Py_ssize_t>TILE, band.stop - j)):
                    for b in range(min(<Py_ssize_t>TILE, count - k)):
                        if rights[k + b] <= j + a:
                            gram[(j + a) * stride + rights[k + b]] += sums[a * TILE + b]
                j += TILE
            k += TILE


cdef class CompressedColumns(Columns):
    cdef const int64_t[::1] starts
    cdef const int32_t[::1] rows
    cdef const double[::1] values

    def __init__(self, starts, rows, values, Py_ssize_t n, sources, outputs, double gram_work):
        if not np.array_equal(sources, np.arange(len(starts) - 1)):  # copy, to be in their order
            firsts, lengths = starts[sources], np.diff(starts)[sources]
            starts = np.concatenate([[0], lengths.cumsum()])
            entries = (firsts - starts[: len(sources)]).repeat(lengths) + np.arange(lengths.sum())
            rows, values = rows[entries], values[entries]
        self.starts, self.rows, self.values, self.outputs = starts, rows, values, outputs
        self.size, self.n, self.gram_work = len(sources), round_up(n, WIDTH), gram_work
        self.pass_work = SPARSE_ENTRY_WORK * (self.starts[self.size] + 4 * self.size)

    cdef double product(self, Py_ssize_t j, const double* vector) noexcept nogil:
        cdef const int32_t* rows = &self.rows[0]
        cdef const double* values = &self.values[0]
        cdef Py_ssize_t k = self.starts[j], end = self.starts[j + 1]
        cdef double first = 0, second = 0
        while k + 1 < end:
            first += values[k] * vector[rows[k]]
            second += values[k + 1] * vector[rows[k + 1]]
            k += 2
        return first + second + (values[k] * vector[rows[k]] if k < end else 0)

    cdef double weighted_product(
        self, Py_ssize_t j, const double* weights, const double* vector
    ) noexcept nogil:
        cdef Py_ssize_t k
        cdef double total = 0
        for k in range(self.starts[j], self.starts[j + 1]):
            total += self.values[k] * weights[self.rows[k]] * vector[self.rows[k]]
        return total

    cdef double weighted_square(self, Py_ssize_t j, const double* weights) noexcept nogil:
        cdef Py_ssize_t k
        cdef double total = 0
        for k in range(self.starts[j], self.starts[j + 1]):
            total += self.values[k] * self.values[k] * weights[self.rows[k]]
        return total

    cdef void add(self, Py_ssize_t j, double scale, double* vector) noexcept nogil:
        cdef const int32_t* rows = &self.rows[0]
        cdef const double* values = &self.values[0]
        cdef Py_ssize_t k
        for k in range(self.starts[j], self.starts[j + 1]):
            vector[rows[k]] += scale * values[k]

    cdef void add_weighted(
        self, Py_ssize_t j, double scale, const double* weights, double* vector
    ) noexcept nogil:
        cdef Py_ssize_t k
        for k in range(self.starts[j], self.starts[j + 1]):
            vector[self.rows[k]] += scale * self.values[k] * weights[self.rows[k]]

    def gram_kernel(self, Weights weights, gram, Py_ssize_t first):
        by_row = transpose(self.starts[first:], self.rows, self.values, self.n)
        return partial(self.fill_upper, weights, gram, first, by_row), self.size, False

    def fill_upper(
        self, Weights weights, double[:, ::1] gram, Py_ssize_t first, tuple by_row,
        Py_ssize_t start, Py_ssize_t stop,
    ):
        """Rows start to stop, in the columns from first on, which by_row holds."""
        cdef const int64_t[::1] row_starts = by_row[0]
        cdef const int32_t[::1] row_columns = by_row[1]
        cdef const double[::1] row_values = by_row[2]
        cdef double[::1] scales = np.empty(weights.n_outputs)
        cdef const Py_ssize_t* outputs = &self.outputs[first]
        cdef int64_t[::1] cursors = np.array(self.starts[start:stop])
        cdef const int32_t* columns = &row_columns[0]
        cdef const double* values = &row_values[0]
        cdef Py_ssize_t j, k, m, i, end, band, n_outputs = weights.n_outputs
        cdef Py_ssize_t bands = 1 + row_starts[self.n] // CACHED_ENTRIES
        cdef double* out
        cdef double value, scale
        with nogil:
            for j in range(start, stop):
                memset(&gram[j, max(j, first)], 0, (self.size - max(j, first)) * sizeof(double))
            for band in range(1, bands + 1):
                for j in range(start, stop):
                    out, k = &gram[j, first], cursors[j - start]
                    while k < self.starts[j + 1] and self.rows[k] * bands < band * self.n:
                        i, value, k = self.rows[k], self.values[k], k + 1
                        if value == 0:  # the row is held out
                            continue
                        for m in range(n_outputs):
                            scales[m] = value * weights.entry(self.outputs[j], m, i)
                        end, m, scale = row_starts[i], row_starts[i + 1] - 1, scales[0]
                        while m >= end and columns[m] >= j - first:
                            if n_outputs > 1:
                                scale = scales[outputs[columns[m]]]
                            out[columns[m]] += scale * values[m]
                            m -= 1
                    cursors[j - start] = k
