"""The nodes of a chain or graph: their scores, their loss and their features."""

from libc.math cimport INFINITY
from libc.string cimport memset

from ssvmkit._ext.runtime.label_simd cimport score_rows
from ssvmkit._ext.rows cimport add_outer_row, prefetch_rows
from ssvmkit._ext.sink cimport ADD, DOT, sink_strided_row

import numpy as np


cdef class LabellingOracle(Oracle):
    def __init__(self, Matrix nodes not None, sizes, state_labels, truth, n_pair_weights):
        """Take all the nodes, each example's size, and the true (labels, costs) or None.

        A subclass adds what its `search` needs to `scratch_bytes`.
        """
        self.nodes = nodes
        self.state_labels = state_labels
        self.n_states = len(state_labels)
        self.pair_offset = nodes.rows.n_columns * self.n_states
        states = None
        if truth is not None:
            self.labels, self.costs = truth
            first_states = np.searchsorted(state_labels, np.arange(state_labels.max() + 2))
            self.first_states = first_states
            states = first_states[np.maximum(self.labels, 0)]
        super().__init__(self.pair_offset + n_pair_weights, sizes, states)
        self.scratch_bytes = 8 * self.n_states * self.longest_code

    cdef void search(
        self, Py_ssize_t i, const double* w, double* scores, int32_t* code, void* scratch
    ) noexcept nogil:
        pass

    cdef void list_pairs(
        self, Py_ssize_t i, const int32_t* code, const int32_t* other, double scale, Sink* sink
    ) noexcept nogil:
        pass

    cdef double* score_nodes(self, Py_ssize_t i, const double* w, void* scratch) noexcept nogil:
        cdef Py_ssize_t size = self.starts[i + 1] - self.starts[i]
        score_rows(&self.nodes.rows, self.starts[i], size, w, self.n_states, <double*>scratch)
        return <double*>scratch

    cdef void argmax(
        self, Py_ssize_t i, const double* w, bint add_loss, int32_t* code, void* scratch
    ) noexcept nogil:
        cdef Py_ssize_t node, state, n = self.n_states
        cdef double* scores = self.score_nodes(i, w, scratch)
        cdef double* row = scores
        cdef double cost
        cdef int32_t label
        if add_loss:
            for node in range(self.starts[i], self.starts[i + 1]):
                label, cost = self.labels[node], self.costs[node]
                if label >= 0:  # Charging the true label ranks outputs as rewarding the rest does.
                    for state in range(self.first_states[label], self.first_states[label + 1]):
                        row[state] -= cost
                row += n
        self.search(i, w, scores, code, scores + self.longest_code * n)

    cdef void complete(
        self, Py_ssize_t i, const double* w, int32_t* code, void* scratch
    ) noexcept nogil:
        cdef Py_ssize_t node, state, n = self.n_states
        cdef double* scores = self.score_nodes(i, w, scratch)
        cdef double* row = scores
        for node in range(self.starts[i], self.starts[i + 1]):
            for state in range(n):
                if 0 <= self.labels[node] != self.state_labels[state]:
                    row[state] = -INFINITY
            row += n
        self.search(i, w, scores, code, scores + self.longest_code * n)

    cdef double loss(self, Py_ssize_t i, const int32_t* code, void* scratch) noexcept nogil:
        cdef Py_ssize_t v, first = self.starts[i]
        cdef double total = 0
        for v in range(self.starts[i + 1] - first):
            total += self.costs[first + v] * (self.state_labels[code[v]] != self.labels[first + v])
        return total

    cdef void features(
        self, Py_ssize_t i, const int32_t* code, double scale, Sink* sink, void* scratch
    ) noexcept nogil:
        cdef Py_ssize_t v, first = self.starts[i]
        for v in range(self.starts[i + 1] - first):
            sink_strided_row(sink, code[v], self.n_states, &self.nodes.rows, first + v, scale)
        self.list_pairs(i, code, NULL, scale, sink)

    cdef void difference(
        self, Py_ssize_t i, const int32_t* code, const int32_t* other, double scale, Sink* sink,
        void* scratch,
    ) noexcept nogil:
        cdef Py_ssize_t v, first = self.starts[i], n = self.n_states
        for v in range(self.starts[i + 1] - first):
            if code[v] != other[v]:
                sink_strided_row(sink, code[v], n, &self.nodes.rows, first + v, scale)
                sink_strided_row(sink, other[v], n, &self.nodes.rows, first + v, -scale)
        self.list_pairs(i, code, other, scale, sink)

    cdef void dot_differences(
        self, Py_ssize_t i, const int32_t* codes, Py_ssize_t n, const int32_t* other,
        const double* vector, double* dots, void* scratch,
    ) noexcept nogil:
        cdef Py_ssize_t a, v, first = self.starts[i], size = self.starts[i + 1] - first
        cdef double* scores = <double*>scratch
        cdef Sink sink
        for a in range(n):
            sink = Sink(DOT, <double*>vector, 0)
            self.list_pairs(i, codes + a * size, other, 1, &sink)
            dots[a] = sink.total
        for v in range(size):
            if _any_differs(codes + v, n, size, other[v]):
                score_rows(&self.nodes.rows, first + v, 1, vector, self.n_states, scores)
                for a in range(n):
                    dots[a] += scores[codes[a * size + v]] - scores[other[v]]

    cdef void add_differences(
        self, Py_ssize_t i, const int32_t* codes, Py_ssize_t n, const int32_t* other,
        double* vector, const double* scales, void* scratch,
    ) noexcept nogil:
        cdef Py_ssize_t a, v, first = self.starts[i], size = self.starts[i + 1] - first
        cdef double* totals = <double*>scratch
        cdef double scale, taken
        cdef Sink sink = Sink(ADD, vector, 0)
        for a in range(n):
            if scales[a] != 0:
                self.list_pairs(i, codes + a * size, other, scales[a], &sink)
        for v in range(size):
            if _any_differs(codes + v, n, size, other[v]):
                memset(totals, 0, self.n_states * sizeof(double))
                taken = 0
                for a in range(n):
                    scale = scales[a] * (codes[a * size + v] != other[v])
                    totals[codes[a * size + v]] += scale
                    taken += scale
                totals[other[v]] = -taken
                add_outer_row(&self.nodes.rows, first + v, totals, self.n_states, vector)

    cdef void prefetch(self, Py_ssize_t i) noexcept nogil:
        prefetch_rows(&self.nodes.rows, self.starts[i], self.starts[i + 1])


cdef inline bint _any_differs(
    const int32_t* states, Py_ssize_t n, Py_ssize_t stride, int32_t state
) noexcept nogil:
    cdef Py_ssize_t a
    cdef int32_t bits = 0
    for a in range(n):
        bits |= states[a * stride] ^ state
    return bits != 0
