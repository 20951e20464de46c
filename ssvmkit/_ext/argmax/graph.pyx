"""The search for a graph's labels. A part is a node's label.

The shared parts are tables of pairs of labels, and an edge's scores are a weighted sum of tables.
Table f is `shared[slots[f, a, b]]`, so that an undirected one can use one score twice. A search
copies it to place 2 f, and its transpose to place 2 f + 1. A link that has a single table with
weight 1 uses those. Every other link gets two places of its own.
"""

cimport cython
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

from ssvmkit._ext.argmax.field cimport Field, field_bytes, search_field, spread_maxima
from ssvmkit._ext.argmax.search cimport Search
from ssvmkit._ext.argmax.layout cimport Layout
from ssvmkit._ext.rows cimport Matrix, Rows
from ssvmkit._ext.simd cimport dense_add
from ssvmkit._ext.sink cimport Sink, sink_entry

import numpy as np


cdef inline double _value(const Rows* rows, int64_t entry) noexcept nogil:
    return 1 if rows.values == NULL else rows.values[entry]


@cython.final
cdef class GraphSearch(Search):
    cdef Layout layout
    cdef Matrix edge_features  # each edge's weight on each table, always as CSR
    cdef const int32_t[:, ::1] edges  # nodes are numbered across all the examples
    cdef const int64_t[::1] edge_starts
    cdef const int32_t[::1] edge_arcs
    cdef const int64_t[:, :, ::1] slots
    cdef int32_t[::1] arc_tables
    cdef Py_ssize_t n_common, n_tables, max_sweeps

    def __init__(self, Layout layout, edges, edge_starts, Matrix edge_features, slots, max_sweeps):
        self.layout, self.edge_arcs = layout, layout.edge_arcs
        self.edges, self.edge_starts, self.edge_features = edges, edge_starts, edge_features
        self.slots, self.n_common, self.max_sweeps = slots, 2 * len(slots), max_sweeps
        self._assign_tables()
        sizes, n = np.diff(layout.node_starts).astype(np.int64), slots.shape[1]
        super().__init__(sizes, sizes * n, n)
        self.n_shared, self.exact = slots.max(initial=-1) + 1, not layout.has_loops
        self.scratch_bytes = 8 * n * n * self.n_tables
        self.scratch_bytes += field_bytes(self.most_chosen, layout.most_links, n)
        self.most_chosen += np.diff(edge_starts).max(initial=0)

    cdef int _assign_tables(self) except -1:
        cdef const Rows* rows = &self.edge_features.rows
        cdef Py_ssize_t i, e, arc, table, n_used
        cdef int32_t[::1] link_sizes = np.zeros(self.layout.n_links + 1, dtype=np.int32)
        self.arc_tables = np.zeros(2 * self.layout.n_links + 1, dtype=np.int32)
        for e in range(self.edges.shape[0]):
            link_sizes[self.edge_arcs[e] >> 1] += 1
        for i in range(self.edge_starts.shape[0] - 1):
            n_used = self.n_common
            for e in range(self.edge_starts[i], self.edge_starts[i + 1]):
                arc = self.edge_arcs[e]
                if self.arc_tables[arc] >= self.n_common:
                    continue
                if (
                    link_sizes[arc >> 1] == 1 == rows.starts[e + 1] - rows.starts[e]
                    and _value(rows, rows.starts[e]) == 1
                ):
                    table = 2 * rows.columns[rows.starts[e]]
                else:
                    table = n_used
                    n_used += 2
                self.arc_tables[arc], self.arc_tables[arc ^ 1] = table, table + 1
            self.n_tables = max(self.n_tables, n_used)
        return 0

    cdef void argmax(
        self, Py_ssize_t i, double* scores, const double* shared, int32_t* code, void* scratch
    ) noexcept nogil:
        cdef double* tables = <double*>scratch
        cdef Py_ssize_t n = self.n_labels
        self._copy_shared_tables(shared, tables)
        if self.n_tables > self.n_common:
            self._mix_own_tables(i, tables)
        cdef Field field = Field(self.layout.shape(i), n, scores, tables, &self.arc_tables[0])
        search_field(&field, self.max_sweeps, code, tables + self.n_tables * n * n)

    cdef void max_marginals(
        self, Py_ssize_t i, double* scores, const double* shared, void* scratch
    ) noexcept nogil:
        cdef Py_ssize_t n = self.n_labels
        cdef int32_t* code = <int32_t*>scratch
        cdef double* tables = <double*>scratch + self.most_parts
        self.argmax(i, scores, shared, code, tables)
        cdef Field field = Field(self.layout.shape(i), n, scores, tables, &self.arc_tables[0])
        spread_maxima(&field, code, tables + self.n_tables * n * n)

    cdef void _copy_shared_tables(self, const double* w, double* tables) noexcept nogil:
        cdef Py_ssize_t f, a, b, n = self.n_labels
        for f in range(self.slots.shape[0]):
            for a in range(n):
                for b in range(n):
                    tables[(2 * f * n + a) * n + b] = w[self.slots[f, a, b]]
                    tables[((2 * f + 1) * n + b) * n + a] = w[self.slots[f, a, b]]

    cdef void _mix_own_tables(self, Py_ssize_t i, double* tables) noexcept nogil:
        cdef const Rows* rows = &self.edge_features.rows
        cdef Py_ssize_t e, k, side, table, size = self.n_labels * self.n_labels
        cdef Py_ssize_t n_cleared = self.n_common
        for e in range(self.edge_starts[i], self.edge_starts[i + 1]):
            table = self.arc_tables[self.edge_arcs[e]]
            if table < self.n_common:
                continue
            if table == n_cleared:  # Tables were handed out in the order of the edges.
                memset(tables + table * size, 0, 2 * size * sizeof(double))
                n_cleared += 2
            for k in range(rows.starts[e], rows.starts[e + 1]):
                for side in range(2):
                    dense_add(
                        tables + (table ^ side) * size, _value(rows, k),
                        tables + (2 * rows.columns[k] + side) * size, size,
                    )

    cdef void list_shared(
        self, Py_ssize_t i, const int32_t* code, const int32_t* other, double scale, Sink* sink
    ) noexcept nogil:
        cdef Py_ssize_t e, u, v, first = self.layout.node_starts[i]
        for e in range(self.edge_starts[i], self.edge_starts[i + 1]):
            u, v = self.edges[e, 0] - first, self.edges[e, 1] - first
            if other != NULL:
                if code[u] == other[u] and code[v] == other[v]:
                    continue
                self._list_edge(e, other[u], other[v], -scale, sink)
            self._list_edge(e, code[u], code[v], scale, sink)

    cdef inline void _list_edge(
        self, Py_ssize_t e, Py_ssize_t a, Py_ssize_t b, double scale, Sink* sink
    ) noexcept nogil:
        cdef const Rows* rows = &self.edge_features.rows
        cdef int64_t k
        for k in range(rows.starts[e], rows.starts[e + 1]):
            sink_entry(sink, self.slots[rows.columns[k], a, b], scale * _value(rows, k))
