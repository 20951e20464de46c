"""Links, leaves and loops of graphs, in linear time. layout.pxd defines the terms."""

cimport cython

import numpy as np

cdef enum:
    PEELED = -1  # in place of a degree


cdef inline object _zeros(Py_ssize_t size):
    return np.zeros(size + 1, dtype=np.int32)  # The spare entry gives the end an address.


@cython.final
cdef class Layout:
    def __init__(self, node_starts, edges):
        """Take graphs laid end to end, and edges between distinct nodes numbered likewise."""
        self.node_starts = node_starts.astype(np.int32)
        self._link(edges)
        degrees = _zeros(node_starts[len(node_starts) - 1])
        self._peel(degrees)
        self._list_core_arcs(degrees)

    cdef Shape shape(self, Py_ssize_t i) noexcept nogil:
        cdef Py_ssize_t first = self.node_starts[i], n_nodes = self.node_starts[i + 1] - first
        cdef Py_ssize_t n_peeled = self.n_peeled[i], first_link = self.link_starts[i]
        return Shape(
            n_nodes, n_peeled, n_nodes - n_peeled, self.link_starts[i + 1] - first_link, first_link,
            &self.tails[0], &self.order[first], &self.order[first + n_peeled],
            &self.arc_starts[first], &self.arcs[0],
        )

    cdef int _link(self, const int32_t[:, ::1] edges) except -1:
        cdef Py_ssize_t i, e, low, high, first, first_of_low, n_edges = edges.shape[0]
        cdef Py_ssize_t n_graphs = self.node_starts.shape[0] - 1
        # Each node heads a list of the edges whose lower end it is. Both count edges from 1.
        cdef int32_t[::1] heads = _zeros(self.node_starts[n_graphs]), following = _zeros(n_edges)
        cdef int32_t[::1] links_after = _zeros(self.node_starts[n_graphs])  # 1 + its latest link
        cdef int32_t[::1] edge_arcs = np.empty(n_edges, dtype=np.int32)
        self.edge_arcs = edge_arcs.base
        self.tails, self.link_starts = _zeros(2 * n_edges), _zeros(n_graphs)
        for e in range(n_edges - 1, -1, -1):
            low = min(edges[e, 0], edges[e, 1])
            following[e + 1], heads[low] = heads[low], e + 1
        for i in range(n_graphs):
            first = self.node_starts[i]
            for low in range(first, self.node_starts[i + 1]):
                e, first_of_low = heads[low], self.n_links
                while e:
                    high = max(edges[e - 1, 0], edges[e - 1, 1])
                    if links_after[high] <= first_of_low:
                        self.tails[2 * self.n_links] = low - first
                        self.tails[2 * self.n_links + 1] = high - first
                        self.n_links += 1
                        links_after[high] = self.n_links
                    edge_arcs[e - 1] = 2 * (links_after[high] - 1) + (edges[e - 1, 0] == high)
                    e = following[e]
            self.link_starts[i + 1] = self.n_links
            self.most_links = max(self.most_links, self.n_links - self.link_starts[i])
        return 0

    cdef int _peel(self, int32_t[::1] degrees) except -1:
        cdef Py_ssize_t i, arc, node, leaf, first, end, filled
        # The exclusive or of a node's arcs is its last arc, once it has only one.
        cdef int32_t[::1] last_arcs = _zeros(degrees.shape[0])
        self.order, self.n_peeled = _zeros(degrees.shape[0]), _zeros(self.node_starts.shape[0])
        for i in range(self.node_starts.shape[0] - 1):
            first = filled = self.node_starts[i]
            end = self.node_starts[i + 1]
            for arc in range(2 * self.link_starts[i], 2 * self.link_starts[i + 1]):
                degrees[first + self.tails[arc]] += 1
                last_arcs[first + self.tails[arc]] ^= arc
            for node in range(first, end):
                leaf = node
                while degrees[leaf] == 1:
                    degrees[leaf] = PEELED
                    self.order[filled] = arc = last_arcs[leaf]
                    filled += 1
                    leaf = first + self.tails[arc ^ 1]
                    degrees[leaf] -= 1
                    last_arcs[leaf] ^= arc ^ 1
            self.n_peeled[i] = filled - first
            for node in range(first, end):
                if degrees[node] != PEELED:
                    self.order[filled] = node - first
                    filled += 1
        return 0

    cdef int _list_core_arcs(self, int32_t[::1] degrees) except -1:
        cdef Py_ssize_t i, arc, node, first, n_nodes = degrees.shape[0] - 1
        self.arc_starts = _zeros(n_nodes)
        for node in range(n_nodes):
            self.arc_starts[node + 1] = self.arc_starts[node] + max(degrees[node], 0)
        self.has_loops = self.arc_starts[n_nodes] > 0
        self.arcs = _zeros(self.arc_starts[n_nodes])
        cdef int32_t[::1] free = self.arc_starts.copy()
        for i in range(self.node_starts.shape[0] - 1):
            first = self.node_starts[i]
            for arc in range(2 * self.link_starts[i], 2 * self.link_starts[i + 1]):
                node = first + self.tails[arc]
                if degrees[node] > 0 and degrees[first + self.tails[arc ^ 1]] > 0:
                    self.arcs[free[node]] = arc
                    free[node] += 1
        return 0
