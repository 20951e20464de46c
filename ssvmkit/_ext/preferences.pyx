"""Orders from weighted pairwise preferences, for the rank loss and Kendall's distance.

Each function takes a mask of the items to order in each row. It returns their ranks, from 1 for
the worst, with NaN for the other items.
"""

from libc.math cimport fabs
from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memset

from ssvmkit._ext.arcs cimport EXACT_ITEMS, arcs_bytes, improve_order, order_greedily
from ssvmkit._ext.parallel cimport run_tasks
from ssvmkit._ext.simd cimport dense_add, dense_dot
from ssvmkit._ext.sorting cimport Scored, sort_scores, sorting_bytes, tie_end

import numpy as np

cdef extern from "preferences.h" nogil:
    void add_gaps(double* total, double scale, double own, const double* others, Py_ssize_t n)
    void add_signs(double* total, double scale, double own, const double* others, Py_ssize_t n)
    double sum_where_rated(const double* values, const double* ratings, Py_ssize_t n)

cdef enum:
    TILE = 32

MAX_EXACT_ITEMS = EXACT_ITEMS

cdef struct Subset:
    Py_ssize_t size
    int32_t* items
    double* prefer  # size x size
    int32_t* order
    void* scratch


cdef class _Ordering:
    """Orders each row's items. A subclass says what the preferences are."""

    cdef const double[:, ::1] rows
    cdef const uint8_t[:, ::1] wanted
    cdef const int32_t[::1] item_order
    cdef double[:, ::1] ranks, prefer, scratch
    cdef int32_t[:, :, ::1] indices

    def run(self, rows, wanted, item_order, int n_threads):
        cdef Py_ssize_t size = wanted.sum(axis=1).max(initial=0)
        n_threads = max(1, min(n_threads, len(rows)))
        self.rows, self.wanted, self.item_order = rows, wanted.view(np.uint8), item_order
        self.ranks = ranks = np.full(wanted.shape, np.nan)
        self.prefer = np.empty((n_threads, size * size + 8))
        self.scratch = np.empty((n_threads, max(arcs_bytes(size), sorting_bytes(size)) // 8 + 1))
        self.indices = np.empty((n_threads, 2, size + 16), dtype=np.int32)
        self.allocate(n_threads, size)
        run_tasks(_order_row, <void*>self, len(rows), n_threads)
        return ranks

    def allocate(self, n_threads, size):
        pass

    cdef void fill(self, Py_ssize_t row, Subset* subset, int thread) noexcept nogil:
        """Add the preferences below the diagonal, which are zero."""

    cdef void reconsider(self, Subset* subset, int thread) noexcept nogil:
        """Optionally, replace the order that was found by a better one."""

    cdef void order_row(self, Py_ssize_t row, int thread) noexcept nogil:
        cdef Py_ssize_t i, n = 0
        cdef int32_t* items = &self.indices[thread, 0, 0]
        for i in range(self.item_order.shape[0]):
            items[n] = self.item_order[i]
            n += self.wanted[row, self.item_order[i]] != 0
        cdef Subset subset = Subset(
            n, items, &self.prefer[thread, 0], &self.indices[thread, 1, 0], &self.scratch[thread, 0]
        )
        for i in range(n):
            memset(subset.prefer + i * n, 0, (i + 1) * sizeof(double))
        self.fill(row, &subset, thread)
        _mirror(subset.prefer, n)
        order_greedily(subset.prefer, n, subset.order, subset.scratch)
        improve_order(subset.prefer, n, subset.order, subset.scratch)
        if n > EXACT_ITEMS:
            self.reconsider(&subset, thread)
        for i in range(n):
            self.ranks[row, items[subset.order[i]]] = n - i


cdef void _order_row(void* ordering, Py_ssize_t row, int thread) noexcept nogil:
    (<_Ordering>ordering).order_row(row, thread)


cdef void _mirror(double* prefer, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t tile, i, j
    for tile in range(n // TILE + 1):
        for j in range(min(n, (tile + 1) * TILE)):
            for i in range(max(j + 1, tile * TILE), min(n, (tile + 1) * TILE)):
                prefer[j * n + i] = -prefer[i * n + j]


cdef class _FromPairs(_Ordering):
    cdef void fill(self, Py_ssize_t row, Subset* subset, int thread) noexcept nogil:
        cdef Py_ssize_t i, j, first
        for i in range(subset.size):
            first = <Py_ssize_t>subset.items[i] * (subset.items[i] - 1) // 2
            for j in range(i):
                subset.prefer[i * subset.size + j] = self.rows[row, first + subset.items[j]]


cdef class _FromRatings(_Ordering):
    """Items come most rated first, so that the long rows of the triangle are seldom touched."""

    cdef const double[:, ::1] ratings
    cdef bint signs_only
    cdef double[:, ::1] own_ratings  # per thread: everyone's ratings of the subset
    cdef int32_t[:, ::1] rated

    def allocate(self, n_threads, size):
        self.own_ratings = np.empty((n_threads, self.ratings.shape[0] * size + 8))
        self.rated = np.empty((n_threads, size + 16), dtype=np.int32)

    cdef void fill(self, Py_ssize_t row, Subset* subset, int thread) noexcept nogil:
        cdef Py_ssize_t user, i, k, count, n = subset.size
        cdef int32_t* rated = &self.rated[thread, 0]
        cdef const double* source
        cdef double* own
        cdef double weight
        for user in range(self.ratings.shape[0]):
            own, source = &self.own_ratings[thread, user * n], &self.ratings[user, 0]
            weight, count = self.rows[row, user], 0
            for i in range(n):
                own[i], rated[count] = source[subset.items[i]], i
                count += own[i] == own[i]
            for k in range(1, count if weight != 0 else 0):
                i = rated[k]
                if self.signs_only:
                    add_signs(subset.prefer + i * n, weight, own[i], own, i)
                else:
                    add_gaps(subset.prefer + i * n, weight, own[i], own, i)

    cdef void reconsider(self, Subset* subset, int thread) noexcept nogil:
        """If someone's own ratings are a better order, search again from them."""
        cdef Py_ssize_t user, i, j, n = subset.size
        cdef double* net = <double*>subset.scratch
        cdef double* most = net + n  # the most that having rated an item can add to a value
        cdef double* found = most + n
        cdef double* signs = found + n
        cdef double* own
        cdef double* winner = NULL
        cdef double value, best
        memset(net, 0, n * sizeof(double))
        for i in range(n):
            found[subset.order[i]] = n - i
            dense_add(net, -1, subset.prefer + i * n, n)
        for i in range(n):
            for j in range(i):
                signs[j] = fabs(subset.prefer[i * n + j])
            most[i] = net[i] + sum_where_rated(signs, found, i)
        best = _value_among_rated(subset, found, signs)
        for user in range(self.ratings.shape[0]):
            own = &self.own_ratings[thread, user * n]
            if sum_where_rated(most, own, n) > best:
                # The rated items come before the others.
                value = sum_where_rated(net, own, n) + _value_among_rated(subset, own, signs)
                if value > best:
                    winner, best = own, value
        if winner != NULL:
            _follow(winner, subset)
            improve_order(subset.prefer, n, subset.order, subset.scratch)


cdef double _value_among_rated(Subset* subset, const double* ratings, double* signs) noexcept nogil:
    """Return the sum of the preferences for i over j, wherever i is rated above j."""
    cdef Py_ssize_t i
    cdef double total = 0
    for i in range(subset.size):
        if ratings[i] == ratings[i]:
            memset(signs, 0, i * sizeof(double))
            add_signs(signs, 1, ratings[i], ratings, i)
            total += dense_dot(signs, subset.prefer + i * subset.size, i)
    return total


cdef void _follow(const double* ratings, Subset* subset) noexcept nogil:
    """Order by the ratings. Tied items go forwards or backwards, whichever loses nothing."""
    cdef Py_ssize_t place, later, end, first = 0, n = subset.size
    cdef double forwards
    cdef Scored* ranked = sort_scores(ratings, n, subset.scratch)
    while first < n:
        end = tie_end(ranked, first, n)
        forwards = 0
        for place in range(first, end):
            for later in range(place + 1, end):
                forwards += subset.prefer[ranked[place].item * n + ranked[later].item]
        for place in range(first, end):
            subset.order[place] = ranked[place if forwards >= 0 else first + end - 1 - place].item
        first = end


def order_by_pairs(pairs, wanted, int n_threads):
    """Order by pairs[row, i (i - 1) / 2 + j], the net preference for item i over item j < i."""
    every_item = np.arange(wanted.shape[1], dtype=np.int32)
    return _FromPairs().run(pairs, wanted, every_item, n_threads)


def order_by_ratings(weights, ratings, bint signs_only, wanted, int n_threads):
    """Prefer i to j by sum_u weights[row, u] (ratings[u, i] - ratings[u, j]), or by the signs."""
    cdef _FromRatings ordering = _FromRatings()
    ordering.ratings, ordering.signs_only = ratings, signs_only
    most_rated_first = np.argsort(np.isnan(ratings).sum(axis=0), kind="stable").astype(np.int32)
    return ordering.run(weights, wanted, most_rated_first, n_threads)
