"""Viterbi's algorithm, and the oracle of a chain."""

cimport cython
from libc.stdint cimport int32_t
from libc.string cimport memcpy

from ssvmkit._ext.labelling cimport LabellingOracle
from ssvmkit._ext.lanes cimport add_best, best_label, top_label
from ssvmkit._ext.sink cimport Sink, sink_entry


cdef void viterbi(
    Py_ssize_t length, Py_ssize_t n, const double* scores, const double* transitions,
    double* best, int32_t* path,
) noexcept nogil:
    """Write the best path. best[t, a] becomes the best score of a prefix that ends in a at t."""
    cdef Py_ssize_t t
    if length == 0:
        return
    memcpy(best, scores, n * sizeof(double))
    for t in range(1, length):
        add_best(n, best + (t - 1) * n, transitions, scores + t * n, best + t * n)
    # Finding one predecessor per token again is cheaper than storing all n of them.
    path[length - 1] = top_label(n, best + (length - 1) * n)
    for t in range(length - 2, -1, -1):
        path[t] = best_label(n, best + t * n, transitions + path[t + 1], n)


@cython.final
cdef class ChainOracle(LabellingOracle):
    def __init__(self, tokens, sizes, state_labels, truth):
        n = len(state_labels)
        super().__init__(tokens, sizes, state_labels, truth, n * n, 8 * n * int(sizes.max()))

    cdef void search(
        self, Py_ssize_t i, const double* w, double* scores, int32_t* code, void* scratch
    ) noexcept nogil:
        cdef Py_ssize_t length = self.starts[i + 1] - self.starts[i]
        viterbi(length, self.n_states, scores, w + self.pair_offset, <double*>scratch, code)

    cdef void list_pairs(
        self, Py_ssize_t i, const int32_t* code, const int32_t* other, double scale, Sink* sink
    ) noexcept nogil:
        cdef Py_ssize_t t, n = self.n_states
        for t in range(1, self.starts[i + 1] - self.starts[i]):
            if other != NULL:
                if code[t - 1] == other[t - 1] and code[t] == other[t]:
                    continue
                sink_entry(sink, self.pair_offset + other[t - 1] * n + other[t], -scale)
            sink_entry(sink, self.pair_offset + code[t - 1] * n + code[t], scale)
