# Bases are coded A 0, C 1, G 2, T 3, so that 3 - base is the complement. Anything else is UNKNOWN.

from libc.stdint cimport int64_t, uint8_t

cdef enum:
    UNKNOWN = 4
    GAP = 8  # UNKNOWNs on each side of a sequence: no k-mer spans two of them
    SLACK = 160  # readable bytes after the last gap, for whole-vector loads


cdef class Sequences:
    cdef readonly list texts
    cdef readonly object lengths
    cdef public object composition  # the last that was computed, with its settings
    cdef const int64_t* sizes
    cdef const uint8_t** letters
    cdef object addresses, coded, runs


cdef bint encode_bases(const uint8_t* letters, Py_ssize_t n, uint8_t* bases) noexcept nogil


# The last k bases seen, as a number, while reading along a sequence.
cdef struct Kmer:
    unsigned int code
    unsigned int unknowns


cdef inline unsigned int next_kmer(Kmer* kmer, uint8_t base, int k) noexcept nogil:
    """Read one base. Return the k-mer that ends there, or 4^k if it has an unknown base."""
    kmer.code = kmer.code << 2 | (base & 3)
    kmer.unknowns = kmer.unknowns << 1 | base >> 2
    return 1u << 2 * k if kmer.unknowns & ((1u << k) - 1) else kmer.code & ((1u << 2 * k) - 1)


cdef inline Kmer kmer_before(const uint8_t* bases, int k) noexcept nogil:
    """Return the state in which next_kmer reads bases[0]."""
    cdef Kmer kmer = Kmer(0, 0)
    cdef int j
    for j in range(1 - k, 0):
        next_kmer(&kmer, bases[j], k)
    return kmer
