from fastsparse._kernels.quadratics cimport GramQuadratic

cdef double DAMPING


cdef class Factor:
    cdef Py_ssize_t length, count, capacity
    cdef Py_ssize_t[::1] members, places, offsets
    cdef double[::1] memory, inverse_pivots, shifts, panel
    cdef double credit
    cdef bint needed

    cdef inline double* column(self, Py_ssize_t place) noexcept nogil
    cdef int make_room(self, Py_ssize_t size) except -1
    cdef int repack(self, Py_ssize_t capacity) except -1
    cdef void clear(self) noexcept nogil
    cdef void remove(self, Py_ssize_t j) noexcept nogil
    cdef int reserve(self, Py_ssize_t count) except -1 nogil
    cdef void append(
        self, GramQuadratic quadratic, const Py_ssize_t* columns, Py_ssize_t count,
        const double* shifts, const double* radials, const Py_ssize_t* labels,
    ) noexcept nogil
    cdef void forward(self, double* x, Py_ssize_t count) noexcept nogil
    cdef void solve(
        self, const Py_ssize_t* columns, Py_ssize_t count, const double* right, double* out
    ) noexcept nogil
