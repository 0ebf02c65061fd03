from fastsparse._kernels.solvers.quadratics cimport Quadratic

cdef double DAMPING

cdef enum:
    PANEL = 32  # columns that enter together, sharing one read of the factor


cdef inline double factor_work(double count) noexcept nogil:
    return count * count * count / 12


cdef class Factor:
    cdef Py_ssize_t length, count, capacity
    cdef Py_ssize_t[::1] members, places, offsets
    cdef double[::1] memory, inverse_pivots, shifts, panel
    cdef double credit

    cdef inline double* column(self, Py_ssize_t place) noexcept nogil
    cdef int make_room(self, Py_ssize_t size) except -1
    cdef int repack(self, Py_ssize_t capacity) except -1
    cdef void clear(self) noexcept nogil
    cdef void remove(self, Py_ssize_t j) noexcept nogil
    cdef int reserve(self, Py_ssize_t count) except -1 nogil
    cdef void append(
        self, Quadratic quadratic, const Py_ssize_t* columns, Py_ssize_t count, const double* shifts
    ) noexcept nogil
    cdef void forward(self, double* x, Py_ssize_t count) noexcept nogil
    cdef void solve(
        self, const Py_ssize_t* columns, Py_ssize_t count, const double* right, double* out
    ) noexcept nogil
