from fastsparse._kernels.penalties.penalty cimport PenaltyKernel


cdef class ElasticNetKernel(PenaltyKernel):
    cdef const double[:, ::1] terms
    cdef const double* l1
    cdef const double* l2
    cdef const double* lower
    cdef const double* upper
