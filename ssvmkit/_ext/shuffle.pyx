"""Dinucleotide shuffles: random Euler paths through the graph of neighbouring letters.

A path is a list of exits for each letter. It uses every edge exactly when the last exits form a
tree that leads to the final letter. So a uniform tree (by Wilson's algorithm) and a uniform
order of the other exits give a uniform path.
"""

from libc.stdint cimport int64_t, uint8_t, uint64_t

from ssvmkit._ext.parallel cimport run_tasks

import numpy as np

cdef enum:
    # The low five bits of an ASCII letter name it, whatever its case.
    N_LETTERS = 32
    LETTER = 31
    UPPER_CASE = 64
    SEQUENCES_PER_TASK = 64

cdef struct Job:
    const uint8_t* text
    const int64_t* offsets
    const uint64_t* seeds
    Py_ssize_t n_sequences
    Py_ssize_t n_copies
    uint8_t* exits
    uint8_t* shuffled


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


cdef void _shuffle_block(void* address, Py_ssize_t task, int _thread) noexcept nogil:
    cdef Job* job = <Job*>address
    cdef Py_ssize_t first[N_LETTERS + 1]
    cdef Py_ssize_t i, copy, start, length
    cdef uint64_t state
    cdef uint8_t* path
    for i in range(task * SEQUENCES_PER_TASK, min((task + 1) * SEQUENCES_PER_TASK,
                                                  job.n_sequences)):
        start = job.offsets[i]
        length = job.offsets[i + 1] - start
        if length == 0:
            continue
        state = job.seeds[i]
        _list_exits(job.text + start, length, job.exits + start, first)
        for copy in range(job.n_copies):
            path = job.shuffled + start * job.n_copies + copy * length
            _order_exits(job.exits + start, first, job.text[start + length - 1] & LETTER, &state)
            _follow_exits(job.exits + start, first, job.text[start] & LETTER, path, length)


def shuffle_sequences(
    const uint8_t[::1] text,
    const int64_t[::1] offsets,
    const uint64_t[::1] seeds,
    Py_ssize_t n_copies,
    int n_threads,
):
    """Return `n_copies` shuffles of each text[offsets[i]:offsets[i + 1]], end to end."""
    cdef Py_ssize_t n_sequences = seeds.shape[0]
    cdef uint8_t[::1] exits = np.empty(text.shape[0], dtype=np.uint8)
    cdef uint8_t[::1] shuffled = np.empty(text.shape[0] * n_copies, dtype=np.uint8)
    cdef Job job
    if text.shape[0]:
        job = Job(&text[0], &offsets[0], &seeds[0], n_sequences, n_copies, &exits[0], &shuffled[0])
        run_tasks(_shuffle_block, &job, (n_sequences - 1) // SEQUENCES_PER_TASK + 1, n_threads)
    return shuffled.base
