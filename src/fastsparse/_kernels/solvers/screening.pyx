"""The screening rule: which columns outside the working set may want to enter it.

A zero coefficient is optimal while its gradient z stays within the penalty's threshold. Its
*pressure* is max(z * up, -z * down), where up and down are the reciprocals of its thresholds in the
two directions at level 1, or 0 in a direction that a bound closes. Pressure above the penalty's
level makes it a violator.
"""

from libc.math cimport fabs, fabsf, sqrt

from fastsparse._kernels.vectors cimport add_scaled, dot, mean_from

import numpy as np

ctypedef fused pull:
    float
    double

cdef enum:
    BLOCK = 512  # columns whose estimates stay in the L1 cache

cdef double ROUNDING = 6e-8  # of a float32, relative to its value
FLOAT32_ROUNDING = ROUNDING
cdef double NOISE = 1e-14  # of a residual's length: a shorter leftover has no direction of its own


cdef inline double larger(double a, double b) noexcept nogil:
    return a if a > b else b


cdef inline double pressure(double z, double up, double down) noexcept nogil:
    return larger(z * up, -z * down)


def find_directions(
    double[:, ::1] leftovers, const double[::1] allowed, Py_ssize_t height,
    double[::1] lengths, double[:, ::1] directions, double[:, ::1] mixtures, double[:, ::1] errors,
):
    """Write residual l as lengths[l] * (mixtures[l] @ directions + leftovers[l]); return the rank.

    A stretch of a path is all but straight, so a few directions serve all of its residuals, which
    come in leftovers. Gram-Schmidt takes the last of them, and then the one that is served worst,
    until each is missed by at most its allowed length. Each row of errors receives that of the
    leftover, and the largest of its components along a constant, in each output's height rows.
    """
    cdef Py_ssize_t count = leftovers.shape[0], n = leftovers.shape[1], lane, i, k
    cdef Py_ssize_t rank = 0, worst = count - 1
    cdef double* leftover
    cdef double* direction
    cdef double scale, excess, most
    with nogil:
        for lane in range(count):
            leftover = &leftovers[lane, 0]
            lengths[lane] = errors[lane, 0] = sqrt(dot(leftover, leftover, n))
        while worst >= 0 and rank < count:
            direction, leftover = &directions[rank, 0], &leftovers[worst, 0]
            scale = 1 / errors[worst, 0] if errors[worst, 0] else 0
            for i in range(n):
                direction[i] = scale * leftover[i]
            worst, most = -1, 1
            for lane in range(count):
                leftover = &leftovers[lane, 0]
                mixtures[lane, rank] = dot(leftover, direction, n)
                add_scaled(leftover, -mixtures[lane, rank], direction, n)
                errors[lane, 0] = sqrt(dot(leftover, leftover, n))
                excess = errors[lane, 0] / (allowed[lane] + NOISE * lengths[lane])
                if excess > most:
                    worst, most = lane, excess
            rank += 1
        for lane in range(count):
            scale, most = 1 / lengths[lane] if lengths[lane] else 0, 0
            for k in range(rank):
                mixtures[lane, k] *= scale
            for k in range(n // height):
                leftover = &leftovers[lane, k * height]
                most = larger(most, fabs(mean_from(0, leftover, NULL, 1, height)))
            errors[lane, 0] *= scale
            errors[lane, 1] = scale * most / sqrt(height)
    return rank


def bound_pressures(
    const float[:, ::1] estimates, const double[:, :] mixtures, const double[:, ::1] errors,
    const double[::1] scales, const double[::1] slack, const double[::1] spreads,
    const double[::1] up, const double[::1] down, double[::1] out,
    Py_ssize_t start, Py_ssize_t stop,
):
    """At least each column's greatest pressure along a stretch, in units of each solution's level.

    Solution l has the gradients scales[l] * mixtures[l] @ estimates, but for the estimates' slack
    and for its leftover, whose errors Cauchy-Schwarz bounds.
    """
    cdef Py_ssize_t lanes = mixtures.shape[0], rank = mixtures.shape[1], first = start
    cdef Py_ssize_t count, lane, j, k
    cdef float[BLOCK] z, highest, lowest, largest
    cdef const float* row
    cdef double* pressures
    cdef double top = 0, mixed = 0, leftover = 0, level = 0, total, error
    cdef double rounding = (rank + 2) * ROUNDING
    cdef float share
    with nogil:
        for lane in range(lanes):
            total = 0
            for k in range(rank):
                total += fabs(mixtures[lane, k])
            top, mixed = larger(top, scales[lane]), larger(mixed, scales[lane] * total)
            leftover = larger(leftover, scales[lane] * errors[lane, 0])
            level = larger(level, scales[lane] * errors[lane, 1])
        while first < stop:
            count, pressures = min(<Py_ssize_t>BLOCK, stop - first), &out[first]
            for j in range(count):
                highest[j] = lowest[j] = largest[j] = 0
            for k in range(rank):
                row = &estimates[k, first]
                for j in range(count):
                    largest[j] = fabsf(row[j]) if fabsf(row[j]) > largest[j] else largest[j]
            for lane in range(lanes if top else 0):
                for j in range(count):
                    z[j] = 0
                for k in range(rank):
                    row = &estimates[k, first]
                    share = <float>(mixtures[lane, k] * scales[lane] / top)
                    for j in range(count):
                        z[j] += share * row[j]
                for j in range(count):
                    highest[j] = z[j] if z[j] > highest[j] else highest[j]
                    lowest[j] = z[j] if z[j] < lowest[j] else lowest[j]
            for j in range(count):
                error = mixed * (slack[first + j] + rounding * largest[j])
                error += leftover * spreads[first + j] + level
                pressures[j] = larger(
                    (error + top * highest[j]) * up[first + j],
                    (error - top * lowest[j]) * down[first + j],
                )
            first += count


def forecast(
    const float[::1] latest, const float[::1] earlier, double now, double latest_ahead,
    double earlier_ahead, const double[::1] up, const double[::1] down, float[::1] out,
):
    """The strong rule, along the path: each column's pressure now or further on, if that is more.

    The gradient is latest * now, and will be about latest * latest_ahead + earlier * earlier_ahead.
    """
    cdef Py_ssize_t j
    cdef double z, ahead
    with nogil:
        for j in range(latest.shape[0]):
            z, ahead = latest[j] * now, latest[j] * latest_ahead + earlier[j] * earlier_ahead
            out[j] = <float>larger(pressure(z, up[j], down[j]), pressure(ahead, up[j], down[j]))


def pool(pull[:, ::1] pulls, const Py_ssize_t[::1] labels, const double[::1] roots, double ratio):
    """Replace each column's own pressure by its group's, in each row.

    Dividing the gradients by that, if it is above 1, is enough to hold the group at zero. The share
    ratio of the penalty is on the group's norm, times roots[j], and the rest on single columns.
    """
    cdef Py_ssize_t lane, j, h, count = np.max(labels, initial=-1) + 1
    cdef double[::1] squares = np.empty(count), peaks = np.empty(count), pooled = np.empty(count)
    cdef double own = 1 - ratio, excess
    with nogil:
        for lane in range(pulls.shape[0]):
            squares[:] = 0
            peaks[:] = 0
            pooled[:] = -1
            for j in range(labels.shape[0]):
                h, excess = labels[j], larger(pulls[lane, j] - own, 0)
                squares[h] += excess * excess
                if own:
                    peaks[h] = larger(peaks[h], min(<double>pulls[lane, j], own))
            for j in range(labels.shape[0]):
                h = labels[j]
                if pooled[h] < 0:
                    pooled[h] = (sqrt(squares[h]) + peaks[h]) / (ratio * roots[j] + own)
                pulls[lane, j] = <pull>pooled[h]
