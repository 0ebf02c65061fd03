"""Passes over a dense X.

`Source.load` is the only code that knows X's dtype and layout. Everything else works on float64
panels that it fills, with one column of X in each row of the panel.
"""

from libc.math cimport isfinite, sqrt
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t
from libc.string cimport memcpy, memset

from fastsparse._kernels.vectors cimport (
    TILE, WIDTH, add_products, aligned, dot, mirror, round_up, subtract_rows, tile
)

import numpy as np

ctypedef fused stored:
    double
    float
    int8_t
    uint8_t
    int32_t
    int64_t

cdef enum Storage:
    FLOAT64, FLOAT32, INT8, UINT8, INT32, INT64, OTHER

cdef dict STORAGE = {
    np.dtype(np.float64): FLOAT64,
    np.dtype(np.float32): FLOAT32,
    np.dtype(np.int8): INT8,
    np.dtype(np.uint8): UINT8,
    np.dtype(np.bool_): UINT8,
    np.dtype(np.int32): INT32,
    np.dtype(np.int64): INT64,
}

cdef enum:
    ROW_BLOCK = 1024  # rows in a panel
    PANEL_SIZE = 65536  # numbers in a panel: half of an L2 cache
    RUN = 64  # columns transposed at a time


cdef struct Block:
    # Rows and columns of X. A NULL list stands for consecutive indices from the first.
    const Py_ssize_t* rows
    const Py_ssize_t* columns
    Py_ssize_t first_row, n_rows, first_column, n_columns


cdef inline Py_ssize_t pick(const Py_ssize_t* chosen, Py_ssize_t i) noexcept nogil:
    return chosen[i] if chosen else i


cdef inline bint is_by_column(Py_ssize_t row_step, Py_ssize_t column_step) noexcept nogil:
    return max(row_step, -row_step) <= max(column_step, -column_step)


cdef void copy_by_column(
    const stored* X, Py_ssize_t row_step, Py_ssize_t column_step, Block block,
    double* out, Py_ssize_t stride,
) noexcept nogil:
    cdef Py_ssize_t i, j
    cdef const stored* column
    for j in range(block.n_columns):
        column = X + pick(block.columns, block.first_column + j) * column_step
        if block.rows == NULL and row_step == 1:
            for i in range(block.n_rows):
                out[j * stride + i] = <double>column[block.first_row + i]
        else:
            for i in range(block.n_rows):
                out[j * stride + i] = <double>column[
                    pick(block.rows, block.first_row + i) * row_step
                ]


cdef void copy_by_row(
    const stored* X, Py_ssize_t row_step, Py_ssize_t column_step, Block block,
    double* out, Py_ssize_t stride,
) noexcept nogil:
    """Read WIDTH rows side by side, so that each write fills a cache line."""
    cdef Py_ssize_t band, i, j, k, at, first, count, whole = block.n_rows // WIDTH
    cdef (const stored*)[WIDTH] rows
    cdef double[RUN * WIDTH] lines
    for band in range(whole):
        i, first = band * WIDTH, 0
        for k in range(WIDTH):
            rows[k] = X + pick(block.rows, block.first_row + i + k) * row_step
        while first < block.n_columns:
            count, at = min(<Py_ssize_t>RUN, block.n_columns - first), block.first_column + first
            if block.columns == NULL and column_step == 1:
                for j in range(count):
                    for k in range(WIDTH):
                        lines[j * WIDTH + k] = <double>rows[k][at + j]
            else:
                for j in range(count):
                    for k in range(WIDTH):
                        lines[j * WIDTH + k] = <double>rows[k][
                            pick(block.columns, at + j) * column_step
                        ]
            for j in range(count):
                memcpy(out + (first + j) * stride + i, lines + j * WIDTH, WIDTH * sizeof(double))
            first += count
    block.first_row += whole * WIDTH
    block.n_rows -= whole * WIDTH
    copy_by_column(X, row_step, column_step, block, out + whole * WIDTH, stride)


cdef inline void copy(
    const stored* X, Py_ssize_t row_step, Py_ssize_t column_step, Block block,
    double* out, Py_ssize_t stride,
) noexcept nogil:
    if is_by_column(row_step, column_step):
        copy_by_column(X, row_step, column_step, block, out, stride)
    else:
        copy_by_row(X, row_step, column_step, block, out, stride)


cdef class Source:
    """An array of any real dtype and layout, or the given rows of one."""

    cdef object array
    cdef const Py_ssize_t[::1] rows
    cdef const void* data
    cdef Py_ssize_t n, p, row_step, column_step
    cdef Storage storage

    def __init__(self, array, const Py_ssize_t[::1] rows=None):
        self.array = array
        self.rows = rows
        self.n, self.p = array.shape
        if rows is not None:
            self.n = rows.shape[0]
        self.data = <const void*><size_t>array.__array_interface__["data"][0]
        self.row_step, self.column_step = [step // array.itemsize for step in array.strides]
        self.storage = STORAGE.get(array.dtype, OTHER) if array.flags.aligned else OTHER

    cdef Py_ssize_t panel_width(self, Py_ssize_t height) noexcept nogil:
        """Columns to load together: few stay in the L1 cache, but rows are read in long runs."""
        if is_by_column(self.row_step, self.column_step):
            return TILE
        return min(round_up(self.p, TILE), max(32, round_up(PANEL_SIZE // height, WIDTH)))

    cdef int load(
        self, Py_ssize_t first_row, Py_ssize_t n_rows,
        const Py_ssize_t* columns, Py_ssize_t first_column, Py_ssize_t n_columns,
        double* out, Py_ssize_t stride,
    ) except -1 nogil:
        """out[j * stride + i] = X[first_row + i, columns[first_column + j]]."""
        cdef Block block = Block(NULL, columns, first_row, n_rows, first_column, n_columns)
        cdef Py_ssize_t down = self.row_step, across = self.column_step
        if self.rows is not None:
            block.rows = &self.rows[0]
        if self.storage == FLOAT64:
            copy(<const double*>self.data, down, across, block, out, stride)
        elif self.storage == FLOAT32:
            copy(<const float*>self.data, down, across, block, out, stride)
        elif self.storage == INT8:
            copy(<const int8_t*>self.data, down, across, block, out, stride)
        elif self.storage == UINT8:
            copy(<const uint8_t*>self.data, down, across, block, out, stride)
        elif self.storage == INT32:
            copy(<const int32_t*>self.data, down, across, block, out, stride)
        elif self.storage == INT64:
            copy(<const int64_t*>self.data, down, across, block, out, stride)
        else:
            with gil:
                self.load_by_numpy(block, out, stride)
        return 0

    cdef int load_by_numpy(self, Block block, double* out, Py_ssize_t stride) except -1:
        rows = slice(block.first_row, block.first_row + block.n_rows)
        columns = slice(block.first_column, block.first_column + block.n_columns)
        if block.columns:
            columns = np.array([block.columns[j] for j in range(columns.start, columns.stop)])
        if block.rows:
            rows = np.asarray(self.rows)[rows]
            rows = rows[:, None] if block.columns else rows
        cdef const double[:, ::1] values = np.ascontiguousarray(self.array[rows, columns].T, float)
        cdef Py_ssize_t j
        for j in range(block.n_columns):
            memcpy(out + j * stride, &values[j, 0], block.n_rows * sizeof(double))
        return 0


cdef inline double mean_from(
    double anchor, const double* x, const double* weights, double weight, Py_ssize_t n
) noexcept nogil:
    """The mean of x - anchor. With one of x as the anchor, a constant column gives exactly 0."""
    cdef Py_ssize_t i, half = n // (2 * WIDTH) * WIDTH
    cdef double total = 0, second = 0  # two sums hide the latency of adding
    if weights:
        for i in range(n):
            total += weights[i] * (x[i] - anchor)
    else:
        for i in range(half):
            total += x[i] - anchor
            second += x[half + i] - anchor
        for i in range(2 * half, n):
            total += x[i] - anchor
    return (total + second) / weight


cdef inline void centre(
    double* x, double anchor, double offset, const double* roots, Py_ssize_t n
) noexcept nogil:
    """x = roots * ((x - anchor) - offset), in two loops so that no compiler reorders it."""
    cdef Py_ssize_t i
    for i in range(n):
        x[i] -= anchor
    if roots:
        for i in range(n):
            x[i] = (x[i] - offset) * roots[i]
    else:
        for i in range(n):
            x[i] -= offset


cdef inline double total_of(const double* x, Py_ssize_t n) noexcept nogil:
    return mean_from(0, x, NULL, 1, n)


cdef inline (double, double) centre_and_measure(
    double* x, double mean, Py_ssize_t n
) noexcept nogil:
    """Subtract the mean, and return the sum of squares and the largest magnitude.

    Magnitudes are compared by their bits: a maximum of floats does not vectorise, because of NaN.
    """
    cdef int64_t bits, largest = 0
    cdef double value, squares = 0
    cdef Py_ssize_t i
    for i in range(n):
        value = x[i] = x[i] - mean
        squares += value * value
        memcpy(&bits, &value, sizeof(double))
        largest = max(largest, bits & <int64_t>0x7FFFFFFFFFFFFFFF)
    memcpy(&value, &largest, sizeof(double))
    return squares, value


cdef inline double quantise(
    const double* x, double scale, int8_t* out, Py_ssize_t n
) noexcept nogil:
    """Round scale * x, which lies within ±127, and bound the norm of the rounding errors."""
    cdef Py_ssize_t i
    cdef int32_t level
    cdef float value, squares = 0
    for i in range(n):
        value = <float>(x[i] * scale + 128.5)
        level = <int32_t>value
        out[i] = <int8_t>(level - 128)
        value -= level + <float>0.5
        squares += value * value
    return sqrt(squares) * (1 + 1e-7 * n) + 2e-5 * sqrt(n)  # allowing for float32's own rounding


def sketch(
    Source X, int8_t[:, ::1] levels, double[:, ::1] statistics, Py_ssize_t start, Py_ssize_t stop
):
    """Round the centred columns start to stop to int8, each with a step size of its own.

    The rows of statistics receive each column's mean, its sum of squares about the mean, its step
    and the norm of its rounding error.
    """
    cdef Py_ssize_t n = X.n, height = levels.shape[1], stride = height + WIDTH
    cdef Py_ssize_t width = X.panel_width(height), first = start, j
    cdef double[::1] buffer = np.zeros(width * stride + WIDTH)
    cdef double* panel = aligned(&buffer[0])
    cdef double* x
    cdef double step
    with nogil:
        while first < stop:
            X.load(0, n, NULL, first, min(width, stop - first), panel, stride)
            for j in range(first, min(first + width, stop)):
                x = panel + (j - first) * stride
                statistics[0, j] = x[0] + mean_from(x[0], x, NULL, n, n)
                statistics[1, j], step = centre_and_measure(x, statistics[0, j], n)
                step /= 127
                if isfinite(step) and isfinite(1 / step):
                    statistics[2, j] = step
                    statistics[3, j] = step * quantise(x, 1 / step, &levels[j, 0], height)
                else:
                    memset(&levels[j, 0], 0, height)
                    statistics[2, j] = 0
                    statistics[3, j] = sqrt(statistics[1, j])
            first += width


def correlate_sketch(
    const int8_t[:, ::1] levels, const double[::1] steps, const double[::1] means,
    const int16_t[:, ::1] residuals, const double[::1] totals,
    float[:, ::1] out, Py_ssize_t start, Py_ssize_t stop,
):
    """out[l, j] = steps[j] * (levels[j] · residuals[l]) + means[j] * totals[l]."""
    cdef Py_ssize_t n = levels.shape[1], lanes = residuals.shape[0], j = start, lane, a, b
    cdef int32_t[TILE * TILE] sums
    with nogil:
        while j < stop:
            lane = 0
            while lane < lanes:
                tile(&levels[j, 0], n, stop - j, &residuals[lane, 0], n, lanes - lane, n, &sums[0])
                for b in range(min(<Py_ssize_t>TILE, lanes - lane)):
                    for a in range(min(<Py_ssize_t>TILE, stop - j)):
                        out[lane + b, j + a] = <float>(
                            steps[j + a] * sums[a * TILE + b] + means[j + a] * totals[lane + b]
                        )
                lane += TILE
            j += TILE


def correlate(
    Source X, const Py_ssize_t[::1] columns, const double[:, ::1] residuals, double[:, ::1] out,
    Py_ssize_t start, Py_ssize_t stop,
):
    """out[l, k] += X[:, columns[k]] · residuals[l], for k from start to stop; None lists all."""
    cdef Py_ssize_t height = min(X.n, <Py_ssize_t>ROW_BLOCK), width = X.panel_width(height)
    cdef Py_ssize_t stride = round_up(height, WIDTH) + WIDTH, row = 0, first, n_rows, count
    cdef double[::1] buffer = np.empty(width * stride + WIDTH)
    cdef double* panel = aligned(&buffer[0])
    cdef const Py_ssize_t* chosen = NULL if columns is None else &columns[0]
    with nogil:
        while row < X.n:
            n_rows = min(height, X.n - row)
            first = start
            while first < stop:
                count = min(width, stop - first)
                X.load(row, n_rows, chosen, first, count, panel, stride)
                add_products(
                    &residuals[0, row], residuals.shape[1], residuals.shape[0],
                    panel, stride, count, n_rows, &out[0, first], out.shape[1], count,
                )
                first += count
            row += n_rows


def moments(
    Source X, const double[:, ::1] weights, const Py_ssize_t[::1] anchor_rows,
    double[:, ::1] means, double[:, ::1] variances, Py_ssize_t start, Py_ssize_t stop,
):
    """Each column's mean and variance under each row of weights, which sums to 1.

    Blocks of rows are centred on their own means and then pooled, so no digits cancel.
    """
    cdef Py_ssize_t height = min(X.n, <Py_ssize_t>ROW_BLOCK), width = X.panel_width(height)
    cdef Py_ssize_t stride = round_up(height, WIDTH) + WIDTH, sets = weights.shape[0]
    cdef Py_ssize_t row, first = start, n_rows, count, k, j, i
    cdef double[::1] buffer = np.empty((width + 1) * stride + WIDTH), seen = np.empty(sets)
    cdef double[:, ::1] anchors = np.empty((sets, width))
    cdef double* panel = aligned(&buffer[0])
    cdef double* x = panel + width * stride
    cdef const double* w
    cdef double weight, offset, squares, shift
    with nogil:
        while first < stop:
            count = min(width, stop - first)
            for k in range(sets):
                X.load(anchor_rows[k], 1, NULL, first, count, &anchors[k, 0], 1)
                seen[k] = 0
            row = 0
            while row < X.n:
                n_rows = min(height, X.n - row)
                X.load(row, n_rows, NULL, first, count, panel, stride)
                for k in range(sets):
                    w = &weights[k, row]
                    weight = total_of(w, n_rows)
                    if weight == 0:
                        continue
                    for j in range(count):
                        for i in range(n_rows):
                            x[i] = panel[j * stride + i] - anchors[k, j]
                        offset = dot(w, x, n_rows) / weight
                        squares = 0
                        for i in range(n_rows):
                            squares += w[i] * (x[i] - offset) * (x[i] - offset)
                        shift = offset - means[k, first + j]
                        means[k, first + j] += shift * weight / (seen[k] + weight)
                        variances[k, first + j] += (
                            squares + shift * shift * seen[k] * weight / (seen[k] + weight)
                        )
                    seen[k] += weight
                row += n_rows
            for k in range(sets):
                for j in range(count):
                    means[k, first + j] += anchors[k, j]
            first += count


def gather(Source X, const Py_ssize_t[::1] columns, Py_ssize_t first_row, double[:, :] out):
    """out[k, i] = X[first_row + i, columns[k]]."""
    cdef Py_ssize_t stride = out.strides[0] // sizeof(double)
    with nogil:
        X.load(first_row, out.shape[1], &columns[0], 0, columns.shape[0], &out[0, 0], stride)


def weigh(
    double[:, :] block, const double[::1] weights, const double[::1] roots, Py_ssize_t anchor_row,
    bint centred, double[::1] means, Py_ssize_t start, Py_ssize_t stop,
):
    """Centre rows start to stop of block if asked, and multiply by the roots of the weights."""
    cdef Py_ssize_t k, n = weights.shape[0]
    cdef double anchor = 0, offset = 0
    with nogil:
        for k in range(start, stop):
            if centred:
                anchor = block[k, anchor_row]
                offset = mean_from(anchor, &block[k, 0], &weights[0], 1, n)
            centre(&block[k, 0], anchor, offset, &roots[0], n)
            means[k] = anchor + offset


def cross_products(
    Source X, const double[:, :] responses, const double[::1] weights, Py_ssize_t anchor_row,
    double[::1] anchors, double[::1] offsets, double[:, ::1] products,
    Py_ssize_t start, Py_ssize_t stop, checkpoint,
):
    """Sum the products of the columns of [X, responses] about their means, over rows start to stop.

    The means are anchors + offsets. Each block of rows is centred on its own mean, and one extra
    row carries the distance from that mean to the mean so far. Returns the total weight.
    """
    cdef Py_ssize_t size = products.shape[0], height = min(stop - start, ROW_BLOCK - 1)
    cdef Py_ssize_t stride = round_up(height + 1, WIDTH) + WIDTH, row = start, n_rows, padded, i, j
    cdef double[::1] buffer = np.empty((size + 1) * stride + WIDTH)
    cdef double* panel = aligned(&buffer[0])
    cdef double* roots = NULL if weights is None else panel + size * stride
    cdef const double* w = NULL
    cdef double* x
    cdef double seen = 0, weight, offset, unchecked = 0
    with nogil:
        X.load(anchor_row, 1, NULL, 0, X.p, &anchors[0], 1)
        for j in range(X.p, size):
            anchors[j] = responses[anchor_row, j - X.p]
        while row < stop:
            n_rows = min(height, stop - row)
            padded = round_up(n_rows + 1, WIDTH)
            weight = n_rows
            if roots:
                w = &weights[row]
                weight = total_of(w, n_rows)
                for i in range(n_rows):
                    roots[i] = sqrt(w[i])
            X.load(row, n_rows, NULL, 0, X.p, panel, stride)
            for j in range(size):
                x = panel + j * stride
                if j >= X.p:
                    for i in range(n_rows):
                        x[i] = responses[row + i, j - X.p]
                offset = mean_from(anchors[j], x, w, weight, n_rows)
                centre(x, anchors[j], offset, roots, n_rows)
                x[n_rows] = (offset - offsets[j]) * sqrt(seen * weight / (seen + weight))
                offsets[j] += (offset - offsets[j]) * weight / (seen + weight)
                for i in range(n_rows + 1, padded):
                    x[i] = 0
            add_products(panel, stride, size, panel, stride, size, padded, &products[0, 0], size, 0)
            seen += weight
            row += n_rows
            unchecked += <double>size * size * n_rows
            if unchecked > 1e9:
                unchecked = 0
                with gil:
                    checkpoint()
        mirror(&products[0, 0], size, 0, size, True)
    return seen


def extend_gram(
    const double[:, ::1] block, double[:, ::1] gram, Py_ssize_t first_new,
    Py_ssize_t start, Py_ssize_t stop,
):
    """Fill in the Gram matrix of block's rows, between rows start to stop and later new ones."""
    cdef Py_ssize_t i, j, size = block.shape[0], n = block.shape[1], first = max(first_new, start)
    with nogil:
        for i in range(first, size):
            memset(&gram[i, start], 0, (stop - start) * sizeof(double))
        add_products(
            &block[first, 0], n, size - first, &block[start, 0], n, stop - start, n,
            &gram[first, start], gram.shape[1], first - start,
        )
        for j in range(start, stop):
            for i in range(max(first, j + 1), size):
                gram[j, i] = gram[i, j]


def subtract_fitted(const double[:, ::1] block, const double[:, ::1] coefs, double[:, :] out):
    """out -= coefs @ block, in pieces of block that stay cached for every row of coefs."""
    cdef Py_ssize_t count = coefs.shape[1], n = out.shape[1], first, row = 0, lane
    with nogil:
        while row < n:
            first = 0
            while first < count:
                for lane in range(coefs.shape[0]):
                    subtract_rows(
                        &out[lane, row], &coefs[lane, first], &block[first, row], block.shape[1],
                        min(64, count - first), min(<Py_ssize_t>ROW_BLOCK, n - row),
                    )
                first += 64
            row += ROW_BLOCK


def keep_rows(double[:, ::1] matrix, const Py_ssize_t[::1] kept, bint columns_too):
    """Move the kept rows, which are in increasing order, to the front, in place."""
    cdef Py_ssize_t i, j, count = kept.shape[0]
    with nogil:
        for i in range(count):
            if columns_too:
                for j in range(count):
                    matrix[i, j] = matrix[kept[i], kept[j]]
            elif kept[i] != i:
                memcpy(&matrix[i, 0], &matrix[kept[i], 0], matrix.shape[1] * sizeof(double))
