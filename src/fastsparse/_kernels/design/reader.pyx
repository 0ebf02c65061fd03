"""Reading a dense X: the only code that knows its dtype and layout.

The other kernels work on the float64 panels that it fills, with a column of X in each row.
"""

from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t
from libc.string cimport memcpy

from fastsparse._kernels.vectors cimport TILE, WIDTH, round_up

import numpy as np

ctypedef fused stored:
    double
    float
    int8_t
    uint8_t
    int32_t
    int64_t

cdef dict STORAGE = {
    np.dtype(np.float64): FLOAT64,
    np.dtype(np.float32): FLOAT32,
    np.dtype(np.int8): INT8,
    np.dtype(np.uint8): UINT8,
    np.dtype(np.bool_): BOOL,
    np.dtype(np.int32): INT32,
    np.dtype(np.int64): INT64,
}

cdef enum:
    PANEL_SIZE = 65536  # numbers in a panel: half of an L2 cache
    RUN = 64  # columns transposed at a time


cdef inline Py_ssize_t pick(const Py_ssize_t* chosen, Py_ssize_t i) noexcept nogil:
    return chosen[i] if chosen else i


cdef inline bint is_by_column(Py_ssize_t row_step, Py_ssize_t column_step) noexcept nogil:
    return max(row_step, -row_step) <= max(column_step, -column_step)


cdef void copy_by_column(
    const stored* X, Py_ssize_t row_step, Py_ssize_t column_step, Window window,
    double* out, Py_ssize_t stride,
) noexcept nogil:
    cdef Py_ssize_t i, j
    cdef const stored* column
    for j in range(window.n_columns):
        column = X + pick(window.columns, window.first_column + j) * column_step
        if window.rows == NULL and row_step == 1:
            for i in range(window.n_rows):
                out[j * stride + i] = <double>column[window.first_row + i]
        else:
            for i in range(window.n_rows):
                out[j * stride + i] = <double>column[
                    pick(window.rows, window.first_row + i) * row_step
                ]


cdef void copy_by_row(
    const stored* X, Py_ssize_t row_step, Py_ssize_t column_step, Window window,
    double* out, Py_ssize_t stride,
) noexcept nogil:
    """Read WIDTH rows side by side, so that each write fills a cache line."""
    cdef Py_ssize_t band, i, j, k, at, first, count, whole = window.n_rows // WIDTH
    cdef (const stored*)[WIDTH] rows
    cdef double[RUN * WIDTH] lines
    for band in range(whole):
        i, first = band * WIDTH, 0
        for k in range(WIDTH):
            rows[k] = X + pick(window.rows, window.first_row + i + k) * row_step
        while first < window.n_columns:
            count, at = min(<Py_ssize_t>RUN, window.n_columns - first), window.first_column + first
            if window.columns == NULL and column_step == 1:
                for j in range(count):
                    for k in range(WIDTH):
                        lines[j * WIDTH + k] = <double>rows[k][at + j]
            else:
                for j in range(count):
                    for k in range(WIDTH):
                        lines[j * WIDTH + k] = <double>rows[k][
                            pick(window.columns, at + j) * column_step
                        ]
            for j in range(count):
                memcpy(out + (first + j) * stride + i, lines + j * WIDTH, WIDTH * sizeof(double))
            first += count
    window.first_row += whole * WIDTH
    window.n_rows -= whole * WIDTH
    copy_by_column(X, row_step, column_step, window, out + whole * WIDTH, stride)


cdef inline void copy(
    const stored* X, Py_ssize_t row_step, Py_ssize_t column_step, Window window,
    double* out, Py_ssize_t stride,
) noexcept nogil:
    if is_by_column(row_step, column_step):
        copy_by_column(X, row_step, column_step, window, out, stride)
    else:
        copy_by_row(X, row_step, column_step, window, out, stride)


cdef class Reader:
    """An array of any real dtype and layout, or the given rows of one."""

    def __init__(self, array, const Py_ssize_t[::1] rows=None):
        self.array = array
        self.rows = rows
        self.n, self.p = array.shape
        if rows is not None:
            self.n = rows.shape[0]
        self.data = <const void*><size_t>array.__array_interface__["data"][0]
        self.row_step, self.column_step = [step // array.itemsize for step in array.strides]
        self.storage = STORAGE.get(array.dtype, OTHER) if array.flags.aligned else OTHER

    cpdef Py_ssize_t panel_height(self, Py_ssize_t partners):
        """Rows to load together, beside so many vectors. Memory is quickest in long runs."""
        if is_by_column(self.row_step, self.column_step):
            return min(self.n, max(PANEL_SIZE // (TILE + partners) // 1024, 1) * 1024)
        return min(self.n, <Py_ssize_t>1024)

    cdef Py_ssize_t panel_width(self, Py_ssize_t height) noexcept nogil:
        """Columns to load together: few stay in the L1 cache, but rows are read in long runs."""
        if is_by_column(self.row_step, self.column_step):
            return TILE if height * TILE <= PANEL_SIZE else 1
        return min(round_up(self.p, TILE), max(32, round_up(PANEL_SIZE // height, WIDTH)))

    cdef const double* rows_in_place(self) noexcept nogil:
        """X itself, if it is float64 rows that lie row_step apart; else NULL."""
        if self.storage == FLOAT64 and self.column_step == 1 and self.rows is None:
            return <const double*>self.data
        return NULL

    cdef const double* view(
        self, Py_ssize_t first_row, Py_ssize_t n_rows,
        const Py_ssize_t* columns, Py_ssize_t first_column, Py_ssize_t n_columns,
        double* panel, Py_ssize_t* stride,
    ) except NULL nogil:
        """As `load` into panel; but where X is such a panel already, X itself, with its stride."""
        if self.storage == FLOAT64 and self.row_step == 1 and self.rows is None and not columns:
            stride[0] = self.column_step
            return <const double*>self.data + first_column * self.column_step + first_row
        self.load(first_row, n_rows, columns, first_column, n_columns, panel, stride[0])
        return panel

    cdef int load(
        self, Py_ssize_t first_row, Py_ssize_t n_rows,
        const Py_ssize_t* columns, Py_ssize_t first_column, Py_ssize_t n_columns,
        double* out, Py_ssize_t stride,
    ) except -1 nogil:
        """out[j * stride + i] = X[first_row + i, columns[first_column + j]]."""
        cdef Window window = Window(NULL, columns, first_row, n_rows, first_column, n_columns)
        cdef Py_ssize_t i, j, down = self.row_step, across = self.column_step
        if self.rows is not None:
            window.rows = &self.rows[0]
        if self.storage == FLOAT64:
            copy(<const double*>self.data, down, across, window, out, stride)
        elif self.storage == FLOAT32:
            copy(<const float*>self.data, down, across, window, out, stride)
        elif self.storage == INT8:
            copy(<const int8_t*>self.data, down, across, window, out, stride)
        elif self.storage == UINT8:
            copy(<const uint8_t*>self.data, down, across, window, out, stride)
        elif self.storage == BOOL:  # any byte but 0 is True
            copy(<const uint8_t*>self.data, down, across, window, out, stride)
            for j in range(n_columns):
                for i in range(j * stride, j * stride + n_rows):
                    out[i] = out[i] if out[i] < 1 else 1
        elif self.storage == INT32:
            copy(<const int32_t*>self.data, down, across, window, out, stride)
        elif self.storage == INT64:
            copy(<const int64_t*>self.data, down, across, window, out, stride)
        else:
            with gil:
                self.load_by_numpy(window, out, stride)
        return 0

    cdef int load_by_numpy(self, Window window, double* out, Py_ssize_t stride) except -1:
        rows = slice(window.first_row, window.first_row + window.n_rows)
        columns = slice(window.first_column, window.first_column + window.n_columns)
        if window.columns:
            columns = np.array([window.columns[j] for j in range(columns.start, columns.stop)])
        if window.rows:
            rows = np.asarray(self.rows)[rows]
            rows = rows[:, None] if window.columns else rows
        cdef const double[:, ::1] values = np.ascontiguousarray(self.array[rows, columns].T, float)
        cdef Py_ssize_t j
        for j in range(window.n_columns):
            memcpy(out + j * stride, &values[j, 0], window.n_rows * sizeof(double))
        return 0
