"""The lasso, ridge and their mixtures, within bounds."""

from libc.math cimport INFINITY, fabs, sqrt

from fastsparse._kernels.penalties.penalty cimport PenaltyKernel, Piece, soft_threshold


cdef inline double clip(double x, double low, double high) noexcept nogil:
    return min(max(x, low), high)


cdef class ElasticNetKernel(PenaltyKernel):
    """gⱼ(b) = alpha * (l1ⱼ |b| + l2ⱼ b²/2) between lowerⱼ and upperⱼ."""

    def __init__(self, const double[:, ::1] terms):
        """The rows of terms are l1, l2, lower and upper."""
        super().__init__(terms.shape[1])
        self.terms = terms
        self.l1, self.l2 = &terms[0, 0], &terms[1, 0]
        self.lower, self.upper = &terms[2, 0], &terms[3, 0]

    cdef double value(self, const double* coef) noexcept nogil:
        cdef Py_ssize_t j
        cdef double total = 0
        for j in range(self.size):
            total += self.l1[j] * fabs(coef[j]) + self.l2[j] * coef[j] * coef[j] / 2
        return self.alpha * total

    cdef double threshold(self, Py_ssize_t j, double z, double curvature) noexcept nogil:
        cdef double shrunk = soft_threshold(z, self.alpha * self.l1[j])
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
        self, const double* coef, const double* correlation, const double* curvature, double* out
    ) noexcept nogil:
        cdef Py_ssize_t j
        cdef double b, l1, z, least, most, alpha = self.alpha
        for j in range(self.size):
            b, l1 = coef[j], alpha * self.l1[j]
            z = correlation[j] - alpha * self.l2[j] * b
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
