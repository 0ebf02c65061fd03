"""The multinomial loss, with an output for each class."""

from libc.math cimport INFINITY
from libc.string cimport memcpy

from fastsparse._kernels.elementary cimport bounded_exp, multiply, positive_log1p, x_log_x
from fastsparse._kernels.losses.loss cimport Loss, set_class_residual


cdef class MultinomialLoss(Loss):
    """ℓ = log Σ exp(ηₖ) - Σ yₖ ηₖ, for proportions y that sum to 1."""

    def __init__(self, y, offset, roots):
        cdef Py_ssize_t k, i
        super().__init__(y, offset, roots)
        self.couples_outputs = True
        for k in range(self.n_outputs):
            for i in range(self.n):
                self.saturated -= self.roots[i] ** 2 * x_log_x(self.y[k * self.n + i])

    cdef double loss_and_residual(self) noexcept nogil:
        cdef Py_ssize_t k, i, n = self.n
        cdef const double* roots = self.roots
        cdef double* highest = self.shift
        cdef double* rest = self.shift + n  # Σ exp(ηₖ - highest) - 1, with all its digits
        cdef const double* eta
        cdef const double* y
        cdef double* mean
        cdef double* complement
        cdef double total = 0
        memcpy(highest, self.eta, n * sizeof(double))
        for k in range(1, self.n_outputs):
            eta = self.eta + k * n
            for i in range(n):
                highest[i] = eta[i] if eta[i] > highest[i] else highest[i]
        for i in range(n):
            rest[i] = -1
        for k in range(self.n_outputs):  # the ones go in first, where they cancel exactly
            eta = self.eta + k * n
            for i in range(n):
                rest[i] += 1.0 if eta[i] == highest[i] else 0.0
        for k in range(self.n_outputs):
            eta, y, mean = self.eta + k * n, self.y + k * n, self.mean + k * n
            for i in range(n):
                mean[i] = bounded_exp(eta[i] - highest[i])
                rest[i] += 0.0 if eta[i] == highest[i] else mean[i]
            for i in range(n):
                total += roots[i] * roots[i] * y[i] * (highest[i] - eta[i])
        for i in range(n):
            total += roots[i] * roots[i] * positive_log1p(rest[i])
        for k in range(self.n_outputs):
            mean, complement = self.mean + k * n, self.spare + k * n
            for i in range(n):
                complement[i] = (rest[i] if mean[i] == 1 else 1 + rest[i] - mean[i]) / (1 + rest[i])
                mean[i] /= 1 + rest[i]
            set_class_residual(self.residual + k * n, roots, self.y + k * n, mean, complement, n)
        return total

    cdef void curvature(self, double* diagonal, double* coupling) noexcept nogil:
        cdef Py_ssize_t size = self.n_outputs * self.n
        multiply(diagonal, self.mean, self.spare, size)
        memcpy(coupling, self.mean, size * sizeof(double))

    cdef double bregman(self) noexcept nogil:
        cdef Py_ssize_t k
        cdef double total = 0
        for k in range(self.n_outputs):
            total += self.relative_entropy(self.mean + k * self.n, self.shift + k * self.n, 1)
        return total

    cdef double ascent(self, Py_ssize_t i) noexcept nogil:
        cdef Py_ssize_t k
        cdef double highest = -INFINITY, lowest_observed = INFINITY
        for k in range(self.n_outputs):
            highest = max(highest, self.shift[k * self.n + i])
            if self.y[k * self.n + i]:
                lowest_observed = min(lowest_observed, self.shift[k * self.n + i])
        return highest - lowest_observed
