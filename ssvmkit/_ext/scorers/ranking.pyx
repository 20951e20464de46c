"""The oracles of the ranking problems. An example is a query, with a feature row per document."""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy

from ssvmkit._ext.oracle cimport Oracle
from ssvmkit._ext.rows cimport Matrix, row_dot
from ssvmkit._ext.sink cimport Sink, sink_row
from ssvmkit._ext.argmax.sorting cimport (
    Scored,
    count_net_wins,
    select_top,
    sort_scores,
    sorting_bytes,
)
from ssvmkit._ext.measures.swaps cimport count_misordered, count_swaps, tally_size

import numpy as np


cdef class QueryOracle(Oracle):
    """The scratch starts with a score per document. `levels` are the grades, as small integers."""

    cdef Matrix matrix
    cdef const int64_t[::1] first_rows
    cdef const int32_t[::1] levels

    def __init__(self, Matrix matrix not None, first_rows, levels, code_sizes, true_codes):
        cdef Py_ssize_t longest = np.diff(first_rows).max()
        self.matrix = matrix
        self.first_rows = first_rows
        self.levels = np.zeros(matrix.rows.n_rows + 1, dtype=np.int32)
        if levels is not None:
            self.levels = np.append(levels, np.int32(0))
        scratch_bytes = 16 * longest + sorting_bytes(longest) + 4 * tally_size(longest)
        super().__init__(matrix.rows.n_columns, code_sizes, true_codes, scratch_bytes)

    @cython.final
    cdef Py_ssize_t score(self, Py_ssize_t i, const double* w, double* scores) noexcept nogil:
        """Score the documents of query i, and return their number."""
        cdef Py_ssize_t j, first = self.first_rows[i], n = self.first_rows[i + 1] - first
        for j in range(n):
            scores[j] = row_dot(&self.matrix.rows, first + j, w)
        return n


@cython.final
cdef class TopKOracle(QueryOracle):
    """A code is the top min(k, documents) documents. Level 1 is relevant, and 0 is not."""

    cdef Py_ssize_t k
    cdef const int64_t[::1] reachable  # the most relevant documents that a code can hold

    def __init__(self, Matrix matrix, first_rows, Py_ssize_t k, relevant=None):
        sizes = np.minimum(np.diff(first_rows), k)
        truth = None if relevant is None else np.zeros(sizes.sum(), dtype=np.int32)
        super().__init__(matrix, first_rows, relevant, sizes, truth)
        self.k = k
        so_far = np.concatenate([[0], np.cumsum(self.levels, dtype=np.int64)])
        self.reachable = np.minimum(np.diff(so_far[first_rows]), k)
        cdef Py_ssize_t i
        cdef double[::1] scratch = np.zeros(self.scratch_bytes // 8 + 1)
        for i in range(0 if relevant is None else self.n_examples):
            scratch[:first_rows[i + 1] - first_rows[i]] = 0
            self.relevant_first(i, &scratch[0], self.truth + self.starts[i])

    cdef void argmax(
        self, Py_ssize_t i, const double* w, bint add_loss, int32_t* code, void* scratch
    ) noexcept nogil:
        cdef double* scores = <double*>scratch
        cdef Py_ssize_t j, n = self.score(i, w, scores)
        cdef const int32_t* relevant = &self.levels[self.first_rows[i]]
        if add_loss:
            for j in range(n):
                scores[j] -= relevant[j]
        select_top(scores, n, min(n, self.k), code, scores + n)

    cdef void complete(
        self, Py_ssize_t i, const double* w, int32_t* code, void* scratch
    ) noexcept nogil:
        self.score(i, w, <double*>scratch)
        self.relevant_first(i, <double*>scratch, code)

    cdef void relevant_first(self, Py_ssize_t i, double* scores, int32_t* code) noexcept nogil:
        """Take the best relevant documents, and fill any places left with the best others."""
        cdef Py_ssize_t j, n = self.first_rows[i + 1] - self.first_rows[i]
        cdef Py_ssize_t hits = self.reachable[i]
        cdef const int32_t* relevant = &self.levels[self.first_rows[i]]
        cdef double* masked = scores + n
        for j in range(n):
            masked[j] = scores[j] if relevant[j] else -INFINITY
        select_top(masked, n, hits, code, masked + n)
        if hits < self.k:
            for j in range(n):
                masked[j] = -INFINITY if relevant[j] else scores[j]
            select_top(masked, n, min(n, self.k) - hits, code + hits, masked + n)

    cdef double loss(self, Py_ssize_t i, const int32_t* code, void* scratch) noexcept nogil:
        cdef Py_ssize_t j, missed = self.reachable[i]
        for j in range(self.starts[i + 1] - self.starts[i]):
            missed -= self.levels[self.first_rows[i] + code[j]]
        return <double>missed / self.k

    cdef void features(
        self, Py_ssize_t i, const int32_t* code, double scale, Sink* sink, void* scratch
    ) noexcept nogil:
        cdef Py_ssize_t j, size = self.starts[i + 1] - self.starts[i]
        for j in range(size):
            sink_row(sink, 0, &self.matrix.rows, self.first_rows[i] + code[j], scale / size)


@cython.final
cdef class PairwiseOracle(QueryOracle):
    """A code is each document's wins minus its defeats, then the loss: a double in two entries."""

    def __init__(self, Matrix matrix, first_rows, levels=None, wins=None):
        truth = None if wins is None else np.insert(wins, np.repeat(first_rows[1:], 2), 0)
        super().__init__(matrix, first_rows, levels, np.diff(first_rows) + 2, truth)

    cdef void argmax(
        self, Py_ssize_t i, const double* w, bint add_loss, int32_t* code, void* scratch
    ) noexcept nogil:
        cdef double* scores = <double*>scratch
        cdef Py_ssize_t n = self.score(i, w, scores)
        cdef Scored* ranked = sort_scores(scores, n, scores + n)
        cdef int32_t* tallies = <int32_t*>(<char*>ranked + sorting_bytes(n))
        cdef const int32_t* levels = &self.levels[self.first_rows[i]]
        cdef double swaps
        if add_loss:
            memcpy(code, self.truth + self.starts[i], n * sizeof(int32_t))
            swaps = count_swaps(ranked, levels, n, 1, False, code, tallies)
        else:
            count_net_wins(ranked, n, code)
            swaps = count_misordered(ranked, levels, n, tallies)
        memcpy(code + n, &swaps, sizeof(double))

    cdef double loss(self, Py_ssize_t i, const int32_t* code, void* scratch) noexcept nogil:
        cdef double swaps
        memcpy(&swaps, code + self.first_rows[i + 1] - self.first_rows[i], sizeof(double))
        return swaps

    cdef void features(
        self, Py_ssize_t i, const int32_t* code, double scale, Sink* sink, void* scratch
    ) noexcept nogil:
        self.difference(i, code, NULL, scale, sink, scratch)

    cdef void difference(
        self, Py_ssize_t i, const int32_t* code, const int32_t* other, double scale, Sink* sink,
        void* scratch,
    ) noexcept nogil:
        cdef Py_ssize_t j, first = self.first_rows[i]
        cdef double wins
        for j in range(self.first_rows[i + 1] - first):
            wins = <double>code[j] - (other[j] if other != NULL else 0)
            if wins != 0:
                sink_row(sink, 0, &self.matrix.rows, first + j, 0.5 * scale * wins)
