"""Penalties between L1 and L0. Each threshold is the exact minimiser, however flat the column."""

from libc.math cimport INFINITY, copysign, fabs, pow

from fastsparse._kernels.abstract cimport require
from fastsparse._kernels.penalties.penalty cimport PenaltyKernel, Piece

# A column enters only if its squared step is this share of the longest. Letting the strongest go
# first reaches lower minima, in more iterations.
cdef double ENTRY_SHARE = 0.5


cdef inline Piece on_side(double coef, Piece piece) noexcept nogil:
    """A piece of the positive half-line, reflected if coef is negative."""
    return piece if coef > 0 else Piece(-piece.high, -piece.low, -piece.slope, piece.curvature)


cdef class ConcaveKernel(PenaltyKernel):
    """A penalty on scaleⱼ |b|, whose strength is alpha * factorⱼ. It has no duality gap."""

    def __init__(self, const double[:, ::1] terms, double power):
        """The rows of terms are the factors, the scales, and the reciprocals of the correlations
        that screening requires of an entrant at an alpha of 1. Those grow as alpha ** (1 / power),
        where power is the Python penalty's: usually 1.
        """
        super().__init__(terms.shape[1], is_convex=False)
        require(self, {
            "cost": <void*>self.cost != <void*>ConcaveKernel.cost,
            "shrink": <void*>self.shrink != <void*>ConcaveKernel.shrink,
            "piece_at": <void*>self.piece_at != <void*>ConcaveKernel.piece_at,
        })
        self.factors, self.scales, self.reciprocals = terms[0], terms[1], terms[2]
        self.power = power

    cdef double cost(self, double strength, double t) noexcept nogil:
        """The penalty on a scaled coefficient t > 0."""

    cdef double shrink(self, double strength, double z, double curvature) noexcept nogil:
        """argmin over t of curvature * t**2 / 2 - z * t + cost(t), for a positive z."""

    cdef Piece piece_at(self, double strength, double t) noexcept nogil:
        """The smooth piece of cost that holds t > 0."""

    cdef double value(self, const double* coef) noexcept nogil:
        cdef Py_ssize_t j
        cdef double total = 0
        for j in range(self.size):
            if coef[j] != 0:
                total += self.cost(self.alpha * self.factors[j], self.scales[j] * fabs(coef[j]))
        return total

    cdef double threshold(self, Py_ssize_t j, double z, double curvature) noexcept nogil:
        cdef double t, scale = self.scales[j], strength = self.alpha * self.factors[j]
        if z == 0 or self.factors[j] == INFINITY:
            return 0
        t = self.shrink(strength, fabs(z) / scale, curvature / (scale * scale))
        return copysign(t / scale, z) if t else 0

    cdef Piece piece(self, Py_ssize_t j, double coef) noexcept nogil:
        cdef double scale = self.scales[j], strength = self.alpha * self.factors[j]
        cdef Piece piece
        if strength == 0:
            return Piece(-INFINITY, INFINITY, 0, 0)
        if coef == 0:
            return Piece(0, 0, 0, 0)
        piece = self.piece_at(strength, scale * fabs(coef))
        return on_side(coef, Piece(
            piece.low / scale, piece.high / scale, piece.slope * scale,
            piece.curvature * scale * scale,
        ))

    cdef void violations(
        self, const double* coef, const double* correlation, const double* curvature, double* out
    ) noexcept nogil:
        """The step that a sweep would take, as a correlation; 0 for a column that must wait."""
        cdef Py_ssize_t j
        cdef double best, strongest = 0, level = pow(self.alpha, 1 / self.power)
        for j in range(self.size):
            best = self.threshold(j, correlation[j] + curvature[j] * coef[j], curvature[j])
            out[j] = curvature[j] * (best - coef[j])
            if coef[j] == 0 and 0 < fabs(correlation[j]) * self.reciprocals[j] <= level:
                out[j] = 0  # as it would wait outside the working set
            if out[j] != 0 and coef[j] == 0:
                strongest = max(strongest, out[j] * out[j] / curvature[j])
        for j in range(self.size):
            if coef[j] == 0 and out[j] * out[j] < ENTRY_SHARE * strongest * curvature[j]:
                out[j] = 0
