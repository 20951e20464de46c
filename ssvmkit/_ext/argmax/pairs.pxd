# What forests and partitions share: items, and a part for each pair that may be joined.

from libc.stdint cimport int32_t, int64_t, uint32_t

from ssvmkit._ext.argmax.search cimport Search

cdef struct Items:  # of one example
    Py_ssize_t n_items
    Py_ssize_t n_pairs
    const int32_t* edges  # two items per pair, the lower first; NULL for all pairs in pdist order
    const uint32_t* parts  # of each pair; NULL if pair p is part p
    const int32_t* groups  # NULL without them
    Py_ssize_t unlisted  # with groups, the first of the two parts of a pair that is no edge


cdef inline Py_ssize_t part_of(const Items* x, Py_ssize_t pair) noexcept nogil:
    return pair if x.parts == NULL else x.parts[pair]


cdef class PairSearch(Search):
    cdef Items* examples
    cdef list arrays

    cdef void* _keep(self, array) except? NULL
