"""Scoring feature rows where they lie: in a prediction, copying them would be most of the work."""

from libc.math cimport NAN
from libc.stdint cimport int32_t, uint8_t, uint32_t

from ssvmkit._ext.runtime.parallel cimport Job
from ssvmkit._ext.simd cimport dense_dot

import numpy as np

ctypedef fused Real:
    float
    double

cdef enum:
    ROWS_PER_BLOCK = 4096

cdef struct Block:
    Py_ssize_t first, end, n_entries
    const double* doubles
    const float* floats  # in place of doubles
    const int32_t* columns
    const int32_t* starts  # NULL if dense
    double* scores


cdef class _Scoring(Job):
    cdef Block* blocks
    cdef const double[::1] w

    cdef void run(self, Py_ssize_t index, void* scratch) noexcept nogil:
        cdef Block block = self.blocks[index]
        cdef const double* w = &self.w[0]
        cdef Py_ssize_t row, n = self.w.shape[0]
        for row in range(block.first, block.end):
            if block.starts == NULL:
                block.scores[row] = dense_dot(block.doubles + row * n, w, n)
            elif block.floats != NULL:
                block.scores[row] = _sparse_dot(&block, block.floats, row, w, n)
            else:
                block.scores[row] = _sparse_dot(&block, block.doubles, row, w, n)


cdef inline double _sparse_dot(
    const Block* block, const Real* values, Py_ssize_t row, const double* w, Py_ssize_t n
) noexcept nogil:
    cdef Py_ssize_t k, start = block.starts[row], end = block.starts[row + 1]
    cdef double total = 0
    if not 0 <= start <= end <= block.n_entries:
        return NAN
    for k in range(start, end):
        if <uint32_t>block.columns[k] >= n:
            return NAN
        total += values[k] * w[block.columns[k]]
    return total


cdef const void* _address(array, dtype) except? NULL:
    """Return where a contiguous array of this dtype lies, or NULL for any other array."""
    flags = array.flags
    if not (array.size and array.dtype == dtype and flags.c_contiguous and flags.aligned):
        return NULL
    cdef const uint8_t[::1] view = array.reshape(-1).view(np.uint8)
    return &view[0]


def row_scores(matrices, w, int n_threads):
    """Return `matrix @ w` for all the matrices end to end, or None if one has an unusual layout.

    Each is a 2-D array or CSR matrix. A malformed row scores NaN. Unlike with BLAS, equal rows
    always tie.
    """
    cdef Py_ssize_t first, size, n_blocks = 0, n_rows = sum([x.shape[0] for x in matrices])
    cdef double[::1] scores = np.empty(n_rows + 1)
    cdef uint8_t[::1] memory = np.empty(
        (len(matrices) + n_rows // ROWS_PER_BLOCK) * sizeof(Block), dtype=np.uint8
    )
    cdef _Scoring job = _Scoring(n_threads)
    job.blocks, job.w = <Block*>&memory[0], w
    cdef Block block = Block(0, 0, 0, NULL, NULL, NULL, NULL, &scores[0])
    for x in matrices:
        size, n_columns = x.shape
        if n_columns != len(w):
            raise ValueError(f"expected {n_columns} weights, got {len(w)}")
        if size and not _point_at(&block, x):
            return None
        for first in range(0, size, ROWS_PER_BLOCK):
            block.first, block.end = first, min(first + ROWS_PER_BLOCK, size)
            job.blocks[n_blocks] = block
            n_blocks += 1
        block.scores += size
    job.run_all(n_blocks)
    return np.asarray(scores)[:n_rows]


cdef bint _point_at(Block* block, x) except -1:
    """Return whether the matrix has a layout that a block can read."""
    if isinstance(x, np.ndarray):
        block.doubles, block.starts = <const double*>_address(x, np.float64), NULL
        return block.doubles != NULL
    block.n_entries = min(x.data.size, x.indices.size)
    block.doubles = <const double*>_address(x.data, np.float64)
    block.floats = <const float*>_address(x.data, np.float32)
    block.columns = <const int32_t*>_address(x.indices, np.int32)
    block.starts = <const int32_t*>_address(x.indptr, np.int32)
    cdef bint has_values = block.doubles != NULL or block.floats != NULL
    return has_values and block.columns != NULL and block.starts != NULL
