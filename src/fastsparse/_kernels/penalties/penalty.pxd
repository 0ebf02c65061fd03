from libc.math cimport copysign, fabs


cdef inline double soft_threshold(double z, double t) noexcept nogil:
    """argmin over b of (b - z)**2 / 2 + t * |b|."""
    return 0 if fabs(z) <= t else z - copysign(t, z)


cdef inline double hard_threshold(double z, double t) noexcept nogil:
    """argmin over b of (b - z)**2 / 2 + t**2 / 2 * (b != 0)."""
    return 0 if fabs(z) <= t else z


cdef struct Piece:
    # The interval around a coefficient on which its penalty is smooth, and the penalty's first
    # two derivatives at the coefficient. At a kink or a bound, low equals high.
    double low, high, slope, curvature


cdef struct Group:
    # Coordinates that the penalty couples, and every coordinate's scale.
    const Py_ssize_t* members
    Py_ssize_t size
    const double* scales


cdef class PenaltyKernel:
    cdef Py_ssize_t size
    cdef double alpha
    cdef bint is_convex
    cdef const Py_ssize_t* labels  # each coordinate's group, or NULL if none are coupled

    cdef double value(self, const double* coef) noexcept nogil
    cdef double threshold(self, Py_ssize_t j, double z, double curvature) noexcept nogil
    cdef Piece piece(self, Py_ssize_t j, double coef) noexcept nogil
    cdef void violations(
        self, const double* coef, const double* correlation, const double* curvature, double* out
    ) noexcept nogil

    cdef double dual_scale(self, const double* coef, const double* dual) noexcept nogil
    cdef double fenchel_gap(
        self, const double* coef, const double* dual, double scale
    ) noexcept nogil
    cdef void reaches(self, double objective, double* out) noexcept nogil

    cdef void locate(self, const double* coef) noexcept nogil
    cdef Group group(self, Py_ssize_t j) noexcept nogil
    cdef void threshold_group(self, Group group, double* z, double lipschitz) noexcept nogil
