"""Long stretches of DNA that have been seen before, on either strand."""

cimport cython
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memset

from ssvmkit._ext.dna.sequences cimport UNKNOWN, Sequences
from ssvmkit._ext.runtime.parallel cimport Job

import numpy as np

cdef enum:
    # Only every 16th word is remembered, which finds every copy of 39 bases or more.
    WORD = 24
    STRIDE = 16

cdef struct Entry:
    uint64_t word  # the lesser of its two readings
    int64_t end  # its last base, negated if that reading is the reverse one; 0 in a free entry


@cython.final
cdef class _Masking(Job):
    cdef const uint8_t[::1] bases
    cdef uint8_t[::1] masked
    cdef const int64_t[::1] firsts, sizes
    cdef int64_t[:, ::1] table
    cdef Py_ssize_t shortest

    cdef void run(self, Py_ssize_t i, void* scratch) noexcept nogil:
        cdef uint64_t forward = 0, reverse = 0, base
        cdef int64_t p, end, n_known = 0
        cdef Entry* entry
        for p in range(self.firsts[i], self.firsts[i] + self.sizes[i]):
            base = self.masked[p]
            n_known = 0 if base == UNKNOWN else n_known + 1
            forward = (forward << 2 | base & 3) & ((1ULL << 2 * WORD) - 1)
            reverse = reverse >> 2 | (3 - (base & 3)) << 2 * (WORD - 1)
            if n_known < WORD:
                continue
            entry, end = self.find(min(forward, reverse)), p if forward < reverse else -p
            if entry.end:
                self.mask_copy(p, max(entry.end, -entry.end), (entry.end > 0) == (end > 0))
            elif p % STRIDE == 0:
                entry[0] = Entry(min(forward, reverse), end)

    cdef inline Entry* find(self, uint64_t word) noexcept nogil:
        cdef Entry* entries = <Entry*>&self.table[0, 0]
        cdef uint64_t last = self.table.shape[0] - 1
        cdef uint64_t slot = (word * 0x9E3779B97F4A7C15ULL) >> 30 & last
        while entries[slot].end and entries[slot].word != word:
            slot = (slot + 1) & last
        return entries + slot

    cdef void mask_copy(self, int64_t end, int64_t earlier_end, bint same_strand) noexcept nogil:
        """Extend the match of two words both ways, and mask the later if it is long enough."""
        cdef int64_t twin = earlier_end if same_strand else earlier_end - WORD + 1
        cdef int64_t step = 1 if same_strand else -1, before = WORD, after = 1
        cdef uint8_t flip = 0 if same_strand else 3
        while self.masked[end + after] == self.bases[twin + step * after] ^ flip < UNKNOWN:
            after += 1
        while self.masked[end - before] == self.bases[twin - step * before] ^ flip < UNKNOWN:
            before += 1
        if not same_strand:  # a palindrome is a copy of itself, and keeps its first half
            before = min(before, (end - twin + 1) // 2)
        if before + after - 1 >= self.shortest:
            memset(&self.masked[end - before + 1], UNKNOWN, before + after - 1)


def mask_repeats(Sequences sequences, Py_ssize_t shortest):
    """Return the encoded bases, with all but the first copy of each long stretch unknown."""
    cdef _Masking job = _Masking(1)
    bases, job.firsts = sequences.encoded()
    job.bases, job.sizes, job.shortest = bases, sequences.lengths, shortest
    job.masked = masked = bases.copy()
    job.table = np.zeros((4 << (len(bases) // STRIDE).bit_length(), 2), dtype=np.int64)
    job.run_all(len(sequences), 256)
    return masked
