"""The logistic loss."""

from libc.math cimport fabs

from fastsparse._kernels.elementary cimport bounded_exp, multiply, positive_log1p, x_log_x
from fastsparse._kernels.losses.loss cimport Loss, set_class_residual


cdef class BinomialLoss(Loss):
    """ℓ = log(1 + exp(η)) - y η, for a proportion y."""

    def __init__(self, y, offset, roots):
        cdef Py_ssize_t i
        super().__init__(y, offset, roots)
        for i in range(self.n):
            self.saturated -= self.roots[i] ** 2 * (x_log_x(self.y[i]) + x_log_x(1 - self.y[i]))

    cdef double loss_and_residual(self) noexcept nogil:
        cdef Py_ssize_t i, n = self.n
        cdef const double* y = self.y
        cdef const double* roots = self.roots
        cdef double* mean = self.mean
        cdef double* complement = self.spare
        cdef const double* etas = self.eta
        cdef double eta, odds, likelier, total = 0
        for i in range(n):
            eta = etas[i]
            odds = bounded_exp(-fabs(eta))
            likelier = 1 / (1 + odds)
            mean[i] = likelier if eta > 0 else odds * likelier
            complement[i] = odds * likelier if eta > 0 else likelier
            total += roots[i] * roots[i] * (
                positive_log1p(odds) + eta * ((1.0 if eta > 0 else 0.0) - y[i])
            )
        set_class_residual(self.residual, roots, y, mean, complement, n)
        return total

    cdef void curvature(self, double* diagonal, double* coupling) noexcept nogil:
        multiply(diagonal, self.mean, self.spare, self.n)

    cdef double bregman(self) noexcept nogil:
        return self.relative_entropy(self.mean, self.shift, 1) + self.relative_entropy(
            self.spare, self.shift, -1
        )

    cdef double ascent(self, Py_ssize_t i) noexcept nogil:
        return max(self.shift[i] * (self.y[i] < 1), -self.shift[i] * (self.y[i] > 0))
