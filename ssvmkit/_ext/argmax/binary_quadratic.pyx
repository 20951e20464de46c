"""The best 0/1 vector under a quadratic score.

Variables whose best value does not depend on the others are settled first, which is usually most
of them. The rest are enumerated if they are few, and otherwise found by tabu search.
"""

from libc.math cimport INFINITY

from ssvmkit._ext.simd cimport dense_add

cdef enum:
    OPEN = -1
    FLIPS_PER_VARIABLE = 4  # tabu search ends after this many without a new best


cdef Py_ssize_t binary_quadratic_bytes(Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t n_subsets = 1 << min(n, <Py_ssize_t>MAX_ENUMERATED)
    return (2 * n + n_subsets) * sizeof(double) + 3 * n * sizeof(int32_t)


cdef void best_binary_vector(
    Py_ssize_t n, double* gains, const double* couplings, int32_t* y, void* scratch
) noexcept nogil:
    cdef double* bounds = <double*>scratch
    cdef double* tables = bounds + 2 * n
    cdef int32_t* unsettled = <int32_t*>(tables + (1 << min(n, <Py_ssize_t>MAX_ENUMERATED)))
    cdef Py_ssize_t j, m = 0
    _settle(n, gains, couplings, y, bounds, bounds + n)
    for j in range(n):
        if y[j] == OPEN:
            unsettled[m] = j
            m += 1
    if m <= MAX_ENUMERATED:
        _enumerate(n, gains, couplings, m, unsettled, y, tables)
    else:
        _tabu_search(n, gains, couplings, m, unsettled, y, unsettled + n, unsettled + 2 * n)


cdef void _settle(
    Py_ssize_t n, double* gains, const double* couplings, int32_t* y, double* most, double* least
) noexcept nogil:
    """Set what can be set, and add its couplings to the gains. Leave the rest OPEN."""
    cdef Py_ssize_t j, k
    cdef const double* row
    cdef bint changed = True
    for j in range(n):
        y[j], most[j], least[j] = OPEN, 0, 0  # what the open variables can add to gains[j]
    for j in range(n):
        row = couplings + j * n
        for k in range(n):
            most[k] += max(row[k], 0.0)
            least[k] += min(row[k], 0.0)
    while changed:
        changed = False
        for j in range(n):
            if y[j] == OPEN and (gains[j] + most[j] <= 0 or gains[j] + least[j] > 0):
                y[j], changed = gains[j] + most[j] > 0, True
                row = couplings + j * n
                for k in range(n):
                    most[k] -= max(row[k], 0.0)
                    least[k] -= min(row[k], 0.0)
                    gains[k] += y[j] * row[k]


cdef void _enumerate(
    Py_ssize_t n, const double* gains, const double* couplings, Py_ssize_t m,
    const int32_t* unsettled, int32_t* y, double* scores,
) noexcept nogil:
    """Score every subset. Each variable doubles the table, at two additions per new entry."""
    cdef Py_ssize_t j, k, subset, best = 0
    cdef double coupling, top = 0
    cdef double* with_j
    scores[0] = 0
    for j in range(m):
        with_j = scores + (1 << j)
        with_j[0] = gains[unsettled[j]]
        for k in range(j):
            coupling = couplings[unsettled[j] * n + unsettled[k]]
            for subset in range(1 << k):
                with_j[(1 << k) + subset] = with_j[subset] + coupling
        dense_add(with_j, 1, scores, 1 << j)
    for subset in range(1 << m):
        if scores[subset] > top:
            best, top = subset, scores[subset]
    for j in range(m):
        y[unsettled[j]] = best >> j & 1


cdef void _tabu_search(
    Py_ssize_t n, double* gains, const double* couplings, Py_ssize_t m, const int32_t* unsettled,
    int32_t* y, int32_t* on, int32_t* frozen_until,
) noexcept nogil:
    """Keep making the best flip, even downhill, but leave recent flips alone (Glover 1989)."""
    cdef Py_ssize_t j, chosen, step = 0, last_best = 0
    cdef double change, best_change, behind = 0
    for j in range(m):
        y[unsettled[j]] = on[j] = frozen_until[j] = 0
    while step - last_best < FLIPS_PER_VARIABLE * m and step < 25 * FLIPS_PER_VARIABLE * m:
        chosen, best_change = 0, -INFINITY
        for j in range(m):
            change = (1 - 2 * on[j]) * gains[unsettled[j]]
            if change > best_change and (frozen_until[j] <= step or change > behind):
                chosen, best_change = j, change
        dense_add(gains, 1 - 2 * on[chosen], couplings + unsettled[chosen] * n, n)
        on[chosen] ^= 1
        step += 1
        frozen_until[chosen] = step + 3 + step % 7
        behind -= best_change
        if behind < 0:
            behind, last_best = 0, step
            for j in range(m):
                y[unsettled[j]] = on[j]
