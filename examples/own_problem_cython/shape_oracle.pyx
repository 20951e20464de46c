# cython: language_level=3, boundscheck=False, wraparound=False, initializedcheck=False
"""The compiled part of the problem. A code is two numbers: the shape, and where it starts."""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t

from ssvmkit._ext.oracle cimport Oracle
from ssvmkit._ext.simd cimport dense_dot
from ssvmkit._ext.sink cimport Sink, sink_entry


cdef class ShapeOracle(Oracle):
    cdef const double[:, ::1] signals
    cdef int n_shapes, width

    def __init__(self, signals, int n_shapes, int width, true_codes):
        self.signals, self.n_shapes, self.width = signals, n_shapes, width
        super().__init__(n_shapes * width, [2] * len(signals), true_codes)

    cdef void argmax(
        self, Py_ssize_t i, const double* w, bint add_loss, int32_t* code, void* scratch
    ) noexcept nogil:
        cdef int32_t[2] trial
        cdef int32_t shape
        cdef double score, best = 0
        for shape in range(self.n_shapes):
            trial[0] = shape
            score = self._place(i, w, trial)
            if add_loss:
                score += self.loss(i, trial, scratch)
            if shape == 0 or score > best:
                best, code[0], code[1] = score, trial[0], trial[1]

    cdef void complete(
        self, Py_ssize_t i, const double* w, int32_t* code, void* scratch
    ) noexcept nogil:
        self._place(i, w, code)

    cdef double loss(self, Py_ssize_t i, const int32_t* code, void* scratch) noexcept nogil:
        return code[0] != self.truth[self.starts[i]]

    cdef void features(
        self, Py_ssize_t i, const int32_t* code, double scale, Sink* sink, void* scratch
    ) noexcept nogil:
        cdef Py_ssize_t k
        for k in range(self.width):
            sink_entry(sink, code[0] * self.width + k, scale * self.signals[i, code[1] + k])

    cdef double _place(self, Py_ssize_t i, const double* w, int32_t* code) noexcept nogil:
        """Give the shape code[0] its best start, and return that score."""
        cdef Py_ssize_t start
        cdef double score, best = -INFINITY
        code[1] = 0  # The code must be valid even if every score overflows to NaN.
        for start in range(self.signals.shape[1] - self.width + 1):
            score = dense_dot(w + code[0] * self.width, &self.signals[i, start], self.width)
            if score > best:
                best, code[1] = score, start
        return best
