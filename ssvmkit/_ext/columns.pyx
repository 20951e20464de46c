"""Single passes over tall, narrow matrices of numbers, on whose short rows NumPy is slow."""

from ssvmkit._ext.simd cimport dense_dot

import numpy as np

cdef extern from "columns.h" nogil:
    void track_extremes(
        const double* Y, Py_ssize_t n_rows, Py_ssize_t n, double*, double*, double*, double*
    ) noexcept


def column_extremes(const double[:, ::1] Y):
    """Return four rows: each column's least, second least, second greatest and greatest value."""
    if Y.shape[0] < 2 or not Y.shape[1]:
        return np.repeat(Y, 4, axis=0)
    cdef double[:, ::1] found = np.outer([np.inf, np.inf, -np.inf, -np.inf], np.ones(Y.shape[1]))
    with nogil:
        track_extremes(
            &Y[0, 0], Y.shape[0], Y.shape[1], &found[0, 0], &found[1, 0], &found[2, 0], &found[3, 0]
        )
    return found.base


def centred_moments(const double[:, ::1] Y, const double[::1] centre):
    """Return for each row y: `y - centre`, then 1, then the squared length of `y - centre`."""
    cdef Py_ssize_t i, j, n = Y.shape[1]
    if centre.shape[0] != n:
        raise ValueError(f"each output must have {centre.shape[0]} entries, got {n}")
    cdef double[:, ::1] moments = np.empty((Y.shape[0], n + 2))
    cdef double* row
    with nogil:
        for i in range(Y.shape[0]):
            row = &moments[i, 0]
            for j in range(n):
                row[j] = Y[i, j] - centre[j]
            row[n] = 1
        for i in range(Y.shape[0]):
            moments[i, n + 1] = dense_dot(&moments[i, 0], &moments[i, 0], n)
    return moments.base
