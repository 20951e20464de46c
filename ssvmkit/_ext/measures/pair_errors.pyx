"""The pairs of items on which two partitions disagree, counted in O(n) without listing them."""

from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

import numpy as np


cdef double pair_errors(
    Py_ssize_t n, const int32_t* truth, const int32_t* clusters, double wrong_link_cost,
    int32_t* scratch,
) noexcept nogil:
    """Count pairs wrongly apart, and `wrong_link_cost` for each that is wrongly together."""
    cdef int32_t* last = scratch  # with `previous`, a list of each cluster's items
    cdef int32_t* previous = scratch + n
    cdef int32_t* seen = scratch + 2 * n  # per true cluster
    cdef int64_t true_pairs = 0, joined = 0, right = 0, size
    cdef Py_ssize_t item, cluster
    memset(last, 0xFF, n * sizeof(int32_t))
    memset(seen, 0, n * sizeof(int32_t))
    for item in range(n):
        previous[item], last[clusters[item]] = last[clusters[item]], item
        true_pairs += seen[truth[item]]
        seen[truth[item]] += 1
    for cluster in range(n):
        item = last[cluster]
        while item >= 0:
            seen[truth[item]] = 0
            item = previous[item]
        item, size = last[cluster], 0
        while item >= 0:
            joined += size
            right += seen[truth[item]]
            seen[truth[item]] += 1
            item, size = previous[item], size + 1
    return true_pairs - right + wrong_link_cost * (joined - right)


def count_pair_errors(
    const int32_t[:, ::1] truth, const int32_t[:, ::1] clusters, double wrong_link_cost=1
):
    """Return `pair_errors` for each two rows of cluster numbers, which are below the row length."""
    cdef Py_ssize_t row, n = truth.shape[1]
    cdef double[::1] errors = np.zeros(truth.shape[0])
    cdef int32_t[::1] scratch = np.empty(3 * n, dtype=np.int32)
    with nogil:
        for row in range(truth.shape[0] if n else 0):
            errors[row] = pair_errors(
                n, &truth[row, 0], &clusters[row, 0], wrong_link_cost, &scratch[0]
            )
    return np.asarray(errors)
