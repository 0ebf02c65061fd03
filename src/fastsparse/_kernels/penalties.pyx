"""Penalties on a working set: each is a threshold operator, a value and, if convex, a conjugate.

Here and in the solver, `gradient` is X'r: the direction in which the loss falls.
"""

from libc.math cimport INFINITY, fabs, sqrt

import numpy as np


cdef inline double clip(double x, double low, double high) noexcept nogil:
    return min(max(x, low), high)


def apply_threshold(const double[::1] x, const double[:] levels, bint hard, double[::1] out):
    cdef Py_ssize_t i
    with nogil:
        for i in range(x.shape[0]):
            out[i] = hard_threshold(x[i], levels[i]) if hard else soft_threshold(x[i], levels[i])


cdef class Penalty:
    """g(b) = Σ gⱼ(bⱼ), at the alpha last set."""

    cdef void set_alpha(self, double alpha) noexcept nogil:
        pass

    cdef double value(self, const double* coef) noexcept nogil:
        """g(coef)."""

    cdef double threshold(self, Py_ssize_t j, double pull, double curvature) noexcept nogil:
        """argmin over b of curvature * b**2 / 2 - pull * b + gⱼ(b)."""

    cdef Piece piece(self, Py_ssize_t j, double coef) noexcept nogil:
        """The smooth piece of gⱼ that holds coef."""

    cdef void violations(
        self, const double* coef, const double* gradient, const double* curvature, double* out
    ) noexcept nogil:
        """How far each gradient is from the nearest one at which its coefficient would stay put."""

    cdef double shortfall(self, double loss, double worst_violation) noexcept nogil:
        """What stands in for the duality gap, if the penalty is not convex and so has none."""
        return 0

    cdef double dual_scale(self, const double* coef, const double* dual) noexcept nogil:
        """A scale in [0, 1] at which g*(scale * dual) is finite."""

    cdef double fenchel_gap(
        self, const double* coef, const double* dual, double scale
    ) noexcept nogil:
        """g(coef) + g*(z) - z·coef, at z = scale * dual: the penalty's share of the duality gap."""

    cdef void reaches(self, double objective, double* out) noexcept nogil:
        """How far each coefficient can be from 0 at a penalty of at most this much.

        It bounds what an error in a gradient can hide, so it is 0 if no optimum is claimed.
        """
        cdef Py_ssize_t j
        for j in range(self.size):
            out[j] = 0

    def value_at(self, double alpha, const double[::1] coef):
        """It also sets the alpha of the methods below."""
        self.set_alpha(alpha)
        return self.value(&coef[0])

    def pieces_at(self, const double[::1] coef):
        """The rows low, high and slope of each coordinate's `Piece`."""
        cdef double[:, ::1] out = np.empty((3, self.size))
        cdef Py_ssize_t j
        cdef Piece piece
        self.locate(&coef[0])
        for j in range(self.size):
            piece = self.piece(j, coef[j])
            out[0, j], out[1, j], out[2, j] = piece.low, piece.high, piece.slope
        return np.asarray(out)

    def violations_at(self, const double[::1] coef, const double[::1] gradient):
        """Only for a convex penalty, which needs no curvatures."""
        cdef double[::1] out = np.empty(self.size)
        self.violations(&coef[0], &gradient[0], NULL, &out[0])
        return np.asarray(out)

    def reaches_at(self, double objective):
        cdef double[::1] out = np.empty(self.size)
        self.reaches(objective, &out[0])
        return np.asarray(out)

    # The rest is only for a penalty that couples its coordinates in blocks.

    cdef void locate(self, const double* coef) noexcept nogil:
        """Make `piece` describe the penalty around these coefficients."""

    cdef Block block(self, Py_ssize_t j) noexcept nogil:
        """The block that holds coordinate j."""

    cdef void threshold_block(self, Block block, double* pulls, double stiffness) noexcept nogil:
        """`threshold` for a whole block, in place, with curvatures of stiffness * scaleⱼ²."""


cdef class ElasticNet(Penalty):
    """gⱼ(b) = alpha * (l1ⱼ |b| + l2ⱼ b²/2) between lowerⱼ and upperⱼ."""

    def __init__(self, const double[:, ::1] terms):
        """The rows of terms are l1, l2, lower and upper."""
        self.terms = terms
        self.size = terms.shape[1]
        self.l1, self.l2 = &terms[0, 0], &terms[1, 0]
        self.lower, self.upper = &terms[2, 0], &terms[3, 0]

    cdef void set_alpha(self, double alpha) noexcept nogil:
        self.alpha = alpha

    cdef double value(self, const double* coef) noexcept nogil:
        cdef Py_ssize_t j
        cdef double total = 0
        for j in range(self.size):
            total += self.l1[j] * fabs(coef[j]) + self.l2[j] * coef[j] * coef[j] / 2
        return self.alpha * total

    cdef double threshold(self, Py_ssize_t j, double pull, double curvature) noexcept nogil:
        cdef double shrunk = soft_threshold(pull, self.alpha * self.l1[j])
        if shrunk != 0:
            shrunk /= curvature + self.alpha * self.l2[j]
        return clip(shrunk, self.lower[j], self.upper[j])

    cdef Piece piece(self, Py_ssize_t j, double coef) noexcept nogil:
        cdef double l1 = self.alpha * self.l1[j], l2 = self.alpha * self.l2[j]
        cdef double low = self.lower[j], high = self.upper[j]
        if coef <= low or coef >= high or (coef == 0 and l1 > 0):
            return Piece(coef, coef, 0, 0)
        if l1 == 0:
            return Piece(low, high, l2 * coef, l2)
        if coef > 0:
            return Piece(max(low, 0.0), high, l2 * coef + l1, l2)
        return Piece(low, min(high, 0.0), l2 * coef - l1, l2)

    cdef void violations(
        self, const double* coef, const double* gradient, const double* curvature, double* out
    ) noexcept nogil:
        cdef Py_ssize_t j
        cdef double b, l1, z, least, most, alpha = self.alpha
        for j in range(self.size):
            b, l1 = coef[j], alpha * self.l1[j]
            z = gradient[j] - alpha * self.l2[j] * b
            least = l1 if b > 0 else -l1
            most = -l1 if b < 0 else l1
            least = -INFINITY if b <= self.lower[j] else least
            most = INFINITY if b >= self.upper[j] else most
            out[j] = z - clip(z, least, most)

    cdef void reaches(self, double objective, double* out) noexcept nogil:
        cdef Py_ssize_t j
        cdef double l1, reach
        for j in range(self.size):
            l1 = self.alpha * self.l1[j]
            reach = objective / l1 if l1 > 0 else INFINITY
            if self.alpha * self.l2[j] * reach * reach > 2 * objective:
                reach = sqrt(2 * objective / (self.alpha * self.l2[j]))
            out[j] = min(reach, self.upper[j] - self.lower[j])

    cdef double dual_scale(self, const double* coef, const double* dual) noexcept nogil:
        cdef Py_ssize_t j
        cdef double limit, scale = 1
        for j in range(self.size):
            limit = self.alpha * (self.l1[j] + self.l2[j] * fabs(coef[j]))
            if scale * fabs(dual[j]) > limit:
                if coef[j] != (self.upper[j] if dual[j] > 0 else self.lower[j]):
                    scale = limit / fabs(dual[j])
        return scale

    cdef double fenchel_gap(
        self, const double* coef, const double* dual, double scale
    ) noexcept nogil:
        cdef Py_ssize_t j
        cdef double z, b, l1, l2, best, total = 0
        for j in range(self.size):
            z, b = scale * dual[j], coef[j]
            l1, l2 = self.alpha * self.l1[j], self.alpha * self.l2[j]
            if b == 0 and fabs(z) <= l1:
                continue
            # g*(z) = z * best - g(best). The margin forgives the rounding of scale * dual.
            best = soft_threshold(z, l1 * (1 + 1e-15))
            best = clip(best / l2 if best != 0 else 0, self.lower[j], self.upper[j])
            if fabs(best) == INFINITY:
                return INFINITY
            total += l1 * (fabs(b) - fabs(best)) + (l2 * (b + best) / 2 - z) * (b - best)
        return total
