cdef inline double dependent() noexcept nogil:
    """A unit column with no more than this left of its square lies in the span of the others."""
    return 1e-12


cdef inline bint hides_gain(double product, double square) noexcept nogil:
    """Whether a column that seems dependent is not quite, with a gain that rounding hides.

    What is left of its x'y shows this long after what is left of its x'x has lost every digit.
    """
    return square <= dependent() and abs(product) > 1e-12


cdef inline double negligible() noexcept nogil:
    """A change in the RSS of a unit y that is put down to rounding."""
    return 2e-15


cdef inline double gain(double product, double square, double least) noexcept nogil:
    """The fall in RSS from adding a column, given what is left of its x'y and its x'x."""
    return product * product / square if square > least else 0


cdef class Tableau:
    cdef const double[:, ::1] gram
    cdef const double[::1] linear
    cdef Py_ssize_t size, stride, kept, locked, count, pivots
    cdef Py_ssize_t[::1] members
    cdef unsigned char[::1] wanted
    cdef double* rows
    cdef double* products
    cdef double* squares
    cdef double* least
    cdef double* gain_ratios
    cdef double rss, work
    cdef object memory

    cdef void reset(self) noexcept nogil
    cdef void pivot(self, Py_ssize_t j, double sign) noexcept nogil
    cdef void add(self, Py_ssize_t j) noexcept nogil
    cdef void remove(self, Py_ssize_t place) noexcept nogil
    cdef void move_to(self, const Py_ssize_t* support, Py_ssize_t count) noexcept nogil
    cdef double cost(self, Py_ssize_t place) noexcept nogil
    cdef double swap_gain(self, Py_ssize_t place, Py_ssize_t j) noexcept nogil
    cdef void press_additions(self) noexcept nogil
    cdef void press_swaps(self) noexcept nogil
