"""Penalties between L1 and L0. Each threshold is the exact minimiser, however flat the column."""

from libc.math cimport INFINITY, copysign, fabs, pow, sqrt

from fastsparse._kernels.penalties cimport Penalty, Piece

# A column enters only if its squared step is this share of the longest. Letting the strongest go
# first reaches lower minima, in more iterations.
cdef double ENTRY_SHARE = 0.5

# Steps end exactly on the taper's edges. This margin keeps rounding from deciding which side.
cdef double EDGE = 1e-9

cdef Py_ssize_t MAX_ROOT_STEPS = 50  # Newton's method on one coordinate needs about 5


cdef inline Piece on_side(double coef, Piece piece) noexcept nogil:
    """A piece of the positive half-line, reflected if coef is negative."""
    return piece if coef > 0 else Piece(-piece.high, -piece.low, -piece.slope, piece.curvature)


cdef class Concave(Penalty):
    """A penalty on scaleⱼ |b|, whose strength is alpha * factorⱼ. It has no duality gap."""

    cdef const double[::1] factors, scales
    cdef double alpha

    def __init__(self, const double[::1] factors, const double[::1] scales):
        self.factors, self.scales, self.size = factors, scales, factors.shape[0]

    cdef void set_alpha(self, double alpha) noexcept nogil:
        self.alpha = alpha

    cdef double cost(self, double strength, double t) noexcept nogil:
        """The penalty on a scaled coefficient t > 0."""

    cdef double shrink(self, double strength, double pull, double curvature) noexcept nogil:
        """argmin over t of curvature * t**2 / 2 - pull * t + cost(t), for a positive pull."""

    cdef Piece piece_at(self, double strength, double t) noexcept nogil:
        """The smooth piece of cost that holds t > 0."""

    cdef double value(self, const double* coef) noexcept nogil:
        cdef Py_ssize_t j
        cdef double total = 0
        for j in range(self.size):
            if coef[j] != 0:
                total += self.cost(self.alpha * self.factors[j], self.scales[j] * fabs(coef[j]))
        return total

    cdef double threshold(self, Py_ssize_t j, double pull, double curvature) noexcept nogil:
        cdef double t, scale = self.scales[j], strength = self.alpha * self.factors[j]
        if pull == 0 or self.factors[j] == INFINITY:
            return 0
        t = self.shrink(strength, fabs(pull) / scale, curvature / (scale * scale))
        return copysign(t / scale, pull) if t else 0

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
        self, const double* coef, const double* gradient, const double* curvature, double* out
    ) noexcept nogil:
        """The step that a sweep would take, as a gradient; 0 for a column that must wait."""
        cdef Py_ssize_t j
        cdef double best, strongest = 0
        for j in range(self.size):
            best = self.threshold(j, gradient[j] + curvature[j] * coef[j], curvature[j])
            out[j] = curvature[j] * (best - coef[j])
            if out[j] != 0 and coef[j] == 0:
                strongest = max(strongest, out[j] * out[j] / curvature[j])
        for j in range(self.size):
            if coef[j] == 0 and out[j] * out[j] < ENTRY_SHARE * strongest * curvature[j]:
                out[j] = 0

    cdef double shortfall(self, double loss, double worst_violation) noexcept nogil:
        """The length of the longest step that a sweep would take, times the residual's."""
        return sqrt(2 * loss * worst_violation)

    cdef double dual_scale(self, const double* coef, const double* dual) noexcept nogil:
        return 1

    cdef double fenchel_gap(
        self, const double* coef, const double* dual, double scale
    ) noexcept nogil:
        return 0


cdef class Tapered(Concave):
    """The lasso's slope up to t = onset * strength, tapering to 0 at t = gamma * strength.

    An onset of 0 is MCP, and one of 1 is SCAD.
    """

    cdef double onset, gamma

    def __init__(self, factors, scales, double onset, double gamma):
        super().__init__(factors, scales)
        self.onset, self.gamma = onset, gamma

    cdef double cost(self, double strength, double t) noexcept nogil:
        cdef double capped = min(t, self.gamma * strength)
        cdef double tapered = max(capped - self.onset * strength, 0.0)
        return strength * capped - tapered * tapered / (2 * (self.gamma - self.onset))

    cdef double shrink(self, double strength, double pull, double curvature) noexcept nogil:
        cdef double first = self.onset * strength, last = self.gamma * strength
        cdef double bend = 1 / (self.gamma - self.onset), near, far
        if pull <= strength and curvature > bend:
            return 0
        near, far = max(pull - strength, 0.0) / curvature, pull / curvature
        if curvature > bend:
            if near <= first:
                return near
            return far if far >= last else (pull - bend * last) / (curvature - bend)
        # The objective is concave on the taper, so its minimum is on one side or the other.
        near, far = min(near, first), max(far, last)
        if near * (curvature * near / 2 - pull + strength) <= (
            far * (curvature * far / 2 - pull) + self.cost(strength, far)
        ):
            return near
        return far

    cdef Piece piece_at(self, double strength, double t) noexcept nogil:
        cdef double first = self.onset * strength, last = self.gamma * strength
        cdef double bend = 1 / (self.gamma - self.onset)
        # A straight piece lies above the rest of the penalty, so a step may run past its end.
        if t >= last * (1 - EDGE):
            return Piece(0, INFINITY, 0, 0)
        if t > first * (1 + EDGE):
            return Piece(first, last, bend * (last - t), -bend)
        return Piece(0, INFINITY, strength, 0)


cdef class Power(Concave):
    """strength * t**q, for 0 <= q < 1. A q of 0 counts the non-zeros: the hard threshold.

    Its alpha is the level, to which its threshold is proportional: the user's ** (1 / (2 - q)).
    """

    cdef double q

    def __init__(self, factors, scales, double q):
        super().__init__(factors, scales)
        self.q = q

    cdef void set_alpha(self, double alpha) noexcept nogil:
        self.alpha = pow(alpha, 2 - self.q)

    cdef double cost(self, double strength, double t) noexcept nogil:
        return strength * pow(t, self.q)

    cdef double shrink(self, double strength, double pull, double curvature) noexcept nogil:
        cdef Py_ssize_t _
        cdef double q = self.q, t = pull / curvature, step
        cdef double jump = t * 2 * (1 - q) / (2 - q)  # where the minimum is, if it ties with 0
        cdef Piece piece
        if curvature * pow(jump, 2 - q) <= 2 * (1 - q) * strength * (1 + 1e-13):
            return 0
        # The derivative is convex, so Newton's method descends to its larger root.
        for _ in range(MAX_ROOT_STEPS):
            piece = self.piece_at(strength, t)
            step = (curvature * t - pull + piece.slope) / (curvature + piece.curvature)
            t -= step
            if step <= 1e-9 * t:
                break
        return t

    cdef Piece piece_at(self, double strength, double t) noexcept nogil:
        cdef double slope = strength * self.q * pow(t, self.q - 1)
        return Piece(0, INFINITY, slope, slope * (self.q - 1) / t)
