"""Sequential minimal optimisation (SMO) of the cutting-plane dual: two multipliers at a time.

One new cut changes the solution little, so from the previous one this is often many times quicker
than an interior-point solve. Pairs are chosen by second-order gain (Fan, Chen and Lin 2005).
"""

from ssvmkit._ext.simd cimport dense_dot

import numpy as np

# Steps per cut, after which an interior-point solve would have been as quick.
cdef Py_ssize_t PATIENCE = 40


def solve_by_smo(
    const double[:, :] gram, const double[::1] losses, double[::1] multipliers, double C,
    double accuracy,
):
    """Work in place. Return whether the QP's duality gap is now at most `accuracy`."""
    cdef Py_ssize_t _, j, giver, taker, n = losses.shape[0]
    # The last entry is the cut that is 0 everywhere, which holds the rest of C.
    cdef double[:, ::1] state = np.zeros((3, n + 1))
    cdef double* weights = &state[0, 0]
    cdef double* values = &state[1, 0]  # of each cut, at the w that the weights imply
    cdef const double* origin = &state[2, 0]
    cdef const double* taker_row
    cdef const double* giver_row
    cdef double gap, lead, curvature, gain, best_gain, amount = 0
    weights[n] = C
    for j in range(n):
        weights[j] = multipliers[j]
        weights[n] = max(0, weights[n] - weights[j])
        values[j] = losses[j] - dense_dot(&gram[j, 0], &multipliers[0], n)

    for _ in range(PATIENCE * (n + 1)):
        taker = n
        for j in range(n):
            if values[j] > values[taker]:
                taker = j
        taker_row = &gram[taker, 0] if taker < n else origin
        giver, gap, best_gain = -1, 0, 0
        for j in range(n + 1):
            lead = values[taker] - values[j]
            if weights[j] > 0 and lead > 0:
                gap += weights[j] * lead
                curvature = taker_row[taker] + (gram[j, j] - 2 * taker_row[j] if j < n else 0)
                gain = lead * lead / max(curvature, 1e-300)
                if gain > best_gain:
                    giver, best_gain, amount = j, gain, min(weights[j], gain / lead)
        if gap <= accuracy or giver < 0:
            multipliers[:] = state[0, :n]
            return gap <= accuracy
        giver_row = &gram[giver, 0] if giver < n else origin
        weights[giver] -= amount
        weights[taker] += amount
        for j in range(n):
            values[j] -= amount * (taker_row[j] - giver_row[j])
    return False
