from fastsparse._kernels.newton cimport Meter, Newton
from fastsparse._kernels.penalties cimport Block, Penalty
from fastsparse._kernels.quadratics cimport Quadratic


cdef class Solver:
    cdef Quadratic quadratic
    cdef Penalty penalty
    cdef Newton newton
    cdef Meter meter
    cdef double* coef
    cdef double* dual
    cdef double* violation
    cdef double* fallback
    cdef double* earlier_state
    cdef double* stiffness
    cdef double* targets
    cdef Py_ssize_t* visits
    cdef Py_ssize_t* last_sweeps
    cdef Py_ssize_t sweeps
    cdef double loss, objective, gap, noise, worst_violation
    cdef object memory

    cdef Py_ssize_t sweep(self, const Py_ssize_t* coordinates, Py_ssize_t count) except -1 nogil
    cdef Py_ssize_t step_block(self, Block block) noexcept nogil
    cdef int certify(self, double tol) except -1 nogil
    cdef int find_signs(self, double tol, bint thorough) except -1 nogil
    cdef bint descend(self, double tol, double reach) except -1 nogil
    cdef Py_ssize_t minimise(self, double tol, Py_ssize_t max_iter, double max_work) except -1 nogil
    cdef void extrapolate(self, double* earlier, double distance) noexcept nogil
