"""Blocks for independent labels, by dual coordinate descent (Hsieh et al. 2008).

Without edges, an example's hinge is a sum over its labels. So in place of a simplex over all 0/1
vectors, each label has one multiplier, the mass on getting it wrong, whose best value is closed.
"""

cimport cython
from libc.math cimport INFINITY, isfinite

from ssvmkit._ext.blocks cimport Blocks
from ssvmkit._ext.lanes cimport score_rows
from ssvmkit._ext.rows cimport Matrix, prefetch_rows, row_dot
from ssvmkit._ext.sink cimport ADD, DOT, Sink, sink_row, sink_strided_row

import numpy as np

# Steps skip a multiplier that its slope pressed this hard against a bound in the last full pass.
cdef double RESTING_SLOPE = 0.25


@cython.final
cdef class LabelBlocks(Blocks):
    cdef Matrix X
    cdef Py_ssize_t n_labels, n_row_weights
    cdef bint is_sparse  # If so, w keeps one feature's weights for all the labels together.
    cdef double constant, loss_total
    cdef const signed char[:, ::1] signs
    cdef unsigned char[:, ::1] resting
    cdef double[:, ::1] alphas, scores
    cdef const double[::1] squares

    def __init__(self, Matrix X not None, truth, double constant, masses, int n_threads, seed):
        """Take the (examples, labels) truth, and the intercepts' feature, or 0 without them."""
        self.X, self.n_labels, self.constant = X, truth.shape[1], constant
        self.n_row_weights = self.n_labels * X.rows.n_columns
        self.is_sparse = X.rows.starts != NULL
        n_intercepts = self.n_labels if constant else 0
        super().__init__(self.n_row_weights + n_intercepts, masses, n_threads, seed)
        self.knows_all_outputs = True
        self.signs = (2 * truth - 1).astype(np.int8)
        self.alphas, self.resting = np.zeros(truth.shape), np.zeros(truth.shape, dtype=np.uint8)
        self.scores = np.zeros((n_threads, self.n_labels + 16))  # no shared cache lines
        self.squares = X.squared_lengths() + constant * constant

    def weights(self):
        return self._transposed(np.array(self.w), self.X.rows.n_columns)

    def risk(self, point=None):
        if point is not None:
            point = self._transposed(np.array(point), self.n_labels)
        return Blocks.risk(self, point)

    def expected_loss(self):
        """Return the sum of the multipliers."""
        return self.loss_total

    def follow_truth(self):
        """There are no latent values to follow."""

    cdef object _transposed(self, w, Py_ssize_t n_rows):
        if self.is_sparse:
            w[:self.n_row_weights] = w[:self.n_row_weights].reshape(n_rows, -1).T.ravel()
        return w

    cdef double hinge(self, Py_ssize_t i, int thread) noexcept nogil:
        cdef const double* w = &self.point[0]
        cdef double* score = &self.scores[thread, 0]
        cdef double slope, total = 0
        cdef Py_ssize_t j
        if self.is_sparse:
            score_rows(&self.X.rows, i, 1, w, self.n_labels, score)
        else:
            for j in range(self.n_labels):
                score[j] = row_dot(&self.X.rows, i, w + j * self.X.rows.n_columns)
        for j in range(self.n_labels):
            slope = self._slope(i, j, w, score[j])
            total += max(slope, 0.0)
            self.resting[i, j] = (
                (slope < -RESTING_SLOPE) & (self.alphas[i, j] == 0)
                | (slope > RESTING_SLOPE) & (self.alphas[i, j] == self.masses[i])
            )
        return total

    cdef double step(self, Py_ssize_t i, bint search) noexcept nogil:
        cdef double* w = &self.w[0]
        cdef double slope, old, new, gap = 0, mass = self.masses[i]
        cdef Py_ssize_t j
        cdef Sink sink
        if not isfinite(self.squares[i]):
            return INFINITY
        for j in range(self.n_labels):
            if self.resting[i, j] and not search:
                continue
            sink = Sink(DOT, w, 0)
            self._list_row(i, j, 1, &sink)
            slope, old = self._slope(i, j, w, sink.total), self.alphas[i, j]
            gap += mass * max(slope, 0.0) - old * slope
            # An empty row has no curvature, and the least one stands in for it.
            new = min(max(old + slope / max(self.squares[i], 1e-200), 0.0), mass)
            if new != old:
                self.alphas[i, j] = new
                self.loss_total += new - old
                sink = Sink(ADD, w, 0)
                self._list_row(i, j, (new - old) * self.signs[i, j], &sink)
                if self.constant:
                    w[self.n_row_weights + j] += (new - old) * self.signs[i, j] * self.constant
        return gap

    cdef void prefetch(self, Py_ssize_t i) noexcept nogil:
        prefetch_rows(&self.X.rows, i, i + 1)

    cdef inline double _slope(
        self, Py_ssize_t i, Py_ssize_t j, const double* w, double score
    ) noexcept nogil:
        """Return the dual's slope in a multiplier: 1 minus the label's margin."""
        if self.constant:
            score += self.constant * w[self.n_row_weights + j]
        return 1 - self.signs[i, j] * score

    cdef inline void _list_row(
        self, Py_ssize_t i, Py_ssize_t j, double scale, Sink* sink
    ) noexcept nogil:
        if self.is_sparse:
            sink_strided_row(sink, j, self.n_labels, &self.X.rows, i, scale)
        else:
            sink_row(sink, j * self.X.rows.n_columns, &self.X.rows, i, scale)
