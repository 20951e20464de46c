# Correlation clustering: a partition with a high sum of scores over the pairs that it joins.
# `scores` is a symmetric n x n matrix with a zero diagonal. Clusters are numbered from 0, in
# order of their first item. The problem is NP-hard; each search takes O(n^2) time.

from libc.stdint cimport int32_t

cdef Py_ssize_t clustering_scratch_bytes(Py_ssize_t n) noexcept nogil

# Keep the best of a few local searches. One begins by merging singletons greedily. The others
# begin by moving items: out of the clusters `start`, unless that is NULL, or out of singletons.
cdef void best_clustering(
    Py_ssize_t n, const double* scores, const int32_t* start, int32_t* clusters, void* scratch
) noexcept nogil

# Pairs wrongly apart, plus wrong_link_cost for each pair wrongly together. Takes O(n) time.
cdef double pair_errors(
    Py_ssize_t n, const int32_t* truth, const int32_t* clusters, double wrong_link_cost,
    int32_t* scratch,  # 3 n entries
) noexcept nogil
