"""Losses that are a weighted sum over rows: half the mean deviance, Σ wᵢ ℓ(yᵢ, ηᵢ).

A family defines four methods: `respond`, `curvature`, `bregman` and `ascent`. Arrays hold one
output after another, each of n rows. As with gathered columns, fits, steps and residuals are
multiplied by the roots of the weights, so a row of weight 0 takes no part.

Loops that write read their pointers from local variables, or a C compiler does not vectorise them.
"""

from libc.math cimport INFINITY, fabs, log
from libc.string cimport memcpy

from fastsparse._kernels.elementary cimport bounded_exp, multiply, positive_log1p
from fastsparse._kernels.vectors cimport WIDTH, aligned, dot

import numpy as np

cdef double ROW_WORK = 30  # an exponential costs about this many numbers read
cdef double LARGEST_LOG = 600  # of the ratio of any two means

# A dual mean must keep this share of the primal one. That rules out the boundary, the only place
# where a problem with no finite optimum has dual points, so such a problem is never certified.
cdef double INTERIOR = 0.01
cdef double NEGLIGIBLE_MEAN = 1e-15  # of the loss: a smaller shortfall is rounding error


cdef inline void set_residual(
    double* residual, const double* roots, const double* y, const double* mean, Py_ssize_t n
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(n):
        residual[i] = roots[i] * (y[i] - mean[i])


cdef inline void set_class_residual(
    double* residual, const double* roots, const double* y, const double* mean,
    const double* complement, Py_ssize_t n,
) noexcept nogil:
    """As `set_residual`, but as accurate for a mean near 1 as near 0, given 1 - mean."""
    cdef Py_ssize_t i
    for i in range(n):
        residual[i] = roots[i] * (y[i] * complement[i] - (1 - y[i]) * mean[i])


cdef class Family:
    def __init__(
        self, const double[:, ::1] y, const double[:, ::1] offset, const double[::1] roots,
        double saturated,
    ):
        """saturated is what `respond` would return for a perfect fit."""
        self.n_outputs, self.n = y.shape[0], y.shape[1]
        cdef Py_ssize_t i, size = self.n_outputs * self.n
        cdef double[::1] numbers = np.zeros(5 * size + self.n + WIDTH)
        self.memory = numbers, y, offset, roots
        self.y, self.offset, self.roots = &y[0, 0], &offset[0, 0], &roots[0]
        self.eta = aligned(&numbers[0])
        self.residual, self.shift = self.eta + size, self.eta + 2 * size
        self.inverse_roots = self.eta + 3 * size
        self.mean = self.inverse_roots + self.n  # followed by as much again, for a family's use
        self.saturated, self.work = saturated, ROW_WORK * size
        for i in range(self.n):
            self.inverse_roots[i] = 1 / roots[i] if roots[i] else 0

    cdef double respond(self) noexcept nogil:
        """Set the mean and the residual (the loss's negative gradient) at eta; return the loss."""

    cdef void curvature(self, double* diagonal, double* coupling) noexcept nogil:
        """Each row's Hessian: its diagonal and, if coupled, -couplingₖ couplingₘ off it."""

    cdef double bregman(self) noexcept nogil:
        """At least the Bregman divergence of the loss's conjugate at mean + shift, from mean."""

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
        self.loss = max(self.respond() - self.saturated, 0.0)
        return self.loss

    def expand(self):
        """At the offset alone: the loss, the residual, and the Hessian's diagonal.

        Where the outputs are coupled, it is the diagonal before the coupling is taken off.
        """
        cdef double[:, :, ::1] out = np.zeros((3, self.n_outputs, self.n))
        self.evaluate(&out[0, 0, 0])
        memcpy(&out[0, 0, 0], self.residual, self.n_outputs * self.n * sizeof(double))
        self.curvature(&out[1, 0, 0], &out[2, 0, 0])
        return self.loss, np.asarray(out[0]), np.asarray(out[1 + self.coupled])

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
            lowest = highest = self.shift[i] if self.coupled else 0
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
        cdef double total = 0, outside = 0, ratio, shortfall, slack = NEGLIGIBLE_MEAN * self.loss
        cdef const double* roots = self.roots
        for i in range(self.n):
            ratio = fabs(shift[i]) / mean[i]
            ratio = ratio if ratio < LARGEST_LOG else LARGEST_LOG
            ratio *= (1 + ratio) / 2 if ratio < 1 else 1
            total += roots[i] * roots[i] * fabs(shift[i]) * ratio
            shortfall = -slack - (1 - INTERIOR) * mean[i] - sign * shift[i]
            outside += shortfall + fabs(shortfall)
        return INFINITY if outside else total


cdef class Gaussian(Family):
    """ℓ = (y - η)² / 2. Only the refinement on X's rows needs it in this form."""

    cdef double respond(self) noexcept nogil:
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


cdef class Binomial(Family):
    """ℓ = log(1 + exp(η)) - y η, for a proportion y."""

    cdef double respond(self) noexcept nogil:
        cdef Py_ssize_t i, n = self.n
        cdef const double* y = self.y
        cdef const double* roots = self.roots
        cdef double* mean = self.mean
        cdef double* complement = self.mean + n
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
        multiply(diagonal, self.mean, self.mean + self.n, self.n)

    cdef double bregman(self) noexcept nogil:
        return self.relative_entropy(self.mean, self.shift, 1) + self.relative_entropy(
            self.mean + self.n, self.shift, -1
        )

    cdef double ascent(self, Py_ssize_t i) noexcept nogil:
        return max(self.shift[i] * (self.y[i] < 1), -self.shift[i] * (self.y[i] > 0))


cdef class Poisson(Family):
    """ℓ = y (exp(t) - 1 - t) at t = η - log y, which keeps its digits at huge counts; or exp(η)."""

    def __init__(self, *arguments):
        cdef Py_ssize_t i
        super().__init__(*arguments)
        for i in range(self.n):
            self.mean[self.n + i] = log(self.y[i]) if self.y[i] else 0

    cdef double respond(self) noexcept nogil:
        cdef Py_ssize_t i, n = self.n
        cdef const double* y = self.y
        cdef const double* roots = self.roots
        cdef double* mean = self.mean
        cdef const double* eta = self.eta
        cdef const double* log_y = self.mean + n
        cdef double t, ratio, series, excess, total = 0
        for i in range(n):
            t = eta[i] - log_y[i]
            ratio = bounded_exp(t)
            series = 1 / 24.0 + t * (1 / 120.0 + t * (1 / 720.0 + t * (1 / 5040.0)))
            excess = t * t * (0.5 + t * (1 / 6.0 + t * series)) if fabs(t) < 0.02 else ratio - 1 - t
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


cdef class Multinomial(Family):
    """ℓ = log Σ exp(ηₖ) - Σ yₖ ηₖ, for proportions y that sum to 1."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.coupled = True

    cdef double respond(self) noexcept nogil:
        cdef Py_ssize_t k, i, n = self.n, size = self.n_outputs * self.n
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
            mean, complement = self.mean + k * n, self.mean + size + k * n
            for i in range(n):
                complement[i] = (rest[i] if mean[i] == 1 else 1 + rest[i] - mean[i]) / (1 + rest[i])
                mean[i] /= 1 + rest[i]
            set_class_residual(self.residual + k * n, roots, self.y + k * n, mean, complement, n)
        return total

    cdef void curvature(self, double* diagonal, double* coupling) noexcept nogil:
        cdef Py_ssize_t size = self.n_outputs * self.n
        multiply(diagonal, self.mean, self.mean + size, size)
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
