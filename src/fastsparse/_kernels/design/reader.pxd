cdef enum Storage:
    FLOAT64, FLOAT32, INT8, UINT8, BOOL, INT32, INT64, OTHER


cdef struct Window:
    # Rows and columns of X. A NULL list stands for consecutive indices from the first.
    const Py_ssize_t* rows
    const Py_ssize_t* columns
    Py_ssize_t first_row, n_rows, first_column, n_columns


cdef class Reader:
    cdef object array
    cdef const Py_ssize_t[::1] rows
    cdef const void* data
    cdef Py_ssize_t n, p, row_step, column_step
    cdef Storage storage

    cpdef Py_ssize_t panel_height(self, Py_ssize_t partners)
    cdef Py_ssize_t panel_width(self, Py_ssize_t height) noexcept nogil
    cdef const double* rows_in_place(self) noexcept nogil
    cdef const double* view(
        self, Py_ssize_t first_row, Py_ssize_t n_rows,
        const Py_ssize_t* columns, Py_ssize_t first_column, Py_ssize_t n_columns,
        double* panel, Py_ssize_t* stride,
    ) except NULL nogil
    cdef int load(
        self, Py_ssize_t first_row, Py_ssize_t n_rows,
        const Py_ssize_t* columns, Py_ssize_t first_column, Py_ssize_t n_columns,
        double* out, Py_ssize_t stride,
    ) except -1 nogil
    cdef int load_by_numpy(self, Window window, double* out, Py_ssize_t stride) except -1
