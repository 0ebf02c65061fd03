from fastsparse._kernels.penalties.elastic_net cimport ElasticNetKernel


cdef class GroupLassoKernel(ElasticNetKernel):
    cdef const Py_ssize_t[::1] label_array, starts, members
    cdef const double[::1] weights, scales
    cdef double[::1] norms, curvatures
    cdef Py_ssize_t count

    cdef inline double ridge(self, Py_ssize_t j) noexcept nogil
    cdef double dual_norm(self, Py_ssize_t h, const double* dual, double scale) noexcept nogil
