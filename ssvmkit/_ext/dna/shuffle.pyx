"""Dinucleotide shuffles: random Euler paths through the graph of neighbouring letters.

A path is a list of exits for each letter. It uses every edge exactly when the last exits form a
tree that leads to the final letter. So a uniform tree (by Wilson's algorithm) and a uniform
order of the other exits give a uniform path.
"""

from libc.stdint cimport int64_t, uint8_t, uint64_t

from ssvmkit._ext.runtime.parallel cimport Job

import numpy as np

cdef enum:
    # The low five bits of an ASCII letter name it, whatever its case.
    N_LETTERS = 32
    LETTER = 31
    UPPER_CASE = 64
    SEQUENCES_PER_TASK = 64


cdef inline Py_ssize_t _below(uint64_t* state, Py_ssize_t n) noexcept nogil:
    """Draw from 0..n-1 with SplitMix64, so that each sequence has a stream of its own."""
    state[0] += 0x9E3779B97F4A7C15ULL
    cdef uint64_t bits = state[0]
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9ULL
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBULL
    return <Py_ssize_t>(<int64_t>((bits ^ (bits >> 31)) >> 12) * (0.5 ** 52) * n)


cdef inline void _swap(uint8_t* values, Py_ssize_t i, Py_ssize_t j) noexcept nogil:
    values[i], values[j] = values[j], values[i]


cdef void _list_exits(
    const uint8_t* text, Py_ssize_t length, uint8_t* exits, Py_ssize_t* first
) noexcept nogil:
    """Put the letters that follow letter a in exits[first[a]:first[a + 1]]."""
    cdef Py_ssize_t count[N_LETTERS]
    cdef Py_ssize_t i, a
    for a in range(N_LETTERS):
        count[a] = 0
    for i in range(length - 1):
        count[text[i] & LETTER] += 1
    first[0] = 0
    for a in range(N_LETTERS):
        first[a + 1] = first[a] + count[a]
    for i in range(length - 1):
        a = text[i] & LETTER
        count[a] -= 1
        exits[first[a] + count[a]] = text[i + 1] & LETTER


cdef void _order_exits(
    uint8_t* exits, const Py_ssize_t* first, Py_ssize_t final, uint64_t* state
) noexcept nogil:
    cdef bint in_tree[N_LETTERS]
    cdef Py_ssize_t start, a, n_exits, i
    for a in range(N_LETTERS):
        in_tree[a] = a == final or first[a] == first[a + 1]
    for start in range(N_LETTERS):
        # Walk at random until the tree is met. Choosing a last exit anew erases a loop.
        a = start
        while not in_tree[a]:
            _swap(exits, first[a + 1] - 1, first[a] + _below(state, first[a + 1] - first[a]))
            a = exits[first[a + 1] - 1]
        a = start
        while not in_tree[a]:
            in_tree[a] = True
            a = exits[first[a + 1] - 1]
    for a in range(N_LETTERS):
        n_exits = first[a + 1] - first[a] - (a != final)
        for i in range(1, n_exits):
            _swap(exits + first[a], i, _below(state, i + 1))


cdef void _follow_exits(
    const uint8_t* exits, const Py_ssize_t* first, Py_ssize_t a, uint8_t* path, Py_ssize_t length
) noexcept nogil:
    cdef Py_ssize_t unused[N_LETTERS]
    cdef Py_ssize_t i
    for i in range(N_LETTERS):
        unused[i] = first[i]
    path[0] = UPPER_CASE | a
    for i in range(1, length):
        unused[a] += 1
        a = exits[unused[a] - 1]
        path[i] = UPPER_CASE | a


cdef class _Shuffles(Job):
    cdef const uint8_t[::1] text
    cdef const int64_t[::1] offsets
    cdef const uint64_t[::1] seeds
    cdef Py_ssize_t n_copies
    cdef uint8_t[::1] shuffled

    cdef void run(self, Py_ssize_t i, void* scratch) noexcept nogil:
        cdef Py_ssize_t first[N_LETTERS + 1]
        cdef Py_ssize_t copy, start = self.offsets[i], length = self.offsets[i + 1] - start
        if length == 0:
            return
        cdef const uint8_t* text = &self.text[start]
        cdef uint8_t* exits = <uint8_t*>scratch
        cdef uint8_t* paths = &self.shuffled[start * self.n_copies]
        cdef uint64_t state = self.seeds[i]
        _list_exits(text, length, exits, first)
        for copy in range(self.n_copies):
            _order_exits(exits, first, text[length - 1] & LETTER, &state)
            _follow_exits(exits, first, text[0] & LETTER, paths + copy * length, length)


def shuffle_sequences(text, offsets, seeds, Py_ssize_t n_copies, int n_threads):
    """Return `n_copies` shuffles of each text[offsets[i]:offsets[i + 1]], end to end."""
    cdef _Shuffles job = _Shuffles(n_threads, np.diff(offsets).max(initial=0))
    job.text, job.offsets, job.seeds, job.n_copies = text, offsets, seeds, n_copies
    job.shuffled = shuffled = np.empty(len(text) * n_copies, dtype=np.uint8)
    job.run_all(len(seeds), SEQUENCES_PER_TASK)
    return shuffled
