from fastsparse._kernels.solvers.cholesky cimport Factor
from fastsparse._kernels.penalties.penalty cimport PenaltyKernel
from fastsparse._kernels.solvers.meter cimport Meter
from fastsparse._kernels.solvers.quadratics cimport Quadratic


cdef int update_factor(
    Factor factor, Quadratic quadratic, const double* shifts, Meter meter
) except -1 nogil


cdef class Newton:
    cdef Quadratic quadratic
    cdef PenaltyKernel penalty
    cdef Factor factor
    cdef Meter meter
    cdef bint aided  # by a factor, now or whenever one would pay
    cdef bint factored, stale
    cdef Py_ssize_t count
    cdef Py_ssize_t* active
    cdef double* shifts
    cdef double* spread
    cdef double* trial_state
    cdef double* low
    cdef double* high
    cdef double* curvature
    cdef double* correlation
    cdef double* residual
    cdef double* direction
    cdef double* gram_direction
    cdef double* search
    cdef double* gram_search
    cdef double* preconditioned
    cdef double* gram_preconditioned
    cdef double* hessian_search
    cdef double* times
    cdef double* edges
    cdef double* inverses
    cdef object memory

    cdef int descend(self, double* coef, double noise, double forcing, double reach) except -1 nogil
    cdef void find_active_set(self, const double* coef) noexcept nogil
    cdef int follow_active_set(self, const double* coef) except -1 nogil
    cdef int find_direction(self, double forcing) except -1 nogil
    cdef void multiply(self, const double* vector, double* out) noexcept nogil
    cdef Py_ssize_t step(self, double* coef, double reach) noexcept nogil

    cdef int prepare(self, const double* coef) except -1 nogil
    cdef double residual_size(self) noexcept nogil
    cdef int precondition(self, Py_ssize_t iteration) except -1 nogil
    cdef void curve(self, const double* vector, const double* product, double* out) noexcept nogil
    cdef void find_exits(self, const double* coef) noexcept nogil
    cdef double shorten(self, double length) noexcept nogil
