"""The oracle of `problems.CorrelationClustering`."""

cimport cython
from libc.stdint cimport int32_t
from libc.string cimport memset

from ssvmkit._ext.argmax.partition cimport best_clustering, clustering_scratch_bytes, pair_errors
from ssvmkit._ext.scorers.pairs cimport Example, PairOracle
from ssvmkit._ext.sink cimport Sink, sink_row

import numpy as np


cdef void _fill_square(Example x, const double* scores, double* square) noexcept nogil:
    cdef Py_ssize_t a, b, pair = 0, n = x.n_items
    if x.edges != NULL:
        memset(square, 0, n * n * sizeof(double))
        for pair in range(x.n_pairs):
            a, b = x.edges[2 * pair], x.edges[2 * pair + 1]
            square[a * n + b] = square[b * n + a] = scores[x.kinds[pair]]
        return
    for a in range(n):
        square[a * n + a] = 0
        for b in range(a + 1, n):
            square[a * n + b] = square[b * n + a] = scores[x.kinds[pair]]
            pair += 1


cdef void _count_kinds(
    Example x, const int32_t* clusters, int32_t step, int32_t* counts
) noexcept nogil:
    """Add `step` to the count of its kind for each pair that shares a cluster."""
    cdef Py_ssize_t a, b, pair = 0
    if x.edges != NULL:
        for pair in range(x.n_pairs):
            if clusters[x.edges[2 * pair]] == clusters[x.edges[2 * pair + 1]]:
                counts[x.kinds[pair]] += step
        return
    for a in range(x.n_items):
        for b in range(a + 1, x.n_items):
            counts[x.kinds[pair]] += step * (clusters[a] == clusters[b])
            pair += 1


@cython.final
cdef class ClusteringOracle(PairOracle):
    """A code is the cluster number of each item."""

    def __init__(self, X, y, wrong_link_cost):
        n = max(X.n_items)
        scratch_bytes = 8 * (max(X.distinct.sizes) + n * n) + clustering_scratch_bytes(n)
        true_codes = None if y is None else np.concatenate(y)
        super().__init__(X, y, wrong_link_cost, X.n_items, true_codes, scratch_bytes)

    cdef void argmax(
        self, Py_ssize_t i, const double* w, bint add_loss, int32_t* code, void* scratch
    ) noexcept nogil:
        cdef Example x = self.examples[i]
        cdef Py_ssize_t a, b, n = x.n_items
        cdef double* square = <double*>scratch + x.n_kinds
        cdef double[2] loss_of_joining = [self.wrong_link_cost, -1]
        self.score_kinds(i, w, <double*>scratch)
        _fill_square(x, <double*>scratch, square)
        if add_loss:
            for a in range(n):
                for b in range(n):
                    square[a * n + b] += loss_of_joining[x.clusters[a] == x.clusters[b]]
                square[a * n + a] = 0
        best_clustering(n, square, x.clusters if add_loss else NULL, code, square + n * n)

    cdef double loss(self, Py_ssize_t i, const int32_t* code, void* scratch) noexcept nogil:
        cdef Example x = self.examples[i]
        return pair_errors(x.n_items, x.clusters, code, self.wrong_link_cost, <int32_t*>scratch)

    cdef void features(
        self, Py_ssize_t i, const int32_t* code, double scale, Sink* sink, void* scratch
    ) noexcept nogil:
        self.difference(i, code, NULL, scale, sink, scratch)

    cdef void difference(
        self, Py_ssize_t i, const int32_t* code, const int32_t* other, double scale, Sink* sink,
        void* scratch,
    ) noexcept nogil:
        cdef Example x = self.examples[i]
        cdef int32_t* counts = <int32_t*>scratch
        cdef Py_ssize_t kind
        memset(counts, 0, x.n_kinds * sizeof(int32_t))
        _count_kinds(x, code, 1, counts)
        if other != NULL:
            _count_kinds(x, other, -1, counts)
        for kind in range(x.n_kinds):
            if counts[kind]:
                sink_row(sink, 0, &self.matrix.rows, x.first_row + kind, scale * counts[kind])
