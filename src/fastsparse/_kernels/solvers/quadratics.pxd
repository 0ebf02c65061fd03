cdef class Quadratic:
    cdef readonly Py_ssize_t size
    cdef Py_ssize_t state_size
    cdef double* state
    cdef double* diagonal
    cdef double null_loss
    cdef double column_work
    cdef object memory

    cdef int allocate(self, Py_ssize_t size, Py_ssize_t state_size) except -1
    cdef double correlation(self, Py_ssize_t j, const double* state) noexcept nogil
    cdef void correlate(
        self, const Py_ssize_t* members, Py_ssize_t count, const double* state, double* out
    ) noexcept nogil
    cdef void move(self, Py_ssize_t j, double step, double* state) noexcept nogil
    cdef void move_all(self, const double* steps, double* state) noexcept nogil
    cdef void move_each(
        self, double[:, ::1] steps, double* states, Py_ssize_t stride
    ) noexcept nogil
    cdef void weigh(self, double* state) noexcept nogil
    cdef void reset(self, const double* coef) noexcept nogil
    cdef double loss(self, const double* coef) noexcept nogil
    cdef const double* origin(self) noexcept nogil
    cdef const double* products(self, Py_ssize_t j) noexcept nogil


cdef class GramQuadratic(Quadratic):
    cdef const double[:, :] gram
    cdef const double[::1] linear
    cdef Py_ssize_t stride


cdef class StackedQuadratic(Quadratic):
    cdef Quadratic shared
    cdef list parts
    cdef Py_ssize_t n_outputs, stride
    cdef const Py_ssize_t[::1] sources, outputs
    cdef double[:, ::1] by_output
    cdef double[::1] zero_fit, row
    cdef size_t[::1] addresses

    cdef void spread(self, const double* values) noexcept nogil
