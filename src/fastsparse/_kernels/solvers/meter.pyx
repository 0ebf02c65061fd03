"""The count of a solver's work, which is also its chance to be interrupted."""

from fastsparse._kernels.vectors cimport SPARSE_ENTRY_WORK

SPARSE_ENTRY = SPARSE_ENTRY_WORK

cdef double CHECKPOINT_WORK = 1e8  # about 10 ms


cdef class Meter:
    """Counts work, in numbers read, so that no choice depends on the clock."""

    def __init__(self, checkpoint):
        """checkpoint is called now and then, and raises to stop the solver."""
        self.checkpoint = checkpoint

    cdef int add(self, double work) except -1 nogil:
        self.work += work
        if self.work > self.checked + CHECKPOINT_WORK:
            self.checked = self.work
            with gil:
                self.checkpoint()
        return 0
