"""Sparse columns that are multiples of one another, as the rare words of a document are."""

from libc.math cimport fabs
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t

import numpy as np

ctypedef fused index:
    int32_t
    int64_t

ctypedef fused stored:
    double
    float

cdef enum:
    LONGEST = 12  # entries; a longer column is seldom a copy

cdef double TIE = 1e-14  # gains this near are equal but for rounding


cdef struct Entries:
    Py_ssize_t count
    uint64_t key
    Py_ssize_t[LONGEST] rows
    double[LONGEST] values


cdef inline void read(
    const index* rows, const stored* values, Py_ssize_t count, const double* weights, Entries* out
) noexcept nogil:
    """Those that take part in the fit."""
    cdef Py_ssize_t k
    out.count = out.key = 0
    for k in range(count):
        if values[k] != 0 and weights[rows[k]] != 0:
            out.rows[out.count], out.values[out.count] = rows[k], values[k]
            out.key = (out.key ^ out.key >> 29 ^ <uint64_t>(rows[k] + 1)) * 0x9E3779B97F4A7C15ULL
            out.key += <uint64_t><int64_t>min(fabs(values[k] / out.values[0]) * 4099, 1e18)
            out.count += 1


cdef inline bint are_proportional(const Entries* a, const Entries* b) noexcept nogil:
    """To the rounding of one division."""
    cdef Py_ssize_t k
    if a.count != b.count:
        return False
    for k in range(a.count):
        if a.rows[k] != b.rows[k] or a.values[k] / a.values[0] != b.values[k] / b.values[0]:
            return False
    return True


def find_dominated(
    const index[::1] starts, const index[::1] rows, const stored[::1] values,
    const double[::1] weights, const double[:] gains,
):
    """Mark each column of which another is a multiple, and no shorter once both are times gains.

    Of equal ones the first is left unmarked, as is any with a gain of 0.
    """
    cdef Py_ssize_t j, other, slot, p = starts.shape[0] - 1, mask = (2 << int(p).bit_length()) - 1
    cdef uint8_t[::1] dominated = np.zeros(p, np.uint8)
    cdef Py_ssize_t[::1] leaders = np.full(mask + 1, -1, np.intp)  # a hash table
    cdef Entries own, rival
    with nogil:
        for j in range(p):
            if starts[j + 1] - starts[j] > LONGEST or gains[j] == 0:
                continue
            read(&rows[starts[j]], &values[starts[j]], starts[j + 1] - starts[j], &weights[0], &own)
            slot = (own.key * 0x9E3779B97F4A7C15ULL) >> 32 & mask
            while own.count and (other := leaders[slot]) >= 0:
                read(
                    &rows[starts[other]], &values[starts[other]],
                    starts[other + 1] - starts[other], &weights[0], &rival,
                )
                if are_proportional(&own, &rival):
                    if fabs(own.values[0]) * gains[j] > (
                        fabs(rival.values[0]) * gains[other] * (1 + TIE)
                    ):
                        leaders[slot], dominated[other] = j, True
                    else:
                        dominated[j] = True
                    break
                slot = (slot + 1) & mask
            else:
                if own.count:
                    leaders[slot] = j
    return np.asarray(dominated).view(bool)
