"""Retrieval measures of rankings that lie end to end. An item with a NaN score is not retrieved.

With `average_ties`, a measure is its mean over all the ways to order tied items, in closed
form. Otherwise tied items keep their given order.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int64_t

from ssvmkit._ext.argmax.sorting cimport Scored, sort_scores, sorting_bytes, tie_end

import numpy as np


cdef class _Ranker:
    """Sorts one ranking at a time."""

    cdef const double[::1] scores
    cdef const int64_t[::1] starts
    cdef unsigned char[::1] scratch
    cdef Scored* ranked

    def __init__(self, scores, starts):
        self.scores, self.starts = scores, starts
        self.scratch = np.empty(sorting_bytes(np.diff(starts).max(initial=0)), dtype=np.uint8)

    cdef Py_ssize_t rank(self, Py_ssize_t i) noexcept nogil:
        """Sort ranking i, and return the number of items that it retrieves."""
        cdef Py_ssize_t n = self.starts[i + 1] - self.starts[i]
        if n:
            self.ranked = sort_scores(&self.scores[self.starts[i]], n, &self.scratch[0])
        while n and self.ranked[n - 1].score == -INFINITY:
            n -= 1
        return n


def discounted_gains(
    const double[::1] gains, scores, const int64_t[::1] starts, const double[::1] discounts,
    bint average_ties=True,
):
    """Return each ranking's sum over places of discount * gain, as far as the discounts go."""
    cdef _Ranker ranker = _Ranker(scores, starts)
    cdef Py_ssize_t i, n, place, first, end, depth = discounts.shape[0]
    cdef double gain, discount
    result = np.zeros(len(starts) - 1)
    cdef double[::1] totals = result
    with nogil:
        for i in range(totals.shape[0]):
            n, first = ranker.rank(i), 0
            while first < min(n, depth):
                end = tie_end(ranker.ranked, first, n) if average_ties else first + 1
                gain = discount = 0
                for place in range(first, end):
                    gain += gains[starts[i] + ranker.ranked[place].item]
                    discount += discounts[place] if place < depth else 0
                totals[i] += gain * discount / (end - first)
                first = end
    return result


def precision_sums(
    const double[::1] relevant, scores, const int64_t[::1] starts, bint average_ties=True
):
    """Return each ranking's sum of the precisions at its relevant items, which are 1s among 0s."""
    cdef _Ranker ranker = _Ranker(scores, starts)
    cdef Py_ssize_t i, n, place, first, end
    cdef double above, hits, others
    result = np.zeros(len(starts) - 1)
    cdef double[::1] totals = result
    with nogil:
        for i in range(totals.shape[0]):
            n, first, above = ranker.rank(i), 0, 0
            while first < n:
                end = tie_end(ranker.ranked, first, n) if average_ties else first + 1
                hits = 0
                for place in range(first, end):
                    hits += relevant[starts[i] + ranker.ranked[place].item]
                # Given a hit at one place of a tie, the chance of a hit at another.
                others = (hits - 1) / max(end - first - 1, 1)
                for place in range(first, end):
                    totals[i] += (
                        hits * (above + 1 + others * (place - first))
                        / (<double>(end - first) * (place + 1))
                    )
                first, above = end, above + hits
    return result
