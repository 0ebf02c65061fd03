"""A working set's columns, some dense and some compressed."""

from fastsparse._kernels.design.columns cimport Columns, Weights

import numpy as np


cdef class MixedColumns(Columns):
    """The compressed part has every member, and is empty at those that the dense part holds."""

    cdef Columns dense, compressed
    cdef const Py_ssize_t[::1] members  # the dense part's, in increasing order
    cdef Py_ssize_t[::1] places  # of each member in the dense part, or -1
    cdef double[::1] own  # a number for each dense member

    def __init__(self, Columns dense, Columns compressed, members):
        self.dense, self.compressed, self.members = dense, compressed, members
        self.size, self.n, self.outputs = compressed.size, compressed.n, compressed.outputs
        self.pass_work, self.own = dense.pass_work + compressed.pass_work, np.empty(dense.size + 1)
        self.places = places = np.full(self.size, -1, np.intp)
        places[members] = np.arange(dense.size)

    cdef double product(self, Py_ssize_t j, const double* vector) noexcept nogil:
        if self.places[j] < 0:
            return self.compressed.product(j, vector)
        return self.dense.product(self.places[j], vector)

    cdef double weighted_product(
        self, Py_ssize_t j, const double* weights, const double* vector
    ) noexcept nogil:
        if self.places[j] < 0:
            return self.compressed.weighted_product(j, weights, vector)
        return self.dense.weighted_product(self.places[j], weights, vector)

    cdef double weighted_square(self, Py_ssize_t j, const double* weights) noexcept nogil:
        if self.places[j] < 0:
            return self.compressed.weighted_square(j, weights)
        return self.dense.weighted_square(self.places[j], weights)

    cdef void add(self, Py_ssize_t j, double scale, double* vector) noexcept nogil:
        if self.places[j] < 0:
            self.compressed.add(j, scale, vector)
        else:
            self.dense.add(self.places[j], scale, vector)

    cdef void add_weighted(
        self, Py_ssize_t j, double scale, const double* weights, double* vector
    ) noexcept nogil:
        if self.places[j] < 0:
            self.compressed.add_weighted(j, scale, weights, vector)
        else:
            self.dense.add_weighted(self.places[j], scale, weights, vector)

    cdef int add_all(self, const double* coef, double* vectors) except -1 nogil:
        cdef Py_ssize_t k
        for k in range(self.dense.size):
            self.own[k] = coef[self.members[k]]
        self.dense.add_all(&self.own[0], vectors)
        return self.compressed.add_all(coef, vectors)

    cdef int correlate(self, const double* vectors, double* out) except -1 nogil:
        cdef Py_ssize_t k
        self.compressed.correlate(vectors, out)
        self.dense.correlate(vectors, &self.own[0])
        for k in range(self.dense.size):
            out[self.members[k]] = self.own[k]
        return 0

    cdef int fill_products(
        self, Weights weights, double[:, ::1] gram, Py_ssize_t first, double work
    ) except -1:
        cdef Py_ssize_t a, b, j, m, k, n = self.n, count = self.dense.size
        cdef Py_ssize_t first_dense = np.searchsorted(self.members, first)
        cdef double[:, ::1] corner = np.empty((count, count))
        cdef double[:, ::1] weighted = np.empty((weights.n_outputs + 1, n))
        cdef double* between = &weighted[weights.n_outputs, 0]
        cdef double dense_work = min(work, n * (count ** 2 - first_dense ** 2) / 5.0)
        self.compressed.fill_products(weights, gram, first, work - dense_work)
        if first_dense < count:
            self.dense.fill_products(weights, corner, first_dense, dense_work)
        with nogil:
            for a in range(count):
                j = self.members[a]
                for b in range(first_dense if j < first else 0, count):
                    gram[j, self.members[b]] = corner[a, b]
                for m in range(weights.n_outputs):
                    weights.between(self.outputs[j], m, 0, n, between)
                    weighted[m, :] = 0
                    self.dense.add_weighted(a, 1, between, &weighted[m, 0])
                for k in range(first if j < first else 0, self.size):
                    if self.places[k] < 0:
                        gram[j, k] = self.compressed.product(k, &weighted[self.outputs[k], 0])
                        gram[k, j] = gram[j, k]
        return 0
