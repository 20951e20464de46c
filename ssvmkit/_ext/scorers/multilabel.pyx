"""The oracle of multi-label classification. A code is the 0/1 vector itself.

The weights are a row per label, then an intercept per label if there are any, then a 2 x 2 table
per edge. Intercepts and tables have the feature value `constant`.
"""

cimport cython
from libc.stdint cimport int32_t
from libc.string cimport memset

from ssvmkit._ext.argmax.field cimport Field, field_bytes, search_field
from ssvmkit._ext.argmax.layout cimport Layout
from ssvmkit._ext.oracle cimport Oracle
from ssvmkit._ext.rows cimport Matrix, row_dot
from ssvmkit._ext.sink cimport Sink, sink_entry, sink_row
from ssvmkit._ext.argmax.binary_quadratic cimport (
    MAX_ENUMERATED,
    best_binary_vector,
    binary_quadratic_bytes,
)

import numpy as np

from ssvmkit._ext.solvers.label_blocks import LabelBlocks

MAX_EXACT_LABELS = MAX_ENUMERATED


@cython.final
cdef class MultilabelOracle(Oracle):
    cdef Matrix X
    cdef Layout layout  # None without edges
    cdef const int32_t[:, ::1] edges  # no two join the same labels
    cdef const int32_t[::1] edge_arcs, arc_tables
    cdef Py_ssize_t n_labels, intercept_offset, pair_offset
    cdef bint has_intercept
    cdef double constant

    def __init__(self, Matrix X not None, Py_ssize_t n, edges, has_intercept, constant, truth):
        self.X, self.n_labels, self.edges = X, n, edges
        self.has_intercept, self.constant = has_intercept, constant
        self.intercept_offset = n * X.rows.n_columns
        self.pair_offset = self.intercept_offset + n * self.has_intercept
        scratch_bytes = 8 * n
        if len(edges):
            self.layout = Layout(np.array([0, n]), edges)
            self.edge_arcs = self.layout.edge_arcs
            self.arc_tables = np.arange(2 * len(edges), dtype=np.int32)
            if self.layout.has_loops:
                scratch_bytes += 8 * n * n + binary_quadratic_bytes(n)
            else:
                scratch_bytes += 16 * n + 64 * len(edges) + field_bytes(n, len(edges), 2)
        sizes = np.full(X.rows.n_rows, n)
        super().__init__(self.pair_offset + 4 * len(edges), sizes, truth, scratch_bytes)

    def blocks(self, masses, n_threads, seed):
        if self.layout is not None:
            return None
        truth = self.true_codes.reshape(-1, self.n_labels)
        constant = self.constant if self.has_intercept else 0
        return LabelBlocks(self.X, truth, constant, masses, n_threads, seed)

    cdef void argmax(
        self, Py_ssize_t i, const double* w, bint add_loss, int32_t* code, void* scratch
    ) noexcept nogil:
        cdef Py_ssize_t j, n = self.n_labels, d = self.X.rows.n_columns
        cdef double* gains = <double*>scratch
        for j in range(n):
            gains[j] = row_dot(&self.X.rows, i, w + j * d)
            if self.has_intercept:
                gains[j] += self.constant * w[self.intercept_offset + j]
            if add_loss:
                gains[j] += 1 - 2 * self.truth[i * n + j]
        if self.layout is None:
            for j in range(n):
                code[j] = gains[j] > 0
        elif self.layout.has_loops:
            self._search_loops(w + self.pair_offset, gains, code)
        else:
            self._search_forest(w + self.pair_offset, gains, code)

    cdef void _search_forest(self, const double* w, double* gains, int32_t* code) noexcept nogil:
        cdef Py_ssize_t j, e, a, b, arc, n = self.n_labels
        cdef double* scores = gains + n
        cdef double* tables = scores + 2 * n
        for j in range(n):
            scores[2 * j], scores[2 * j + 1] = 0, gains[j]
        for e in range(self.edges.shape[0]):
            arc = self.edge_arcs[e]
            for a in range(2):
                for b in range(2):
                    tables[4 * arc + 2 * a + b] = self.constant * w[4 * e + 2 * a + b]
                    tables[4 * (arc ^ 1) + 2 * b + a] = tables[4 * arc + 2 * a + b]
        cdef Field field = Field(self.layout.shape(0), 2, scores, tables, &self.arc_tables[0])
        search_field(&field, 0, code, tables + 8 * self.edges.shape[0])

    cdef void _search_loops(self, const double* w, double* gains, int32_t* code) noexcept nogil:
        cdef Py_ssize_t e, j, k, n = self.n_labels
        cdef double* couplings = gains + n
        cdef const double* table
        memset(couplings, 0, n * n * sizeof(double))
        for e in range(self.edges.shape[0]):
            j, k, table = self.edges[e, 0], self.edges[e, 1], w + 4 * e
            gains[j] += self.constant * (table[2] - table[0])
            gains[k] += self.constant * (table[1] - table[0])
            couplings[j * n + k] = self.constant * (table[3] - table[2] - table[1] + table[0])
            couplings[k * n + j] = couplings[j * n + k]
        best_binary_vector(n, gains, couplings, code, couplings + n * n)

    cdef double loss(self, Py_ssize_t i, const int32_t* code, void* scratch) noexcept nogil:
        cdef Py_ssize_t j, n_wrong = 0
        for j in range(self.n_labels):
            n_wrong += code[j] != self.truth[i * self.n_labels + j]
        return n_wrong

    cdef void features(
        self, Py_ssize_t i, const int32_t* code, double scale, Sink* sink, void* scratch
    ) noexcept nogil:
        cdef Py_ssize_t j, e
        for j in range(self.n_labels):
            if code[j]:
                self._list_label(i, j, scale, sink)
        for e in range(self.edges.shape[0]):
            sink_entry(sink, self._pair_slot(e, code), scale * self.constant)

    cdef void difference(
        self, Py_ssize_t i, const int32_t* code, const int32_t* other, double scale, Sink* sink,
        void* scratch,
    ) noexcept nogil:
        cdef Py_ssize_t j, e, slot, other_slot
        for j in range(self.n_labels):
            if code[j] != other[j]:
                self._list_label(i, j, scale * (code[j] - other[j]), sink)
        for e in range(self.edges.shape[0]):
            slot, other_slot = self._pair_slot(e, code), self._pair_slot(e, other)
            if slot != other_slot:
                sink_entry(sink, slot, scale * self.constant)
                sink_entry(sink, other_slot, -scale * self.constant)

    cdef inline void _list_label(
        self, Py_ssize_t i, Py_ssize_t j, double scale, Sink* sink
    ) noexcept nogil:
        sink_row(sink, j * self.X.rows.n_columns, &self.X.rows, i, scale)
        if self.has_intercept:
            sink_entry(sink, self.intercept_offset + j, scale * self.constant)

    cdef inline Py_ssize_t _pair_slot(self, Py_ssize_t e, const int32_t* code) noexcept nogil:
        return self.pair_offset + 4 * e + 2 * code[self.edges[e, 0]] + code[self.edges[e, 1]]
