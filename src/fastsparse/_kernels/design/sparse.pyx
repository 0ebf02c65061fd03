"""Passes over a sparse X, stored by column with no duplicate entries.

X itself comes with any index width and one of two value types. Gathered columns always have int64
starts, int32 rows and float64 values.
"""

from libc.stdint cimport int32_t, int64_t
from libc.string cimport memmove, memset

from fastsparse._kernels.vectors cimport WIDTH

import numpy as np

ctypedef fused index:
    int32_t
    int64_t

ctypedef fused stored:
    double
    float

cdef enum:
    RHS_WIDTH = 16  # float32 residuals in one cache line

ESTIMATE_WIDTH = RHS_WIDTH
FITTED_WIDTH = WIDTH


def inspect(const index[::1] starts, const index[::1] indices, Py_ssize_t limit):
    """Check that compressed storage is safe to read.

    Returns the first line whose extent or indices are out of range, or -1; and whether every
    line's indices strictly increase.
    """
    cdef Py_ssize_t j, k, broken = -1, lines = starts.shape[0] - 1, end = starts[lines]
    cdef index lowest = 0, highest = 0
    cdef Py_ssize_t descents = 0
    with nogil:
        for j in range(lines):
            if not 0 <= starts[j] <= starts[j + 1] <= indices.shape[0]:
                broken = j
                break
        if broken < 0 and end > 0:
            lowest = highest = indices[0]
            for k in range(1, end):
                lowest = min(lowest, indices[k])
                highest = max(highest, indices[k])
                descents += indices[k] <= indices[k - 1]
            for j in range(1, lines):  # a new line may start anywhere
                k = starts[j]
                if 0 < k < starts[j + 1]:
                    descents -= indices[k] <= indices[k - 1]
        if lowest < 0 or highest >= limit:
            for j in range(lines - 1, -1, -1):
                for k in range(starts[j], starts[j + 1]):
                    if not 0 <= indices[k] < limit:
                        broken = j
    return broken, descents == 0


def squared_norms(
    const index[::1] starts, const stored[::1] values, double[::1] out,
    Py_ssize_t start, Py_ssize_t stop,
):
    cdef Py_ssize_t j, k
    cdef double total
    with nogil:
        for j in range(start, stop):
            total = 0
            for k in range(starts[j], starts[j + 1]):
                total += <double>values[k] * values[k]
            out[j] = total


cdef inline (double, double) column_moments(
    const index* rows, const stored* values, Py_ssize_t count, const double* weights, Py_ssize_t n
) noexcept nogil:
    """A column's mean and variance under weights that sum to 1. A constant's variance is 0."""
    cdef Py_ssize_t i, k
    cdef double covered = 0, mean = 0, variance = 0, anchor = 0, heaviest = 0, empty = 0
    for k in range(count):
        covered += weights[rows[k]]
        mean += weights[rows[k]] * values[k]
    if covered < 0.5:
        empty = 1 - covered
    else:  # the mean may dwarf the spread: measure from one of the values, and count the zeros
        k = 0
        for i in range(n):
            if k == count or rows[k] != i:
                empty += weights[i]
                continue
            if weights[i] > heaviest:
                heaviest, anchor = weights[i], values[k]
            k += 1
        mean = -empty * anchor
        for k in range(count):
            mean += weights[rows[k]] * (values[k] - anchor)
        mean += anchor
    for k in range(count):
        variance += weights[rows[k]] * (values[k] - mean) * (values[k] - mean)
    return mean, variance + empty * mean * mean


def moments(
    const index[::1] starts, const index[::1] rows, const stored[::1] values,
    const double[:, ::1] weights, double[:, ::1] means, double[:, ::1] variances,
    Py_ssize_t start, Py_ssize_t stop,
):
    """Each column's mean and variance under each row of weights, which sums to 1."""
    cdef Py_ssize_t j, k
    with nogil:
        for k in range(weights.shape[0]):
            for j in range(start, stop):
                means[k, j], variances[k, j] = column_moments(
                    &rows[starts[j]], &values[starts[j]], starts[j + 1] - starts[j],
                    &weights[k, 0], weights.shape[1],
                )


def estimate(
    const index[::1] starts, const index[::1] rows, const stored[::1] values,
    const double[::1] units, const float[:, ::1] residuals, float[:, ::1] out,
    Py_ssize_t start, Py_ssize_t stop,
):
    """out[l, j] = X[:, j] · residuals[:, l] / units[j] in float32, for RHS_WIDTH residuals."""
    cdef Py_ssize_t first = start, count, j, k, end, rhs
    cdef float[RHS_WIDTH] sums
    cdef float[RHS_WIDTH][RHS_WIDTH] finished  # so that out is written a cache line at a time
    cdef const float* residual
    cdef double scale
    cdef float value
    with nogil:
        while first < stop:
            count = min(<Py_ssize_t>RHS_WIDTH, stop - first)
            for j in range(count):
                scale = 1 / units[first + j]
                for rhs in range(RHS_WIDTH):
                    sums[rhs] = 0
                k, end = starts[first + j], starts[first + j + 1]
                # Testing the row keeps compilers from vectorising across entries instead of
                # residuals.
                while k < end and rows[k] >= 0:
                    value = <float>(values[k] * scale)
                    residual = &residuals[0, 0] + <Py_ssize_t>rows[k] * RHS_WIDTH
                    for rhs in range(RHS_WIDTH):
                        sums[rhs] += value * residual[rhs]
                    k += 1
                for rhs in range(RHS_WIDTH):
                    finished[j][rhs] = sums[rhs]
            for rhs in range(out.shape[0]):
                for j in range(count):
                    out[rhs, first + j] = finished[j][rhs]
            first += count


def correlate(
    const index[::1] starts, const index[::1] rows, const stored[::1] values,
    const Py_ssize_t[::1] columns, const double[:, ::1] residuals, double[:, ::1] out,
    Py_ssize_t start, Py_ssize_t stop,
):
    """out[l, k] = X[:, columns[k]] · residuals[l], for k from start to stop."""
    cdef Py_ssize_t rhs, j, k
    cdef double total
    with nogil:
        for rhs in range(residuals.shape[0]):
            for j in range(start, stop):
                total = 0
                for k in range(starts[columns[j]], starts[columns[j] + 1]):
                    total += values[k] * residuals[rhs, rows[k]]
                out[rhs, j] = total


def measure_columns(
    const index[::1] starts, const index[::1] rows, const stored[::1] values,
    const Py_ssize_t[::1] columns, const double[::1] weights, bint centred, double constant_share,
    double[::1] means, double[::1] shifts, int64_t[::1] lengths,
):
    """Decide how `gather` stores each column.

    A column stays sparse, and its mean is left as a shift for later arithmetic to subtract, unless
    the mean exceeds the spread: then digits would cancel, so it is centred and stored in full. One
    that is constant but for rounding is centred to nothing.
    """
    cdef Py_ssize_t j, first, n = weights.shape[0]
    cdef double variance
    with nogil:
        for j in range(columns.shape[0]):
            first = starts[columns[j]]
            lengths[j] = starts[columns[j] + 1] - first
            means[j] = shifts[j] = 0
            if centred:
                means[j], variance = column_moments(
                    &rows[first], &values[first], lengths[j], &weights[0], n
                )
                if variance < (constant_share * means[j]) ** 2:
                    lengths[j] = 0
                elif means[j] * means[j] > variance:
                    lengths[j] = n
                else:
                    shifts[j] = means[j]


def gather(
    const index[::1] starts, const index[::1] rows, const stored[::1] values,
    const Py_ssize_t[::1] columns, const double[::1] roots,
    const double[::1] means, double[::1] shifts,
    const int64_t[::1] out_starts, int32_t[::1] out_rows, double[::1] out_values,
):
    """Copy columns as `measure_columns` decided, multiplied by the roots of the weights."""
    cdef Py_ssize_t j, i, k, at, first, last, n = roots.shape[0]
    with nogil:
        for j in range(columns.shape[0]):
            at, first, last = out_starts[j], starts[columns[j]], starts[columns[j] + 1]
            if out_starts[j + 1] == at:
                continue
            if shifts[j] == means[j]:
                for k in range(first, last):
                    out_rows[at + k - first] = <int32_t>rows[k]
                    out_values[at + k - first] = values[k] * roots[rows[k]]
                continue
            for i in range(n):
                out_rows[at + i] = <int32_t>i
                out_values[at + i] = -means[j] * roots[i]
            for k in range(first, last):
                out_values[at + rows[k]] = (values[k] - means[j]) * roots[rows[k]]
            for i in range(n):  # what rounding the mean left over
                shifts[j] += roots[i] * out_values[at + i]


def keep_columns(
    const int64_t[::1] starts, int32_t[::1] rows, double[::1] values, const Py_ssize_t[::1] kept
):
    """Move the kept columns, in increasing order, to the front. Returns their new starts."""
    new_starts = np.zeros(kept.shape[0] + 1, np.int64)
    cdef int64_t[::1] to = new_starts
    cdef Py_ssize_t j, first, length
    with nogil:
        for j in range(kept.shape[0]):
            first, length = starts[kept[j]], starts[kept[j] + 1] - starts[kept[j]]
            memmove(&rows[to[j]], &rows[first], length * sizeof(int32_t))
            memmove(&values[to[j]], &values[first], length * sizeof(double))
            to[j + 1] = to[j] + length
    return new_starts


def add_fitted(
    const int64_t[::1] starts, const int32_t[::1] rows, const double[::1] values,
    const double[:, ::1] coefs, double[:, ::1] out,
):
    """out += columns @ coefs.T, for at most FITTED_WIDTH rows of coefs. out has that width."""
    cdef Py_ssize_t j, k, rhs
    cdef double[WIDTH] coef
    cdef double[WIDTH] sums
    cdef double* fitted
    cdef bint used
    with nogil:
        memset(coef, 0, sizeof(coef))
        for j in range(coefs.shape[1]):
            used = False
            for rhs in range(coefs.shape[0]):
                coef[rhs] = coefs[rhs, j]
                used |= coef[rhs] != 0
            if not used:
                continue
            for k in range(starts[j], starts[j + 1]):
                fitted = &out[0, 0] + <Py_ssize_t>rows[k] * WIDTH
                for rhs in range(WIDTH):
                    sums[rhs] = fitted[rhs] + values[k] * coef[rhs]
                for rhs in range(WIDTH):
                    fitted[rhs] = sums[rhs]


def add_row_products(
    const index[::1] starts, const index[::1] rows, const double[::1] values,
    const double[::1] vector, double[::1] out,
):
    """out += columns @ columns.T @ vector, reading each column once."""
    cdef Py_ssize_t j, k
    cdef double product
    with nogil:
        for j in range(starts.shape[0] - 1):
            product = 0
            for k in range(starts[j], starts[j + 1]):
                product += values[k] * vector[rows[k]]
            for k in range(starts[j], starts[j + 1]):
                out[rows[k]] += values[k] * product


def compress(
    const double[:, ::1] coefs, const Py_ssize_t[::1] order, const Py_ssize_t[::1] columns
):
    """Each row's count of non-zeros; then their columns and values, taken in the given order."""
    cdef Py_ssize_t rhs, j, size = 0
    for rhs in range(coefs.shape[0]):
        for j in range(coefs.shape[1]):
            size += coefs[rhs, j] != 0
    counts = np.zeros(coefs.shape[0], np.intp)
    indices, data = np.empty(size, np.intp), np.empty(size)
    cdef Py_ssize_t[::1] out_counts = counts, out_indices = indices
    cdef double[::1] out_data = data
    size = 0
    for rhs in range(coefs.shape[0]):
        for j in range(coefs.shape[1]):
            if coefs[rhs, order[j]] != 0:
                out_indices[size] = columns[order[j]]
                out_data[size] = coefs[rhs, order[j]]
                out_counts[rhs] += 1
                size += 1
    return counts, indices, data
