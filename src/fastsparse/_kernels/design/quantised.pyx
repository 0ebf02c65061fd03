"""The int8 copy of a dense X, and the quick scan that it allows.

X is cut into bands of rows, which stay cached while they are rounded. Each column of each band is a
*piece*, with a mean and a step size of its own. Piece b * p + j is column j of band b.
"""

from libc.math cimport isfinite, sqrt
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t
from libc.string cimport memcpy, memset

from fastsparse._kernels.design.reader cimport Reader
from fastsparse._kernels.vectors cimport TILE, WIDTH, aligned, mean_from, tile

import numpy as np


cdef inline (double, double) measure(const double* x, double mean, Py_ssize_t n) noexcept nogil:
    """The sum of squares about the mean, and the largest distance from it.

    Magnitudes are compared by their bits: a maximum of floats does not vectorise, because of NaN.
    """
    cdef int64_t bits, largest = 0
    cdef double value, squares = 0
    cdef Py_ssize_t i
    for i in range(n):
        value = x[i] - mean
        squares += value * value
        memcpy(&bits, &value, sizeof(double))
        largest = max(largest, bits & <int64_t>0x7FFFFFFFFFFFFFFF)
    memcpy(&value, &largest, sizeof(double))
    return squares, value


cdef inline double quantise(
    const double* x, double mean, double scale, int8_t* out, Py_ssize_t n
) noexcept nogil:
    """Round scale * (x - mean), which lies within ±127, and bound the rounding errors' norm."""
    cdef Py_ssize_t i
    cdef int32_t code
    cdef float value, squares = 0
    for i in range(n):
        value = <float>((x[i] - mean) * scale) + <float>128.5
        code = <int32_t>value
        out[i] = <int8_t>(code - 128)
        value -= code + <float>0.5
        squares += value * value
    return sqrt(squares) * (1 + 1e-7 * n) + 4e-5 * sqrt(n)  # allowing for float32's own rounding


def make(
    Reader X, int8_t[:, ::1] codes, double[:, ::1] statistics, Py_ssize_t start, Py_ssize_t stop
):
    """Centre the pieces start to stop, and round each into its row of codes.

    The rows of statistics receive each one's first value, its mean less that, its sum of squares
    about the mean, its step and the norm of its rounding error. Padding is left as it is.
    """
    cdef Py_ssize_t height = codes.shape[1], stride = height + WIDTH, width = X.panel_width(height)
    cdef Py_ssize_t first = start, row, n, count, k
    cdef double[::1] buffer = np.empty(width * stride + WIDTH)
    cdef double* panel = aligned(&buffer[0])
    cdef const double* columns
    cdef const double* x
    cdef double mean, step
    with nogil:
        while first < stop:
            row, count = first // X.p * height, min(width, stop - first, X.p - first % X.p)
            n = min(height, X.n - row)
            columns = X.view(row, n, NULL, first % X.p, count, panel, &stride)
            for k in range(first, first + count):
                x = columns + (k - first) * stride
                statistics[0, k], statistics[1, k] = x[0], mean_from(x[0], x, NULL, n, n)
                mean = x[0] + statistics[1, k]
                statistics[2, k], step = measure(x, mean, n)
                step /= 127
                if isfinite(step) and isfinite(1 / step):
                    statistics[3, k] = step
                    statistics[4, k] = step * quantise(x, mean, 1 / step, &codes[k, 0], n)
                else:
                    memset(&codes[k, 0], 0, n)
                    statistics[3, k], statistics[4, k] = 0, sqrt(statistics[2, k])
            first += count


def round_residuals(
    const double[:, ::1] residuals, double scale, int16_t[:, ::1] out, double[:, ::1] totals
):
    """Round scale * residuals, which lies within the range of int16, and sum each band's."""
    cdef Py_ssize_t rhs, band, i, n = residuals.shape[1], height = out.shape[1] // totals.shape[0]
    cdef const double* residual
    cdef int16_t* rounded
    with nogil:
        for rhs in range(residuals.shape[0]):
            residual, rounded = &residuals[rhs, 0], &out[rhs, 0]
            for i in range(n):
                rounded[i] = <int16_t>(<int32_t>(residual[i] * scale + 32768.5) - 32768)
            for band in range(totals.shape[0]):
                i = band * height
                totals[band, rhs] = mean_from(0, residual + i, NULL, 1, min(height, n - i))


def correlate(
    const int8_t[:, ::1] codes, const double[::1] steps, const double[::1] means,
    const int16_t[:, ::1] residuals, const double[:, ::1] totals,
    float[:, ::1] out, Py_ssize_t start, Py_ssize_t stop,
):
    """out[l, j] = Σ step * (codes · residuals[l]) + mean * totals[:, l], over column j's pieces.

    totals is padded with zeros to whole tiles.
    A tile's columns lie far apart, so that memory is read in steady streams, which are prefetched.
    """
    cdef Py_ssize_t height = codes.shape[1], n_rhs = residuals.shape[0], p = out.shape[1]
    cdef Py_ssize_t apart = (stop - start + TILE - 1) // TILE, first, count, band, rhs, a, b, k
    cdef int32_t[TILE * TILE] sums
    cdef double[TILE * TILE] products
    cdef const double* total
    cdef double step, mean
    with nogil:
        for first in range(start, start + apart):
            count, rhs = (stop - first + apart - 1) // apart, 0
            while rhs < n_rhs:
                memset(products, 0, sizeof(products))
                for band in range(totals.shape[0]):
                    tile(
                        &codes[band * p + first, 0], apart * height, count,
                        &residuals[rhs, band * height], residuals.shape[1], n_rhs - rhs,
                        height, &sums[0],
                    )
                    total = &totals[band, rhs]
                    for a in range(TILE):
                        k = band * p + first + min(a, count - 1) * apart
                        step, mean = steps[k], means[k]
                        for b in range(TILE):
                            products[a * TILE + b] += step * sums[a * TILE + b] + mean * total[b]
                for b in range(min(<Py_ssize_t>TILE, n_rhs - rhs)):
                    for a in range(count):
                        out[rhs + b, first + a * apart] = <float>products[a * TILE + b]
                rhs += TILE
