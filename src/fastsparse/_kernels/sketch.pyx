"""The int8 copy of a dense X, and the quick scan that it allows."""

from libc.math cimport isfinite, sqrt
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t
from libc.string cimport memcpy, memset

from fastsparse._kernels.source cimport Source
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
    cdef int32_t level
    cdef float value, squares = 0
    for i in range(n):
        value = <float>((x[i] - mean) * scale) + <float>128.5
        level = <int32_t>value
        out[i] = <int8_t>(level - 128)
        value -= level + <float>0.5
        squares += value * value
    return sqrt(squares) * (1 + 1e-7 * n) + 4e-5 * sqrt(n)  # allowing for float32's own rounding


def make(
    Source X, int8_t[:, ::1] levels, double[:, ::1] statistics, Py_ssize_t start, Py_ssize_t stop
):
    """Round the centred columns start to stop to int8, each with a step size of its own.

    The rows of statistics receive each column's mean, its sum of squares about the mean, its step
    and the norm of its rounding error. The rows' padding is left as it is: residuals are 0 there.
    """
    cdef Py_ssize_t n = X.n, height = levels.shape[1], stride = height + WIDTH
    cdef Py_ssize_t width = X.panel_width(height), first = start, j
    cdef double[::1] buffer = np.empty(width * stride + WIDTH)
    cdef double* panel = aligned(&buffer[0])
    cdef const double* columns
    cdef const double* x
    cdef double mean, step
    with nogil:
        while first < stop:
            columns = X.view(0, n, NULL, first, min(width, stop - first), panel, &stride)
            for j in range(first, min(first + width, stop)):
                x = columns + (j - first) * stride
                statistics[0, j] = mean = x[0] + mean_from(x[0], x, NULL, n, n)
                statistics[1, j], step = measure(x, mean, n)
                step /= 127
                if isfinite(step) and isfinite(1 / step):
                    statistics[2, j] = step
                    statistics[3, j] = step * quantise(x, mean, 1 / step, &levels[j, 0], n)
                else:
                    memset(&levels[j, 0], 0, n)
                    statistics[2, j] = 0
                    statistics[3, j] = sqrt(statistics[1, j])
            first += width


def round_residuals(const double[:, ::1] residuals, double scale, int16_t[:, ::1] out):
    """Round scale * residuals, which lies within the range of int16."""
    cdef Py_ssize_t lane, i, n = residuals.shape[1]
    cdef const double* residual
    cdef int16_t* rounded
    with nogil:
        for lane in range(residuals.shape[0]):
            residual, rounded = &residuals[lane, 0], &out[lane, 0]
            for i in range(n):
                rounded[i] = <int16_t>(<int32_t>(residual[i] * scale + 32768.5) - 32768)


def correlate(
    const int8_t[:, ::1] levels, const double[::1] steps, const double[::1] means,
    const int16_t[:, ::1] residuals, const double[::1] totals,
    float[:, ::1] out, Py_ssize_t start, Py_ssize_t stop,
):
    """out[l, j] = steps[j] * (levels[j] · residuals[l]) + means[j] * totals[l].

    A tile's columns lie far apart, so that memory is read in steady streams, which are prefetched.
    """
    cdef Py_ssize_t n = levels.shape[1], lanes = residuals.shape[0], first, count, lane, a, b, j
    cdef Py_ssize_t apart = (stop - start + TILE - 1) // TILE
    cdef int32_t[TILE * TILE] sums
    with nogil:
        for first in range(start, start + apart):
            count, lane = (stop - first + apart - 1) // apart, 0
            while lane < lanes:
                tile(
                    &levels[first, 0], apart * n, count, &residuals[lane, 0], n, lanes - lane, n,
                    &sums[0],
                )
                for b in range(min(<Py_ssize_t>TILE, lanes - lane)):
                    for a in range(count):
                        j = first + a * apart
                        out[lane + b, j] = <float>(
                            steps[j] * sums[a * TILE + b] + means[j] * totals[lane + b]
                        )
                lane += TILE
