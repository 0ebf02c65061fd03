"""Sums of products in twice float64's precision, for terms that all but cancel.

Each sum is held as high + low, as in Ogita, Rump and Oishi's Dot2. This module is compiled without
the flags that let a compiler reorder sums, which would optimise the low parts away.
"""

from libc.math cimport fma
from libc.stdint cimport int32_t, int64_t

ctypedef fused index:
    int32_t
    int64_t

cdef enum:
    ROW_BLOCK = 512  # rows of all the columns stay cached while each combination is formed


cdef inline void add_product(double a, double b, double* high, double* low) noexcept nogil:
    cdef double product = a * b, before = high[0], total = before + product
    cdef double added = total - before
    low[0] += (before - (total - added)) + (product - added) + fma(a, b, -product)
    high[0] = total


def add_dense(
    const double[:, :] columns, const double[:, ::1] coefs, double[:, ::1] high,
    double[:, ::1] low, Py_ssize_t start, Py_ssize_t stop,
):
    """high + low += coefs @ columns, in X's rows start to stop. Each column is contiguous."""
    cdef Py_ssize_t k, j, i, count, row = start
    cdef const double* column
    cdef double* highs
    cdef double* lows
    cdef double coef
    with nogil:
        while row < stop:
            count = min(<Py_ssize_t>ROW_BLOCK, stop - row)
            for k in range(coefs.shape[0]):
                highs, lows = &high[k, row], &low[k, row]
                for j in range(coefs.shape[1]):
                    coef, column = coefs[k, j], &columns[j, row]
                    for i in range(count if coef else 0):
                        add_product(coef, column[i], highs + i, lows + i)
            row += count


def add_sparse(
    const index[::1] starts, const index[::1] rows, const double[::1] values,
    const double[:, ::1] coefs, double[:, ::1] high, double[:, ::1] low,
    Py_ssize_t start, Py_ssize_t stop,
):
    """The same for compressed columns, and for the rows start to stop of coefs."""
    cdef Py_ssize_t k, j, at
    with nogil:
        for k in range(start, stop):
            for j in range(coefs.shape[1]):
                if coefs[k, j]:
                    for at in range(starts[j], starts[j + 1]):
                        add_product(coefs[k, j], values[at], &high[k, rows[at]], &low[k, rows[at]])


def dots(
    const double[::1] values, const index[::1] starts, const index[::1] rows,
    const double[::1] vector, double[::1] out,
):
    """Each compressed column's product with the vector. Without rows, the columns are dense."""
    cdef Py_ssize_t j, at, row
    cdef double high, low
    cdef bint is_dense = rows is None
    with nogil:
        for j in range(out.shape[0]):
            high = low = 0
            for at in range(starts[j], starts[j + 1]):
                row = at - starts[j] if is_dense else rows[at]
                add_product(values[at], vector[row], &high, &low)
            out[j] = high + low
