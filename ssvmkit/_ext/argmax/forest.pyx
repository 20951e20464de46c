"""Maximum spanning forests, by Boruvka's algorithm: O(links log items), with no sorting."""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t

from ssvmkit._ext.scorers.pairs cimport Example, PairOracle
from ssvmkit._ext.sink cimport Sink, sink_row

import numpy as np

cdef struct Offer:
    double score
    Py_ssize_t link


cdef Py_ssize_t forest_scratch_bytes(Py_ssize_t n_items) noexcept nogil:
    return n_items * sizeof(Offer)


cdef inline int32_t _root(int32_t* parent, int32_t item) noexcept nogil:
    while parent[item] != item:
        parent[item] = parent[parent[item]]
        item = parent[item]
    return item


cdef Py_ssize_t maximum_forest(
    Py_ssize_t n_items, Link* links, Py_ssize_t n_links, int32_t* chosen, int32_t* clusters,
    void* scratch,
) noexcept nogil:
    cdef Offer* best = <Offer*>scratch
    cdef int32_t* parent = clusters  # a tree's root is its lowest item
    cdef Py_ssize_t k, n_kept, n_chosen = 0, n_before = -1
    cdef int32_t item, a, b, n_trees = 0
    cdef Link* link
    for item in range(n_items):
        parent[item] = item

    while n_chosen > n_before:
        # Each tree takes its best link to another. Ties go to the earlier link on both sides.
        n_before, n_kept = n_chosen, 0
        for item in range(n_items):
            parent[item] = parent[parent[item]]
            best[item] = Offer(-INFINITY, -1)
        for k in range(n_links):
            link = links + k
            a, b = parent[link.first], parent[link.second]
            if a == b:
                continue
            if link.score > best[a].score:
                best[a] = Offer(link.score, n_kept)
            if link.score > best[b].score:
                best[b] = Offer(link.score, n_kept)
            links[n_kept] = link[0]
            n_kept += 1
        n_links = n_kept
        for item in range(n_items):
            if best[item].link < 0:
                continue
            link = links + best[item].link
            a, b = _root(parent, link.first), _root(parent, link.second)
            if a != b:
                parent[max(a, b)] = min(a, b)
                chosen[3 * n_chosen] = link.first
                chosen[3 * n_chosen + 1] = link.second
                chosen[3 * n_chosen + 2] = link.pair
                n_chosen += 1

    for item in range(n_items):
        if parent[item] == item:
            clusters[item] = n_trees
            n_trees += 1
        else:
            clusters[item] = clusters[parent[item]]
    return n_chosen


cdef enum Search:
    PREDICT
    PREDICT_WITH_LOSS
    COMPLETE


cdef inline bint _wanted(
    Search search, double* score, const int32_t* truth, int32_t a, int32_t b, double cost
) noexcept nogil:
    """Whether the best forest may use the link (a, b). Adds the link's loss to its score."""
    if search == COMPLETE:
        return truth[a] == truth[b]
    if search == PREDICT_WITH_LOSS:
        if score[0] <= -cost:
            return False
        score[0] += -1 if truth[a] == truth[b] else cost
    return score[0] > 0


cdef inline Py_ssize_t _list_links(
    Search search, Example x, const double* scores, double cost, Link* links
) noexcept nogil:
    cdef Py_ssize_t n_links = 0
    cdef int32_t a, b, pair = 0
    cdef double score
    if x.edges != NULL:
        for pair in range(x.n_pairs):
            a, b = x.edges[2 * <Py_ssize_t>pair], x.edges[2 * <Py_ssize_t>pair + 1]
            score = scores[x.kinds[pair]]
            if _wanted(search, &score, x.clusters, a, b, cost):
                links[n_links] = Link(score, a, b, pair)
                n_links += 1
        return n_links
    for a in range(x.n_items):
        for b in range(a + 1, x.n_items):
            score = scores[x.kinds[pair]]
            if _wanted(search, &score, x.clusters, a, b, cost):
                links[n_links] = Link(score, a, b, pair)
                n_links += 1
            pair += 1
    return n_links


@cython.final
cdef class ForestOracle(PairOracle):
    """A code has m cluster numbers, then m rows (first, second, pair), of -1 past the last link."""

    def __init__(self, X, y, wrong_link_cost):
        scratch_bytes = max([
            8 * n_kinds + sizeof(Link) * len(kinds) + forest_scratch_bytes(n_items)
            for n_kinds, kinds, n_items in zip(X.distinct.sizes, X.distinct.kinds, X.n_items)
        ])
        sizes = 4 * np.array(X.n_items)
        true_codes = None if y is None else np.full(sizes.sum(), -1)
        super().__init__(X, y, wrong_link_cost, sizes, true_codes, scratch_bytes)
        if y is not None:
            for start, clusters in zip(self.code_starts, y):
                self.true_codes[start:start + len(clusters)] = clusters

    cdef void _search(
        self, Search search, Py_ssize_t i, const double* w, int32_t* code, void* scratch
    ) noexcept nogil:
        cdef Example x = self.examples[i]
        cdef double* scores = <double*>scratch
        cdef Link* links = <Link*>(scores + x.n_kinds)
        cdef int32_t* chosen = code + x.n_items
        self.score_kinds(i, w, scores)
        cdef Py_ssize_t k, n = _list_links(search, x, scores, self.wrong_link_cost, links)
        n = maximum_forest(x.n_items, links, n, chosen, code, links + x.n_pairs)
        for k in range(3 * n, 3 * x.n_items):
            chosen[k] = -1

    cdef void argmax(
        self, Py_ssize_t i, const double* w, bint add_loss, int32_t* code, void* scratch
    ) noexcept nogil:
        self._search(PREDICT_WITH_LOSS if add_loss else PREDICT, i, w, code, scratch)

    cdef void complete(
        self, Py_ssize_t i, const double* w, int32_t* code, void* scratch
    ) noexcept nogil:
        self._search(COMPLETE, i, w, code, scratch)

    cdef double loss(self, Py_ssize_t i, const int32_t* code, void* scratch) noexcept nogil:
        cdef Example x = self.examples[i]
        return _loss(x.n_items, x.clusters, code + x.n_items, x.n_items, 3, self.wrong_link_cost)

    cdef void features(
        self, Py_ssize_t i, const int32_t* code, double scale, Sink* sink, void* scratch
    ) noexcept nogil:
        cdef Example x = self.examples[i]
        cdef Py_ssize_t k
        for k in range(x.n_items):
            pair = code[x.n_items + 3 * k + 2]
            if pair >= 0:
                sink_row(sink, 0, &self.matrix.rows, x.first_row + x.kinds[pair], scale)


cdef double _loss(
    Py_ssize_t n_items, const int32_t* truth, const int32_t* links, Py_ssize_t n_rows,
    Py_ssize_t row_width, double wrong_link_cost,
) noexcept nogil:
    cdef Py_ssize_t k, n_clusters = 0, n_right = 0, n_wrong = 0
    for k in range(n_items):
        n_clusters = max(n_clusters, truth[k] + 1)
    for k in range(n_rows):
        if links[row_width * k] < 0:
            break
        if truth[links[row_width * k]] == truth[links[row_width * k + 1]]:
            n_right += 1
        else:
            n_wrong += 1
    return n_items - n_clusters - n_right + wrong_link_cost * n_wrong


def forest_loss(const int32_t[::1] truth, const int32_t[:, ::1] links, double wrong_link_cost):
    """Return the loss of valid links, given true clusters that are numbered from 0 without gaps."""
    if not truth.shape[0]:
        return 0.0
    cdef const int32_t* rows = &links[0, 0] if links.shape[0] else NULL
    return _loss(truth.shape[0], &truth[0], rows, links.shape[0], 2, wrong_link_cost)


def spanning_forest(Py_ssize_t n_items, const int32_t[:, ::1] edges, const double[::1] scores):
    """Return the cluster of each item, and which of the valid edges form the best forest."""
    cdef Py_ssize_t k, n = edges.shape[0]
    cdef unsigned char[::1] scratch = np.empty(
        (n + 1) * sizeof(Link) + forest_scratch_bytes(n_items), dtype=np.uint8
    )
    cdef int32_t[:, ::1] chosen = np.empty((n_items + 1, 3), dtype=np.int32)
    cdef int32_t[::1] clusters = np.empty(n_items + 1, dtype=np.int32)
    cdef Link* links = <Link*>&scratch[0]
    with nogil:
        for k in range(n):
            links[k] = Link(scores[k], edges[k, 0], edges[k, 1], k)
        n = maximum_forest(n_items, links, n, &chosen[0, 0], &clusters[0], links + n)
    return np.asarray(clusters)[:n_items], np.asarray(chosen)[:n, 2]
