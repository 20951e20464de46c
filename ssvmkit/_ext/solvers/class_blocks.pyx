"""Blocks for classes over sparse rows, each solved exactly (Keerthi et al. 2008).

Psi(x, c) is x in the c-th row of the weights. Here the weights are kept transposed, so that one
stored feature's weights for all the classes are next to each other.
"""

cimport cython
from libc.math cimport INFINITY, isfinite
from libc.stdint cimport int32_t

from ssvmkit._ext.solvers.blocks cimport Blocks
from ssvmkit._ext.runtime.label_simd cimport score_rows
from ssvmkit._ext.rows cimport Matrix, add_outer_row, prefetch_rows
from ssvmkit._ext.scorers.parts cimport PartsOracle
from ssvmkit._ext.simd cimport dense_add, prefetch_bytes

import numpy as np


@cython.final
cdef class ClassBlocks(Blocks):
    cdef PartsOracle oracle
    cdef Matrix X
    cdef Py_ssize_t n_classes
    cdef bint at_origin  # where every fit starts, and no row need be read
    cdef double loss_total
    cdef double[:, ::1] alphas
    cdef const double[::1] squares
    cdef int32_t[::1] truths

    def __init__(self, PartsOracle oracle not None, Matrix X not None, masses, n_threads, seed):
        """Take an oracle whose code is one class, and whose costs are the losses themselves."""
        self.oracle, self.X = oracle, X
        self.n_classes = oracle.search.most_parts
        super().__init__(oracle.n_weights, masses, n_threads, seed, 8 * self.n_classes)
        self.truths = oracle.true_codes.copy()
        self.alphas = alphas = np.zeros((self.n_examples, self.n_classes))
        alphas[np.arange(self.n_examples), oracle.true_codes] = masses
        self.squares = X.squared_lengths() + oracle.bias_feature**2

    def weights(self):
        return self._transposed(self.w, self.X.rows.n_columns)

    def risk(self, point=None):
        self.at_origin = point is not None and not point.any()
        if point is not None and not self.at_origin:
            point = self._transposed(point, self.n_classes)
        return Blocks.risk(self, point)

    def expected_loss(self):
        """Return the sum of multiplier times loss."""
        return self.loss_total

    def follow_truth(self):
        """Hand the multiplier of each old truth to the new one."""
        cdef Py_ssize_t i
        cdef int32_t old, new
        cdef double[::1] change = np.empty(self.n_classes)
        for i in range(self.n_examples):
            old, new = self.truths[i], self.oracle.truth[i]
            if old != new:
                change[:] = 0
                change[new] = self.masses[i] - self.alphas[i, old]
                change[old] = -change[new]
                self._add_row(i, &change[0])
                self.alphas[i, new] += self.alphas[i, old]
                self.alphas[i, old] = 0
                self.truths[i] = new

    def scale_multipliers(self, double factor):
        self.alphas = np.multiply(self.alphas, factor)
        self.loss_total *= factor

    cdef object _transposed(self, w, Py_ssize_t n_rows):
        cdef Py_ssize_t size = self.oracle.bias_offset
        result = np.empty(len(w))
        result[:size].reshape(-1, n_rows)[:] = np.reshape(w[:size], (n_rows, -1)).T
        result[size:] = w[size:]
        return result

    cdef inline void _add_row(self, Py_ssize_t i, const double* scales) noexcept nogil:
        """Add to each class's weights a multiple of the row."""
        add_outer_row(&self.X.rows, i, scales, self.n_classes, &self.w[0])
        cdef double feature = self.oracle.bias_feature
        if feature:
            dense_add(&self.w[self.oracle.bias_offset], feature, scales, self.n_classes)

    cdef double hinge(self, Py_ssize_t i, void* scratch) noexcept nogil:
        cdef const double* losses = self.oracle.costs.row(i)
        cdef double most = 0
        cdef int32_t c
        if self.at_origin:
            for c in range(self.n_classes):
                most = max(most, losses[c])
            return most
        return self._score(i, &self.point[0], <double*>scratch)

    cdef double step(self, Py_ssize_t i, bint search) noexcept nogil:
        cdef double* alpha = &self.alphas[i, 0]
        cdef double* score = <double*>self.first_scratch
        cdef double best = self._score(i, &self.w[0], score), gap = 0, move, moved = 0
        cdef Py_ssize_t c, truth = self.truths[i]
        for c in range(self.n_classes):
            score[c] -= best
            gap -= alpha[c] * score[c]
        if not isfinite(self.squares[i]):
            return INFINITY
        if not gap > 0:
            return 0
        # An empty row has no curvature, and the least one stands in for it.
        cdef double square = max(self.squares[i], 1e-200)
        cdef double level = _water_level(self.n_classes, alpha, score, square)
        cdef const double* losses = self.oracle.costs.row(i)
        cdef double* change = score  # of each class's weights, in units of x
        for c in range(self.n_classes):
            move = 0 if c == truth else max(-alpha[c], (score[c] - level) / square)
            alpha[c] += move
            moved += move
            change[c] = -move
            self.loss_total += move * losses[c]
        alpha[truth] = max(0.0, alpha[truth] - moved)
        change[truth] = moved
        self._add_row(i, change)
        return gap

    cdef void prefetch(self, Py_ssize_t i) noexcept nogil:
        prefetch_rows(&self.X.rows, i, i + 1)
        prefetch_bytes(&self.alphas[i, 0], 8 * self.n_classes + 64)

    cdef double _score(self, Py_ssize_t i, const double* w, double* score) noexcept nogil:
        """Write each class's score, and return the best."""
        score_rows(&self.X.rows, i, 1, w, self.n_classes, score)
        if self.oracle.has_biases:
            self.oracle.add_biases(w, 0, self.n_classes, score)
        cdef const double* losses = self.oracle.costs.row(i)
        cdef double true_score = score[self.truths[i]], best = 0
        cdef int32_t c
        for c in range(self.n_classes):
            score[c] += losses[c] - true_score
            best = max(best, score[c])
        return best


cdef double _water_level(
    Py_ssize_t n, const double* alpha, const double* score, double square
) noexcept nogil:
    """Return the level at which the moves max(-alpha, (score - level) / square) sum to 0.

    This projects onto a simplex (Michelot 1986): the level rises until no more classes empty.
    The best score is 0.
    """
    cdef Py_ssize_t c, kept, n_kept, n_before = n + 1
    cdef double total, held, level = 0, lowest = 0
    for c in range(n):
        level -= alpha[c] * square
        held = score[c] * (alpha[c] > 0)
        lowest = min(lowest, held)
    level = max(level, lowest)  # some class that has mass must lose some
    while True:
        total, n_kept = 0, 0
        for c in range(n):
            kept = score[c] - level >= -alpha[c] * square  # a branch on it could not be predicted
            total += kept * score[c] - (1 - kept) * alpha[c] * square
            n_kept += kept
        if n_kept >= n_before or n_kept == 0:
            return level
        level, n_before = total / n_kept, n_kept
