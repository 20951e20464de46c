"""The orders of least weighted footrule distance: an assignment of items to ranks."""

from libc.math cimport INFINITY

from ssvmkit._ext.parallel cimport run_tasks
from ssvmkit._ext.sorting cimport Scored, sort_scores, sorting_bytes

import numpy as np

cdef struct Job:
    const double* marks
    Py_ssize_t n
    double* scratch
    Py_ssize_t scratch_size
    double* ranks

cdef struct Market:
    Py_ssize_t n
    double* costs  # by item, then rank
    double* prices  # by rank: each placed item has a rank of least cost minus price
    double* distances
    Py_ssize_t* holder  # of each rank, or -1
    Py_ssize_t* rank  # of each placed item
    Py_ssize_t* mover  # the item that takes each rank, on the cheapest path to it
    Py_ssize_t* unreached


cdef void _fill_costs(const double* marks, Py_ssize_t n, double* costs) noexcept nogil:
    # |t - p| = 2 max(0, p - t) + t - p. The first term is a double running sum. Of the rest,
    # only p times the item's total weight depends on the rank, and all items have the same total.
    cdef double below
    cdef Py_ssize_t _item, p
    for _item in range(n):
        below = costs[0] = 0
        for p in range(n - 1):
            costs[p + 1] = costs[p] + (2 * (below + marks[2 * p]) + marks[2 * p + 1])
            below += marks[2 * p] + marks[2 * p + 1]
        marks, costs = marks + 2 * n - 1, costs + n


cdef void _place(Market market, Py_ssize_t item) noexcept nogil:
    """Give an item a rank, by the cheapest chain of moves that ends at a free one (Dijkstra's)."""
    cdef Py_ssize_t n = market.n, n_unreached = n, moving = item, nearest, at, p
    cdef double start = 0, least, distance
    for p in range(n):
        market.unreached[p], market.distances[p], market.mover[p] = p, INFINITY, item
    while True:
        nearest, least = 0, INFINITY
        for at in range(n_unreached):
            p = market.unreached[at]
            distance = start + market.costs[moving * n + p] - market.prices[p]
            market.mover[p] += (moving - market.mover[p]) * (distance < market.distances[p])
            distance = market.distances[p] = min(distance, market.distances[p])
            if distance < least or (distance == least and market.holder[p] < 0):
                nearest, least = at, distance
        n_unreached -= 1
        p = market.unreached[nearest]
        market.unreached[nearest], market.unreached[n_unreached] = market.unreached[n_unreached], p
        moving = market.holder[p]
        if moving < 0:
            break
        start = least - market.costs[moving * n + p] + market.prices[p]
    for at in range(n_unreached, n):
        market.prices[market.unreached[at]] += market.distances[market.unreached[at]] - least
    while moving != item:
        moving = market.holder[p] = market.mover[p]
        p, market.rank[moving] = market.rank[moving], p


cdef void _assign(void* data, Py_ssize_t row, int thread) noexcept nogil:
    cdef Job* job = <Job*>data
    cdef Py_ssize_t n = job.n, p
    cdef double* costs = job.scratch + thread * job.scratch_size
    cdef double* rest = costs + n * n
    cdef Py_ssize_t* lists = <Py_ssize_t*>(rest + 2 * n)
    cdef Market market = Market(
        n, costs, rest, rest + n, lists, lists + n, lists + 2 * n, lists + 3 * n
    )
    cdef const double* lower
    cdef const double* upper
    _fill_costs(job.marks + row * n * (2 * n - 1), n, costs)
    for p in range(n):
        market.holder[p], market.rank[p], market.distances[p] = -1, -1, costs[p * n + n - 1]
    # Any first prices will do. These would be the final ones if the order by mean rank were the
    # best, and they shorten the search severalfold.
    cdef Scored* by_mean = sort_scores(market.distances, n, rest + 6 * n)
    market.prices[0] = 0
    for p in range(n - 1):
        lower, upper = costs + by_mean[p].item * n + p, costs + by_mean[p + 1].item * n + p
        market.prices[p + 1] = market.prices[p] + (lower[1] - lower[0] + upper[1] - upper[0]) / 2
    for p in range(n):
        _place(market, p)
    for p in range(n):
        job.ranks[row * n + p] = market.rank[p]


def footrule_ranks(const double[:, ::1] marks, Py_ssize_t n_items, int n_threads):
    """Return the ranks, from 0, with the least weighted distance to each row's marks.

    A row has for each item the weight on each of the ranks 0, 1/2, 1, ..., n_items - 1. The method
    is that of Jonker and Volgenant (1987).
    """
    cdef Py_ssize_t n = n_items
    if n < 1 or marks.shape[1] != n * (2 * n - 1):
        raise ValueError(f"{marks.shape[1]} columns are not the marks of {n} items")
    cdef double[:, ::1] ranks = np.empty((marks.shape[0], n))
    if not marks.shape[0]:
        return ranks.base
    n_threads = min(n_threads, marks.shape[0])
    # The last 16 keep the threads' scratch on different cache lines.
    cdef double[:, ::1] scratch = np.empty((n_threads, n * (n + 6) + sorting_bytes(n) // 8 + 16))
    cdef Job job = Job(&marks[0, 0], n, &scratch[0, 0], scratch.shape[1], &ranks[0, 0])
    run_tasks(_assign, &job, marks.shape[0], n_threads)
    return ranks.base
