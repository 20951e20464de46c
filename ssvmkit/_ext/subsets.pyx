"""The subsets of least expected F1 loss and overlap loss."""

from libc.math cimport INFINITY, fabs
from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memset

from ssvmkit._ext.parallel cimport run_tasks
from ssvmkit._ext.simd cimport outer_add
from ssvmkit._ext.sorting cimport Scored, select_top, sort_scores, sorting_bytes

import numpy as np

cdef enum:
    PADDING = 24  # keeps the threads' scratch on different cache lines
    LANES = 8  # the sizes of subset whose gains are summed at once


cdef inline const Py_ssize_t* _start(const Py_ssize_t[::1] values) noexcept:
    if values.shape[0]:
        return &values[0]
    return NULL


cdef inline double _above_zero(double value) noexcept nogil:
    return 0.5 * (value + fabs(value))  # max(value, 0), without a branch to mispredict


cdef struct F1Job:
    const double* estimates  # each row: the cells, the weight of the empty set, the total weight
    const int32_t* item
    const Py_ssize_t* sizes
    const Py_ssize_t* starts  # the cells of sizes[s] are starts[s]:starts[s + 1]
    Py_ssize_t n_sizes
    Py_ssize_t n_items
    double* scratch
    Py_ssize_t scratch_size
    uint8_t* chosen


cdef double _f1_ceiling(F1Job* job, const double* positive, Py_ssize_t k) noexcept nogil:
    """Return a bound on the gain of all subsets of k or more."""
    cdef double bound = 0
    cdef Py_ssize_t s
    for s in range(job.n_sizes):
        bound += 2 * positive[s] / (job.sizes[s] + k)
    return bound


cdef void _f1_gains(F1Job* job, const double* cells, Py_ssize_t k, double* gains) noexcept nogil:
    """Write, side by side, what each item adds to subsets of k, k + 1 and so on."""
    cdef double shares[LANES]
    cdef Py_ssize_t s, first
    cdef int lane
    memset(gains, 0, LANES * job.n_items * sizeof(double))
    for s in range(job.n_sizes):
        for lane in range(LANES):
            shares[lane] = 2.0 / (<double>(job.sizes[s] + k) + lane)
        first = job.starts[s]
        outer_add(gains, LANES, shares, cells + first, job.item + first, job.starts[s + 1] - first)


cdef int _tighten(
    F1Job* job, const double* gains, Py_ssize_t k, double bar, double* bounds
) noexcept nogil:
    """Lower the bound on each lane's best subset, and return the lane whose bound is highest."""
    # Whatever the bar, k items gain at most k bars and all that stands above it.
    cdef double above[LANES]
    cdef Py_ssize_t j
    cdef int lane, highest = 0
    memset(above, 0, sizeof(above))
    for j in range(job.n_items):
        for lane in range(LANES):
            above[lane] += _above_zero(gains[j * LANES + lane] - bar)
    for lane in range(LANES):
        bounds[lane] = min(bounds[lane], (k + lane) * bar + above[lane])
        if bounds[lane] > bounds[highest]:
            highest = lane
    return highest


cdef void _top(
    const double* scores, Py_ssize_t n, Py_ssize_t k, int32_t* top, void* scratch
) noexcept nogil:
    """Like `select_top`, whose heap is slower than a sort unless k is a small share of n."""
    cdef Scored* ranked
    cdef Py_ssize_t place
    if 6 * k < n:
        select_top(scores, n, k, top, scratch)
        return
    ranked = sort_scores(scores, n, scratch)
    for place in range(k):
        top[place] = ranked[place].item


cdef void _best_f1(void* address, Py_ssize_t row, int thread) noexcept nogil:
    cdef F1Job* job = <F1Job*>address
    cdef Py_ssize_t n_cells = job.starts[job.n_sizes], n = job.n_items, group, first, k, s, j
    cdef const double* cells = job.estimates + row * (n_cells + 2)
    cdef uint8_t* chosen = job.chosen + row * n
    cdef double* gains = job.scratch + thread * job.scratch_size
    gains += -(<size_t>gains // 8) % 8  # the padding allows each item its own cache line
    cdef double* own = gains + LANES * n
    cdef double* positive = own + n
    cdef int32_t* top = <int32_t*>(positive + n)
    cdef double bounds[LANES]
    cdef double best = cells[n_cells], bar = 0, total
    cdef int lane, _try
    for s in range(job.n_sizes):
        total = 0
        for j in range(job.starts[s], job.starts[s + 1]):
            total += _above_zero(cells[j])
        positive[s] = total
    for group in range((n + LANES - 1) // LANES):
        first = 1 + group * LANES
        if not _f1_ceiling(job, positive, first) > best:
            break
        _f1_gains(job, cells, first, gains)
        for lane in range(LANES):
            bounds[lane] = INFINITY if first + lane <= n else -INFINITY
        for _try in range(LANES):
            lane = _tighten(job, gains, first, bar, bounds)
            k = first + lane
            if k > n or not bounds[lane] > best:
                break
            for j in range(n):
                own[j] = gains[j * LANES + lane]
            _top(own, n, k, top, positive + 2 * n)
            bounds[lane], bar, total = -INFINITY, own[top[k - 1]], 0
            for j in range(k):
                total += own[top[j]]
            if total > best:
                best = total
                memset(chosen, 0, n)
                for j in range(k):
                    chosen[top[j]] = 1


def best_f1_subsets(
    const double[:, ::1] estimates,
    const Py_ssize_t[::1] item,
    const Py_ssize_t[::1] size,
    Py_ssize_t n_items,
    int n_threads,
):
    """Return the 0/1 rows of greatest expected F1.

    Column c of `estimates` weighs the true sets of `size[c]` members that include `item[c]`.
    The sizes are sorted.
    """
    cdef uint8_t[:, ::1] chosen = np.zeros((estimates.shape[0], n_items), dtype=np.uint8)
    if not (estimates.shape[0] and n_items):
        return chosen.base
    cdef const int32_t[::1] items = np.append(item, 0).astype(np.int32)  # never empty
    cdef const Py_ssize_t[::1] sizes = np.unique(size)
    cdef const Py_ssize_t[::1] starts = np.searchsorted(size, np.append(sizes, n_items + 1))
    cdef double[:, ::1] scratch = np.empty(
        (n_threads, (LANES + 3) * n_items + sorting_bytes(n_items) // sizeof(double) + PADDING)
    )
    cdef F1Job job = F1Job(
        &estimates[0, 0], &items[0], _start(sizes), &starts[0], sizes.shape[0], n_items,
        &scratch[0, 0], scratch.shape[1], &chosen[0, 0],
    )
    run_tasks(_best_f1, &job, estimates.shape[0], n_threads)
    return chosen.base


cdef struct OverlapJob:
    const double* alpha
    const Py_ssize_t* offsets  # true set i is items[offsets[i]:offsets[i + 1]]
    const Py_ssize_t* items
    const double* weights
    const Py_ssize_t* level  # each item's place among the distinct weights
    const double* levels
    Py_ssize_t n_sets
    Py_ssize_t n_items
    Py_ssize_t n_levels
    double* scratch
    uint8_t* chosen


cdef double _score_flips(
    OverlapJob* job, const double* alpha, const uint8_t* chosen, double* flipped, double* outside
) noexcept nogil:
    """Return the expected overlap of `chosen`, and write what it would be with each item flipped.

    Flipping an item outside a true set changes only their union, by the item's weight. That is
    summed once for each distinct weight, and then corrected for the items inside the set.
    """
    cdef double* added = outside
    cdef double* dropped = outside + job.n_levels
    cdef double own = 0, now = 0, empty = 0, shared, either, step, a
    cdef Py_ssize_t i, j, at, n_chosen = 0
    for j in range(job.n_items):
        own += chosen[j] * job.weights[j]
        n_chosen += chosen[j]
    memset(flipped, 0, job.n_items * sizeof(double))
    memset(outside, 0, 2 * job.n_levels * sizeof(double))
    for i in range(job.n_sets):
        a, shared, either = alpha[i], 0, own
        if job.offsets[i] == job.offsets[i + 1]:
            empty += a
            continue
        for at in range(job.offsets[i], job.offsets[i + 1]):
            j = job.items[at]
            shared += chosen[j] * job.weights[j]
            either += (1 - chosen[j]) * job.weights[j]
        now += a * shared / either
        if shared > 0:
            # What is left of a union is never below `shared`; the floor only bites on items
            # inside the set, where the correction below takes the same term away again.
            for j in range(job.n_levels):
                added[j] += a * shared / (either + job.levels[j])
                dropped[j] += a * shared / max(either - job.levels[j], shared)
        for at in range(job.offsets[i], job.offsets[i + 1]):
            j = job.items[at]
            step = (1 - 2 * chosen[j]) * job.weights[j]
            flipped[j] += a * (shared + step) / either
            if shared > 0:
                flipped[j] -= a * shared / max(either + step, shared)
    for j in range(job.n_items):
        flipped[j] += (dropped if chosen[j] else added)[job.level[j]]
        if chosen[j] and n_chosen == 1:
            flipped[j] += empty
    return now + (empty if n_chosen == 0 else 0)


cdef void _climb(void* address, Py_ssize_t row, int thread) noexcept nogil:
    cdef OverlapJob* job = <OverlapJob*>address
    cdef const double* alpha = job.alpha + row * job.n_sets
    cdef uint8_t* chosen = job.chosen + row * job.n_items
    cdef double* flipped = job.scratch + thread * (3 * job.n_items + PADDING)
    cdef double rounding = 0, now
    cdef Py_ssize_t j, best, _step
    for j in range(job.n_sets):
        rounding += 1e-12 * fabs(alpha[j])
    for _step in range(4 * job.n_items):
        now = _score_flips(job, alpha, chosen, flipped, flipped + job.n_items)
        best = 0
        for j in range(job.n_items):
            if flipped[j] > flipped[best]:
                best = j
        if not flipped[best] > now + rounding:
            break
        chosen[best] ^= 1


def improve_overlap(
    const double[:, ::1] alpha,
    const Py_ssize_t[::1] offsets,
    const Py_ssize_t[::1] items,
    const double[::1] weights,
    uint8_t[:, ::1] chosen,
    int n_threads,
):
    """Flip the best item of each row of `chosen`, in place, until no flip helps."""
    if not chosen.shape[0]:
        return
    cdef const double[::1] levels
    cdef const Py_ssize_t[::1] level
    levels, level = np.unique(weights, return_inverse=True)
    cdef double[::1] scratch = np.empty(n_threads * (3 * weights.shape[0] + PADDING))
    cdef OverlapJob job = OverlapJob(
        &alpha[0, 0], &offsets[0], _start(items), &weights[0], &level[0], &levels[0],
        alpha.shape[1], weights.shape[0], levels.shape[0], &scratch[0], &chosen[0, 0],
    )
    run_tasks(_climb, &job, chosen.shape[0], n_threads)
