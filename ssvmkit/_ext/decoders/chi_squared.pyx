"""The chi-squared risk on histograms, which is 2 sum(alpha) - 4 sum_j g_j(p_j).

Here g_j(p) = sum_i alpha_i y_ij p / (y_ij + p) is the gain from putting mass p in bin j.
"""

from ssvmkit._ext.runtime.parallel cimport Job

import numpy as np

cdef extern from "risk_sums.h" nogil:
    void add_bin_shares(
        double weight, const double* y, const double* p, Py_ssize_t n, double*, double*, double*
    ) noexcept
    void chi_squared_row(
        const double* bins, Py_ssize_t n_bins, Py_ssize_t n, const double* p, double* distances
    ) noexcept


cdef class _Gains(Job):
    cdef const double[:, ::1] alpha, Y, P
    cdef double[:, :, ::1] terms

    cdef void run(self, Py_ssize_t row, void* scratch) noexcept nogil:
        cdef Py_ssize_t i, j, n_bins = self.P.shape[1]
        cdef const double* p = &self.P[row, 0]
        cdef double* gain = &self.terms[row, 0, 0]
        cdef double* slope = gain + n_bins
        for i in range(self.Y.shape[0]):
            weight = self.alpha[row, i]
            add_bin_shares(weight, &self.Y[i, 0], p, n_bins, gain, slope, slope + n_bins)
        for j in range(n_bins):
            gain[j] *= p[j]


def gain_terms(alpha, Y, P, int n_threads):
    """Return g, g' and -g'' / 2 at each row of P, in an array of shape (rows, 3, bins)."""
    if alpha.shape != (len(P), len(Y)) or Y.shape[1] != P.shape[1]:
        raise ValueError("alpha must be (rows, n), Y (n, bins) and P (rows, bins)")
    cdef _Gains job = _Gains(n_threads)
    job.alpha, job.Y, job.P = alpha, Y, P
    job.terms = terms = np.zeros((len(P), 3, P.shape[1]))
    job.run_all(len(P))
    return terms


cdef class _Table(Job):
    cdef const double[:, ::1] A, bins
    cdef double[:, ::1] table

    cdef void run(self, Py_ssize_t row, void* scratch) noexcept nogil:
        cdef Py_ssize_t n_bins = self.bins.shape[0], n = self.bins.shape[1]
        chi_squared_row(&self.bins[0, 0], n_bins, n, &self.A[row, 0], &self.table[row, 0])


def chi_squared_table(A, B, int n_threads):
    """Return the distance between each row of A and each row of B."""
    if A.shape[1] != B.shape[1]:
        raise ValueError(f"the histograms have {A.shape[1]} and {B.shape[1]} bins")
    cdef _Table job = _Table(n_threads)
    job.A = np.ascontiguousarray(A, dtype=np.float64)
    job.bins = np.ascontiguousarray(B.T, dtype=np.float64)
    job.table = table = np.zeros((len(A), len(B)))
    job.run_all(len(A) if B.size else 0)
    return table
