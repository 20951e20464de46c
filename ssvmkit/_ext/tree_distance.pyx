"""The edit distance between ordered trees (Zhang and Shasha, 1989).

A tree is its size and then, in postorder, each node's label, its leftmost leaf, and whether it
is a key root: the highest node with that leaf.
"""

from libc.stdint cimport int32_t

from ssvmkit._ext.parallel cimport run_tasks

import numpy as np

cdef struct Tree:
    Py_ssize_t size
    const int32_t* labels
    const int32_t* leftmost
    const int32_t* is_key_root

cdef struct Job:
    const int32_t* packed
    const Py_ssize_t* offsets
    const Py_ssize_t* first
    const Py_ssize_t* second
    int32_t* scratch
    Py_ssize_t table_size
    double* result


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


cdef void _compare(void* address, Py_ssize_t pair, int thread) noexcept nogil:
    cdef Job* job = <Job*>address
    cdef Tree a = _unpack(job.packed + job.offsets[job.first[pair]])
    cdef Tree b = _unpack(job.packed + job.offsets[job.second[pair]])
    cdef int32_t* forests = job.scratch + 2 * thread * job.table_size
    cdef int32_t* subtrees = forests + job.table_size
    cdef Py_ssize_t i, j
    for i in range(a.size):
        if a.is_key_root[i]:
            for j in range(b.size):
                if b.is_key_root[j]:
                    _compare_forests(&a, &b, i, j, forests, subtrees)
    job.result[pair] = subtrees[a.size * b.size - 1]


def compare_trees(
    const int32_t[::1] packed,
    const Py_ssize_t[::1] offsets,
    const Py_ssize_t[::1] first,
    const Py_ssize_t[::1] second,
    int n_threads,
):
    """Return the edit distance of each pair of trees, none of which is empty."""
    cdef double[::1] result = np.empty(first.shape[0])
    if not first.shape[0]:
        return result.base
    cdef Py_ssize_t largest = 0, tree
    for tree in range(offsets.shape[0]):
        largest = max(largest, packed[offsets[tree]])
    cdef Py_ssize_t table_size = (largest + 1) * (largest + 1) + 16
    cdef int32_t[::1] scratch = np.empty(2 * n_threads * table_size, dtype=np.int32)
    cdef Job job = Job(
        &packed[0], &offsets[0], &first[0], &second[0], &scratch[0], table_size, &result[0]
    )
    run_tasks(_compare, &job, first.shape[0], n_threads)
    return result.base
