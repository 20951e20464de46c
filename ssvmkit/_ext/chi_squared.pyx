"""The chi-squared risk on histograms, which is 2 sum(alpha) - 4 sum_j g_j(p_j).

Here g_j(p) = sum_i alpha_i y_ij p / (y_ij + p) is the gain from putting mass p in bin j.
"""

from ssvmkit._ext.parallel cimport run_tasks

import numpy as np

cdef extern from "risk_sums.h" nogil:
    void add_bin_shares(
        double weight, const double* y, const double* p, Py_ssize_t n, double*, double*, double*
    ) noexcept
    void chi_squared_row(
        const double* bins, Py_ssize_t n_bins, Py_ssize_t n, const double* p, double* distances
    ) noexcept

cdef struct Job:
    const double* alpha
    const double* Y
    const double* P
    Py_ssize_t n
    Py_ssize_t n_bins
    double* terms


cdef void _row_terms(void* data, Py_ssize_t row, int thread) noexcept nogil:
    cdef Job* job = <Job*>data
    cdef Py_ssize_t i, j, n_bins = job.n_bins
    cdef const double* p = job.P + row * n_bins
    cdef const double* alpha = job.alpha + row * job.n
    cdef double* gain = job.terms + 3 * row * n_bins
    cdef double* slope = gain + n_bins
    for i in range(job.n):
        add_bin_shares(alpha[i], job.Y + i * n_bins, p, n_bins, gain, slope, slope + n_bins)
    for j in range(n_bins):
        gain[j] *= p[j]


def gain_terms(
    const double[:, ::1] alpha, const double[:, ::1] Y, const double[:, ::1] P, int n_threads
):
    """Return g, g' and -g'' / 2 at each row of P, in an array of shape (rows, 3, bins)."""
    if (alpha.shape[0], alpha.shape[1], Y.shape[1]) != (P.shape[0], Y.shape[0], P.shape[1]):
        raise ValueError("alpha must be (rows, n), Y (n, bins) and P (rows, bins)")
    terms = np.zeros((P.shape[0], 3, P.shape[1]))
    cdef double[:, :, ::1] view = terms
    cdef Job job
    if terms.size and Y.shape[0]:
        job = Job(&alpha[0, 0], &Y[0, 0], &P[0, 0], Y.shape[0], Y.shape[1], &view[0, 0, 0])
        run_tasks(_row_terms, &job, P.shape[0], n_threads)
    return terms


cdef struct TableJob:
    const double* A
    const double* bins  # B, transposed
    Py_ssize_t n
    Py_ssize_t n_bins
    double* table


cdef void _table_row(void* data, Py_ssize_t row, int thread) noexcept nogil:
    cdef TableJob* job = <TableJob*>data
    chi_squared_row(job.bins, job.n_bins, job.n, job.A + row * job.n_bins, job.table + row * job.n)


def chi_squared_table(A, B, int n_threads):
    """Return the distance between each row of A and each row of B."""
    if A.shape[1] != B.shape[1]:
        raise ValueError(f"the histograms have {A.shape[1]} and {B.shape[1]} bins")
    cdef const double[:, ::1] rows = np.ascontiguousarray(A, dtype=np.float64)
    cdef const double[:, ::1] bins = np.ascontiguousarray(B.T, dtype=np.float64)
    cdef double[:, ::1] table = np.zeros((len(A), len(B)))
    cdef TableJob job
    if A.size and B.size:
        job = TableJob(&rows[0, 0], &bins[0, 0], bins.shape[1], bins.shape[0], &table[0, 0])
        run_tasks(_table_row, &job, rows.shape[0], n_threads)
    return table.base
