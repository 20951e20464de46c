"""Scoring feature rows where they lie: in a prediction, copying them would be most of the work."""

from libc.math cimport NAN
from libc.stdint cimport int32_t, uint8_t, uint32_t

from ssvmkit._ext.parallel cimport run_tasks
from ssvmkit._ext.simd cimport dense_dot

import numpy as np

ctypedef fused Real:
    float
    double

cdef struct Block:
    Py_ssize_t n_rows, n_columns, n_entries
    const double* doubles
    const float* floats  # in place of doubles
    const int32_t* columns
    const int32_t* starts  # NULL if dense
    const double* w
    double* scores


cdef inline double _sparse_dot(
    const Block* block, const Real* values, Py_ssize_t row
) noexcept nogil:
    cdef Py_ssize_t k, start = block.starts[row], end = block.starts[row + 1]
    cdef double total = 0
    if not 0 <= start <= end <= block.n_entries:
        return NAN
    for k in range(start, end):
        if <uint32_t>block.columns[k] >= block.n_columns:
            return NAN
        total += values[k] * block.w[block.columns[k]]
    return total


cdef void _score_block(void* blocks, Py_ssize_t task, int thread) noexcept nogil:
    cdef Block block = (<Block*>blocks)[task]
    cdef Py_ssize_t row, n = block.n_columns
    for row in range(block.n_rows):
        if block.starts == NULL:
            block.scores[row] = dense_dot(block.doubles + row * n, block.w, n)
        elif block.floats != NULL:
            block.scores[row] = _sparse_dot(&block, block.floats, row)
        else:
            block.scores[row] = _sparse_dot(&block, block.doubles, row)


cdef const void* _address(array, dtype) except? NULL:
    """Return where a contiguous array of this dtype lies, or NULL for any other array."""
    flags = array.flags
    if not (array.size and array.dtype == dtype and flags.c_contiguous and flags.aligned):
        return NULL
    cdef const uint8_t[::1] view = array.reshape(-1).view(np.uint8)
    return &view[0]


def row_scores(matrices, const double[::1] w, int n_threads):
    """Return `matrix @ w` for all the matrices end to end, or None if one has an unusual layout.

    Each is a 2-D array or CSR matrix with a column per weight. A malformed row scores NaN.
    """
    cdef double[::1] scores = np.empty(sum([x.shape[0] for x in matrices]) + 1)
    cdef uint8_t[::1] memory = np.zeros(len(matrices) * sizeof(Block), dtype=np.uint8)
    cdef Block* block = <Block*>&memory[0]
    cdef Py_ssize_t n_rows = 0
    for x in matrices:
        block.n_rows, block.n_columns = x.shape
        block.w, block.scores = &w[0], &scores[n_rows]
        if isinstance(x, np.ndarray):
            block.doubles = <const double*>_address(x, np.float64)
            is_usual = block.doubles != NULL
        else:
            block.n_entries = min(x.data.size, x.indices.size)
            block.doubles = <const double*>_address(x.data, np.float64)
            block.floats = <const float*>_address(x.data, np.float32)
            block.columns = <const int32_t*>_address(x.indices, np.int32)
            block.starts = <const int32_t*>_address(x.indptr, np.int32)
            is_usual = block.doubles != NULL or block.floats != NULL
            is_usual = is_usual and block.columns != NULL and block.starts != NULL
            is_usual = is_usual and x.indptr.size > block.n_rows
        if block.n_columns != w.shape[0] or (block.n_rows and not is_usual):
            return None
        n_rows += block.n_rows
        block += 1
    run_tasks(_score_block, &memory[0], len(matrices), n_threads)
    return np.asarray(scores)[:n_rows]
