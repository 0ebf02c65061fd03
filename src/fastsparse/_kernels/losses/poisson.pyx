"""The Poisson loss, with a log link."""

from libc.math cimport fabs, log
from libc.string cimport memcpy

from fastsparse._kernels.elementary cimport bounded_exp, exp_excess
from fastsparse._kernels.losses.loss cimport Loss, set_residual


cdef class PoissonLoss(Loss):
    """ℓ = y (exp(t) - 1 - t) at t = η - log y, which keeps its digits at huge counts; or exp(η)."""

    def __init__(self, y, offset, roots):
        cdef Py_ssize_t i
        super().__init__(y, offset, roots)
        for i in range(self.n):
            self.spare[i] = log(self.y[i]) if self.y[i] else 0

    cdef double loss_and_residual(self) noexcept nogil:
        cdef Py_ssize_t i, n = self.n
        cdef const double* y = self.y
        cdef const double* roots = self.roots
        cdef double* mean = self.mean
        cdef const double* eta = self.eta
        cdef const double* log_y = self.spare
        cdef double t, ratio, excess, total = 0
        for i in range(n):
            t = eta[i] - log_y[i]
            ratio = bounded_exp(t)
            excess = exp_excess(t, ratio)
            mean[i] = y[i] * ratio if y[i] > 0 else ratio
            total += roots[i] * roots[i] * (y[i] * excess + (0.0 if y[i] > 0 else ratio))
        set_residual(self.residual, roots, y, mean, n)
        return total

    cdef void curvature(self, double* diagonal, double* coupling) noexcept nogil:
        memcpy(diagonal, self.mean, self.n * sizeof(double))

    cdef double bregman(self) noexcept nogil:
        return self.relative_entropy(self.mean, self.shift, 1)

    cdef double ascent(self, Py_ssize_t i) noexcept nogil:
        return fabs(self.shift[i]) if self.y[i] else self.shift[i]
