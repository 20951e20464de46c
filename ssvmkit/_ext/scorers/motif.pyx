"""The motif problem. An output's code is one number: a site, NEGATIVE or NO_WINDOW."""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint8_t

from ssvmkit._ext.dna.sequences cimport UNKNOWN, Kmer, Sequences, kmer_before, next_kmer
from ssvmkit._ext.oracle cimport Oracle
from ssvmkit._ext.rows cimport Matrix, row_dot
from ssvmkit._ext.sink cimport Sink, sink_entry, sink_row
from ssvmkit._ext.argmax.window_scan cimport Scanner, Window

import numpy as np

cdef enum:
    _NEGATIVE = -1
    _NO_WINDOW = -2  # a positive that has no window

NEGATIVE, NO_WINDOW = _NEGATIVE, _NO_WINDOW


cdef class MotifOracle(Oracle):
    """The weights are for the columns, the background, and a positive's own features."""

    cdef Scanner scanner
    cdef Sequences sequences
    cdef const uint8_t[::1] bases
    cdef const int64_t[::1] firsts
    cdef Matrix own  # a row per sequence
    cdef Py_ssize_t own_offset

    def __init__(self, Scanner scanner, Sequences sequences, Matrix own, n_weights, true_codes):
        super().__init__(
            n_weights, np.ones(len(sequences), dtype=np.int64), true_codes, scanner.scratch_bytes
        )
        self.scanner, self.sequences, self.own = scanner, sequences, own
        self.own_offset = n_weights - own.rows.n_columns
        self.bases, self.firsts = sequences.encoded()

    cdef void set_weights(self, const double* w) noexcept nogil:
        self.scanner.set_scores(w, w + 4 * self.scanner.width)

    cdef void argmax(
        self, Py_ssize_t i, const double* w, bint add_loss, int32_t* code, void* scratch
    ) noexcept nogil:
        # What a window has to score for "positive" to win.
        cdef double floor = -row_dot(&self.own.rows, i, w + self.own_offset)
        if add_loss:
            floor += -1 if self.truth[i] == _NEGATIVE else 1
        cdef Window best = self._best_window(i, floor, scratch)
        code[0] = best.site if best.score > floor else _NEGATIVE

    cdef void complete(
        self, Py_ssize_t i, const double* w, int32_t* code, void* scratch
    ) noexcept nogil:
        if code[0] >= 0:
            code[0] = self._best_window(i, -INFINITY, scratch).site

    cdef double loss(self, Py_ssize_t i, const int32_t* code, void* scratch) noexcept nogil:
        return (code[0] == _NEGATIVE) != (self.truth[i] == _NEGATIVE)

    cdef void features(
        self, Py_ssize_t i, const int32_t* code, double scale, Sink* sink, void* scratch
    ) noexcept nogil:
        self._list_kmers(&self.bases[self.firsts[i]], self.sequences.sizes[i], scale, sink)
        self._list_window(i, code[0], scale, sink)
        if code[0] >= 0:
            sink_row(sink, self.own_offset, &self.own.rows, i, scale)

    cdef void difference(
        self, Py_ssize_t i, const int32_t* code, const int32_t* other, double scale, Sink* sink,
        void* scratch,
    ) noexcept nogil:
        self._list_window(i, code[0], scale, sink)
        self._list_window(i, other[0], -scale, sink)
        cdef int sign = <int>(code[0] >= 0) - <int>(other[0] >= 0)
        if sign:
            sink_row(sink, self.own_offset, &self.own.rows, i, sign * scale)

    cdef inline Window _best_window(self, Py_ssize_t i, double floor, void* scratch) noexcept nogil:
        return self.scanner.best_window(
            &self.bases[self.firsts[i]], self.sequences.sizes[i], floor, scratch
        )

    cdef inline void _list_window(
        self, Py_ssize_t i, int32_t site, double scale, Sink* sink
    ) noexcept nogil:
        """List what a site changes: its bases come in, and its k-mers leave the background."""
        if site < 0:
            return
        cdef const uint8_t* window = &self.bases[self.firsts[i] + (site >> 1)]
        cdef Py_ssize_t j, width = self.scanner.width
        # The reverse strand reads the (width, 4) table backwards.
        cdef Py_ssize_t origin = (site & 1) * (4 * width - 1), direction = 1 - 2 * (site & 1)
        for j in range(width):
            if window[j] != UNKNOWN:
                sink_entry(sink, origin + direction * (4 * j + window[j]), scale)
        self._list_kmers(window, self.scanner.span, -scale, sink)

    cdef inline void _list_kmers(
        self, const uint8_t* bases, Py_ssize_t n, double scale, Sink* sink
    ) noexcept nogil:
        """List the k-mers that end in bases[:n]."""
        cdef int k = self.scanner.k
        cdef Py_ssize_t offset = 4 * self.scanner.width
        cdef const int32_t* classes = self.scanner.kmer_classes
        cdef Kmer state = kmer_before(bases, k)
        cdef unsigned int kmer
        cdef Py_ssize_t j
        for j in range(n if k else 0):
            kmer = next_kmer(&state, bases[j], k)
            if kmer < 1u << 2 * k:
                sink_entry(sink, offset + classes[kmer], scale)
