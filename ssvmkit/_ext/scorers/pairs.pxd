# What the oracles of the two clustering problems share: items, and features on their pairs.

from libc.stdint cimport int32_t

from ssvmkit._ext.oracle cimport Oracle
from ssvmkit._ext.rows cimport Matrix

cdef struct Example:
    Py_ssize_t n_items
    Py_ssize_t n_pairs
    const int32_t* edges  # two items per pair, the lower first; NULL for all pairs in pdist order
    const int32_t* kinds  # per pair: which of the example's distinct feature rows it has
    Py_ssize_t first_row
    Py_ssize_t n_kinds
    const int32_t* clusters  # the truth; NULL to predict


cdef class PairOracle(Oracle):
    cdef Example* examples
    cdef Matrix matrix
    cdef double wrong_link_cost
    cdef list arrays

    cdef const int32_t* _keep(self, array) except? NULL
    cdef void score_kinds(self, Py_ssize_t i, const double* w, double* scores) noexcept nogil
