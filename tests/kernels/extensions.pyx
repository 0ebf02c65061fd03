# cython: language_level=3, boundscheck=False, cdivision=True
"""Losses and a penalty that the library does not have, written on its interfaces alone."""

from libc.math cimport INFINITY, copysign, fabs

from fastsparse._kernels.losses.loss cimport Loss
from fastsparse._kernels.penalties.penalty cimport PenaltyKernel


cdef class HuberLoss(Loss):
    """It has a parameter, and no curvature beyond delta."""

    cdef double delta

    def __init__(self, y, offset, roots, double delta):
        super().__init__(y, offset, roots)
        self.delta = delta

    cdef double loss_and_residual(self) noexcept nogil:
        cdef double total = 0
        for i in range(self.n):
            self.spare[i] = self.y[i] - self.eta[i]
            self.mean[i] = copysign(min(fabs(self.spare[i]), self.delta), self.spare[i])
            self.residual[i] = self.roots[i] * self.mean[i]
            total += self.roots[i] * self.residual[i] * (self.spare[i] - self.mean[i] / 2)
        return total

    cdef void curvature(self, double* diagonal, double* coupling) noexcept nogil:
        for i in range(self.n):
            diagonal[i] = fabs(self.spare[i]) <= self.delta

    cdef double bregman(self) noexcept nogil:
        cdef double total = 0, beyond
        for i in range(self.n):
            if fabs(self.mean[i] - self.shift[i]) > self.delta * (1 + 1e-14):
                return INFINITY
            beyond = self.spare[i] - self.mean[i]
            total += self.roots[i] ** 2 * self.shift[i] * (self.shift[i] / 2 + beyond)
        return total

    cdef double ascent(self, Py_ssize_t i) noexcept nogil:
        return fabs(self.shift[i])


cdef class PairedLoss(Loss):
    """r'(I - rho S)r / 2, where S swaps each row with its partner: a Hessian off the diagonal."""

    cdef double rho

    def __init__(self, y, offset, roots, double rho):
        super().__init__(y, offset, roots)
        self.rho = rho

    cdef double loss_and_residual(self) noexcept nogil:
        cdef double total = 0
        for i in range(self.n):
            self.residual[i] = self.mean[i] = self.roots[i] * (self.y[i] - self.eta[i])
        for i in range(self.n):
            self.residual[i] -= self.rho * self.mean[i ^ 1]
            total += self.mean[i] * self.residual[i]
        return total / 2

    cdef void curvature(self, double* diagonal, double* coupling) noexcept nogil:
        for i in range(self.n):
            diagonal[i] = 1 + self.rho

    cdef void subtract_row_coupling(self, const double* vector, double* out) noexcept nogil:
        for i in range(self.n):
            out[i] -= self.rho * (vector[i] + vector[i ^ 1])

    cdef double bregman(self) noexcept nogil:
        cdef double total = 0
        for i in range(self.n):
            total += self.roots[i] ** 2 * self.shift[i] * (
                self.shift[i] + self.rho * self.shift[i ^ 1]
            )
        return total / (2 * (1 - self.rho ** 2))

    cdef double ascent(self, Py_ssize_t i) noexcept nogil:
        return fabs(self.shift[i])


cdef class LossWithNoProof(Loss):
    cdef double loss_and_residual(self) noexcept nogil:
        return 0

    cdef void curvature(self, double* diagonal, double* coupling) noexcept nogil:
        pass


cdef class PenaltyWithNoProof(PenaltyKernel):
    cdef double value(self, const double* coef) noexcept nogil:
        return 0
