# Ordering items by score: best first, ties in their given order, and NaN as minus infinity.

from libc.stdint cimport int32_t

cdef struct Scored:
    double score
    Py_ssize_t item


cdef inline Py_ssize_t sorting_bytes(Py_ssize_t n) noexcept nogil:
    return (n + 1) * (2 * sizeof(Scored) + 4 * sizeof(int32_t))


# Return the sorted items, which lie in the `sorting_bytes(n)` of scratch.
cdef Scored* sort_scores(const double* scores, Py_ssize_t n, void* scratch) noexcept nogil

# Write the best k items, best first, in O(n log k). Needs k <= n, and sorting_bytes(k).
cdef void select_top(
    const double* scores, Py_ssize_t n, Py_ssize_t k, int32_t* top, void* scratch
) noexcept nogil

# Write for each item the number of items below it, minus the number above it.
cdef void count_net_wins(const Scored* ranked, Py_ssize_t n, int32_t* wins) noexcept nogil


cdef inline Py_ssize_t tie_end(const Scored* ranked, Py_ssize_t first, Py_ssize_t n) noexcept nogil:
    """Return the first place after `first` that holds another score."""
    cdef Py_ssize_t end = first + 1
    while end < n and ranked[end].score == ranked[first].score:
        end += 1
    return end
