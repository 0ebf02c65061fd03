"""What a loss supplies to the solvers. Most are half the mean deviance, Σ wᵢ ℓ(yᵢ, ηᵢ).

Arrays hold one output after another, each of n rows, where n may include padding. As with a working
set's columns, fits, steps and residuals are multiplied by the roots of the weights, so a row of
weight 0 takes no part. `eta` and `shift` are not.

Loops that write read their pointers from local variables, or a C compiler does not vectorise them.
"""

from libc.math cimport INFINITY, fabs
from libc.string cimport memcpy

from fastsparse._kernels.abstract cimport require
from fastsparse._kernels.elementary cimport multiply
from fastsparse._kernels.vectors cimport WIDTH, aligned

import numpy as np

cdef double ROW_WORK = 30  # an exponential costs about this many numbers read
cdef double LARGEST_LOG = 600  # of the ratio of any two means

# A dual mean must keep this share of the primal one. That rules out the boundary, the only place
# where a problem with no finite optimum has dual points, so such a problem is never certified.
cdef double INTERIOR = 0.01
cdef double NEGLIGIBLE_MEAN = 1e-15  # of the loss: a smaller deficit is rounding error


cdef class Loss:
    """A subclass with parameters takes them by keyword, after these arguments."""

    def __init__(
        self, const double[:, ::1] y, const double[:, ::1] offset, const double[::1] roots
    ):
        require(self, {
            "loss_and_residual": <void*>self.loss_and_residual != <void*>Loss.loss_and_residual,
            "curvature": <void*>self.curvature != <void*>Loss.curvature,
            "bregman": <void*>self.bregman != <void*>Loss.bregman,
            "ascent": <void*>self.ascent != <void*>Loss.ascent,
        })
        self.couples_rows = <void*>self.subtract_row_coupling != <void*>Loss.subtract_row_coupling
        self.n_outputs, self.n = offset.shape[0], offset.shape[1]
        cdef Py_ssize_t i, size = self.n_outputs * self.n
        cdef double[::1] numbers = np.zeros(5 * size + self.n + WIDTH)
        self.memory, self.work = (numbers, y, offset, roots), ROW_WORK * size
        self.y, self.offset, self.roots = &y[0, 0], &offset[0, 0], &roots[0]
        self.eta = aligned(&numbers[0])
        self.residual, self.shift = self.eta + size, self.eta + 2 * size
        self.mean, self.spare = self.eta + 3 * size, self.eta + 4 * size
        self.inverse_roots = self.eta + 5 * size
        for i in range(self.n):
            self.inverse_roots[i] = 1 / roots[i] if roots[i] else 0

    cdef double loss_and_residual(self) noexcept nogil:
        """Return the loss at eta, and set the residual: rootsᵢ times -∂ℓ/∂ηᵢ."""

    cdef void curvature(self, double* diagonal, double* coupling) noexcept nogil:
        """Each row's ∂²ℓ/∂η², which may be 0.

        If `couples_outputs`, the entry between a row's outputs k and m is -couplingₖ couplingₘ.
        """

    cdef void subtract_row_coupling(self, const double* vector, double* out) noexcept nogil:
        """Optional, for one output: out -= C @ vector, where the Hessian is diag(diagonal) - C.

        C is as it was at the latest call of `curvature`.
        """

    cdef double bregman(self) noexcept nogil:
        """The loss's share of the duality gap, if each -∂ℓ/∂ηᵢ is lowered by shiftᵢ.

        That is Σ wᵢ (ℓ(ηᵢ) + ℓ*(vᵢ) - vᵢηᵢ) at v = ∂ℓ/∂η + shift, or any bound above it; infinite
        outside the domain of the conjugate ℓ*. `relative_entropy` bounds it for a term exp(±η).
        """

    cdef double ascent(self, Py_ssize_t i) noexcept nogil:
        """Positive if row i's loss grows without bound as eta goes on in the direction shift."""

    cdef double evaluate(self, const double* fit) noexcept nogil:
        """Move to the linear predictor offset + fit, and return the loss."""
        cdef Py_ssize_t k, i, n = self.n
        cdef const double* offset = self.offset
        cdef const double* inverse_roots = self.inverse_roots
        cdef double* eta = self.eta
        for k in range(self.n_outputs):
            for i in range(n):
                eta[k * n + i] = offset[k * n + i] + fit[k * n + i] * inverse_roots[i]
        self.value = max(self.loss_and_residual() - self.saturated, 0.0)
        return self.value

    def expand(self):
        """At the offset alone: the loss, the residual, and the two parts of the curvature."""
        cdef double[:, :, ::1] out = np.zeros((3, self.n_outputs, self.n))
        self.evaluate(&out[0, 0, 0])
        memcpy(&out[0, 0, 0], self.residual, self.n_outputs * self.n * sizeof(double))
        self.curvature(&out[1, 0, 0], &out[2, 0, 0])
        return self.value, *np.asarray(out)

    cdef double divergence(self, const double* dual, double scale) noexcept nogil:
        """The loss's share of the duality gap, with scale * dual in place of the residual."""
        cdef Py_ssize_t k, i, n = self.n
        cdef const double* residual = self.residual
        cdef const double* inverse_roots = self.inverse_roots
        cdef double* shift = self.shift
        for k in range(self.n_outputs):
            for i in range(n):
                shift[k * n + i] = (
                    (residual[k * n + i] - scale * dual[k * n + i]) * inverse_roots[i]
                )
        return self.bregman()

    cdef (double, double) rise(self, const double* step) noexcept nogil:
        """The most that a step moves any row toward a loss without bound, and in any direction."""
        cdef Py_ssize_t k, i
        cdef double uphill = 0, largest = 0, lowest, highest
        for k in range(self.n_outputs):
            multiply(self.shift + k * self.n, step + k * self.n, self.inverse_roots, self.n)
        for i in range(self.n):  # coupled outputs can all move together to no effect
            lowest = highest = self.shift[i] if self.couples_outputs else 0
            for k in range(self.n_outputs):
                lowest = min(lowest, self.shift[k * self.n + i])
                highest = max(highest, self.shift[k * self.n + i])
            uphill, largest = max(uphill, self.ascent(i)), max(largest, highest - lowest)
        return uphill, largest

    cdef double relative_entropy(
        self, const double* mean, const double* shift, double sign
    ) noexcept nogil:
        """Bound Σ w ((μ + d) log(1 + d/μ) - d) for d = sign * shift, with no logarithm.

        With t = |d|/μ, each term is at most |d| t min(1, (1 + t)/2), and |d| log(1 + t) if d > 0.
        """
        cdef Py_ssize_t i
        cdef double total = 0, outside = 0, ratio, deficit, slack = NEGLIGIBLE_MEAN * self.value
        cdef const double* roots = self.roots
        for i in range(self.n):
            ratio = fabs(shift[i]) / mean[i]
            ratio = ratio if ratio < LARGEST_LOG else LARGEST_LOG
            ratio *= (1 + ratio) / 2 if ratio < 1 else 1
            total += roots[i] * roots[i] * fabs(shift[i]) * ratio
            deficit = -slack - (1 - INTERIOR) * mean[i] - sign * shift[i]
            outside += deficit + fabs(deficit)
        return INFINITY if outside else total
