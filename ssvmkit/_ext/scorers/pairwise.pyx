"""The oracle of a Ranking SVM, which decides all of a query's pairs in one sort."""

cimport cython
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy

from ssvmkit._ext.argmax.sorting cimport Scored, count_net_wins, sort_scores, sorting_bytes
from ssvmkit._ext.measures.swaps cimport count_misordered, count_swaps, tally_size
from ssvmkit._ext.oracle cimport Oracle
from ssvmkit._ext.rows cimport Matrix, row_dot
from ssvmkit._ext.sink cimport Sink, sink_row

import numpy as np


@cython.final
cdef class PairwiseOracle(Oracle):
    """A code is each document's wins minus its defeats, then the loss: a double in two entries."""

    cdef Matrix matrix
    cdef const int64_t[::1] first_rows
    cdef const int32_t[::1] levels  # the grades, as small integers

    def __init__(self, Matrix matrix not None, first_rows, levels=None, wins=None):
        self.matrix, self.first_rows = matrix, first_rows
        self.levels = np.zeros(matrix.rows.n_rows + 1, dtype=np.int32)
        if levels is not None:
            self.levels = np.append(levels, np.int32(0))
        truth = None if wins is None else np.insert(wins, np.repeat(first_rows[1:], 2), 0)
        cdef Py_ssize_t longest = np.diff(first_rows).max()
        scratch_bytes = 8 * longest + sorting_bytes(longest) + 4 * tally_size(longest)
        super().__init__(matrix.rows.n_columns, np.diff(first_rows) + 2, truth, scratch_bytes)

    cdef void argmax(
        self, Py_ssize_t i, const double* w, bint add_loss, int32_t* code, void* scratch
    ) noexcept nogil:
        cdef double* scores = <double*>scratch
        cdef Py_ssize_t j, first = self.first_rows[i], n = self.first_rows[i + 1] - first
        for j in range(n):
            scores[j] = row_dot(&self.matrix.rows, first + j, w)
        cdef Scored* ranked = sort_scores(scores, n, scores + n)
        cdef int32_t* tallies = <int32_t*>(<char*>ranked + sorting_bytes(n))
        cdef const int32_t* levels = &self.levels[first]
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
