"""Rows of weights times a matrix of targets, on our own threads.

BLAS's threads would keep spinning in the way of the decoder that comes next, and SciPy's sparse
product transposes all the weights first.
"""

from libc.stddef cimport ptrdiff_t
from libc.string cimport memset
from scipy.linalg.cython_blas cimport dgemm

from ssvmkit._ext.parallel cimport run_tasks

import numpy as np

cdef extern from "products.h" nogil:
    void add_eight_products(
        const double* alpha, ptrdiff_t n_rows, ptrdiff_t n, const ptrdiff_t* starts,
        const ptrdiff_t* columns, const double* values, double* sums,
    ) noexcept

cdef enum:
    ROWS_PER_TASK = 64

cdef struct Job:
    const double* alpha
    Py_ssize_t n_rows
    Py_ssize_t n
    Py_ssize_t n_columns
    const double* values
    double* product
    # Sparse only
    const ptrdiff_t* starts
    const ptrdiff_t* columns
    double* scratch


cdef void _dense_rows(void* data, Py_ssize_t task, int thread) noexcept nogil:
    cdef Job* job = <Job*>data
    cdef Py_ssize_t first = task * ROWS_PER_TASK
    cdef int n_rows = min(ROWS_PER_TASK, job.n_rows - first), n = job.n, width = job.n_columns
    cdef double one = 1, zero = 0
    dgemm(  # BLAS sees each matrix transposed
        b"N", b"N", &width, &n_rows, &n, &one, <double*>job.values, &width,
        <double*>job.alpha + first * n, &n, &zero, job.product + first * width, &width,
    )


cdef void _sparse_rows(void* data, Py_ssize_t task, int thread) noexcept nogil:
    cdef Job* job = <Job*>data
    cdef Py_ssize_t first, row, j, width = job.n_columns
    cdef Py_ssize_t end = min((task + 1) * ROWS_PER_TASK, job.n_rows)
    cdef double* sums = job.scratch + thread * 8 * width
    for first in range(task * ROWS_PER_TASK, end, 8):
        memset(sums, 0, 8 * width * sizeof(double))
        add_eight_products(
            job.alpha + first * job.n, end - first, job.n, job.starts, job.columns, job.values, sums
        )
        for row in range(min(8, end - first)):
            for j in range(width):
                job.product[(first + row) * width + j] = sums[8 * j + row]


def weighted_sums(alpha, targets, int n_threads):
    """Return `alpha @ targets` in C order, for dense or well-formed sparse targets."""
    if alpha.shape[1] != targets.shape[0]:
        raise ValueError(f"cannot multiply shapes {alpha.shape} and {targets.shape}")
    is_dense = not hasattr(targets, "tocsr")
    is_usual = alpha.flags.c_contiguous and alpha.size and 0 < targets.size < 2**31
    if is_dense:  # BLAS packs the targets anew for each task, which pays only if they are small
        is_usual = is_usual and len(alpha) > ROWS_PER_TASK and targets.size <= 2**17
    else:  # the loop does the work of eight rows, however few there are
        is_usual = is_usual and len(alpha) >= 4
    if not is_usual:
        return np.ascontiguousarray(alpha @ targets)
    cdef const double[:, ::1] weights = alpha
    cdef double[:, ::1] product = np.empty((weights.shape[0], targets.shape[1]))
    cdef const double[::1] values
    cdef const ptrdiff_t[::1] starts, columns
    cdef double[::1] scratch
    cdef Py_ssize_t n_tasks = 1 + (weights.shape[0] - 1) // ROWS_PER_TASK
    cdef Job job
    job.alpha, job.n_rows, job.n = &weights[0, 0], weights.shape[0], weights.shape[1]
    job.product, job.n_columns = &product[0, 0], product.shape[1]
    if is_dense:
        values = np.ascontiguousarray(targets, dtype=np.float64).ravel()
        job.values = &values[0]
        run_tasks(_dense_rows, &job, n_tasks, n_threads)
        return product.base
    targets = targets.tocsr()
    values = np.ascontiguousarray(targets.data, dtype=np.float64)
    starts, columns = targets.indptr.astype(np.intp), targets.indices.astype(np.intp)
    n_threads = min(n_threads, n_tasks)
    scratch = np.empty(8 * (n_threads * job.n_columns + 1))
    job.values, job.starts, job.columns = &values[0], &starts[0], &columns[0]
    job.scratch = &scratch[-(<size_t>&scratch[0] // 8) % 8]  # each eight on one cache line
    run_tasks(_sparse_rows, &job, n_tasks, n_threads)
    return product.base
