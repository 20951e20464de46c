"""Correlation clustering by greedy merging, then moves of single items."""

from libc.math cimport INFINITY
from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memcpy, memset

from ssvmkit._ext.parallel cimport run_tasks

import numpy as np

cdef enum:
    MAX_LEVELS = 32
    # Searches settle well before these limits, which keep the worst case quadratic.
    MAX_ROUNDS = 4
    MAX_SWEEPS = 16

# The gain of merging each two clusters, under a quadtree of maxima (Eppstein, "Fast hierarchical
# clustering and other applications of dynamic closest pairs", 2000). A merge changes two rows and
# columns, so the tree is repaired in n + n/2 + n/4 + ... steps, and its top is the best merge.
cdef struct Gains:
    int n_levels
    Py_ssize_t sides[MAX_LEVELS]  # even, so that each cell has four children
    double* levels[MAX_LEVELS]


cdef inline Py_ssize_t _even(Py_ssize_t n) noexcept nogil:
    return max(2, n + n % 2)


cdef Py_ssize_t _lay_out(Gains* gains, Py_ssize_t n, double* memory) noexcept nogil:
    """Place the levels for n clusters, unless `memory` is NULL. Return their number of cells."""
    cdef Py_ssize_t side = _even(n), n_cells = 0
    gains.n_levels = 0
    while True:
        gains.sides[gains.n_levels] = side
        if memory != NULL:
            gains.levels[gains.n_levels] = memory + n_cells
        gains.n_levels += 1
        n_cells += side * side
        if side == 2:
            return n_cells
        side = _even(side // 2)


cdef Py_ssize_t clustering_scratch_bytes(Py_ssize_t n) noexcept nogil:
    cdef Gains gains
    return 8 * (_lay_out(&gains, n, NULL) + 3 * n)


cdef inline double _larger(double a, double b) noexcept nogil:
    return a if a > b else b


cdef inline void _pool_row(Gains* gains, int level, Py_ssize_t row) noexcept nogil:
    cdef Py_ssize_t k, below = gains.sides[level - 1]
    cdef const double* upper = gains.levels[level - 1] + 2 * row * below
    cdef const double* lower = upper + below
    cdef double* cells = gains.levels[level] + row * gains.sides[level]
    for k in range(below // 2):
        cells[k] = _larger(
            _larger(upper[2 * k], lower[2 * k]), _larger(upper[2 * k + 1], lower[2 * k + 1])
        )


cdef inline void _mirror_row(Gains* gains, int level, Py_ssize_t row) noexcept nogil:
    cdef Py_ssize_t k, side = gains.sides[level]
    cdef double* cells = gains.levels[level]
    for k in range(side):
        cells[k * side + row] = cells[row * side + k]


cdef double _best_merge(Gains* gains, Py_ssize_t* a, Py_ssize_t* b) noexcept nogil:
    """Walk down to the greatest gain and return it, or return 0 if none is above 0."""
    cdef Py_ssize_t row, column, top, left
    cdef double best = 0, gain
    cdef int level
    a[0] = b[0] = 0
    for level in range(gains.n_levels - 1, -1, -1):
        top, left, best = 2 * a[0], 2 * b[0], 0
        for row in range(top, top + 2):
            for column in range(left, left + 2):
                gain = gains.levels[level][row * gains.sides[level] + column]
                if gain > best:
                    best, a[0], b[0] = gain, row, column
        if best == 0:
            break
    return best


cdef Py_ssize_t _renumber(Py_ssize_t n, int32_t* clusters, int32_t* names) noexcept nogil:
    """Number the clusters in order of their first item, and count them."""
    cdef Py_ssize_t item, n_clusters = 0
    memset(names, 0xFF, n * sizeof(int32_t))
    for item in range(n):
        if names[clusters[item]] < 0:
            names[clusters[item]] = n_clusters
            n_clusters += 1
        clusters[item] = names[clusters[item]]
    return n_clusters


cdef bint _merge(
    Py_ssize_t n, const double* scores, int32_t* clusters, int32_t* names, double* memory
) noexcept nogil:
    """Merge the best two clusters for as long as that gains. Return whether any did."""
    cdef Gains gains
    cdef Py_ssize_t a, b, k, n_clusters = _renumber(n, clusters, names)
    cdef Py_ssize_t n_cells = _lay_out(&gains, n_clusters, memory), side = gains.sides[0]
    cdef double* row
    cdef int level
    cdef bint merged = False
    memset(memory, 0, n_cells * sizeof(double))
    for a in range(n):
        row = memory + clusters[a] * side
        if n_clusters == n:
            memcpy(row, scores + a * n, n * sizeof(double))
        else:
            for b in range(n):
                row[clusters[b]] += scores[a * n + b]
    for a in range(n_clusters):
        memory[a * side + a] = -INFINITY
        names[a] = a
    for level in range(1, gains.n_levels):
        for a in range(gains.sides[level - 1] // 2):
            _pool_row(&gains, level, a)

    while _best_merge(&gains, &a, &b) > 0:
        a, b = min(a, b), max(a, b)
        names[b], merged = a, True
        for k in range(side):
            memory[a * side + k] += memory[b * side + k]
            memory[b * side + k] = -INFINITY
        memory[a * side + a] = memory[a * side + b] = -INFINITY
        for level in range(gains.n_levels):
            if level:
                _pool_row(&gains, level, a >> level)
                _pool_row(&gains, level, b >> level)
            _mirror_row(&gains, level, a >> level)
            _mirror_row(&gains, level, b >> level)

    for a in range(n_clusters):
        names[a] = names[names[a]]
    for a in range(n):
        clusters[a] = names[clusters[a]]
    return merged


cdef bint _move(
    Py_ssize_t n, const double* scores, int32_t* clusters, double* affinity
) noexcept nogil:
    """Move each item in turn to its best cluster, or a new one. Return whether any moved."""
    cdef Py_ssize_t item, other, best
    cdef bint moved = False
    for item in range(n):
        # Unused numbers keep an affinity of 0: they stand for a new cluster.
        memset(affinity, 0, n * sizeof(double))
        for other in range(n):
            affinity[clusters[other]] += scores[item * n + other]
        best = clusters[item]
        for other in range(n):
            if affinity[other] > affinity[best]:
                best = other
        moved |= best != clusters[item]
        clusters[item] = best
    return moved


cdef double _search(
    Py_ssize_t n, const double* scores, int32_t* clusters, double* scratch
) noexcept nogil:
    """Improve `clusters` until no merge or move gains, and return their score."""
    cdef int32_t* names = <int32_t*>scratch
    cdef Py_ssize_t a, b, sweeps, turn
    cdef double total = 0
    for turn in range(MAX_ROUNDS):
        if not _merge(n, scores, clusters, names, scratch + n) and turn:
            break
        sweeps = 0
        while sweeps < MAX_SWEEPS and _move(n, scores, clusters, scratch + n):
            sweeps += 1
        if not sweeps:
            break
    _renumber(n, clusters, names)
    for a in range(n):
        for b in range(a):
            total += scores[a * n + b] if clusters[a] == clusters[b] else 0
    return total


cdef void best_clustering(
    Py_ssize_t n, const double* scores, const int32_t* start, int32_t* clusters, void* scratch
) noexcept nogil:
    cdef int32_t* other = <int32_t*>scratch
    cdef Py_ssize_t item
    for item in range(n):
        clusters[item] = item
    cdef double total = _search(n, scores, clusters, <double*>scratch + n)
    if start != NULL:
        memcpy(other, start, n * sizeof(int32_t))
        if _search(n, scores, other, <double*>scratch + n) > total:
            memcpy(clusters, other, n * sizeof(int32_t))


cdef double pair_errors(
    Py_ssize_t n, const int32_t* truth, const int32_t* clusters, double wrong_link_cost,
    int32_t* scratch,
) noexcept nogil:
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


cdef struct Batch:
    Py_ssize_t n, thread_bytes
    const double* scores
    const int32_t* starts
    int32_t* clusters
    uint8_t* scratch


cdef void _cluster_row(void* job, Py_ssize_t row, int thread) noexcept nogil:
    cdef Batch* batch = <Batch*>job
    cdef Py_ssize_t a, b, n = batch.n
    cdef const double* pair = batch.scores + row * (n * (n - 1) // 2)
    cdef double* square = <double*>(batch.scratch + thread * batch.thread_bytes)
    for a in range(n):
        square[a * n + a] = 0
        for b in range(a + 1, n):
            square[a * n + b] = square[b * n + a] = pair[0]
            pair += 1
    cdef const int32_t* start = batch.starts
    if start != NULL:
        start += row * n
    best_clustering(n, square, start, batch.clusters + row * n, square + n * n)


def cluster_rows(
    const double[:, ::1] scores, Py_ssize_t n, const int32_t[:, ::1] starts=None, int n_threads=1
):
    """Cluster n items for each row of pair scores in pdist order, from its `starts` too."""
    clusters = np.zeros((scores.shape[0], n), dtype=np.int32)
    if not scores.size:
        return clusters
    cdef Py_ssize_t thread_bytes = 8 * n * n + clustering_scratch_bytes(n) + 64
    cdef uint8_t[::1] scratch = np.empty(n_threads * thread_bytes, dtype=np.uint8)
    cdef int32_t[:, ::1] found = clusters
    cdef Batch batch = Batch(n, thread_bytes, &scores[0, 0], NULL, &found[0, 0], &scratch[0])
    if starts is not None:
        batch.starts = &starts[0, 0]
    run_tasks(_cluster_row, &batch, scores.shape[0], n_threads)
    return clusters
