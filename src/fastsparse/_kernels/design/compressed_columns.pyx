"""A working set's columns, of which only the non-zeros are stored."""

from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

from fastsparse._kernels.design.columns cimport Columns, Weights
from fastsparse._kernels.vectors cimport SPARSE_ENTRY_WORK, WIDTH, mirror, round_up

from functools import partial

import numpy as np

cdef Py_ssize_t CACHED_ENTRIES = 700_000  # of a sparse X, in a band of rows that fits the L3 cache


cdef tuple transpose(
    const int64_t[::1] starts, const int32_t[::1] rows, const double[::1] values, Py_ssize_t n
):
    """The gathered columns that starts delimits, stored by row."""
    cdef Py_ssize_t i, j, k, at, count = starts.shape[0] - 1, size = starts[count] - starts[0]
    by_row = np.zeros(n + 2, np.int64), np.empty(size, np.int32), np.empty(size)
    cdef int64_t[::1] out_starts = by_row[0]
    cdef int32_t[::1] out_columns = by_row[1]
    cdef double[::1] out_values = by_row[2]
    with nogil:
        for k in range(starts[0], starts[count]):
            out_starts[rows[k] + 2] += 1
        for i in range(n):
            out_starts[i + 2] += out_starts[i + 1]
        for j in range(count):
            for k in range(starts[j], starts[j + 1]):
                at = out_starts[rows[k] + 1]
                out_starts[rows[k] + 1] += 1
                out_columns[at] = <int32_t>j
                out_values[at] = values[k]
    return by_row


cdef class CompressedColumns(Columns):
    cdef const int64_t[::1] starts
    cdef const int32_t[::1] rows
    cdef const double[::1] values

    def __init__(self, starts, rows, values, Py_ssize_t n, sources, outputs, split):
        if len(sources) and (np.diff(sources) == 1).all():
            starts = starts[sources[0] : sources[len(sources) - 1] + 2]
        else:  # copy, to be in their order
            firsts, lengths = starts[sources], np.diff(starts)[sources]
            starts = np.concatenate([[0], lengths.cumsum()])
            entries = (firsts - starts[: len(sources)]).repeat(lengths) + np.arange(lengths.sum())
            rows, values = rows[entries], values[entries]
        self.starts, self.rows, self.values, self.outputs = starts, rows, values, outputs
        self.size, self.n, self.split = len(sources), round_up(n, WIDTH), split
        entries = self.starts[self.size] - self.starts[0]
        self.pass_work = SPARSE_ENTRY_WORK * (entries + 4 * self.size)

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

    cdef int fill_products(
        self, Weights weights, double[:, ::1] gram, Py_ssize_t first, double work
    ) except -1:
        by_row = transpose(self.starts[first:], self.rows, self.values, self.n)
        self.split(partial(self.fill_upper, weights, gram, first, by_row), self.size, work, True)
        with nogil:
            mirror(&gram[0, 0], gram.shape[1], first, self.size, False)
        return 0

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
