from libc.math cimport INFINITY

from fastsparse._kernels.penalties.penalty cimport PenaltyKernel


cdef inline double relative_gap(double excess, double objective) noexcept nogil:
    """No optimum is below 0, so a gap of 1 always holds, and says nothing."""
    if not objective < INFINITY:  # or is NaN
        return 1
    return 0 if excess <= 0 else excess / objective if excess < objective else 1


cdef class DualPoint:
    cdef PenaltyKernel penalty
    cdef double* coef
    cdef double* dual

    cdef double divergence(self, double scale) noexcept nogil
    cdef double excess(self, double enough) noexcept nogil
