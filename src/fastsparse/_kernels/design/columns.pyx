"""What the solvers ask of a working set's columns, however they are stored.

Member j is the gathered column sources[j], and feeds outputs[j]. `vectors` are one output after
another, each of n rows, where n includes the padding to a multiple of WIDTH.
"""

from libc.string cimport memcpy, memset

from fastsparse._kernels.elementary cimport add_multiplied
from fastsparse._kernels.vectors cimport WIDTH, add_scaled, aligned, dot, round_up

import numpy as np


cdef class Weights:
    """W: for each row, the matrix diag(variance) - coupling coupling' between the outputs.

    Its diagonal is also kept apart, because that difference can lose every digit.
    """

    def __init__(self, Py_ssize_t n, Py_ssize_t n_outputs):
        """They start as 1."""
        n = round_up(n, WIDTH)
        cdef bint coupled = n_outputs > 1
        cdef double[::1] numbers = np.ones((3 * n_outputs + 1 if coupled else 1) * n + WIDTH)
        self.memory, self.n, self.n_outputs = numbers, n, n_outputs
        self.diagonal = self.variance = aligned(&numbers[0])
        if coupled:
            self.variance = self.diagonal + n_outputs * n
            self.coupling = self.variance + n_outputs * n
            self.pooled = self.coupling + n_outputs * n

    cdef void complete(self) noexcept nogil:
        """Find the variance, once the diagonal and the coupling have been set."""
        cdef Py_ssize_t size = self.n_outputs * self.n
        if self.coupling:
            memcpy(self.variance, self.diagonal, size * sizeof(double))
            add_multiplied(self.variance, 1, self.coupling, self.coupling, size)

    cdef inline double entry(self, Py_ssize_t k, Py_ssize_t m, Py_ssize_t i) noexcept nogil:
        """W's entry for outputs k and m, in row i."""
        cdef Py_ssize_t n = self.n
        if k == m:
            return self.diagonal[k * n + i]
        return -self.coupling[k * n + i] * self.coupling[m * n + i]

    cdef void between(
        self, Py_ssize_t k, Py_ssize_t m, Py_ssize_t first, Py_ssize_t count, double* out
    ) noexcept nogil:
        """The same entry in count rows from the first."""
        cdef Py_ssize_t left = k * self.n + first, right = m * self.n + first
        if k == m:
            memcpy(out, self.diagonal + left, count * sizeof(double))
            return
        memset(out, 0, count * sizeof(double))
        add_multiplied(out, -1, self.coupling + left, self.coupling + right, count)

    cdef double predict(
        self, const double* residual, const double* start, const double* end, double* out
    ) noexcept nogil:
        """out = residual - W d, for the step d from one fit to another. Returns d'Wd."""
        cdef Py_ssize_t k, i, n = self.n
        cdef const double* variance = self.variance
        cdef const double* coupling = self.coupling
        cdef double* pooled = self.pooled
        cdef double energy = 0
        for i in range(self.n_outputs * n):
            energy += variance[i] * (end[i] - start[i]) * (end[i] - start[i])
            out[i] = residual[i] - variance[i] * (end[i] - start[i])
        if coupling:
            memset(pooled, 0, n * sizeof(double))
            for k in range(self.n_outputs):
                for i in range(n):
                    pooled[i] += coupling[k * n + i] * (end[k * n + i] - start[k * n + i])
            for k in range(self.n_outputs):
                add_multiplied(out + k * n, 1, coupling + k * n, pooled, n)
            energy -= dot(pooled, pooled, n)
        return energy if energy > 0 else 0


cdef class Columns:
    """`split` is a Team's, or None to do each pass on the calling thread."""

    cdef double product(self, Py_ssize_t j, const double* vector) noexcept nogil:
        """Σ xⱼ vector."""

    cdef double weighted_product(
        self, Py_ssize_t j, const double* weights, const double* vector
    ) noexcept nogil:
        """Σ xⱼ weights vector."""

    cdef double weighted_square(self, Py_ssize_t j, const double* weights) noexcept nogil:
        """Σ xⱼ² weights."""

    cdef void add(self, Py_ssize_t j, double scale, double* vector) noexcept nogil:
        """vector += scale xⱼ."""

    cdef void add_weighted(
        self, Py_ssize_t j, double scale, const double* weights, double* vector
    ) noexcept nogil:
        """vector += scale xⱼ weights."""

    cdef int fill_products(
        self, Weights weights, double[:, ::1] gram, Py_ssize_t first, double work
    ) except -1:
        """Fill both triangles of X'WX, between the members from first on and all of them."""
        raise NotImplementedError

    cdef int add_coupled(
        self, Weights weights, double[:, ::1] vectors, double[:, ::1] out
    ) except -1:
        """out[k, j] += Σ xⱼ vectors[k] coupling, with the coupling of member j's output."""
        cdef Py_ssize_t j, k
        with nogil:
            for k in range(vectors.shape[0]):
                for j in range(self.size):
                    out[k, j] += self.weighted_product(
                        j, weights.coupling + self.outputs[j] * self.n, &vectors[k, 0]
                    )
        return 0

    cpdef int fill_gram(
        self, Weights weights, const double[:, :] loadings, double[:, ::1] gram, Py_ssize_t first,
        double work,
    ) except -1:
        """Complete X'WX - S'S, which is right before first, for the loadings S of the intercepts.

        The whole of it would take this much work.
        """
        cdef Py_ssize_t j, m, start
        if first < self.size:
            self.fill_products(weights, gram, first, work * (1 - (<double>first / self.size) ** 2))
        with nogil:
            for j in range(self.size):
                start = first if j < first else 0
                for m in range(loadings.shape[0]):
                    if loadings[m, j]:
                        add_scaled(
                            &gram[j, start], -loadings[m, j], &loadings[m, start], self.size - start
                        )
        return 0

    def products(self, const double[::1] vector):
        """X' vector, for one output."""
        cdef double[::1] padded = np.zeros(self.n), out = np.empty(self.size + 1)
        padded[: vector.shape[0]] = vector
        with nogil:
            self.correlate(&padded[0], &out[0])
        return np.asarray(out[: self.size])

    cdef int add_all(self, const double* coef, double* vectors) except -1 nogil:
        """vectors += X coef."""
        cdef Py_ssize_t j
        for j in range(self.size):
            if coef[j] != 0:
                self.add(j, coef[j], vectors + self.outputs[j] * self.n)
        return 0

    cdef int correlate(self, const double* vectors, double* out) except -1 nogil:
        """out = X' vectors."""
        cdef Py_ssize_t j
        for j in range(self.size):
            out[j] = self.product(j, vectors + self.outputs[j] * self.n)
        return 0
