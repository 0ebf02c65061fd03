from fastsparse._kernels.design.columns cimport Columns, Weights
from fastsparse._kernels.losses.loss cimport Loss
from fastsparse._kernels.solvers.active_set_newton cimport Newton
from fastsparse._kernels.solvers.quadratics cimport Quadratic


cdef class Hessian:
    cdef Loss loss
    cdef Weights weights
    cdef Columns columns
    cdef Quadratic quadratic
    cdef readonly Py_ssize_t n_intercepts
    cdef public Py_ssize_t held
    cdef readonly bint explicit
    cdef bint measured, couples_rows
    cdef double gram_work, wasted
    cdef double[:, ::1] gram, loadings, triangle
    cdef double[::1] linear, intercept_score, scratch

    cdef int renew(self) except -1 nogil
    cdef int measure(self) except -1 nogil
    cdef int weigh_intercepts(self) except -1 nogil
    cdef int eliminate_intercepts(self) except -1 nogil
    cdef int fill_gram(self) except -1 nogil
    cdef double predict(self, const double* start, const double* end, double* out) noexcept nogil
    cdef int expand(self, const double* coef, double* correlation) except -1 nogil
    cdef double eliminated(self, Py_ssize_t j) noexcept nogil
    cdef double margin(self, Py_ssize_t j) noexcept nogil
    cdef bint is_blind(self, const double* coef, Newton newton, double* scratch) noexcept nogil
    cdef void intercept_step(self, const double* step, double* out) noexcept nogil
