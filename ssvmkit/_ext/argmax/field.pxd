from libc.stdint cimport int32_t

from ssvmkit._ext.argmax.layout cimport Shape

cdef struct Field:  # a graph with a score for each state of a node and of a link
    Shape shape
    Py_ssize_t n  # states per node
    double* scores  # (nodes, n); a search overwrites them
    const double* tables  # each is (n, n): the state at an arc's tail, then at its head
    const int32_t* arc_tables  # which table each arc has


cdef Py_ssize_t field_bytes(Py_ssize_t n_nodes, Py_ssize_t n_links, Py_ssize_t n) noexcept nogil

# Write the best states found. They are the best of all if the graph has no loops.
cdef void search_field(
    const Field* field, Py_ssize_t max_sweeps, int32_t* states, void* scratch
) noexcept nogil

# After that search, turn the scores into those of the best labelling with each state at each node,
# less that of `states`. On loops, only the node and the trees that hang from it are free to change.
cdef void spread_maxima(const Field* field, const int32_t* states, void* scratch) noexcept nogil
