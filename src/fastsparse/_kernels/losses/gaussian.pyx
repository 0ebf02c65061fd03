"""Least squares. The solvers take it as a quadratic; only the refinement needs it in this form."""

from libc.math cimport INFINITY

from fastsparse._kernels.losses.loss cimport Loss, set_residual
from fastsparse._kernels.vectors cimport dot


cdef class GaussianLoss(Loss):
    """ℓ = (y - η)² / 2."""

    cdef double loss_and_residual(self) noexcept nogil:
        cdef Py_ssize_t k, n = self.n
        for k in range(self.n_outputs):
            set_residual(self.residual + k * n, self.roots, self.y + k * n, self.eta + k * n, n)
        return dot(self.residual, self.residual, self.n_outputs * n) / 2

    cdef void curvature(self, double* diagonal, double* coupling) noexcept nogil:
        cdef Py_ssize_t i
        for i in range(self.n_outputs * self.n):
            diagonal[i] = 1

    cdef double bregman(self) noexcept nogil:
        cdef Py_ssize_t k, i
        cdef double total = 0
        for k in range(self.n_outputs):
            for i in range(self.n):
                total += (self.roots[i] * self.shift[k * self.n + i]) ** 2
        return total / 2

    cdef double ascent(self, Py_ssize_t i) noexcept nogil:
        return INFINITY
