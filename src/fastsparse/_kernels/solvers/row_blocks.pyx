"""A pass over a tall X for many models at once, a block of rows at a time, while that is cached.

Each model has a `latest` point, which its last step reached, and a point `ahead`, where its next
will start. The pass measures the loss and its share of the gap at the first, and the correlations
at the second. As in `proximal_newton.pyx`, the dual point is the residual that the step predicted.
"""

from libc.stdint cimport uint8_t
from libc.string cimport memcmp, memcpy, memset

from fastsparse._kernels.elementary cimport multiply
from fastsparse._kernels.losses.loss cimport Loss
from fastsparse._kernels.solvers.meter cimport Meter
from fastsparse._kernels.vectors cimport WIDTH, add_products, aligned

import numpy as np

cpdef enum:  # the last columns of a pass's sums, after the correlations
    LOSS = -3
    DIVERGENCE = -2
    LOSS_AHEAD = -1

cdef enum:
    LANES = 4
    TOGETHER = 6  # columns whose coefficients at both points fit in registers


cdef inline void add_both(
    double* first, double* second, const double* coefs, const double** columns, Py_ssize_t n
) noexcept nogil:
    """Add TOGETHER columns to two fits, by coefficients that alternate between them."""
    cdef Py_ssize_t i, k, lane
    cdef double[LANES] one, other
    cdef double[2 * TOGETHER] a  # local copies, which writing to the fits cannot change
    cdef (const double*)[TOGETHER] x
    for k in range(TOGETHER):
        a[2 * k], a[2 * k + 1], x[k] = coefs[2 * k], coefs[2 * k + 1], columns[k]
    for i in range(n // LANES):  # all reads come first, so that no overlap needs ruling out
        for lane in range(LANES):
            one[lane], other[lane] = first[i * LANES + lane], second[i * LANES + lane]
        for k in range(TOGETHER):
            for lane in range(LANES):
                one[lane] += a[2 * k] * x[k][i * LANES + lane]
                other[lane] += a[2 * k + 1] * x[k][i * LANES + lane]
        for lane in range(LANES):
            first[i * LANES + lane] = one[lane]
        for lane in range(LANES):
            second[i * LANES + lane] = other[lane]


cdef class RowBlock:
    cdef Loss loss
    cdef const double[:, ::1] columns
    cdef const uint8_t[::1] is_trained
    cdef float[:, ::1] curvatures  # each model's; any will do, so they may be rounded
    cdef double[:, ::1] responses  # each model's residual + curvature * fit, at its point ahead

    def __init__(self, Loss loss, columns, is_trained):
        """The columns are weighted as the loss's rows are. Only some models train on these rows."""
        self.loss, self.columns, self.is_trained = loss, columns, is_trained
        self.responses = np.zeros((len(is_trained), loss.n))
        self.curvatures = np.zeros((len(is_trained), loss.n), np.float32)

    cdef void predict(self, const double* points, double* fits) noexcept nogil:
        cdef Py_ssize_t j, held = 0, n = self.loss.n, size = self.columns.shape[0]
        cdef double[2 * TOGETHER] coefs
        cdef (const double*)[TOGETHER] x
        memset(fits, 0, 2 * n * sizeof(double))
        for j in range(size):
            coefs[2 * held], coefs[2 * held + 1] = points[j], points[size + j]
            x[held] = &self.columns[j, 0]
            held += points[j] != 0 or points[size + j] != 0
            while j == size - 1 and 0 < held < TOGETHER:
                coefs[2 * held], coefs[2 * held + 1], x[held] = 0, 0, x[0]
                held += 1
            if held == TOGETHER:
                add_both(fits, fits + n, coefs, x, n)
                held = 0

    cdef void measure(
        self, Py_ssize_t model, const double* points, double dual_scale, double* last_sums,
        double* gram, double* residual, double* scratch,
    ) noexcept nogil:
        """Leaves the residual ahead. Given a gram, it also renews the curvature there."""
        cdef Py_ssize_t i, n = self.loss.n, size = self.columns.shape[0]
        cdef const float* curvature = &self.curvatures[model, 0]
        cdef double* response = &self.responses[model, 0]
        cdef double* fit = scratch
        self.predict(points, fit)
        last_sums[LOSS] += self.loss.evaluate(fit)
        for i in range(n):
            residual[i] = response[i] - curvature[i] * fit[i]
        last_sums[DIVERGENCE] += self.loss.divergence(residual, dual_scale)
        if memcmp(points, points + size, size * sizeof(double)):
            fit += n
            self.loss.evaluate(fit)
        last_sums[LOSS_AHEAD] += self.loss.value
        if gram:
            self.renew(&self.curvatures[model, 0], gram, scratch + 2 * n)
        memcpy(residual, self.loss.residual, n * sizeof(double))
        for i in range(n):
            response[i] = residual[i] + curvature[i] * fit[i]

    cdef void renew(self, float* curvature, double* gram, double* scratch) noexcept nogil:
        """Take the loss's curvature, and add to the lower triangle of the Hessian."""
        cdef Py_ssize_t i, j, n = self.loss.n, size = self.columns.shape[0]
        self.loss.curvature(scratch, NULL)
        for i in range(n):
            curvature[i] = <float>scratch[i]
        for i in range(n):
            scratch[i] = curvature[i]
        for j in range(size):
            multiply(scratch + (1 + j) * n, &self.columns[j, 0], scratch, n)
        add_products(scratch + n, n, size, &self.columns[0, 0], n, size, n, gram, size, 0)


def add_up(
    list blocks, const Py_ssize_t[::1] models, const double[:, :, ::1] points,
    const double[::1] dual_scales, renews, Meter meter,
):
    """A row of sums for each of these models, and the Hessians of those that renew theirs."""
    cdef Py_ssize_t k, count = models.shape[0], size = points.shape[2], n
    cdef Py_ssize_t height = max([(<RowBlock>own).loss.n for own in blocks])
    cdef const Py_ssize_t[::1] places = np.where(renews, np.cumsum(renews) - 1, -1)
    cdef double[:, ::1] sums = np.zeros((count, size + 3))
    cdef double[:, :, ::1] grams = np.zeros((np.count_nonzero(renews), size, size))
    cdef double[::1] numbers = np.empty((count + size + 3) * height + WIDTH)
    cdef double* residuals = aligned(&numbers[0])
    cdef size_t[::1] addresses = np.array([id(own) for own in blocks], np.uintp)
    cdef void* block
    cdef Py_ssize_t b
    with nogil:
        for b in range(addresses.shape[0]):
            block = <void*>addresses[b]
            n = (<RowBlock>block).loss.n
            for k in range(count):
                if not (<RowBlock>block).is_trained[models[k]]:
                    memset(residuals + k * n, 0, n * sizeof(double))
                    continue
                (<RowBlock>block).measure(
                    models[k], &points[k, 0, 0], dual_scales[k], &sums[k, 0] + size + 3,
                    &grams[places[k], 0, 0] if places[k] >= 0 else NULL, residuals + k * n,
                    residuals + count * n,
                )
            add_products(
                residuals, n, count, &(<RowBlock>block).columns[0, 0], n, size, n, &sums[0, 0],
                size + 3, size,
            )
            meter.add(n * (count * (size + 60) + grams.shape[0] * size * size / 5))
    return np.asarray(sums), np.asarray(grams)
