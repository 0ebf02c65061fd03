from fastsparse._kernels.solvers.cholesky cimport Factor
from fastsparse._kernels.penalties.group_lasso cimport GroupLassoKernel
from fastsparse._kernels.solvers.active_set_newton cimport Newton
from fastsparse._kernels.solvers.meter cimport Meter
from fastsparse._kernels.solvers.quadratics cimport Quadratic, StackedQuadratic


cdef class Preconditioner:
    cdef Factor factor
    cdef Meter meter
    cdef bint built
    cdef double credit
    cdef Py_ssize_t count
    cdef Py_ssize_t[::1] members
    cdef double[::1] shifts, right

    cdef bint is_due(self, double cost, double allowance) noexcept nogil


cdef class RadialPreconditioner(Preconditioner):
    cdef Quadratic quadratic, shared, gram
    cdef GroupLassoKernel groups
    cdef bint explicit
    cdef double gram_work
    cdef const Py_ssize_t[::1] sources, outputs

    cdef int measure(self, const double* coef) except -1
    cdef int combine_gram(self, const double* units, double[:, ::1] out) except -1
    cdef int combine_columns(self, const double* units, double[:, ::1] out) except -1
    cdef int follow(self, const double* shifts) except -1 nogil
    cdef void solve(self, double* sums, const double* inverses) noexcept nogil


cdef class ColumnPreconditioner(Preconditioner):
    cdef StackedQuadratic stack
    cdef Py_ssize_t[::1] ranks, positions
    cdef double[::1] rescales

    cdef int follow(self, Newton newton) except -1 nogil
    cdef void solve(self, const double* residual, Py_ssize_t count, double* out) noexcept nogil
