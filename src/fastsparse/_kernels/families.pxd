cdef class Family:
    cdef readonly Py_ssize_t n, n_outputs
    cdef bint coupled
    cdef double loss, saturated, work
    cdef const double* y
    cdef const double* offset
    cdef const double* roots
    cdef double* inverse_roots
    cdef double* eta
    cdef double* mean
    cdef double* residual
    cdef double* shift
    cdef object memory

    cdef double evaluate(self, const double* fit) noexcept nogil
    cdef double divergence(self, const double* dual, double scale) noexcept nogil
    cdef (double, double) rise(self, const double* step) noexcept nogil
    cdef double relative_entropy(
        self, const double* mean, const double* shift, double sign
    ) noexcept nogil

    cdef double respond(self) noexcept nogil
    cdef void curvature(self, double* diagonal, double* coupling) noexcept nogil
    cdef double bregman(self) noexcept nogil
    cdef double ascent(self, Py_ssize_t i) noexcept nogil
