"""Elementwise arithmetic. exp and log are spelt out, since a call to libm does not vectorise."""

from libc.math cimport fabs, log
from libc.stdint cimport int32_t, int64_t

cdef union Bits:
    double number
    int64_t pattern


cdef inline void multiply(
    double* out, const double* x, const double* y, Py_ssize_t n
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(n):
        out[i] = x[i] * y[i]


cdef inline void add_multiplied(
    double* out, double a, const double* x, const double* y, Py_ssize_t n
) noexcept nogil:
    """out += a * x * y."""
    cdef Py_ssize_t i
    for i in range(n):
        out[i] += a * x[i] * y[i]


cdef inline double bounded_exp(double x) noexcept nogil:
    """exp(x) to rounding, held between 1e-100 and 1e200 so that products of it stay normal."""
    cdef Bits power
    cdef double clipped = -230 if x < -230 else 460 if x > 460 else x
    cdef int32_t exponent = <int32_t>(clipped * 1.4426950408889634 + 1023.5)
    cdef double r = clipped - (exponent - 1023) * 0.6931471805599453, square = r * r
    cdef double even = 1 / 479001600.0, odd = 1 / 6227020800.0
    even, odd = even * square + 1 / 3628800.0, odd * square + 1 / 39916800.0
    even, odd = even * square + 1 / 40320.0, odd * square + 1 / 362880.0
    even, odd = even * square + 1 / 720.0, odd * square + 1 / 5040.0
    even, odd = even * square + 1 / 24.0, odd * square + 1 / 120.0
    even, odd = even * square + 1 / 2.0, odd * square + 1 / 6.0
    power.pattern = <int64_t>exponent << 52
    return power.number * (1 + r + square * (even + r * odd))


cdef inline double positive_log1p(double x) noexcept nogil:
    """log(1 + x) to rounding, for x >= 0: a power of 2, and the series of 2 atanh(t)."""
    cdef Bits power
    power.number = (1 + x) * 1.4142135623730951
    power.pattern = power.pattern >> 52 << 52
    cdef int32_t exponent = <int32_t>(power.pattern >> 52) - 1023
    cdef double t = (x if power.number == 1 else 1 + x - power.number) / (1 + x + power.number)
    cdef double square = t * t, fourth = square * square, even = 1 / 17.0, odd = 1 / 19.0
    even, odd = even * fourth + 1 / 13.0, odd * fourth + 1 / 15.0
    even, odd = even * fourth + 1 / 9.0, odd * fourth + 1 / 11.0
    even, odd = even * fourth + 1 / 5.0, odd * fourth + 1 / 7.0
    even, odd = even * fourth + 1, odd * fourth + 1 / 3.0
    return 2 * t * (even + square * odd) + 0.6931471805599453 * exponent


cdef inline double exp_excess(double t, double exp_t) noexcept nogil:
    """exp(t) - 1 - t, with its digits kept near 0."""
    cdef double series = 1 / 24.0 + t * (1 / 120.0 + t * (1 / 720.0 + t * (1 / 5040.0)))
    return t * t * (0.5 + t * (1 / 6.0 + t * series)) if fabs(t) < 0.02 else exp_t - 1 - t


cdef inline double x_log_x(double x) noexcept nogil:
    return x * log(x) if 0 < x != 1 else 0
