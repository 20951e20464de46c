from libc.stdint cimport int32_t

cdef struct Link:
    double score
    int32_t first
    int32_t second
    int32_t pair  # the caller's name for the link

cdef Py_ssize_t forest_scratch_bytes(Py_ssize_t n_items) noexcept nogil

# Find a spanning forest of the greatest score among `links`, which are overwritten. Write its
# links as (first, second, pair) to `chosen`, number the trees in order, and return the link count.
cdef Py_ssize_t maximum_forest(
    Py_ssize_t n_items, Link* links, Py_ssize_t n_links, int32_t* chosen, int32_t* clusters,
    void* scratch,
) noexcept nogil
