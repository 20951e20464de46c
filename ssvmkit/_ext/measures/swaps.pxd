# A level is a grade's place among the distinct grades. A negative one is unrated, and in no pair.

from libc.stdint cimport int32_t, int64_t

from ssvmkit._ext.argmax.sorting cimport Scored


cdef inline Py_ssize_t tally_size(Py_ssize_t n) noexcept nogil:
    return 2 * n + 16


# Count the pairs with levels[i] > levels[j] but score i - margin < score j (or <=, if
# `inclusive`). Each turns a win of i into a win of j in the net `wins`, which may be NULL.
cdef int64_t count_swaps(
    const Scored* ranked, const int32_t* levels, Py_ssize_t n, double margin, bint inclusive,
    int32_t* wins, int32_t* tallies,
) noexcept nogil

# Count the pairs that are ranked the wrong way round. A tie in score counts as half.
cdef double count_misordered(
    const Scored* ranked, const int32_t* levels, Py_ssize_t n, int32_t* tallies
) noexcept nogil
