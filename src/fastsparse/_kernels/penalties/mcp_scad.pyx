"""The minimax concave penalty, and the smoothly clipped absolute deviation."""

from libc.math cimport INFINITY

from fastsparse._kernels.penalties.concave cimport ConcaveKernel
from fastsparse._kernels.penalties.penalty cimport Piece

# Steps end exactly on the taper's edges. This margin keeps rounding from deciding which side.
cdef double EDGE = 1e-9


cdef class McpScadKernel(ConcaveKernel):
    """The lasso's slope up to t = onset * strength, tapering to 0 at t = gamma * strength.

    An onset of 0 is MCP, and one of 1 is SCAD.
    """

    cdef double onset, gamma

    def __init__(self, terms, double onset, double gamma):
        super().__init__(terms, 1)
        self.onset, self.gamma = onset, gamma

    cdef double cost(self, double strength, double t) noexcept nogil:
        cdef double capped = min(t, self.gamma * strength)
        cdef double tapered = max(capped - self.onset * strength, 0.0)
        return strength * capped - tapered * tapered / (2 * (self.gamma - self.onset))

    cdef double shrink(self, double strength, double z, double curvature) noexcept nogil:
        cdef double first = self.onset * strength, last = self.gamma * strength
        cdef double concavity = 1 / (self.gamma - self.onset), near, far
        if z <= strength and curvature > concavity:
            return 0
        near, far = max(z - strength, 0.0) / curvature, z / curvature
        if curvature > concavity:
            if near <= first:
                return near
            if far >= last:
                return far
            return (z - concavity * last) / (curvature - concavity)
        # The objective is concave on the taper, so its minimum is on one side or the other.
        near, far = min(near, first), max(far, last)
        if near * (curvature * near / 2 - z + strength) <= (
            far * (curvature * far / 2 - z) + self.cost(strength, far)
        ):
            return near
        return far

    cdef Piece piece_at(self, double strength, double t) noexcept nogil:
        cdef double first = self.onset * strength, last = self.gamma * strength
        cdef double concavity = 1 / (self.gamma - self.onset)
        # A straight piece lies above the rest of the penalty, so a step may run past its end.
        if t >= last * (1 - EDGE):
            return Piece(0, INFINITY, 0, 0)
        if t > first * (1 + EDGE):
            return Piece(first, last, concavity * (last - t), -concavity)
        return Piece(0, INFINITY, strength, 0)
