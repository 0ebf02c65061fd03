from libc.math cimport fabs


cdef inline bint zigzags(
    const double* coef, const double* step, double* last_step, Py_ssize_t size
) noexcept nogil:
    """Whether, in some coefficient, an alpha's first step undoes the last's, which it replaces.

    Extrapolation is unstable where the curvature has outgrown an old Hessian's by a third. The gap
    is slow to notice that in a rare level's coefficient, which barely moves the objective.
    """
    cdef Py_ssize_t j
    cdef bint found = False
    for j in range(size):
        found |= (
            step[j] * last_step[j] < 0 and fabs(last_step[j]) > 1e-3 * fabs(coef[j]) > 0
            and fabs(step[j]) > fabs(last_step[j]) / 2
        )
        last_step[j] = step[j]
    return found
