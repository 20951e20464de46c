# One example's working set: the few outputs that it has met, and the QP over their multipliers.
# Plane a is the vector Psi(output a) - Psi(truth). Plane 0 is the truth itself.

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcmp, memcpy

cdef struct Planes:
    Py_ssize_t count
    Py_ssize_t capacity
    Py_ssize_t code_size
    bint has_candidate  # whether a new argmax waits in the slot after the last plane
    double* alphas
    double* losses
    int64_t* idle  # visits since alpha was last above 0
    double* gram
    int32_t* codes


cdef inline int32_t* code_of(const Planes* s, Py_ssize_t a) noexcept nogil:
    return s.codes + a * s.code_size


cdef inline double* gram_row(const Planes* s, Py_ssize_t a) noexcept nogil:
    return s.gram + a * s.capacity


cdef inline Py_ssize_t bytes_for(const Planes* s, Py_ssize_t capacity) noexcept nogil:
    return capacity * 8 * (3 + capacity + (s.code_size + 1) // 2)


cdef inline void relocate(Planes* s, void* memory, Py_ssize_t capacity) noexcept nogil:
    cdef Planes old = s[0]
    cdef Py_ssize_t a
    s.capacity = capacity
    s.alphas = <double*>memory
    s.losses = s.alphas + capacity
    s.idle = <int64_t*>(s.losses + capacity)
    s.gram = <double*>(s.idle + capacity)
    s.codes = <int32_t*>(s.gram + capacity * capacity)
    if s.count:
        memcpy(s.codes, old.codes, (s.count + s.has_candidate) * s.code_size * sizeof(int32_t))
    for a in range(s.count):
        s.alphas[a], s.losses[a], s.idle[a] = old.alphas[a], old.losses[a], old.idle[a]
        memcpy(gram_row(s, a), gram_row(&old, a), s.count * sizeof(double))


cdef inline Py_ssize_t find_code(const Planes* s, const int32_t* code) noexcept nogil:
    """Return the plane that has this code, or the count if none has."""
    cdef Py_ssize_t a
    for a in range(s.count):
        if memcmp(code_of(s, a), code, s.code_size * sizeof(int32_t)) == 0:
            return a
    return s.count


cdef inline void remove_plane(Planes* s, Py_ssize_t a) noexcept nogil:
    """Put the last plane in the place of plane a."""
    cdef Py_ssize_t b, last = s.count - 1
    s.count = last
    if a == last:
        return
    s.alphas[a], s.losses[a], s.idle[a] = s.alphas[last], s.losses[last], s.idle[last]
    memcpy(code_of(s, a), code_of(s, last), s.code_size * sizeof(int32_t))
    for b in range(last):
        gram_row(s, a)[b] = gram_row(s, b)[a] = gram_row(s, last)[b]
    gram_row(s, a)[a] = gram_row(s, last)[last]


cdef inline bint pairwise_step(
    Planes* s, double* scores, double* given, double least_lead
) noexcept nogil:
    """Move the best amount of mass from the worst plane that has any to the best plane.

    Keep the scores up to date, and the mass that each plane has given away. Return False, and
    move nothing, unless the best plane leads by more than `least_lead`.
    """
    cdef Py_ssize_t a, best = 0, worst = 0
    cdef double held, highest = -INFINITY, lowest = INFINITY
    for a in range(s.count):
        held = scores[a] if s.alphas[a] > 0 else INFINITY
        best, highest = (a if scores[a] > highest else best), max(highest, scores[a])
        worst, lowest = (a if held < lowest else worst), min(lowest, held)
    cdef double lead = highest - lowest
    if not lead > least_lead:
        return False
    cdef const double* best_row = gram_row(s, best)
    cdef const double* worst_row = gram_row(s, worst)
    cdef double curvature = best_row[best] + worst_row[worst] - 2 * best_row[worst]
    cdef double amount = lead / curvature if lead < s.alphas[worst] * curvature else s.alphas[worst]
    s.alphas[best] += amount
    s.alphas[worst] -= amount
    given[best] -= amount
    given[worst] += amount
    for a in range(s.count):
        scores[a] -= amount * (best_row[a] - worst_row[a])
    return True
