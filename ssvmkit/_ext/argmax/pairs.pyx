"""The base of the searches whose parts are pairs of items."""

from libc.stdint cimport uint8_t

import numpy as np


cdef class PairSearch(Search):
    def __init__(self, n_items, edges, kinds, n_kinds, groups, Py_ssize_t entries_per_item):
        """Take lists with an entry per example.

        Pairs that are sure to score alike can share one part, which spares scoring each. `kinds`
        then numbers each example's pairs, from 0 to below its `n_kinds`. `groups` clusters the
        items, and splits each kind k in two: part 2 k for pairs across groups, and 2 k + 1 for
        those within. The pairs that are no edges are then one more kind.
        """
        self.arrays, part_counts = [], []
        self.examples = <Items*>self._keep(np.zeros(len(n_items) * sizeof(Items), dtype=np.uint8))
        cdef Items* x
        for i, n in enumerate(n_items):
            x = self.examples + <Py_ssize_t>i
            x.n_items, x.n_pairs = n, n * (n - 1) // 2 if edges[i] is None else len(edges[i])
            x.edges = <const int32_t*>self._keep(edges[i])
            n_parts = x.n_pairs if kinds is None else n_kinds[i]
            x.parts = <const uint32_t*>self._keep(None if kinds is None else kinds[i])
            if groups is not None:
                x.groups, x.unlisted = <const int32_t*>self._keep(groups[i]), 2 * n_parts
                _split_kinds(x, <uint32_t*>self._keep(np.empty(x.n_pairs, dtype=np.uint32)))
                n_parts = 2 * n_parts + 2
            part_counts.append(n_parts)
        super().__init__(entries_per_item * np.array(n_items, dtype=np.int64), part_counts)

    cdef void* _keep(self, array) except? NULL:
        """Return an array's address, which stays valid, and is NULL only for None."""
        if array is None:
            return NULL
        cdef const uint8_t[::1] view = (array.ravel() if array.size else np.zeros(1)).view(np.uint8)
        self.arrays.append(view)
        return <void*>&view[0]


cdef void _split_kinds(Items* x, uint32_t* parts) noexcept:
    cdef Py_ssize_t a, b, pair = 0
    if x.edges != NULL:
        for pair in range(x.n_pairs):
            a, b = x.edges[2 * pair], x.edges[2 * pair + 1]
            parts[pair] = 2 * part_of(x, pair) + (x.groups[a] == x.groups[b])
    else:
        for a in range(x.n_items):
            for b in range(a + 1, x.n_items):
                parts[pair] = 2 * part_of(x, pair) + (x.groups[a] == x.groups[b])
                pair += 1
    x.parts = parts
