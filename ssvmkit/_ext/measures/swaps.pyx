"""Pairs of items in the wrong order, counted in O(n log n) without listing them."""

from libc.string cimport memset

from ssvmkit._ext.argmax.sorting cimport sort_scores, sorting_bytes, tie_end

import numpy as np

cdef enum:
    FEW_LEVELS = 8


# A tally says how many of the items put into it lie below a level. With few levels it keeps
# those counts themselves, which takes no branch. With more it is a Fenwick tree.
cdef inline void _put(int32_t* tally, Py_ssize_t n_levels, int32_t level) noexcept nogil:
    cdef int32_t node
    if n_levels <= FEW_LEVELS:
        for node in range(FEW_LEVELS):
            tally[node] += node > level
        return
    node = level + 1
    while node < n_levels:
        tally[node] += 1
        node += node & -node


cdef inline int32_t _below(const int32_t* tally, Py_ssize_t n_levels, int32_t level) noexcept nogil:
    cdef int32_t total = 0
    if n_levels <= FEW_LEVELS:
        return tally[level]
    while level > 0:
        total += tally[level]
        level &= level - 1
    return total


cdef int64_t count_swaps(
    const Scored* ranked, const int32_t* levels, Py_ssize_t n, double margin, bint inclusive,
    int32_t* wins, int32_t* tallies,
) noexcept nogil:
    cdef Py_ssize_t i, j, item, width
    cdef int32_t top = 0, swaps
    cdef int64_t total = 0
    for i in range(n):
        top = max(top, levels[i])
    width = max(top + 1, FEW_LEVELS)
    memset(tallies, 0, 2 * width * sizeof(int32_t))

    # Going down, the rivals of item i are those that it does not beat by the margin.
    j = 0
    for i in range(n):
        while j < n and _is_close(ranked[i].score, ranked[j].score, margin, inclusive):
            if levels[ranked[j].item] >= 0:
                _put(tallies, width, levels[ranked[j].item])
            j += 1
        item = ranked[i].item
        if levels[item] > 0:
            swaps = _below(tallies, width, levels[item])
            total += swaps
            if wins != NULL:
                wins[item] -= 2 * swaps
    if wins == NULL:
        return total

    # Going up finds the same pairs from their other end, with the levels turned over.
    tallies += width
    i = n - 1
    for j in range(n - 1, -1, -1):
        while i >= 0 and _is_close(ranked[i].score, ranked[j].score, margin, inclusive):
            if levels[ranked[i].item] >= 0:
                _put(tallies, width, top - levels[ranked[i].item])
            i -= 1
        item = ranked[j].item
        if levels[item] >= 0:
            wins[item] += 2 * _below(tallies, width, top - levels[item])
    return total


cdef inline bint _is_close(double high, double low, double margin, bint inclusive) noexcept nogil:
    return high - margin < low or (inclusive and high - margin == low)


cdef double count_misordered(
    const Scored* ranked, const int32_t* levels, Py_ssize_t n, int32_t* tallies
) noexcept nogil:
    return 0.5 * (
        count_swaps(ranked, levels, n, 0, False, NULL, tallies)
        + count_swaps(ranked, levels, n, 0, True, NULL, tallies)
    )


def grade_levels(const double[::1] grades, const int64_t[::1] starts):
    """Describe the rankings that lie end to end in `grades`.

    Returns each item's level (0 for its ranking's lowest grade, -1 for NaN), its net wins among
    the rated items, and each ranking's number of pairs with different grades.
    """
    cdef Py_ssize_t i, n, place, first, end, rated, level
    cdef const double* own
    cdef Scored* ranked
    result = (
        np.full(len(grades), -1, dtype=np.int32),
        np.zeros(len(grades), dtype=np.int32),
        np.zeros(len(starts) - 1),
    )
    cdef int32_t[::1] levels = result[0], wins = result[1]
    cdef double[::1] pairs = result[2]
    cdef Py_ssize_t longest = np.diff(starts).max(initial=0)
    cdef unsigned char[::1] scratch = np.empty(sorting_bytes(longest), dtype=np.uint8)
    cdef double[::1] negated = np.empty(longest + 1)
    with nogil:
        for i in range(starts.shape[0] - 1):
            n, rated = starts[i + 1] - starts[i], 0
            if n == 0:
                continue
            own = &grades[starts[i]]
            for place in range(n):
                negated[place] = -own[place]
                rated += own[place] == own[place]
            ranked = sort_scores(&negated[0], n, &scratch[0])
            first = level = 0
            while first < rated:
                end = tie_end(ranked, first, rated)
                for place in range(first, end):
                    levels[starts[i] + ranked[place].item] = level
                    wins[starts[i] + ranked[place].item] = first - (rated - end)
                pairs[i] += <double>first * (end - first)
                first, level = end, level + 1
    return result


def misordered_pairs(
    const int32_t[::1] levels, const double[::1] scores, const int64_t[::1] starts
):
    """Return each ranking's number of pairs that the scores put the wrong way. A tie is half."""
    cdef Py_ssize_t i, n, longest = np.diff(starts).max(initial=0)
    cdef Scored* ranked
    result = np.zeros(len(starts) - 1)
    cdef double[::1] counts = result
    cdef unsigned char[::1] scratch = np.empty(sorting_bytes(longest), dtype=np.uint8)
    cdef int32_t[::1] tallies = np.empty(tally_size(longest), dtype=np.int32)
    with nogil:
        for i in range(counts.shape[0]):
            n = starts[i + 1] - starts[i]
            if n:
                ranked = sort_scores(&scores[starts[i]], n, &scratch[0])
                counts[i] = count_misordered(ranked, &levels[starts[i]], n, &tallies[0])
    return result
