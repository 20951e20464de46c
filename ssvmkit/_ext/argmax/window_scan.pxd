from libc.stdint cimport int16_t, int32_t, uint8_t

cdef struct Window:
    int32_t site  # 2 * start, plus 1 on the reverse strand; -1 if there is no window
    double score


cdef class Scanner:
    cdef readonly int width
    cdef readonly int k  # the length of a background k-mer; 0 without a background
    cdef readonly Py_ssize_t scratch_bytes
    cdef int span, instruction_set
    cdef bint both, skip_unknown
    cdef double scale  # rough units per unit of score
    cdef const int32_t* kmer_classes
    cdef double* columns
    cdef double* background
    cdef int16_t* rough_columns
    cdef int16_t* rough_background
    cdef object arrays

    cdef void set_scores(self, const double* columns, const double* background) noexcept nogil
    cdef Window best_window(
        self, const uint8_t* bases, Py_ssize_t length, double floor, void* scratch
    ) noexcept nogil
