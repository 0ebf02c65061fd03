from libc.stdint cimport uint8_t

from fastsparse._kernels.solvers.certificate cimport DualPoint
from fastsparse._kernels.solvers.active_set_newton cimport Newton
from fastsparse._kernels.solvers.meter cimport Meter
from fastsparse._kernels.penalties.penalty cimport Group, PenaltyKernel
from fastsparse._kernels.solvers.quadratics cimport Quadratic


cpdef double negligible_share(double tol) noexcept nogil


cdef class Descent(DualPoint):
    cdef Meter meter
    cdef Py_ssize_t size
    cdef double loss, objective, gap, rounding_bound
    cdef object memory

    cdef void begin(self, const double* earlier) noexcept nogil
    cdef double distance(self, double earlier, double latest, double ahead) noexcept nogil
    cdef void extrapolate(self, double* earlier, double distance) noexcept nogil
    cdef Py_ssize_t minimise(self, double tol, Py_ssize_t max_iter, double max_work) except -1 nogil
    cdef void record(self, Py_ssize_t k) noexcept nogil
    cdef Solver inner(self)
    cdef void bound(self, double tol, double hidden) noexcept nogil
    cdef void measure_stationarity(self, double energy) noexcept nogil


cdef class Solver(Descent):
    cdef Quadratic quadratic
    cdef Newton newton
    cdef double* violation
    cdef double* fallback
    cdef double* earlier_state
    cdef double* previous
    cdef double* previous_state
    cdef double* lipschitz
    cdef double* targets
    cdef Py_ssize_t* visits
    cdef Py_ssize_t* last_sweeps
    cdef Py_ssize_t sweeps, setbacks
    cdef bint is_choosy  # about the groups that enter in this sweep
    cdef double noise, worst_violation, largest_move
    cdef double padding  # the largest share of the diagonal that is there only to cover rounding

    cdef Py_ssize_t sweep(self, const Py_ssize_t* coordinates, Py_ssize_t count) except -1 nogil
    cdef bint step_group(self, Group group) noexcept nogil
    cdef bint is_spent(self, Group group) noexcept nogil
    cdef void estimate_noise(self) noexcept nogil
    cdef int certify(self, double tol) except -1 nogil
    cdef bint is_stationary(self) noexcept nogil
    cdef bint is_resolved(self, double objective, double allowed, uint8_t* loose) noexcept nogil
    cdef inline bint newton_leads(self) noexcept nogil
    cdef int find_signs(self, double tol, bint thorough) except -1 nogil
    cdef bint descend(self, double tol, double reach) except -1 nogil
    cdef int accelerate(self, double tol, Py_ssize_t rounds) except -1 nogil
    cdef void push(self, double* earlier, double* earlier_state, double distance) noexcept nogil
