"""Dense rows as CSR, several times faster than SciPy's conversion through COO."""

from libc.stdint cimport int32_t, int64_t

import numpy as np
from scipy import sparse


def compress(const double[:, ::1] matrix, double largest_share=1):
    """Return the matrix as CSR, or None if more than this share of its entries are nonzero."""
    cdef Py_ssize_t row, column, n_rows = matrix.shape[0], n_columns = matrix.shape[1]
    cdef Py_ssize_t filled = 0, n_nonzero = 0
    with nogil:
        for row in range(n_rows):
            for column in range(n_columns):
                n_nonzero += matrix[row, column] != 0
    if n_nonzero > largest_share * n_rows * n_columns:
        return None
    data, indices = np.empty(n_nonzero + 1), np.empty(n_nonzero + 1, dtype=np.int32)
    indptr = np.zeros(n_rows + 1, dtype=np.int64)
    cdef double[::1] values = data
    cdef int32_t[::1] columns = indices
    cdef int64_t[::1] starts = indptr
    with nogil:
        for row in range(n_rows):
            for column in range(n_columns):  # A zero is written too, and then overwritten.
                values[filled], columns[filled] = matrix[row, column], column
                filled = min(filled + (matrix[row, column] != 0), n_nonzero)
            starts[row + 1] = filled
    if n_nonzero < 2**31:
        indptr = indptr.astype(np.int32)
    return sparse.csr_array((data[:filled], indices[:filled], indptr), (n_rows, n_columns))
