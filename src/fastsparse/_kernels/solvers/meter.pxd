cdef class Meter:
    cdef readonly double work
    cdef double checked
    cdef object checkpoint

    cdef int add(self, double work) except -1 nogil
