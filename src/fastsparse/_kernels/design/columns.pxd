cdef class Weights:
    cdef Py_ssize_t n, n_outputs
    cdef double* diagonal
    cdef double* variance
    cdef double* coupling
    cdef double* pooled
    cdef object memory

    cdef void complete(self) noexcept nogil
    cdef inline double entry(self, Py_ssize_t k, Py_ssize_t m, Py_ssize_t i) noexcept nogil
    cdef void between(
        self, Py_ssize_t k, Py_ssize_t m, Py_ssize_t first, Py_ssize_t count, double* out
    ) noexcept nogil
    cdef double predict(
        self, const double* residual, const double* start, const double* end, double* out
    ) noexcept nogil


cdef class Columns:
    cdef readonly Py_ssize_t size
    cdef Py_ssize_t n
    cdef const Py_ssize_t[::1] outputs
    cdef double pass_work
    cdef object split

    cdef double product(self, Py_ssize_t j, const double* vector) noexcept nogil
    cdef double weighted_product(
        self, Py_ssize_t j, const double* weights, const double* vector
    ) noexcept nogil
    cdef double weighted_square(self, Py_ssize_t j, const double* weights) noexcept nogil
    cdef void add(self, Py_ssize_t j, double scale, double* vector) noexcept nogil
    cdef void add_weighted(
        self, Py_ssize_t j, double scale, const double* weights, double* vector
    ) noexcept nogil
    cdef int fill_products(
        self, Weights weights, double[:, ::1] gram, Py_ssize_t first, double work
    ) except -1
    cdef int add_coupled(
        self, Weights weights, double[:, ::1] vectors, double[:, ::1] out
    ) except -1
    cpdef int fill_gram(
        self, Weights weights, const double[:, :] loadings, double[:, ::1] gram, Py_ssize_t first,
        double work,
    ) except -1
    cdef int add_all(self, const double* coef, double* vectors) except -1 nogil
    cdef int correlate(self, const double* vectors, double* out) except -1 nogil
