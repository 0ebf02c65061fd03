"""The bridge penalty, Lq."""

from libc.math cimport INFINITY, pow

from fastsparse._kernels.penalties.concave cimport ConcaveKernel
from fastsparse._kernels.penalties.penalty cimport Piece

cdef Py_ssize_t MAX_ROOT_STEPS = 50  # Newton's method on one coordinate needs about 5


cdef class BridgeKernel(ConcaveKernel):
    """strength * t**q, for 0 <= q < 1. A q of 0 counts the non-zeros: the hard threshold."""

    cdef double q

    def __init__(self, terms, double q):
        super().__init__(terms, 2 - q)
        self.q = q

    cdef double cost(self, double strength, double t) noexcept nogil:
        return strength * pow(t, self.q)

    cdef double shrink(self, double strength, double z, double curvature) noexcept nogil:
        cdef Py_ssize_t _
        cdef double q = self.q, t = z / curvature, step
        cdef double jump = t * 2 * (1 - q) / (2 - q)  # where the minimum is, if it ties with 0
        cdef Piece piece
        if curvature * pow(jump, 2 - q) <= 2 * (1 - q) * strength * (1 + 1e-13):
            return 0
        # The derivative is convex, so Newton's method descends to its larger root.
        for _ in range(MAX_ROOT_STEPS):
            piece = self.piece_at(strength, t)
            step = (curvature * t - z + piece.slope) / (curvature + piece.curvature)
            t -= step
            if step <= 1e-9 * t:
                break
        return t

    cdef Piece piece_at(self, double strength, double t) noexcept nogil:
        cdef double slope = strength * self.q * pow(t, self.q - 1)
        return Piece(0, INFINITY, slope, slope * (self.q - 1) / t)
