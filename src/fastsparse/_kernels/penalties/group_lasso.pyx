"""The group penalty. A group's coefficients are one group of the sweep.

Everything is simplest in the scaled coefficients u = scales * b, where a group's terms are
weight ‖u‖₂ + l1 ‖u‖₁ + l2 ‖u‖² / 2, with the same l1 and l2 for all its members.
"""

from libc.math cimport INFINITY, sqrt

from fastsparse._kernels.penalties.penalty cimport Group, Piece, soft_threshold
from fastsparse._kernels.penalties.elastic_net cimport ElasticNetKernel

import numpy as np


cdef class GroupLassoKernel(ElasticNetKernel):
    """The elastic net plus alpha Σ weightsₕ ‖scales * b‖₂ over each group h.

    The only bounds that it takes are those that hold a whole group at 0.
    """

    def __init__(self, terms, labels, weights, scales):
        """labels numbers the groups from 0, and weights has one entry for each."""
        super().__init__(terms)
        self.label_array, self.weights, self.scales = labels, weights, scales
        self.labels, self.count = &self.label_array[0], len(weights)
        self.members = labels.argsort(kind="stable")
        self.starts = np.concatenate([[0], np.bincount(labels).cumsum()]).astype(np.intp)
        self.norms, self.curvatures = np.zeros((2, self.count))

    cdef void locate(self, const double* coef) noexcept nogil:
        """Find each group's norm, and its curvature: its term's slope in u, over u; 0 at zero."""
        cdef Py_ssize_t k, j, h
        cdef double squares
        for h in range(self.count):
            squares = 0
            for k in range(self.starts[h], self.starts[h + 1]):
                j = self.members[k]
                squares += (self.scales[j] * coef[j]) ** 2
            self.norms[h] = sqrt(squares)
            self.curvatures[h] = self.alpha * self.weights[h] / self.norms[h] if squares else 0

    cdef double value(self, const double* coef) noexcept nogil:
        cdef Py_ssize_t h
        cdef double total = 0
        self.locate(coef)
        for h in range(self.count):
            total += self.weights[h] * self.norms[h]
        return self.alpha * total + ElasticNetKernel.value(self, coef)

    cdef Group group(self, Py_ssize_t j) noexcept nogil:
        cdef Py_ssize_t first = self.starts[self.labels[j]], last = self.starts[self.labels[j] + 1]
        return Group(&self.members[first], last - first, &self.scales[0])

    cdef void threshold_group(self, Group group, double* z, double lipschitz) noexcept nogil:
        cdef Py_ssize_t k, j = 0
        cdef double norm = 0, kept
        for k in range(group.size):
            j = group.members[k]
            z[k] = self.threshold(j, z[k], lipschitz * self.scales[j] ** 2)
            norm += (self.scales[j] * z[k]) ** 2
        if norm:
            norm, lipschitz = sqrt(norm), lipschitz + self.ridge(j)
            kept = soft_threshold(norm, self.alpha * self.weights[self.labels[j]] / lipschitz)
            for k in range(group.size):
                z[k] *= kept / norm

    cdef inline double ridge(self, Py_ssize_t j) noexcept nogil:
        return self.alpha * self.l2[j] / self.scales[j] ** 2

    cdef Piece piece(self, Py_ssize_t j, double coef) noexcept nogil:
        """The curvature is only the Hessian's diagonal part: a norm has none along itself."""
        cdef Py_ssize_t h = self.labels[j]
        cdef double curvature = self.curvatures[h] * self.scales[j] ** 2
        cdef Piece piece = ElasticNetKernel.piece(self, j, coef)
        if self.norms[h] == 0 and self.alpha * self.weights[h] > 0:
            return Piece(coef, coef, 0, 0)
        piece.slope += curvature * coef
        piece.curvature += curvature
        return piece

    cdef void violations(
        self, const double* coef, const double* correlation, const double* curvature, double* out
    ) noexcept nogil:
        cdef Py_ssize_t j, h, k
        cdef double norm, excess
        self.locate(coef)
        for j in range(self.size):
            h = self.labels[j]
            out[j] = correlation[j] - self.curvatures[h] * self.scales[j] ** 2 * coef[j]
        ElasticNetKernel.violations(self, coef, out, curvature, out)
        for h in range(self.count):
            if self.norms[h] == 0:
                norm = self.dual_norm(h, correlation, 1)
                excess = soft_threshold(norm, self.alpha * self.weights[h]) / norm if norm else 0
                for k in range(self.starts[h], self.starts[h + 1]):
                    out[self.members[k]] *= excess

    cdef void reaches(self, double objective, double* out) noexcept nogil:
        cdef Py_ssize_t j
        cdef double weight
        ElasticNetKernel.reaches(self, objective, out)
        for j in range(self.size):
            weight = self.alpha * self.weights[self.labels[j]] * self.scales[j]
            if weight * out[j] > objective:
                out[j] = objective / weight

    cdef double dual_norm(self, Py_ssize_t h, const double* dual, double scale) noexcept nogil:
        """The norm of what the L1 term leaves of scale * dual, for group h's own term to answer."""
        cdef Py_ssize_t k, j
        cdef double total = 0
        for k in range(self.starts[h], self.starts[h + 1]):
            j = self.members[k]
            if self.lower[j] < self.upper[j]:
                total += (
                    soft_threshold(scale * dual[j], self.alpha * self.l1[j]) / self.scales[j]
                ) ** 2
        return sqrt(total)

    cdef double dual_scale(self, const double* coef, const double* dual) noexcept nogil:
        cdef Py_ssize_t h, j
        cdef double limit, norm, l1, scale = 1
        self.locate(coef)
        for h in range(self.count):
            j = self.members[self.starts[h]]
            limit = self.alpha * self.weights[h] + self.ridge(j) * self.norms[h]
            norm, l1 = self.dual_norm(h, dual, 1), self.alpha * self.l1[j] / self.scales[j]
            if norm > limit:  # scaling by s leaves a dual norm of at most s * norm - (1 - s) * l1
                scale = min(scale, (limit + l1) / (norm + l1))
        return scale

    cdef double fenchel_gap(
        self, const double* coef, const double* dual, double scale
    ) noexcept nogil:
        cdef Py_ssize_t h, j
        cdef double excess, limit, total = self.value(coef)
        for j in range(self.size):
            total -= scale * dual[j] * coef[j]
        for h in range(self.count):
            j, limit = self.members[self.starts[h]], self.alpha * self.weights[h]
            excess = self.dual_norm(h, dual, scale) - limit
            # The margin forgives the rounding of scale * dual and of its norm.
            if excess > 1e-14 * (limit + self.alpha * self.l1[j] / self.scales[j]):
                total += excess * excess / (2 * self.ridge(j)) if self.l2[j] else INFINITY
        return total
