from fastsparse._kernels.penalties.penalty cimport PenaltyKernel, Piece


cdef class ConcaveKernel(PenaltyKernel):
    cdef const double[::1] factors, scales, reciprocals
    cdef double power

    cdef double cost(self, double strength, double t) noexcept nogil
    cdef double shrink(self, double strength, double z, double curvature) noexcept nogil
    cdef Piece piece_at(self, double strength, double t) noexcept nogil
