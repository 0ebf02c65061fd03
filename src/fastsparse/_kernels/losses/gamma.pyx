"""The gamma loss, with a log link."""

from libc.math cimport fabs, log
from libc.string cimport memcpy

from fastsparse._kernels.elementary cimport bounded_exp, exp_excess
from fastsparse._kernels.losses.loss cimport Loss


cdef class GammaLoss(Loss):
    """ℓ = exp(t) - 1 - t at t = log y - η. Its `mean` is the ratio exp(t) of y to y's mean."""

    def __init__(self, y, offset, roots):
        cdef Py_ssize_t i
        super().__init__(y, offset, roots)
        for i in range(self.n):
            self.spare[i] = log(self.y[i]) if self.y[i] else 0  # only padding has a y of 0

    cdef double loss_and_residual(self) noexcept nogil:
        cdef Py_ssize_t i
        cdef const double* roots = self.roots
        cdef const double* eta = self.eta
        cdef const double* log_y = self.spare
        cdef double* ratio = self.mean
        cdef double* residual = self.residual
        cdef double t, total = 0
        for i in range(self.n):
            t = log_y[i] - eta[i]
            ratio[i] = bounded_exp(t)
            total += roots[i] * roots[i] * exp_excess(t, ratio[i])
        for i in range(self.n):
            residual[i] = roots[i] * (ratio[i] - 1)
        return total

    cdef void curvature(self, double* diagonal, double* coupling) noexcept nogil:
        memcpy(diagonal, self.mean, self.n * sizeof(double))

    cdef double bregman(self) noexcept nogil:
        return self.relative_entropy(self.mean, self.shift, -1)

    cdef double ascent(self, Py_ssize_t i) noexcept nogil:
        return fabs(self.shift[i])
