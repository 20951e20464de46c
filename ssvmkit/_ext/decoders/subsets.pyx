"""The subsets of least expected F1 loss and overlap loss."""

from libc.math cimport INFINITY, fabs
from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memset

from ssvmkit._ext.runtime.parallel cimport Job
from ssvmkit._ext.simd cimport outer_add
from ssvmkit._ext.argmax.sorting cimport Scored, select_top, sort_scores, sorting_bytes

import numpy as np

cdef enum:
    LANES = 8  # the sizes of subset whose gains are summed at once


cdef inline double _above_zero(double value) noexcept nogil:
    return 0.5 * (value + fabs(value))  # max(value, 0), without a branch to mispredict


cdef class _BestF1(Job):
    # Each row has the cells, the weight of the empty set, and the total weight.
    cdef const double[:, ::1] estimates
    cdef const int32_t[::1] item
    cdef const Py_ssize_t[::1] sizes, starts  # the cells of sizes[s] are starts[s]:starts[s + 1]
    cdef Py_ssize_t n_sizes, n_items
    cdef uint8_t[:, ::1] chosen

    cdef void run(self, Py_ssize_t row, void* scratch) noexcept nogil:
        _best_f1(self, &self.estimates[row, 0], &self.chosen[row, 0], <double*>scratch)


cdef double _f1_ceiling(_BestF1 job, const double* positive, Py_ssize_t k) noexcept nogil:
    """Return a bound on the gain of all subsets of k or more."""
    cdef double bound = 0
    cdef Py_ssize_t s
    for s in range(job.n_sizes):
        bound += 2 * positive[s] / (job.sizes[s] + k)
    return bound


cdef void _f1_gains(_BestF1 job, const double* cells, Py_ssize_t k, double* gains) noexcept nogil:
    """Write, side by side, what each item adds to subsets of k, k + 1 and so on."""
    cdef double shares[LANES]
    cdef Py_ssize_t s, first
    cdef int lane
    memset(gains, 0, LANES * job.n_items * sizeof(double))
    for s in range(job.n_sizes):
        for lane in range(LANES):
            shares[lane] = 2.0 / (<double>(job.sizes[s] + k) + lane)
        first = job.starts[s]
        outer_add(gains, LANES, shares, cells + first, &job.item[first], job.starts[s + 1] - first)


cdef int _tighten(
    _BestF1 job, const double* gains, Py_ssize_t k, double bar, double* bounds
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


cdef void _best_f1(_BestF1 job, const double* cells, uint8_t* chosen, double* gains) noexcept nogil:
    cdef Py_ssize_t n_cells = job.starts[job.n_sizes], n = job.n_items, group, first, k, s, j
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


def best_f1_subsets(estimates, item, size, Py_ssize_t n_items, int n_threads):
    """Return the 0/1 rows of greatest expected F1.

    Column c of `estimates` weighs the true sets of `size[c]` members that include `item[c]`.
    The sizes are sorted.
    """
    cdef _BestF1 job = _BestF1(n_threads, 8 * (LANES + 3) * n_items + sorting_bytes(n_items))
    job.estimates, job.item, job.n_items = estimates, item.astype(np.int32), n_items
    job.sizes = sizes = np.unique(size)
    job.starts, job.n_sizes = np.searchsorted(size, np.append(sizes, n_items + 1)), len(sizes)
    job.chosen = chosen = np.zeros((len(estimates), n_items), dtype=np.uint8)
    job.run_all(len(estimates) if n_items else 0)
    return chosen


cdef class _Overlap(Job):
    cdef const double[:, ::1] alpha
    cdef const Py_ssize_t[::1] offsets, items  # true set i is items[offsets[i]:offsets[i + 1]]
    cdef const double[::1] weights, levels  # the levels are the distinct weights
    cdef const Py_ssize_t[::1] level
    cdef Py_ssize_t n_sets, n_items, n_levels
    cdef uint8_t[:, ::1] chosen

    cdef void run(self, Py_ssize_t row, void* scratch) noexcept nogil:
        _climb(self, &self.alpha[row, 0], &self.chosen[row, 0], <double*>scratch)


cdef double _score_flips(
    _Overlap job, const double* alpha, const uint8_t* chosen, double* flipped, double* outside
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


cdef void _climb(
    _Overlap job, const double* alpha, uint8_t* chosen, double* flipped
) noexcept nogil:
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


def improve_overlap(alpha, offsets, items, weights, chosen, int n_threads):
    """Flip the best item of each row of `chosen`, in place, until no flip helps."""
    cdef _Overlap job = _Overlap(n_threads, 3 * 8 * len(weights))
    job.alpha, job.offsets, job.items, job.weights = alpha, offsets, items, weights
    job.levels, job.level = np.unique(weights, return_inverse=True)
    job.n_sets, job.n_items, job.n_levels = alpha.shape[1], len(weights), len(job.levels)
    job.chosen = chosen
    job.run_all(len(chosen))
