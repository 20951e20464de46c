# What chains and graphs share. A code is one state per node, and each state belongs to one label.
# Node v of example i is row starts[i] + v. The weights begin with a (columns, states) table.

from libc.stdint cimport int32_t

from ssvmkit._ext.oracle cimport Oracle
from ssvmkit._ext.rows cimport Matrix
from ssvmkit._ext.sink cimport Sink


cdef class LabellingOracle(Oracle):
    cdef Matrix nodes
    cdef Py_ssize_t n_states
    cdef Py_ssize_t pair_offset  # where the weights of pairs of states begin
    cdef const int32_t[::1] state_labels  # in rising order
    cdef const Py_ssize_t[::1] first_states  # of each label
    cdef const int32_t[::1] labels  # the true label of each node; negative if training lacked it
    cdef const double[::1] costs  # the loss for getting each node wrong

    # For subclasses: write the best states, given the (nodes, states) scores, which it may change.
    cdef void search(
        self, Py_ssize_t i, const double* w, double* scores, int32_t* code, void* scratch
    ) noexcept nogil

    # For subclasses: list the pair features of `code`, less those of `other` unless it is NULL.
    cdef void list_pairs(
        self, Py_ssize_t i, const int32_t* code, const int32_t* other, double scale, Sink* sink
    ) noexcept nogil

    cdef double* score_nodes(self, Py_ssize_t i, const double* w, void* scratch) noexcept nogil
