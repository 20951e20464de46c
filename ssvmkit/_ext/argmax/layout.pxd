# The shape of many graphs, worked out once so that each search can follow it.
#
# All the edges between two nodes form one link. A link has two arcs: 2 * link leads from its
# lower node to its higher, and 2 * link + 1 leads back, so arc ^ 1 is the reverse of arc.
# Peeling off leaves until none is left gives a graph's core: its loops, and one root per tree.

from libc.stdint cimport int32_t

cdef struct Shape:  # one graph; its nodes count from 0, and its links from first_link
    Py_ssize_t n_nodes, n_peeled, n_core, n_links, first_link
    const int32_t* tails  # the node that each arc leaves
    const int32_t* peeled  # the arc from each leaf to its parent, in order of peeling
    const int32_t* core  # the other nodes, in rising order
    const int32_t* arc_starts  # node v leaves by the core arcs[arc_starts[v]:arc_starts[v + 1]]
    const int32_t* arcs


cdef class Layout:
    cdef readonly object edge_arcs  # the arc along each edge
    cdef readonly Py_ssize_t n_links, most_links
    cdef readonly bint has_loops
    cdef int32_t[::1] node_starts, link_starts, n_peeled, tails, order, arc_starts, arcs

    cdef Shape shape(self, Py_ssize_t i) noexcept nogil
    cdef int _link(self, const int32_t[:, ::1] edges) except -1
    cdef int _peel(self, int32_t[::1] degrees) except -1
    cdef int _list_core_arcs(self, int32_t[::1] degrees) except -1
