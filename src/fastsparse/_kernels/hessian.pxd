from fastsparse._kernels.columns cimport Columns, Weights
from fastsparse._kernels.families cimport Family
from fastsparse._kernels.newton cimport Newton
from fastsparse._kernels.quadratics cimport Quadratic


cdef class Hessian:
    cdef Family family
    cdef Weights weights
    cdef Columns columns
    cdef Quadratic quadratic
    cdef readonly Py_ssize_t n_intercepts
    cdef public Py_ssize_t held
    cdef readonly bint explicit
    cdef bint measured
    cdef double wasted
    cdef double[:, ::1] gram, loadings, triangle
    cdef double[::1] linear, pull, scratch
    cdef object split

    cdef int renew(self) except -1 nogil
    cdef int measure(self) except -1 nogil
    cdef int eliminate_intercepts(self) except -1 nogil
    cdef int fill_gram(self) except -1 nogil
    cdef int expand(self, const double* coef, double* gradient) except -1 nogil
    cdef double eliminated(self, Py_ssize_t j) noexcept nogil
    cdef double margin(self, Py_ssize_t j) noexcept nogil
    cdef bint is_blind(self, const double* coef, Newton newton, double* scratch) noexcept nogil
    cdef void intercept_step(self, const double* step, double* out) noexcept nogil
