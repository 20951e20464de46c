"""Every window of DNA that comes close enough to a matrix's best score.

A matrix is given as whole-number deficits: how far each base falls short of its column's best. A
window is a site if its deficits sum to at most the matrix's slack.
"""

cimport cython
from cpython.unicode cimport PyUnicode_DATA
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t
from libc.stdlib cimport calloc, free, realloc
from libc.string cimport memcpy, memset

from ssvmkit._ext.dna.candidates cimport (
    OVERRUN, TABLE_BYTES, fill_keys, fill_tables, find_candidates
)
from ssvmkit._ext.dna.sequences cimport UNKNOWN, Sequences, encode_bases
from ssvmkit._ext.runtime.parallel cimport Job
from ssvmkit._ext.simd cimport dense_add

import numpy as np

from ssvmkit._ext.argmax.window_scan import chosen_instruction_set

cdef extern from "Python.h":
    str PyUnicode_New(Py_ssize_t size, unsigned int highest_letter)

cdef enum:
    CHUNK = 8192  # windows at a time, so that they stay in the first cache for all the matrices
    BUFFER = CHUNK + 1024 + OVERRUN  # with room for the widest motif

cdef struct Site:
    int32_t matrix, sequence, start, strand, deficit

cdef struct Sites:
    Site* items
    Py_ssize_t size, capacity

cdef struct Chunk:
    uint8_t[BUFFER] bases
    uint8_t[BUFFER] pairs
    uint8_t[BUFFER] blocked
    uint16_t[CHUNK] candidates
    Py_ssize_t first_sequence, after_sequences


@cython.final
cdef class SiteScan(Job):
    """The sequences are read as one text, with an unknown base after each, cut into chunks."""

    cdef readonly Py_ssize_t n_chunks
    cdef Sequences sequences
    cdef const int64_t[::1] firsts  # where each sequence begins in that text, and its end
    cdef const int32_t[:, ::1] deficits  # the columns of all the matrices
    cdef const int64_t[::1] columns, slacks
    cdef const uint8_t[::1] both
    cdef uint8_t[:, ::1] tables
    cdef int widest
    cdef bint vectors, out_of_memory
    cdef Py_ssize_t first_chunk
    cdef Sites* found
    cdef int64_t[::1] not_dna  # for each chunk, a sequence with a wrong letter, or -1

    def __init__(self, Sequences sequences, deficits, slacks, both, int n_threads):
        super().__init__(n_threads, sizeof(Chunk))
        self.sequences, self.vectors = sequences, chosen_instruction_set() > 0
        self.firsts = np.concatenate([[0], np.cumsum(sequences.lengths + 1)])
        self.n_chunks = (self.firsts[len(sequences)] + CHUNK - 1) // CHUNK
        widths = list(map(len, deficits))
        self.widest, self.columns = max(widths), np.cumsum([0, *widths], dtype=np.int64)
        self.deficits = np.ascontiguousarray(np.concatenate(deficits), dtype=np.int32)
        self.slacks, self.both = np.array(slacks, dtype=np.int64), np.array(both, dtype=np.uint8)
        self.tables = np.empty((sum(widths), TABLE_BYTES), dtype=np.uint8)
        cdef const double[:, ::1] reals = np.asarray(self.deficits, dtype=np.float64)
        cdef Py_ssize_t matrix, first
        for matrix in range(len(widths)):
            first = self.columns[matrix]
            fill_tables(
                &reals[first, 0], widths[matrix], self.slacks[matrix], self.both[matrix],
                &self.tables[first, 0],
            )

    def sites(self, Py_ssize_t first_chunk, Py_ssize_t n_chunks):
        """Return rows of (matrix, sequence, start, strand, deficit), in order for each matrix."""
        n_chunks = min(n_chunks, self.n_chunks - first_chunk)
        self.first_chunk, self.not_dna = first_chunk, np.full(n_chunks, -1, dtype=np.int64)
        self.found = <Sites*>calloc(n_chunks, sizeof(Sites))
        if self.found == NULL:
            raise MemoryError
        try:
            self.run_all(n_chunks)
            return self.gather(n_chunks)
        finally:
            for k in range(n_chunks):
                free(self.found[k].items)
            free(self.found)

    cdef gather(self, Py_ssize_t n_chunks):
        cdef Py_ssize_t k, n_sites = 0
        for k in range(n_chunks):
            if self.not_dna[k] >= 0:
                self.sequences.refuse(self.not_dna[k])
            n_sites += self.found[k].size
        if self.out_of_memory:
            raise MemoryError("the sites do not fit in memory: lower p_value")
        cdef int32_t[:, ::1] rows = np.empty((n_sites, 5), dtype=np.int32)
        n_sites = 0
        for k in range(n_chunks):
            if self.found[k].size:
                memcpy(&rows[n_sites, 0], self.found[k].items, self.found[k].size * sizeof(Site))
                n_sites += self.found[k].size
        return np.asarray(rows)

    cdef void run(self, Py_ssize_t item, void* scratch) noexcept nogil:
        cdef Chunk* chunk = <Chunk*>scratch
        cdef int64_t begin = (self.first_chunk + item) * CHUNK
        cdef int n_windows = min(self.firsts[self.firsts.shape[0] - 1] - begin, <int64_t>CHUNK)
        cdef Py_ssize_t matrix, k, n, first
        self.not_dna[item] = self.read(begin, chunk)
        for matrix in range(self.slacks.shape[0]):
            if self.slacks[matrix] >= 0:
                first = self.columns[matrix]
                n = find_candidates(
                    self.vectors, chunk.pairs, chunk.blocked, n_windows,
                    self.columns[matrix + 1] - first, &self.tables[first, 0], chunk.candidates,
                )
                for k in range(n):
                    self.judge(matrix, chunk, begin, chunk.candidates[k], &self.found[item])

    cdef int64_t read(self, int64_t begin, Chunk* chunk) noexcept nogil:
        """Code the text from `begin`. Return a sequence that has a wrong letter, or -1."""
        cdef int64_t end = begin + CHUNK + self.widest, low, high, not_dna = -1
        cdef Py_ssize_t i = self.sequence_at(begin, 0, self.firsts.shape[0] - 1)
        chunk.first_sequence = i
        memset(chunk.bases, UNKNOWN, BUFFER)
        while i + 1 < self.firsts.shape[0] and self.firsts[i] < end and not_dna < 0:
            low, high = max(begin, self.firsts[i]), min(end, self.firsts[i + 1] - 1)
            if not encode_bases(
                self.sequences.letters[i] + low - self.firsts[i], high - low,
                chunk.bases + low - begin,
            ):
                not_dna = i
            i += 1
        chunk.after_sequences = i
        fill_keys(chunk.bases, BUFFER, chunk.pairs, chunk.blocked)
        return not_dna

    cdef inline Py_ssize_t sequence_at(
        self, int64_t place, Py_ssize_t first, Py_ssize_t after
    ) noexcept nogil:
        cdef Py_ssize_t middle
        while after - first > 1:
            middle = (first + after) // 2
            first, after = (middle, after) if self.firsts[middle] <= place else (first, middle)
        return first

    cdef inline void judge(
        self, Py_ssize_t matrix, const Chunk* chunk, int64_t begin, Py_ssize_t p, Sites* found
    ) noexcept nogil:
        cdef Py_ssize_t j, width = self.columns[matrix + 1] - self.columns[matrix]
        cdef const int32_t* deficits = &self.deficits[self.columns[matrix], 0]
        cdef int32_t forward = 0, reverse = 0, i
        for j in range(width):
            if chunk.bases[p + j] == UNKNOWN:
                return
            forward += deficits[4 * j + chunk.bases[p + j]]
            reverse += deficits[4 * (width - j) - 1 - chunk.bases[p + j]]
        i = self.sequence_at(begin + p, chunk.first_sequence, chunk.after_sequences)
        if forward <= self.slacks[matrix]:
            self.add(found, Site(matrix, i, begin + p - self.firsts[i], 1, forward))
        if reverse <= self.slacks[matrix] and self.both[matrix]:
            self.add(found, Site(matrix, i, begin + p - self.firsts[i], -1, reverse))

    cdef inline void add(self, Sites* found, Site site) noexcept nogil:
        cdef void* larger
        if found.size == found.capacity:
            larger = realloc(found.items, (2 * found.size + 64) * sizeof(Site))
            if larger == NULL:
                self.out_of_memory = True
                return
            found.items, found.capacity = <Site*>larger, 2 * found.size + 64
        found.items[found.size] = site
        found.size += 1


def deficit_chances(const int32_t[:, ::1] deficits, const double[::1] background):
    """Return the chance of each sum of deficits, in a window of independent bases."""
    cdef Py_ssize_t j, base, n = 1
    cdef double[::1] before = np.zeros(np.max(deficits, axis=1).sum() + 1)
    cdef double[::1] after = np.zeros(len(before))
    cdef int32_t worst
    before[0] = 1
    for j in range(deficits.shape[0]):
        worst = max(deficits[j, 0], deficits[j, 1], deficits[j, 2], deficits[j, 3])
        memset(&after[0], 0, (n + worst) * sizeof(double))
        for base in range(4):
            dense_add(&after[deficits[j, base]], background[base], &before[0], n)
        before, after, n = after, before, n + worst
    return np.asarray(before)


def spell_sites(Sequences sequences, const int32_t[:, ::1] sites, list widths, list alphabets):
    """Return the letters of each of `SiteScan`'s sites, read along its strand."""
    cdef object[::1] words = np.empty(len(sites), dtype=object)
    cdef uint8_t[BUFFER] bases
    cdef Py_ssize_t k, j, width
    cdef const char* alphabet
    cdef char* letters
    for k in range(sites.shape[0]):
        width, alphabet = widths[sites[k, 0]], alphabets[sites[k, 0]]
        encode_bases(sequences.letters[sites[k, 1]] + sites[k, 2], width, bases)
        word = PyUnicode_New(width, 127)
        letters = <char*>PyUnicode_DATA(word)
        for j in range(width):
            letters[j] = alphabet[bases[j] if sites[k, 3] > 0 else 3 - bases[width - 1 - j]]
        words[k] = word
    return np.asarray(words)
