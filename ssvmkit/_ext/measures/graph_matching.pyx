"""Exact edit distance and largest common subgraph of small graphs, by branch and bound.

A graph is a label for each node, and a square table of edge labels. 0 marks what is absent.
"""

from libc.stdint cimport int32_t
from libc.stdlib cimport abs

from ssvmkit._ext.runtime.parallel cimport Job

import numpy as np

cdef enum:
    CAPACITY = 16
    UNBOUNDED = 1 << 20

MAX_NODES = CAPACITY

ctypedef int Table[CAPACITY][CAPACITY]

cdef struct Graph:
    int n_nodes
    int32_t labels[CAPACITY]
    int32_t edges[CAPACITY][CAPACITY]
    # Bit v of twins[u] says that swapping u and v changes nothing. Only one order is searched.
    int twins[CAPACITY]

cdef struct Search:
    Graph g
    Graph h
    bint directed
    int best
    int image[CAPACITY]


cdef bint _are_twins(Graph* graph, int n, int u, int v) noexcept nogil:
    cdef int w, swapped
    if graph.labels[u] != graph.labels[v]:
        return False
    for w in range(n):
        swapped = v if w == u else u if w == v else w
        if graph.edges[u][w] != graph.edges[v][swapped]:
            return False
        if graph.edges[w][u] != graph.edges[swapped][v]:
            return False
    return True


cdef void _unpack(const int32_t* packed, int size, Graph* graph) noexcept nogil:
    """Read a graph, and fill it up to `size` with absent nodes."""
    cdef int n = packed[0], u, v
    graph.n_nodes = n
    for u in range(size):
        graph.labels[u] = packed[1 + u] if u < n else 0
        for v in range(size):
            graph.edges[u][v] = packed[1 + n + u * n + v] if u < n and v < n else 0
    for u in range(size):
        graph.twins[u] = 0
        for v in range(size):
            graph.twins[u] |= _are_twins(graph, size, u, v) << v


cdef inline int _node_cost(Search* s, int u, int v) noexcept nogil:
    return (s.g.labels[u] != s.h.labels[v]) + (s.g.edges[u][u] != s.h.edges[v][v])


cdef inline int _edge_cost(Search* s, int u, int v, int a, int b) noexcept nogil:
    """Return the edits between u and a that are needed if u maps to v, and a to b."""
    return (s.g.edges[u][a] != s.h.edges[v][b]) + (
        s.directed and s.g.edges[a][u] != s.h.edges[b][v]
    )


cdef inline int _links(Graph* graph, bint directed, int u, int a) noexcept nogil:
    return (u != a) * ((graph.edges[u][a] != 0) + (directed and graph.edges[a][u] != 0))


cdef struct Rest:
    # The nodes that are not yet mapped: the first `size` of g, and `free` of h.
    int size
    int free[CAPACITY]
    # Their numbers of edges among themselves.
    int g_degree[CAPACITY]
    int h_degree[CAPACITY]
    # What mapping node i to free[j] costs, with its edges to the nodes that are mapped.
    Table cost


cdef int _bound(Rest* rest, int* extra) noexcept nogil:
    """Return twice a lower bound on mapping the rest, and its rise for each image of the last.

    A difference of degree costs half an edit, since an edge has two ends. Taking the least
    entry from each row, and then from each column, bounds the best assignment.
    """
    cdef int column[CAPACITY]
    cdef int n = rest.size, total = 0, least, i, j
    for j in range(n):
        column[j] = UNBOUNDED
    for i in range(n):
        least = UNBOUNDED
        for j in range(n):
            extra[j] = 2 * rest.cost[i][j] + abs(rest.g_degree[i] - rest.h_degree[j])
            least = min(least, extra[j])
        total += least
        for j in range(n):
            extra[j] -= least
            column[j] = min(column[j], extra[j])
    for j in range(n):
        total += column[j]
        extra[j] -= column[j]
    return total


cdef void _map_last(Search* s, Rest* rest, int image, Rest* after) noexcept nogil:
    cdef int last = rest.size - 1, b = rest.free[image], i, j, source
    after.size = last
    for j in range(last):
        source = last if j == image else j
        after.free[j] = rest.free[source]
        after.g_degree[j] = rest.g_degree[j] - _links(&s.g, s.directed, j, last)
        after.h_degree[j] = rest.h_degree[source] - _links(&s.h, s.directed, after.free[j], b)
        for i in range(last):
            after.cost[i][j] = rest.cost[i][source] + _edge_cost(s, i, after.free[j], last, b)


cdef void _skip_mirror_images(Search* s, Rest* rest, int* extra) noexcept nogil:
    """Keep the first free twin in h, and give twins in g their images in rising order."""
    cdef int last = rest.size - 1, free = 0, lowest = 0, u, j, b
    for j in range(rest.size):
        free |= 1 << rest.free[j]
    for u in range(rest.size, s.g.n_nodes):
        if s.g.twins[last] >> u & 1:
            lowest = max(lowest, s.image[u])
    for j in range(rest.size):
        b = rest.free[j]
        if b < lowest or s.h.twins[b] & free & ((1 << b) - 1):
            extra[j] = 4 * UNBOUNDED


cdef void _edit(Search* s, Rest* rest, int spent) noexcept nogil:
    cdef int extra[CAPACITY]
    cdef Rest after
    cdef int image, j, bound
    if rest.size == 0:
        s.best = min(s.best, spent)
        return
    bound = 2 * spent + _bound(rest, extra)
    _skip_mirror_images(s, rest, extra)
    while True:
        image = 0
        for j in range(rest.size):
            if extra[j] < extra[image]:
                image = j
        if (bound + extra[image] + 1) // 2 >= s.best:
            return
        extra[image] = 4 * UNBOUNDED
        s.image[rest.size - 1] = rest.free[image]
        _map_last(s, rest, image, &after)
        _edit(s, &after, spent + rest.cost[rest.size - 1][image])


cdef int _edit_distance(Search* s) noexcept nogil:
    # Relabelling never costs more than deleting and inserting. So it is enough to fill up the
    # smaller graph with absent nodes, and search the permutations.
    cdef Rest rest
    cdef int u, v
    rest.size = s.g.n_nodes
    for u in range(rest.size):
        rest.free[u] = u
        rest.g_degree[u] = rest.h_degree[u] = 0
        for v in range(rest.size):
            rest.g_degree[u] += _links(&s.g, s.directed, u, v)
            rest.h_degree[u] += _links(&s.h, s.directed, u, v)
            rest.cost[u][v] = _node_cost(s, u, v)
    s.best = UNBOUNDED
    _edit(s, &rest, 0)
    return s.best


cdef inline int _count_bits(int bits) noexcept nogil:
    bits -= (bits >> 1) & 0x5555
    bits = (bits & 0x3333) + ((bits >> 2) & 0x3333)
    bits = (bits + (bits >> 4)) & 0x0F0F
    return (bits + (bits >> 8)) & 0x1F


cdef void _grow(Search* s, int* images, int size) noexcept nogil:
    """Extend a common subgraph of `size` nodes. Bit v of images[u] says that u may map to v.

    Nodes have the same images or none in common, and each such class adds at most its smaller
    side (McCreesh, Prosser and Trimble, 2017).
    """
    cdef int after[CAPACITY]
    cdef int n = s.g.n_nodes, bound = size, seen = 0, fewest = UNBOUNDED, a = 0, b, u, v, rivals
    s.best = max(s.best, size)
    for u in range(n):
        if images[u] & ~seen:
            seen |= images[u]
            rivals = 0
            for v in range(u, n):
                rivals += images[v] == images[u]
            bound += min(rivals, _count_bits(images[u]))
            if max(rivals, _count_bits(images[u])) < fewest:
                fewest, a = max(rivals, _count_bits(images[u])), u
    if bound <= s.best:
        return
    for b in range(s.h.n_nodes):
        if images[a] >> b & 1 and not images[a] & s.h.twins[b] & ((1 << b) - 1) and bound > s.best:
            for u in range(n):
                after[u] = 0 if u == a else images[u] & ~(1 << b)
                if after[u]:
                    for v in range(s.h.n_nodes):
                        after[u] &= ~((_edge_cost(s, u, v, a, b) != 0) << v)
            _grow(s, after, size + 1)
    for u in range(n):
        if s.g.twins[a] >> u & 1:
            images[u] = 0
    _grow(s, images, size)


cdef int _common_nodes(Search* s) noexcept nogil:
    cdef int images[CAPACITY]
    cdef int u, v
    for u in range(s.g.n_nodes):
        images[u] = 0
        for v in range(s.h.n_nodes):
            images[u] |= (_node_cost(s, u, v) == 0) << v
    s.best = 0
    _grow(s, images, 0)
    return s.best


cdef class _Comparisons(Job):
    cdef const int32_t[::1] packed  # for each graph: its size, its labels, then its table
    cdef const Py_ssize_t[::1] first, second  # where each pair's graphs start
    cdef bint directed, common
    cdef double[::1] result

    cdef void run(self, Py_ssize_t pair, void* scratch) noexcept nogil:
        cdef const int32_t* larger = &self.packed[self.first[pair]]
        cdef const int32_t* smaller = &self.packed[self.second[pair]]
        cdef Search search
        if larger[0] < smaller[0]:
            larger, smaller = smaller, larger
        search.directed = self.directed
        if self.common:
            _unpack(smaller, smaller[0], &search.g)
            _unpack(larger, larger[0], &search.h)
            self.result[pair] = _common_nodes(&search)
        else:
            _unpack(larger, larger[0], &search.g)
            _unpack(smaller, larger[0], &search.h)
            self.result[pair] = _edit_distance(&search)


def compare_graphs(packed, first, second, bint directed, bint common, int n_threads):
    """Return each pair's edit distance or, if `common`, its largest common subgraph's size."""
    cdef _Comparisons job = _Comparisons(n_threads)
    job.packed, job.first, job.second = packed, first, second
    job.directed, job.common = directed, common
    job.result = result = np.empty(len(first))
    job.run_all(len(first))
    return result
