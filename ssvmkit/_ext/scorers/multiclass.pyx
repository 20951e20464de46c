"""Classes with hidden states. A code is one number, class * n_states + state."""

cimport cython
from libc.stdint cimport int32_t

from ssvmkit._ext.runtime.label_simd cimport score_rows, top_label
from ssvmkit._ext.oracle cimport Oracle
from ssvmkit._ext.rows cimport Matrix, Rows, prefetch_rows, row_dots
from ssvmkit._ext.sink cimport Sink, sink_row

import numpy as np

from ssvmkit._ext.solvers.class_blocks import ClassBlocks


@cython.final
cdef class MulticlassOracle(Oracle):
    """The weights are one row per code. `costs[true, predicted]` is None for the 0/1 loss."""

    cdef Matrix X
    cdef Py_ssize_t n_classes, n_states
    cdef const double[:, ::1] costs
    cdef bint has_costs

    def __init__(
        self, Matrix X not None, Py_ssize_t n_classes, Py_ssize_t n_states, costs, true_codes
    ):
        self.X = X
        self.n_classes = n_classes
        self.n_states = n_states
        self.costs = costs
        self.has_costs = costs is not None
        code_sizes = np.ones(X.rows.n_rows, dtype=np.int64)
        n_codes = n_classes * n_states
        super().__init__(n_codes * X.rows.n_columns, code_sizes, true_codes, 8 * n_codes)

    def blocks(self, masses, n_threads, seed):
        n_multipliers = self.n_examples * self.n_classes * self.n_states
        # A multiplier for every class is worth keeping while they take about the room of X.
        if self.X.rows.starts == NULL or n_multipliers > 4 * self.X.rows.starts[self.n_examples]:
            return None
        return ClassBlocks(self, self.X, masses, n_threads, seed)

    def scores(self, w):
        """Return the score of every code for every example."""
        cdef const Rows* rows = &self.X.rows
        cdef Py_ssize_t i, n = self.n_classes * self.n_states
        table = np.reshape(w, (n, rows.n_columns))
        cdef bint by_feature = self.is_worth_transposing()
        cdef const double[:, ::1] weights = np.ascontiguousarray(table.T if by_feature else table)
        cdef double[:, ::1] scores = np.empty((self.n_examples, n))
        with nogil:
            if by_feature:
                score_rows(rows, 0, self.n_examples, &weights[0, 0], n, &scores[0, 0])
            else:
                for i in range(self.n_examples):
                    row_dots(rows, i, &weights[0, 0], n, &scores[i, 0])
        return np.asarray(scores)

    def is_worth_transposing(self):
        """Whether scoring repays a copy of w that has each feature's weights side by side."""
        if self.X.rows.starts == NULL:
            return self.n_examples > 100 and self.n_classes * self.n_states >= 8
        return self.X.rows.starts[self.n_examples] > self.X.rows.n_columns

    cdef inline int32_t _class_of(self, int32_t code) noexcept nogil:
        return code if self.n_states == 1 else code // <int32_t>self.n_states

    cdef inline double _cost(self, Py_ssize_t i, Py_ssize_t label) noexcept nogil:
        cdef Py_ssize_t truth = self._class_of(self.truth[i])
        return self.costs[truth, label] if self.has_costs else label != truth

    cdef void argmax(
        self, Py_ssize_t i, const double* w, bint add_loss, int32_t* code, void* scratch
    ) noexcept nogil:
        cdef double* scores = <double*>scratch
        cdef Py_ssize_t label, state
        row_dots(&self.X.rows, i, w, self.n_classes * self.n_states, scores)
        for label in range(self.n_classes if add_loss else 0):
            for state in range(self.n_states):
                scores[label * self.n_states + state] += self._cost(i, label)
        code[0] = top_label(self.n_classes * self.n_states, scores)

    cdef void complete(
        self, Py_ssize_t i, const double* w, int32_t* code, void* scratch
    ) noexcept nogil:
        cdef double* scores = <double*>scratch
        cdef Py_ssize_t first = self._class_of(code[0]) * self.n_states
        row_dots(&self.X.rows, i, w + first * self.X.rows.n_columns, self.n_states, scores)
        code[0] = first + top_label(self.n_states, scores)

    cdef double loss(self, Py_ssize_t i, const int32_t* code, void* scratch) noexcept nogil:
        return self._cost(i, self._class_of(code[0]))

    cdef void features(
        self, Py_ssize_t i, const int32_t* code, double scale, Sink* sink, void* scratch
    ) noexcept nogil:
        sink_row(sink, code[0] * self.X.rows.n_columns, &self.X.rows, i, scale)

    cdef void prefetch(self, Py_ssize_t i) noexcept nogil:
        prefetch_rows(&self.X.rows, i, i + 1)
