"""Scans for entries that no kernel may see. Each returns the first one's index, or -1.

They allocate nothing, and cost far less than NumPy's reductions on one small example.
"""

from libc.stdint cimport int32_t, int64_t

ctypedef fused Index:
    int32_t
    int64_t

cdef enum:
    RUN = 256  # entries that are tested without a branch, so that the loop vectorises


def first_not_finite(const double[::1] values):
    cdef const int64_t* bits = <const int64_t*>&values[0] if values.shape[0] else NULL
    cdef Py_ssize_t k, first = 0, n = values.shape[0]
    cdef int32_t carry
    while first < n:
        carry = 0
        for k in range(first, min(first + RUN, n)):
            carry |= _exponent(bits[k]) + 1
        if carry & 0x800:
            for k in range(first, n):
                if _exponent(bits[k]) == 0x7FF:
                    return k
        first += RUN
    return -1


cdef inline int32_t _exponent(int64_t bits) noexcept nogil:
    """All 11 bits are set only in NaN and infinity."""
    return <int32_t>(bits >> 32) >> 20 & 0x7FF


def first_outside(const Index[::1] indices, Index end):
    cdef Py_ssize_t k
    cdef Index found = 0
    for k in range(indices.shape[0]):
        found |= (indices[k] < 0) | (indices[k] >= end)
    if found:
        for k in range(indices.shape[0]):
            if not 0 <= indices[k] < end:
                return k
    return -1


def first_fall(const Index[::1] starts):
    cdef Py_ssize_t k
    for k in range(1, starts.shape[0]):
        if starts[k] < starts[k - 1]:
            return k
    return -1
