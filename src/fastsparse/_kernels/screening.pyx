"""The screening rule: which columns outside the working set may want to enter it.

A zero coefficient is optimal while its gradient z stays within the penalty's threshold. Its
*pressure* is max(z * up, -z * down), where up and down are the reciprocals of its thresholds in the
two directions at level 1, or 0 in a direction that a bound closes. Pressure above the penalty's
level makes it a violator.
"""

from libc.stdint cimport uint8_t

cdef enum:
    BLOCK = 1024  # columns whose running maxima stay in the L1 cache


cdef inline double larger(double a, double b) noexcept nogil:
    return a if a > b else b


cdef inline double pressure(double z, double up, double down) noexcept nogil:
    return larger(z * up, -z * down)


def find_suspects(
    const float[:, ::1] estimates, const double[::1] scales, const double[::1] slack,
    const double[::1] up, const double[::1] down, uint8_t[::1] suspect,
    Py_ssize_t start, Py_ssize_t stop,
):
    """Mark the columns that the estimates cannot clear at every one of a stretch of solutions.

    Solution l has the gradient (estimates[l] ± slack) * scales[l], in units of its level.
    """
    cdef Py_ssize_t first = start, count, lane, j
    cdef double[BLOCK] worst
    cdef const float* row
    cdef const double* ups
    cdef const double* downs
    cdef const double* slacks
    cdef double scale
    with nogil:
        while first < stop:
            count = min(<Py_ssize_t>BLOCK, stop - first)
            ups, downs, slacks = &up[first], &down[first], &slack[first]
            for j in range(count):
                worst[j] = 0
            for lane in range(estimates.shape[0]):
                row, scale = &estimates[lane, first], scales[lane]
                for j in range(count):
                    worst[j] = larger(worst[j], scale * larger(
                        (slacks[j] + row[j]) * ups[j], (slacks[j] - row[j]) * downs[j]
                    ))
            for j in range(count):
                suspect[first + j] = worst[j] > 1 - 1e-6  # the estimates are float32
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
