cimport cython
from libc.stdint cimport int32_t


cdef struct Step:
    double distance
    int32_t row
    int32_t cell  # or -1, which leaves the row unmatched
    int32_t turn  # equally far steps are taken in the order in which they were found


@cython.final
cdef class Matcher:
    cdef const int32_t[::1] starts, columns
    cdef const double[::1] weights
    cdef int32_t[::1] cell_of_row, row_of_column
    cdef double[::1] row_price, column_price
    # One search: the columns that it has reached, the best step to each, and the best last step.
    cdef int32_t[::1] reached, root_of_step
    cdef Step* step_to
    cdef Step last
    cdef Step* heap
    cdef Py_ssize_t heap_size
    cdef unsigned char[::1] memory

    cdef double match(self, const double[::1] weights) except -1
    cdef void _add_row(self, int32_t root) noexcept
    cdef void _offer_steps(self, int32_t root, int32_t row, double distance, int32_t turn) noexcept
    cdef void _push(self, Step step) noexcept
    cdef Step _pop(self) noexcept
