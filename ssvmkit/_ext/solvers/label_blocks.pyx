"""Blocks for independent labels, by dual coordinate descent (Hsieh et al. 2008).

Without edges, an example's hinge is a sum over its labels. So in place of a simplex over all 0/1
vectors, each label has one multiplier, the mass on getting it wrong, whose best value is closed.
"""

cimport cython
from libc.math cimport INFINITY, isfinite

from ssvmkit._ext.solvers.blocks cimport Blocks
from ssvmkit._ext.runtime.label_simd cimport score_rows
from ssvmkit._ext.rows cimport Matrix, add_outer_row, prefetch_rows, row_dot
from ssvmkit._ext.simd cimport dense_add, prefetch_bytes

import numpy as np

# On dense rows, a multiplier pressed this hard against a bound rests until the next full pass.
# On sparse rows, all the labels together cost little more than one.
cdef double RESTING_SLOPE = 0.25


@cython.final
cdef class LabelBlocks(Blocks):
    cdef Matrix X
    cdef Py_ssize_t n_labels, n_row_weights
    cdef bint is_sparse  # If so, w keeps one feature's weights for all the labels together.
    cdef double constant, loss_total
    cdef const signed char[:, ::1] signs
    cdef unsigned char[:, ::1] resting
    cdef double[:, ::1] alphas
    cdef const double[::1] squares

    def __init__(self, Matrix X not None, truth, double constant, masses, int n_threads, seed):
        """Take the (examples, labels) truth, and the intercepts' feature, or 0 without them."""
        self.X, self.n_labels, self.constant = X, truth.shape[1], constant
        self.n_row_weights = self.n_labels * X.rows.n_columns
        self.is_sparse = X.rows.starts != NULL
        n_intercepts = self.n_labels if constant else 0
        n_weights = self.n_row_weights + n_intercepts
        super().__init__(n_weights, masses, n_threads, seed, 8 * self.n_labels)
        self.signs = (2 * truth - 1).astype(np.int8)
        self.alphas, self.resting = np.zeros(truth.shape), np.zeros(truth.shape, dtype=np.uint8)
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

    def scale_multipliers(self, double factor):
        self.alphas = np.multiply(self.alphas, factor)
        self.loss_total *= factor

    cdef object _transposed(self, w, Py_ssize_t n_rows):
        if self.is_sparse:
            w[:self.n_row_weights] = w[:self.n_row_weights].reshape(n_rows, -1).T.ravel()
        return w

    cdef double hinge(self, Py_ssize_t i, void* scratch) noexcept nogil:
        cdef const double* w = &self.point[0]
        cdef double* scores = <double*>scratch
        cdef double total = 0
        cdef Py_ssize_t j
        if self.is_sparse:
            score_rows(&self.X.rows, i, 1, w, self.n_labels, scores)
        for j in range(self.n_labels):
            total += max(self._slope(i, j, w, scores), 0.0)
        return total

    cdef double step(self, Py_ssize_t i, bint search) noexcept nogil:
        cdef double* w = &self.w[0]
        cdef double* scores = <double*>self.first_scratch  # Each becomes its label's change.
        cdef double slope, old, new, change, gap = 0, mass = self.masses[i]
        cdef Py_ssize_t j, d = self.X.rows.n_columns
        cdef bint moved = False
        if not isfinite(self.squares[i]):
            return INFINITY
        # An empty row has no curvature, and the least one stands in for it.
        cdef double step_size = 1 / max(self.squares[i], 1e-200)
        if self.is_sparse:
            score_rows(&self.X.rows, i, 1, w, self.n_labels, scores)
        for j in range(self.n_labels):
            if not (search or self.is_sparse) and self.resting[i, j]:
                continue
            slope, old = self._slope(i, j, w, scores), self.alphas[i, j]
            gap += mass * max(slope, 0.0) - old * slope
            self.alphas[i, j] = new = min(max(old + slope * step_size, 0.0), mass)
            self.loss_total += new - old
            scores[j] = change = (new - old) * self.signs[i, j]
            moved |= change != 0
            if self.constant:
                w[self.n_row_weights + j] += change * self.constant
            if not self.is_sparse and change:
                dense_add(w + j * d, change, self.X.rows.values + i * d, d)
        if self.is_sparse and moved:
            add_outer_row(&self.X.rows, i, scores, self.n_labels, w)
        return gap

    cdef void prefetch(self, Py_ssize_t i) noexcept nogil:
        prefetch_rows(&self.X.rows, i, i + 1)
        prefetch_bytes(&self.alphas[i, 0], 8 * self.n_labels + 64)
        prefetch_bytes(&self.signs[i, 0], self.n_labels)

    cdef inline double _slope(
        self, Py_ssize_t i, Py_ssize_t j, const double* w, const double* sparse_scores
    ) noexcept nogil:
        """Return the dual's slope in a multiplier, which is 1 minus the label's margin."""
        cdef double score = self.constant * w[self.n_row_weights + j] if self.constant else 0
        if self.is_sparse:
            return 1 - self.signs[i, j] * (score + sparse_scores[j])
        score += row_dot(&self.X.rows, i, w + j * self.X.rows.n_columns)
        cdef double slope = 1 - self.signs[i, j] * score
        self.resting[i, j] = (
            (slope < -RESTING_SLOPE) & (self.alphas[i, j] == 0)
            | (slope > RESTING_SLOPE) & (self.alphas[i, j] == self.masses[i])
        )
        return slope
