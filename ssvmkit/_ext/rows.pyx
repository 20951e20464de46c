"""Feature rows, dense or CSR, for the kernels."""

import numpy as np


cdef class Matrix:
    """Keeps alive the validated float64 array or CSR matrix that its `rows` point into."""

    def __init__(self, matrix):
        cdef const double[::1] values
        cdef const int32_t[::1] columns
        cdef const int64_t[::1] starts
        self.rows = Rows(matrix.shape[0], matrix.shape[1], NULL, NULL, NULL)
        if isinstance(matrix, np.ndarray):
            values = np.ascontiguousarray(matrix).reshape(-1)
            self.rows.values = &values[0] if values.shape[0] else NULL
            self.arrays = values
            return
        values = np.ascontiguousarray(matrix.data)
        columns = np.ascontiguousarray(matrix.indices, dtype=np.int32)
        starts = np.ascontiguousarray(matrix.indptr, dtype=np.int64)
        self.rows.starts = &starts[0]
        self.rows.columns = &columns[0] if columns.shape[0] else NULL
        self.arrays = [columns, starts]
        if (matrix.data != 1).any():
            self.rows.values = &values[0]
            self.arrays.append(values)
