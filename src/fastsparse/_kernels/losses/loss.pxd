cdef class Loss:
    cdef readonly Py_ssize_t n, n_outputs
    cdef readonly double saturated  # what `loss_and_residual` returns for a perfect fit
    cdef bint couples_outputs, couples_rows
    cdef double value, work
    cdef const double* y
    cdef const double* offset
    cdef const double* roots
    cdef double* inverse_roots
    cdef double* eta
    cdef double* residual
    cdef double* shift
    cdef double* mean  # a loss may keep what it likes in these two
    cdef double* spare
    cdef object memory

    cdef double loss_and_residual(self) noexcept nogil
    cdef void curvature(self, double* diagonal, double* coupling) noexcept nogil
    cdef void subtract_row_coupling(self, const double* vector, double* out) noexcept nogil
    cdef double bregman(self) noexcept nogil
    cdef double ascent(self, Py_ssize_t i) noexcept nogil

    cdef double evaluate(self, const double* fit) noexcept nogil
    cdef double divergence(self, const double* dual, double scale) noexcept nogil
    cdef (double, double) rise(self, const double* step) noexcept nogil
    cdef double relative_entropy(
        self, const double* mean, const double* shift, double sign
    ) noexcept nogil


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
