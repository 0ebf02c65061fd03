from fastsparse._kernels.solvers.meter cimport Meter


cdef class Node:
    cdef readonly Py_ssize_t size, rank
    cdef double rss, full_rss
    cdef bint inverted, waiting
    cdef Py_ssize_t capacity, stride, fixed
    cdef double level
    cdef Py_ssize_t* columns
    cdef double* gram
    cdef double* inverse
    cdef double* products
    cdef double* coef
    cdef double* inverse_diagonal
    cdef double* ridge
    cdef double* relaxed
    cdef double* row
    cdef object memory
    cdef Node child

    cdef bint is_redundant(self, Py_ssize_t j) noexcept nogil
    cdef void copy(self, Node other) noexcept nogil
    cdef void eliminate(self, double* matrix, double* vector, Py_ssize_t j) noexcept nogil
    cdef void forget(self, Py_ssize_t j) noexcept nogil
    cdef void fix(self, Py_ssize_t j) noexcept nogil
    cdef void drop(self, Py_ssize_t j) noexcept nogil
    cdef Py_ssize_t invert(self, Meter meter) except -2 nogil
