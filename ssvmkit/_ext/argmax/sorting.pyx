"""Sorting and selection, for everything that ranks."""

cimport cython
from libc.math cimport INFINITY, NAN
from libc.string cimport memcpy, memset

from ssvmkit._ext.argmax.search cimport Search
from ssvmkit._ext.runtime.parallel cimport Job

import numpy as np

cdef enum:
    SHORT_RUN = 24  # insertion sort wins up to here
    ITEMS_PER_TASK = 4096


cdef inline double _key(double score) noexcept nogil:
    return score if score == score else -INFINITY


cdef inline void _insertion_sort(Scored* items, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i, place
    cdef Scored moving
    for i in range(1, n):
        if items[i - 1].score < items[i].score:
            moving, place = items[i], i
            while place > 0 and items[place - 1].score < moving.score:
                items[place] = items[place - 1]
                place -= 1
            items[place] = moving


cdef void _merge_sort(Scored* items, Py_ssize_t n, Scored* spare) noexcept nogil:
    cdef Py_ssize_t half = n // 2, left = 0, right = half
    cdef bint from_right
    if n <= SHORT_RUN:
        _insertion_sort(items, n)
        return
    _merge_sort(items, half, spare)
    _merge_sort(items + half, n - half, spare)
    if items[half - 1].score >= items[half].score:  # as in a long tie
        return
    memcpy(spare, items, half * sizeof(Scored))
    while left < half and right < n:
        from_right = items[right].score > spare[left].score
        items[left + right - half] = (items + right if from_right else spare + left)[0]
        right += from_right
        left += 1 - from_right
    memcpy(items + left + right - half, spare + left, (half - left) * sizeof(Scored))


cdef Scored* sort_scores(const double* scores, Py_ssize_t n, void* scratch) noexcept nogil:
    # Dealing scores into buckets of equal width leaves few to compare. Crowded buckets are
    # merge sorted, which keeps the worst case at O(n log n).
    cdef Scored* items = <Scored*>scratch
    cdef Scored* spare = items + n
    cdef int32_t* bucket = <int32_t*>(spare + n)
    cdef int32_t* ends = bucket + n
    cdef Py_ssize_t i, first = 0, size, n_buckets = min(2 * n, 1 << 30)
    cdef double high = -INFINITY, low = INFINITY, scale
    cdef bint crowded = False
    for i in range(n):
        high, low = max(high, _key(scores[i])), min(low, _key(scores[i]))
    scale = (n_buckets - 1) / (high - low)
    if n <= 8 or not 0 < scale < INFINITY:
        for i in range(n):
            items[i] = Scored(_key(scores[i]), i)
        _merge_sort(items, n, spare)
        return items
    memset(ends, 0, n_buckets * sizeof(int32_t))
    for i in range(n):
        bucket[i] = <int32_t>((high - scores[i]) * scale)
        ends[bucket[i]] += 1
    for i in range(n_buckets):
        size, ends[i] = ends[i], first
        crowded |= size > SHORT_RUN
        first += size
    for i in range(n):
        items[ends[bucket[i]]] = Scored(scores[i], i)
        ends[bucket[i]] += 1
    if crowded:
        first = 0
        for i in range(n_buckets):
            if ends[i] - first > SHORT_RUN:
                _merge_sort(items + first, ends[i] - first, spare)
            first = ends[i]
    _insertion_sort(items, n)
    return items


cdef inline bint _worse(Scored a, Scored b) noexcept nogil:
    return a.score < b.score or (a.score == b.score and a.item > b.item)


cdef inline void _sift_down(
    Scored* heap, Py_ssize_t n, Py_ssize_t place, Scored moving
) noexcept nogil:
    cdef Py_ssize_t child = 2 * place + 1
    while child < n:
        child += child + 1 < n and _worse(heap[child + 1], heap[child])
        if not _worse(heap[child], moving):
            break
        heap[place] = heap[child]
        place, child = child, 2 * child + 1
    heap[place] = moving


cdef void select_top(
    const double* scores, Py_ssize_t n, Py_ssize_t k, int32_t* top, void* scratch
) noexcept nogil:
    cdef Scored* heap = <Scored*>scratch  # the best so far, with the worst of them at the root
    cdef Py_ssize_t i
    if k == 0:
        return
    for i in range(k - 1, -1, -1):
        _sift_down(heap, k, i, Scored(_key(scores[i]), i))
    for i in range(k, n):
        if scores[i] > heap[0].score:
            _sift_down(heap, k, 0, Scored(scores[i], i))
    for i in range(k - 1, -1, -1):
        top[i] = heap[0].item
        _sift_down(heap, i, 0, heap[i])


cdef void count_net_wins(const Scored* ranked, Py_ssize_t n, int32_t* wins) noexcept nogil:
    cdef Py_ssize_t place, end, first = 0
    while first < n:
        end = tie_end(ranked, first, n)
        for place in range(first, end):
            wins[ranked[place].item] = (n - end) - first
        first = end


@cython.final
cdef class TopKSearch(Search):
    """A part is an item, and a code is the best min(k, items) of them, best first."""

    def __init__(self, sizes, k):
        super().__init__(np.minimum(sizes, k), sizes)
        self.scratch_bytes = sorting_bytes(self.most_chosen)

    cdef void argmax(
        self, Py_ssize_t i, double* scores, const double* shared, int32_t* code, void* scratch
    ) noexcept nogil:
        cdef Py_ssize_t n = self.part_starts[i + 1] - self.part_starts[i]
        select_top(scores, n, self.sizes[i], code, scratch)


cdef class _Ranks(Job):
    cdef const double[:, ::1] scores
    cdef const unsigned char[:, ::1] wanted
    cdef double[:, ::1] ranks

    cdef void run(self, Py_ssize_t row, void* scratch) noexcept nogil:
        cdef Py_ssize_t place, item, rank = 0, n = self.scores.shape[1]
        cdef Scored* ranked = sort_scores(&self.scores[row, 0], n, scratch)
        for place in range(n - 1, -1, -1):
            item = ranked[place].item
            rank += self.wanted[row, item] != 0
            self.ranks[row, item] = rank if self.wanted[row, item] else NAN


def rank_items(scores, wanted, int n_threads=1):
    """Rank each row's wanted items, from 1 for the worst. The others get NaN."""
    cdef _Ranks job = _Ranks(n_threads, sorting_bytes(scores.shape[1]))
    job.scores, job.wanted = scores, wanted
    job.ranks = ranks = np.empty(scores.shape)
    if scores.size:
        job.run_all(len(scores), 1 + ITEMS_PER_TASK // scores.shape[1])
    return ranks
