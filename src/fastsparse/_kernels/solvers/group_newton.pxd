from fastsparse._kernels.penalties.group_lasso cimport GroupLassoKernel
from fastsparse._kernels.solvers.group_preconditioners cimport (
    ColumnPreconditioner, RadialPreconditioner
)
from fastsparse._kernels.solvers.active_set_newton cimport Newton
from fastsparse._kernels.solvers.quadratics cimport Quadratic


cdef class CoupledGram(Quadratic):
    cdef Quadratic quadratic
    cdef GroupLassoKernel groups
    cdef double[::1] radials


cdef class GroupNewton(Newton):
    cdef GroupLassoKernel groups
    cdef CoupledGram coupled
    cdef RadialPreconditioner by_radial
    cdef ColumnPreconditioner by_column
    cdef const double* coef
    cdef double product_work, affordable, alpha
    cdef Py_ssize_t iterations, n_groups
    cdef Py_ssize_t[::1] owners
    cdef double[::1] units, radials, correction, gram_correction
    cdef double[::1] sums, squares, gains, radial_shifts

    cdef void sum_by_group(self, const double* weights, const double* vector) noexcept nogil
    cdef int review_factor(self, bint moved) except -1 nogil
    cdef int review_levels(self, bint moved) except -1 nogil
    cdef double excess(self, double length) noexcept nogil
    cdef bint solve_both_levels(self) noexcept nogil
    cdef void solve_first_level(self) noexcept nogil
    cdef void solve_second_level(self) noexcept nogil
