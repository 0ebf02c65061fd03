"""The screening rule: which columns outside the working set may want to enter it.

A zero coefficient is optimal while its correlation z stays within the penalty's threshold. Its
KKT ratio is max(z * up, -z * down), where up and down are the reciprocals of its thresholds in the
two directions at level 1, or 0 in a direction that a bound closes. KKT ratio above the penalty's
level makes it a violator.
"""

from libc.math cimport fabs, fabsf, sqrt

from fastsparse._kernels.vectors cimport add_scaled, dot, mean_from

import numpy as np

ctypedef fused real:
    float
    double

cdef enum:
    BLOCK = 512  # columns whose estimates stay in the L1 cache

cdef double ROUNDING = 6e-8  # of a float32, relative to its value
FLOAT32_ROUNDING = ROUNDING
cdef double NOISE = 1e-14  # of a residual's length: a shorter leftover has no direction of its own


cdef inline double larger(double a, double b) noexcept nogil:
    return a if a > b else b


cdef inline double kkt_ratio(double z, double up, double down) noexcept nogil:
    return larger(z * up, -z * down)


def find_directions(
    double[:, ::1] leftovers, const double[::1] allowed, Py_ssize_t height,
    double[::1] lengths, double[:, ::1] directions, double[:, ::1] mixtures, double[:, ::1] errors,
):
    """Write residual l as lengths[l] * (mixtures[l] @ directions + leftovers[l]); return the rank.

    A batch of a path is all but straight, so a few directions serve all of its residuals, which
    come in leftovers. Gram-Schmidt takes the last of them, and then the one that is served worst,
    until each is missed by at most its allowed length. Each row of errors receives that of the
    leftover, and the largest of its components along a constant, in each output's height rows.
    """
    cdef Py_ssize_t count = leftovers.shape[0], n = leftovers.shape[1], rhs, i, k
    cdef Py_ssize_t rank = 0, worst = count - 1
    cdef double* leftover
    cdef double* direction
    cdef double scale, excess, most
    with nogil:
        for rhs in range(count):
            leftover = &leftovers[rhs, 0]
            lengths[rhs] = errors[rhs, 0] = sqrt(dot(leftover, leftover, n))
        while worst >= 0 and rank < count:
            direction, leftover = &directions[rank, 0], &leftovers[worst, 0]
            scale = 1 / errors[worst, 0] if errors[worst, 0] else 0
            for i in range(n):
                direction[i] = scale * leftover[i]
            worst, most = -1, 1
            for rhs in range(count):
                leftover = &leftovers[rhs, 0]
                mixtures[rhs, rank] = dot(leftover, direction, n)
                add_scaled(leftover, -mixtures[rhs, rank], direction, n)
                errors[rhs, 0] = sqrt(dot(leftover, leftover, n))
                excess = errors[rhs, 0] / (allowed[rhs] + NOISE * lengths[rhs])
                if excess > most:
                    worst, most = rhs, excess
            rank += 1
        for rhs in range(count):
            scale, most = 1 / lengths[rhs] if lengths[rhs] else 0, 0
            for k in range(rank):
                mixtures[rhs, k] *= scale
            for k in range(n // height):
                leftover = &leftovers[rhs, k * height]
                most = larger(most, fabs(mean_from(0, leftover, NULL, 1, height)))
            errors[rhs, 0] *= scale
            errors[rhs, 1] = scale * most / sqrt(height)
    return rank


def bound_kkt_ratios(
    const float[:, ::1] estimates, const double[:, :] mixtures, const double[:, ::1] errors,
    const double[::1] scales, const double[::1] slack, const double[::1] spreads,
    const double[::1] up, const double[::1] down, double[::1] out,
    Py_ssize_t start, Py_ssize_t stop,
):
    """At least each column's greatest KKT ratio along a batch, in units of each solution's level.

    Solution l has the correlations scales[l] * mixtures[l] @ estimates, but for the estimates'
    slack and for its leftover, whose errors Cauchy-Schwarz bounds.
    """
    cdef Py_ssize_t n_rhs = mixtures.shape[0], rank = mixtures.shape[1], first = start
    cdef Py_ssize_t count, rhs, j, k
    cdef float[BLOCK] z, highest, lowest, largest
    cdef const float* row
    cdef double* kkt_ratios
    cdef double top = 0, mixed = 0, leftover = 0, constant = 0, total, error
    cdef double rounding = (rank + 2) * ROUNDING
    cdef float share
    with nogil:
        for rhs in range(n_rhs):
            total = 0
            for k in range(rank):
                total += fabs(mixtures[rhs, k])
            top, mixed = larger(top, scales[rhs]), larger(mixed, scales[rhs] * total)
            leftover = larger(leftover, scales[rhs] * errors[rhs, 0])
            constant = larger(constant, scales[rhs] * errors[rhs, 1])
        while first < stop:
            count, kkt_ratios = min(<Py_ssize_t>BLOCK, stop - first), &out[first]
            for j in range(count):
                highest[j] = lowest[j] = largest[j] = 0
            for k in range(rank):
                row = &estimates[k, first]
                for j in range(count):
                    largest[j] = fabsf(row[j]) if fabsf(row[j]) > largest[j] else largest[j]
            for rhs in range(n_rhs if top else 0):
                for j in range(count):
                    z[j] = 0
                for k in range(rank):
                    row = &estimates[k, first]
                    share = <float>(mixtures[rhs, k] * scales[rhs] / top)
                    for j in range(count):
                        z[j] += share * row[j]
                for j in range(count):
                    highest[j] = z[j] if z[j] > highest[j] else highest[j]
                    lowest[j] = z[j] if z[j] < lowest[j] else lowest[j]
            for j in range(count):
                error = mixed * (slack[first + j] + rounding * largest[j])
                error += leftover * spreads[first + j] + constant
                kkt_ratios[j] = larger(
                    (error + top * highest[j]) * up[first + j],
                    (error - top * lowest[j]) * down[first + j],
                )
            first += count


def forecast(
    const float[::1] latest, const float[::1] earlier, double now, double latest_ahead,
    double earlier_ahead, const double[::1] up, const double[::1] down, float[::1] out,
):
    """The strong rule, along the path: each column's KKT ratio now or further on, if that is more.

    The correlation is latest * now, and will be about latest * latest_ahead + earlier *
    earlier_ahead.
    """
    cdef Py_ssize_t j
    cdef double z, ahead
    with nogil:
        for j in range(latest.shape[0]):
            z, ahead = latest[j] * now, latest[j] * latest_ahead + earlier[j] * earlier_ahead
            out[j] = <float>larger(kkt_ratio(z, up[j], down[j]), kkt_ratio(ahead, up[j], down[j]))


def pool(
    real[:, ::1] own_ratios, const Py_ssize_t[::1] labels, const double[::1] roots, double ratio
):
    """Replace each column's own KKT ratio by its group's, in each row.

    Dividing the correlations by that, if it is above 1, is enough to hold the group at zero. The
    share ratio of the penalty is on the group's norm, times roots[j], and the rest on single
    columns.
    """
    cdef Py_ssize_t rhs, j, h, count = np.max(labels, initial=-1) + 1
    cdef double[::1] squares = np.empty(count), peaks = np.empty(count), pooled = np.empty(count)
    cdef double own = 1 - ratio, excess
    with nogil:
        for rhs in range(own_ratios.shape[0]):
            squares[:] = 0
            peaks[:] = 0
            pooled[:] = -1
            for j in range(labels.shape[0]):
                h, excess = labels[j], larger(own_ratios[rhs, j] - own, 0)
                squares[h] += excess * excess
                if own:
                    peaks[h] = larger(peaks[h], min(<double>own_ratios[rhs, j], own))
            for j in range(labels.shape[0]):
                h = labels[j]
                if pooled[h] < 0:
                    pooled[h] = (sqrt(squares[h]) + peaks[h]) / (ratio * roots[j] + own)
                own_ratios[rhs, j] = <real>pooled[h]
