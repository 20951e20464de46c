"""Classes with hidden states. A code is one number, class * n_states + state."""

cimport cython
from libc.stdint cimport int32_t

from ssvmkit._ext.oracle cimport Oracle
from ssvmkit._ext.rows cimport Matrix, prefetch_rows, row_dot
from ssvmkit._ext.sink cimport Sink, sink_row

import numpy as np

from ssvmkit._ext.class_blocks import ClassBlocks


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
        super().__init__(n_classes * n_states * X.rows.n_columns, code_sizes, true_codes)

    def blocks(self, masses, n_threads, seed):
        n_multipliers = self.n_examples * self.n_classes * self.n_states
        # A multiplier for every class is worth keeping while they take about the room of X.
        if self.X.rows.starts == NULL or n_multipliers > 4 * self.X.rows.starts[self.n_examples]:
            return None
        return ClassBlocks(self, self.X, masses, n_threads, seed)

    cdef inline double _score(self, Py_ssize_t i, const double* w, Py_ssize_t code) noexcept nogil:
        return row_dot(&self.X.rows, i, w + code * self.X.rows.n_columns)

    cdef inline int32_t _class_of(self, int32_t code) noexcept nogil:
        return code if self.n_states == 1 else code // <int32_t>self.n_states

    cdef inline double _cost(self, Py_ssize_t i, Py_ssize_t label) noexcept nogil:
        cdef Py_ssize_t truth = self._class_of(self.truth[i])
        return self.costs[truth, label] if self.has_costs else label != truth

    cdef double _best_state(
        self, Py_ssize_t i, const double* w, Py_ssize_t label, int32_t* code
    ) noexcept nogil:
        cdef Py_ssize_t other, first = label * self.n_states
        cdef double score, best = self._score(i, w, first)
        code[0] = first
        for other in range(first + 1, first + self.n_states):
            score = self._score(i, w, other)
            if score > best:
                best, code[0] = score, other
        return best

    cdef void argmax(
        self, Py_ssize_t i, const double* w, bint add_loss, int32_t* code, void* scratch
    ) noexcept nogil:
        cdef Py_ssize_t label
        cdef int32_t candidate
        cdef double score, best = 0
        for label in range(self.n_classes):
            score = self._best_state(i, w, label, &candidate)
            if add_loss:
                score += self._cost(i, label)
            if label == 0 or score > best:
                best, code[0] = score, candidate

    cdef void complete(
        self, Py_ssize_t i, const double* w, int32_t* code, void* scratch
    ) noexcept nogil:
        self._best_state(i, w, self._class_of(code[0]), code)

    cdef double loss(self, Py_ssize_t i, const int32_t* code, void* scratch) noexcept nogil:
        return self._cost(i, self._class_of(code[0]))

    cdef void features(
        self, Py_ssize_t i, const int32_t* code, double scale, Sink* sink, void* scratch
    ) noexcept nogil:
        sink_row(sink, code[0] * self.X.rows.n_columns, &self.X.rows, i, scale)

    cdef void prefetch(self, Py_ssize_t i) noexcept nogil:
        prefetch_rows(&self.X.rows, i, i + 1)
