"""The base of the oracles whose examples are items with features on their pairs."""

from libc.stdint cimport uint8_t

from ssvmkit._ext.rows cimport row_dot

import numpy as np


cdef class PairOracle(Oracle):
    def __init__(self, X, y, double wrong_link_cost, code_sizes, true_codes, scratch_bytes):
        """Take a checked `PairStack`, and None or the int32 cluster numbers of each example."""
        super().__init__(X.n_features, code_sizes, true_codes, scratch_bytes)
        cdef uint8_t[::1] memory = np.zeros(len(X) * sizeof(Example), dtype=np.uint8)
        self.examples = <Example*>&memory[0]
        self.arrays = [memory]
        _, self.matrix, sizes, kinds = X.distinct
        self.wrong_link_cost = wrong_link_cost
        first_row = 0
        for i in range(len(X)):
            self.examples[i] = Example(
                n_items=X.n_items[i],
                n_pairs=len(kinds[i]),
                edges=self._keep(X.edges[i]),
                kinds=self._keep(kinds[i]),
                first_row=first_row,
                n_kinds=sizes[i],
                clusters=self._keep(None if y is None else y[i]),
            )
            first_row += sizes[i]

    cdef const int32_t* _keep(self, array) except? NULL:
        """Return an array's address, which stays valid, and is NULL only for None."""
        if array is None:
            return NULL
        cdef const int32_t[::1] view = array.ravel() if array.size else np.zeros(1, np.int32)
        self.arrays.append(view)
        return &view[0]

    cdef void score_kinds(self, Py_ssize_t i, const double* w, double* scores) noexcept nogil:
        cdef Py_ssize_t kind, first_row = self.examples[i].first_row
        for kind in range(self.examples[i].n_kinds):
            scores[kind] = row_dot(&self.matrix.rows, first_row + kind, w)
