from fastsparse._kernels.factor cimport Factor
from fastsparse._kernels.groups cimport GroupNet
from fastsparse._kernels.newton cimport Newton
from fastsparse._kernels.quadratics cimport Quadratic


cdef class CoupledGram(Quadratic):
    cdef Quadratic quadratic
    cdef GroupNet groups
    cdef double[::1] radials


cdef class BlockNewton(Newton):
    cdef GroupNet groups
    cdef Quadratic shared, radial_gram
    cdef Factor radial_factor, column_factor
    cdef CoupledGram coupled
    cdef double alpha
    cdef Py_ssize_t iterations
    cdef bint explicit, two_level
    cdef double product_work, radial_gram_work
    cdef Py_ssize_t n_outputs, n_blocks, n_columns
    cdef const Py_ssize_t[::1] sources, outputs
    cdef Py_ssize_t[::1] owners, positions, blocks, columns, ranks
    cdef double[::1] units, radials, rescales, correction, gram_correction, smoothing
    cdef double[::1] sums, gains, radial_diagonal, radial_shifts, column_shifts, right

    cdef void sum_by_block(self, const double* weights, const double* vector) noexcept nogil
    cdef int review_radial_factor(self, bint moved) except -1 nogil
    cdef int measure_radials(self) except -1
    cdef int review_factor(self, bint moved) except -1 nogil
    cdef int review_column_factor(self, bint moved) except -1 nogil
    cdef void solve_by_column(self) noexcept nogil
    cdef void solve_radially(self) noexcept nogil
