"""The scorer in which an example is a row of features, and each part has a row of weights."""

cimport cython

from ssvmkit._ext.rows cimport Matrix, prefetch_rows, row_dots
from ssvmkit._ext.runtime.label_simd cimport score_rows
from ssvmkit._ext.scorers.parts cimport PartsOracle
from ssvmkit._ext.sink cimport Sink, sink_entry, sink_row

import numpy as np

from ssvmkit._ext.argmax.search import ClassSearch
from ssvmkit._ext.solvers.class_blocks import ClassBlocks
from ssvmkit._ext.solvers.label_blocks import LabelBlocks


@cython.final
cdef class ClassScorer(PartsOracle):
    cdef Matrix X
    cdef Py_ssize_t n_parts, intercept_offset
    cdef double constant

    def __init__(self, search, truth, Matrix X not None, double constant=0):
        """Unless `constant` is 0, the rows are followed by an intercept each, with that feature."""
        self.X, self.n_parts, self.constant = X, search.most_parts, constant
        self.intercept_offset = self.n_parts * X.rows.n_columns
        super().__init__(search, self.intercept_offset + self.n_parts * (constant != 0), truth)

    def blocks(self, masses, n_threads, seed):
        if self.search.n_shared:
            return None
        if not isinstance(self.search, ClassSearch):
            truth = self.true_codes.reshape(self.n_examples, -1)
            return LabelBlocks(self.X, truth, self.constant, masses, n_threads, seed)
        # A multiplier for every class is worth keeping while they take about the room of X.
        n_multipliers = self.n_examples * self.n_parts
        if self.X.rows.starts == NULL or n_multipliers > 4 * self.X.rows.starts[self.n_examples]:
            return None
        return ClassBlocks(self, self.X, masses, n_threads, seed)

    def is_worth_transposing(self):
        """Whether scoring repays a copy of w that has each feature's weights side by side."""
        if self.X.rows.starts == NULL:
            return self.n_examples > 100 and self.n_parts >= 8
        return self.X.rows.starts[self.n_examples] > self.X.rows.n_columns

    def scores(self, w):
        if self.constant or not self.is_worth_transposing():
            return PartsOracle.scores(self, w)
        cdef Py_ssize_t n = self.n_parts
        cdef const double[:, ::1] weights = np.reshape(w, (n, self.X.rows.n_columns)).T.copy()
        cdef double[::1] scores = np.empty(self.n_examples * n)
        with nogil:
            score_rows(&self.X.rows, 0, self.n_examples, &weights[0, 0], n, &scores[0])
        return scores.base

    cdef void score(self, Py_ssize_t i, const double* w, double* scores) noexcept nogil:
        cdef Py_ssize_t part
        row_dots(&self.X.rows, i, w, self.n_parts, scores)
        for part in range(self.n_parts if self.constant else 0):
            scores[part] += self.constant * w[self.intercept_offset + part]

    cdef void list_part(
        self, Py_ssize_t i, Py_ssize_t part, double scale, Sink* sink
    ) noexcept nogil:
        sink_row(sink, part * self.X.rows.n_columns, &self.X.rows, i, scale)
        if self.constant:
            sink_entry(sink, self.intercept_offset + part, scale * self.constant)

    cdef void prefetch(self, Py_ssize_t i) noexcept nogil:
        prefetch_rows(&self.X.rows, i, i + 1)
