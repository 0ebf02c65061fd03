"""Passes over a dense X in float64, and the arithmetic on columns gathered from it."""

from libc.math cimport sqrt
from libc.string cimport memcpy, memset

from fastsparse._kernels.design.reader cimport Reader
from fastsparse._kernels.vectors cimport (
    TILE, WIDTH, add_products, aligned, dot, mean_from, mirror, round_up, subtract_rows
)

import numpy as np

cdef enum:
    ROW_BLOCK = 1024  # rows in a panel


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


cdef add_rows(
    Reader X, const double[:, ::1] residuals, double[:, ::1] out, Py_ssize_t start, Py_ssize_t stop
):
    """`correlate` for a few residuals, which would not repay transposing an X stored by row."""
    cdef const double[:, ::1] negated = np.negative(residuals)
    cdef Py_ssize_t first = start, row, rhs, count
    with nogil:
        while first < stop:
            row, count = 0, min(stop - first, 4 * ROW_BLOCK)
            while row < X.n:
                for rhs in range(out.shape[0]):
                    subtract_rows(
                        &out[rhs, first], &negated[rhs, row],
                        X.rows_in_place() + row * X.row_step + first, X.row_step,
                        min(<Py_ssize_t>WIDTH, X.n - row), count,
                    )
                row += WIDTH
            first += count


def correlate(
    Reader X, const Py_ssize_t[::1] columns, const double[:, ::1] residuals, double[:, ::1] out,
    Py_ssize_t start, Py_ssize_t stop,
):
    """out[l, k] += X[:, columns[k]] · residuals[l], for k from start to stop; None lists all."""
    cdef Py_ssize_t height = X.panel_height(residuals.shape[0]), width = X.panel_width(height)
    cdef Py_ssize_t stride = round_up(height, WIDTH) + WIDTH, row = 0, first, n_rows, count
    cdef double[::1] buffer = np.empty(width * stride + WIDTH)
    cdef double* panel = aligned(&buffer[0])
    cdef const double* x
    cdef const Py_ssize_t* chosen = NULL if columns is None else &columns[0]
    if not chosen and X.rows_in_place() and X.p >= WIDTH and residuals.shape[0] <= TILE:
        return add_rows(X, residuals, out, start, stop)
    with nogil:
        while row < X.n:
            n_rows = min(height, X.n - row)
            first = start
            while first < stop:
                count = min(width, stop - first)
                x = X.view(row, n_rows, chosen, first, count, panel, &stride)
                add_products(
                    &residuals[0, row], residuals.shape[1], residuals.shape[0],
                    x, stride, count, n_rows, &out[0, first], out.shape[1], count,
                )
                first += count
            row += n_rows


def moments(
    Reader X, const double[:, ::1] weights, const Py_ssize_t[::1] anchor_rows,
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


def gather(Reader X, const Py_ssize_t[::1] columns, Py_ssize_t first_row, double[:, :] out):
    """out[k, i] = X[first_row + i, columns[k]]."""
    cdef Py_ssize_t stride = out.strides[0] // sizeof(double)
    with nogil:
        X.load(first_row, out.shape[1], &columns[0], 0, columns.shape[0], &out[0, 0], stride)


def weigh(
    double[:, :] block, const double[::1] weights, const double[::1] roots, Py_ssize_t anchor_row,
    bint centred, double constant_share, double[::1] means, Py_ssize_t start, Py_ssize_t stop,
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
            if dot(&block[k, 0], &block[k, 0], n) < (constant_share * means[k]) ** 2:
                memset(&block[k, 0], 0, n * sizeof(double))


def cross_products(
    Reader X, const double[:, :] responses, const double[::1] weights, Py_ssize_t anchor_row,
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


def subtract_fitted(const double[:, :] block, const double[:, ::1] coefs, double[:, :] out):
    """out -= coefs @ block, in pieces of block that stay cached for every row of coefs."""
    cdef Py_ssize_t count = coefs.shape[1], n = out.shape[1], first, row = 0, rhs
    cdef Py_ssize_t stride = block.strides[0] // sizeof(double)
    with nogil:
        while row < n:
            first = 0
            while first < count:
                for rhs in range(coefs.shape[0]):
                    subtract_rows(
                        &out[rhs, row], &coefs[rhs, first], &block[first, row], stride,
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
