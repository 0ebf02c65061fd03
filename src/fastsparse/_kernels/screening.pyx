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


def screen(
    const float[:, ::1] estimates, const double[::1] scales, const double[::1] slack,
    const double[::1] up, const double[::1] down,
    const float[::1] earlier, double earlier_scale, double latest_scale,
    uint8_t[::1] suspect, float[::1] forecast, Py_ssize_t start, Py_ssize_t stop,
):
    """Screen columns start to stop against a stretch of solutions.

    Solution l has the gradient (estimates[l] ± slack) * scales[l], in units of its level. A column
    is a suspect unless that proves its pressure to be at most 1 at every solution.

    The forecast is the strong rule: the larger of its pressure so far and its pressure at the end
    of the next stretch, on the line through an earlier gradient and the latest one.
    """
    cdef Py_ssize_t first = start, count, lane, j, last = estimates.shape[0] - 1
    cdef double[BLOCK] worst
    cdef double z, scale, largest_scale = 0
    cdef const float* row
    with nogil:
        for lane in range(last + 1):
            largest_scale = larger(largest_scale, scales[lane])
        while first < stop:
            count = min(<Py_ssize_t>BLOCK, stop - first)
            for j in range(count):
                worst[j] = 0
            for lane in range(last + 1):
                row, scale = &estimates[lane, first], scales[lane]
                for j in range(count):
                    z = row[j] * scale
                    worst[j] = larger(worst[j], larger(z * up[first + j], -z * down[first + j]))
            for j in range(first, first + count):
                suspect[j] = (
                    worst[j - first] + slack[j] * largest_scale * larger(up[j], down[j]) > 1 - 1e-6
                )
            for j in range(first, first + count):
                z = earlier[j] * earlier_scale + estimates[last, j] * latest_scale
                forecast[j] = <float>larger(worst[j - first], larger(z * up[j], -z * down[j]))
            first += count
