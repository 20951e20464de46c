"""The edit distance between ordered trees (Zhang and Shasha, 1989).

A tree is its size and then, in postorder, each node's label, its leftmost leaf, and whether it
is a key root: the highest node with that leaf.
"""

from libc.stdint cimport int32_t

from ssvmkit._ext.runtime.parallel cimport Job

import numpy as np

cdef struct Tree:
    Py_ssize_t size
    const int32_t* labels
    const int32_t* leftmost
    const int32_t* is_key_root


cdef inline Tree _unpack(const int32_t* packed) noexcept nogil:
    cdef Py_ssize_t n = packed[0]
    return Tree(n, packed + 1, packed + 1 + n, packed + 1 + 2 * n)


cdef void _compare_forests(
    Tree* a, Tree* b, Py_ssize_t root_a, Py_ssize_t root_b, int32_t* forests, int32_t* subtrees
) noexcept nogil:
    """Compare all prefixes of two subtrees. Those that are trees themselves go in `subtrees`."""
    cdef Py_ssize_t start_a = a.leftmost[root_a], start_b = b.leftmost[root_b]
    cdef Py_ssize_t width = root_b - start_b + 2, i, j, column
    cdef int32_t* row = forests
    cdef int32_t* above
    cdef int32_t* before  # the row of the forest to the left of node i's subtree
    cdef int32_t* known
    cdef int32_t cost
    for column in range(width):
        row[column] = column
    for i in range(start_a, root_a + 1):
        above, row = row, row + width
        before = forests + (a.leftmost[i] - start_a) * width
        known = subtrees + i * b.size
        cost = row[0] = above[0] + 1
        for column in range(1, width):
            j = start_b + column - 1
            cost = min(cost, above[column]) + 1
            if a.leftmost[i] == start_a and b.leftmost[j] == start_b:
                cost = known[j] = min(cost, above[column - 1] + (a.labels[i] != b.labels[j]))
            else:
                cost = min(cost, before[b.leftmost[j] - start_b] + known[j])
            row[column] = cost


cdef class _Comparisons(Job):
    cdef const int32_t[::1] packed
    cdef const Py_ssize_t[::1] first, second  # where each pair's trees start
    cdef double[::1] result

    cdef void run(self, Py_ssize_t pair, void* scratch) noexcept nogil:
        cdef Tree a = _unpack(&self.packed[self.first[pair]])
        cdef Tree b = _unpack(&self.packed[self.second[pair]])
        cdef int32_t* subtrees = <int32_t*>scratch
        cdef Py_ssize_t i, j
        for i in range(a.size):
            if a.is_key_root[i]:
                for j in range(b.size):
                    if b.is_key_root[j]:
                        _compare_forests(&a, &b, i, j, subtrees + a.size * b.size, subtrees)
        self.result[pair] = subtrees[a.size * b.size - 1]


def compare_trees(packed, first, second, int n_threads):
    """Return the edit distance of each pair of trees, none of which is empty."""
    largest = int(max(packed[first].max(initial=0), packed[second].max(initial=0)))
    cdef _Comparisons job = _Comparisons(n_threads, 2 * sizeof(int32_t) * (largest + 1) ** 2)
    job.packed, job.first, job.second = packed, first, second
    job.result = result = np.empty(len(first))
    job.run_all(len(first))
    return result
