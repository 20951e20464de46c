"""How two clusterings of one document overlap: the counts behind the coreference scores."""

cimport cython
from libc.stdint cimport int32_t, int64_t

import numpy as np

cdef enum:
    MUC
    B_CUBED
    CEAF_M
    CEAF_E


def number_in_order(const int64_t[::1] ids):
    """Renumber small natural numbers from 0 in order of appearance; None if there are others."""
    cdef Py_ssize_t k, n = ids.shape[0], n_seen = 0
    cdef int32_t[::1] names = np.zeros(4 * n + 1024, dtype=np.int32)  # the number + 1, or 0
    numbers = np.empty(n, dtype=np.int32)
    cdef int32_t[::1] out = numbers
    for k in range(n):
        if not 0 <= ids[k] < names.shape[0]:
            return None
        if not names[ids[k]]:
            n_seen += 1
            names[ids[k]] = n_seen
        out[k] = names[ids[k]] - 1
    return numbers


@cython.final
cdef class _Overlap:
    """A graph: true cluster a is node a, and predicted cluster b is node n + b.

    Each mention that both sides have is an edge. Its ends are numbered k and n + k.
    """

    cdef Py_ssize_t n
    cdef int32_t[::1] sizes, last_end, previous_end, far_node
    cdef int32_t[::1] group  # the nodes connected to one root
    cdef int32_t[::1] place  # a node's number among the group's nodes of its side, or -1
    cdef Py_ssize_t[2] n_placed
    cdef double[::1] shared
    cdef double[:, :, ::1] counts

    def __init__(self, const int32_t[::1] key, const int32_t[::1] response, counts):
        cdef Py_ssize_t k, side, node, n = key.shape[0]
        self.n, self.counts = n, counts
        self.sizes, self.shared = np.zeros(2 * n, dtype=np.int32), np.zeros(2 * n)
        self.last_end, self.previous_end, self.far_node, self.group, self.place = np.full(
            (5, 2 * n), -1, dtype=np.int32
        )
        for k in range(n):
            if key[k] >= 0:
                self.sizes[key[k]] += 1
            if response[k] >= 0:
                self.sizes[n + response[k]] += 1
            if key[k] >= 0 and response[k] >= 0:
                self._attach(k, key[k], n + response[k])
                self._attach(n + k, n + response[k], key[k])
        for node in range(2 * n):
            if self.sizes[node]:
                side = node >= n
                self.counts[MUC, side, 1] += self.sizes[node] - 1
                self.counts[B_CUBED, side, 1] += self.sizes[node]
                self.counts[CEAF_M, side, 1] += self.sizes[node]
                self.counts[CEAF_E, side, 1] += 1

    cdef void _attach(self, Py_ssize_t end, Py_ssize_t node, Py_ssize_t far_node) noexcept:
        self.previous_end[end], self.last_end[node] = self.last_end[node], end
        self.far_node[end] = far_node

    cdef void _place(self, Py_ssize_t node) noexcept:
        cdef Py_ssize_t side = node >= self.n
        if self.place[node] < 0:
            self.group[self.n_placed[0] + self.n_placed[1]] = node
            self.place[node] = self.n_placed[side]
            self.n_placed[side] += 1

    cdef Py_ssize_t count_group(
        self, Py_ssize_t root, Py_ssize_t[:, ::1] cells, double[:, ::1] similarities
    ) noexcept:
        """Count MUC and B-cubed in the root's group. List its cells for CEAF, and count those."""
        cdef Py_ssize_t node, other, end, side, at = 0, n_cells = 0
        cdef double common
        self.n_placed[0] = self.n_placed[1] = 0
        self._place(root)
        while at < self.n_placed[0] + self.n_placed[1]:
            node, at = self.group[at], at + 1
            side, end = node >= self.n, self.last_end[node]
            while end >= 0:
                self._place(self.far_node[end])
                self.shared[self.far_node[end]] += 1
                end = self.previous_end[end]
            end = self.last_end[node]
            while end >= 0:
                other, end = self.far_node[end], self.previous_end[end]
                common, self.shared[other] = self.shared[other], 0
                if not common:
                    continue
                self.counts[MUC, side, 0] += common - 1
                self.counts[B_CUBED, side, 0] += common * common / self.sizes[node]
                if side == 0:
                    cells[0, n_cells], cells[1, n_cells] = self.place[node], self.place[other]
                    similarities[0, n_cells] = common
                    similarities[1, n_cells] = 2 * common / (self.sizes[node] + self.sizes[other])
                    n_cells += 1
        return n_cells


def count_overlap(key, response, best_matching):
    """Compare two arrays of n cluster numbers below n, in which -1 marks an absent mention.

    `best_matching(n_rows, n_columns, cells, similarities)` is called for each group of clusters
    that overlap many to many, and returns its totals for CEAF-m and CEAF-e.

    Returns:
        An array [MUC, B-cubed, CEAF-m or CEAF-e; recall or precision; numerator or denominator].
    """
    counts = np.zeros((4, 2, 2))
    cells, similarities = np.empty((2, len(key)), dtype=np.intp), np.empty((2, len(key)))
    cdef Py_ssize_t[:, ::1] cell_view = cells
    cdef double[:, ::1] similarity = similarities
    cdef _Overlap graph = _Overlap(key, response, counts)
    cdef Py_ssize_t root, k, side, n_cells
    cdef double mentions, entities
    for root in range(graph.n):
        if graph.place[root] >= 0:
            continue
        n_cells = graph.count_group(root, cell_view, similarity)
        if min(graph.n_placed[0], graph.n_placed[1]) > 1:
            mentions, entities = best_matching(
                graph.n_placed[0], graph.n_placed[1], cells[:, :n_cells], similarities[:, :n_cells]
            )
        else:
            mentions = entities = 0
            for k in range(n_cells):
                mentions = max(mentions, similarity[0, k])
                entities = max(entities, similarity[1, k])
        for side in range(2):
            graph.counts[CEAF_M, side, 0] += mentions
            graph.counts[CEAF_E, side, 0] += entities
    return counts
