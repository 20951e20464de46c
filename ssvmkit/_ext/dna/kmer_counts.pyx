"""Counts of k-mers, in all the sequences or in each."""

cimport cython
from libc.math cimport sqrt
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memset

from ssvmkit._ext.dna.sequences cimport UNKNOWN, Kmer, Sequences, kmer_before, next_kmer
from ssvmkit._ext.runtime.parallel cimport Job
from ssvmkit._ext.simd cimport dense_dot

import numpy as np

cdef enum:
    PER_TASK = 256  # sequences
    MOST_KMERS = 64  # in a composition


cdef class _Counting(Job):
    cdef const uint8_t[::1] bases
    cdef const int64_t[::1] firsts, sizes
    cdef const int32_t[::1] partners  # of each k-mer: its class, or its reverse complement
    cdef int k

    def __init__(self, Sequences sequences, partners, int n_threads):
        super().__init__(n_threads)
        self.bases, self.firsts = sequences.encoded()
        self.sizes, self.partners = sequences.lengths, partners
        self.k = len(partners).bit_length() // 2


cdef class _Words(_Counting):
    cdef const double[::1] weights
    cdef double[::1] totals
    cdef int32_t[::1] last_seen_in
    cdef int gap

    cdef void run(self, Py_ssize_t i, void* scratch) noexcept nogil:
        cdef const uint8_t* bases = &self.bases[self.firsts[i]]
        cdef const int32_t* classes = &self.partners[0]
        cdef double* totals = &self.totals[0]
        cdef int32_t* last_seen_in = &self.last_seen_in[0]
        cdef double weight = self.weights[i]
        cdef int shift = 2 * self.gap, span = self.k + self.gap
        cdef uint64_t second_half = (1 << 2 * (self.k // 2)) - 1
        cdef uint64_t first_half = (1 << 2 * self.k) - 1 - second_half
        cdef uint64_t recent = 0
        cdef Py_ssize_t j, word, n_known = 0
        for j in range(self.sizes[i] if weight != 0 else 0):
            recent = recent << 2 | bases[j] & 3
            n_known = 0 if bases[j] == UNKNOWN else n_known + 1
            if n_known >= span:
                word = classes[recent >> shift & first_half | recent & second_half]
                totals[word] += weight * (last_seen_in[word] != i)
                last_seen_in[word] = i


def count_words(Sequences sequences, classes, weights, int gap=0):
    """For each class of k-mers, sum the weights of the sequences that contain one.

    `gap` bases of any kind stand between a k-mer's halves. Together they span at most 32.
    """
    cdef _Words job = _Words(sequences, classes, 1)
    job.weights, job.gap = weights, gap
    job.totals = totals = np.zeros(classes.max() + 1)
    job.last_seen_in = np.full(len(totals), -1, dtype=np.int32)
    job.run_all(len(sequences), PER_TASK)
    return totals


cdef class _Composition(_Counting):
    cdef const double[::1] skews
    cdef double scale
    cdef double[:, ::1] table

    cdef void run(self, Py_ssize_t i, void* scratch) noexcept nogil:
        cdef const uint8_t* bases = &self.bases[self.firsts[i]]
        cdef int32_t[MOST_KMERS + 1] counts
        cdef int c, k = self.k, n_kmers = 1 << 2 * k
        cdef Kmer kmer = kmer_before(bases, k)
        cdef Py_ssize_t j
        memset(counts, 0, sizeof(counts))
        for j in range(self.sizes[i]):
            counts[next_kmer(&kmer, bases[j], k)] += 1
        cdef double* row = &self.table[i, 0]
        cdef double n = self.sizes[i] - counts[n_kmers]
        for c in range(n_kmers):
            row[c] = counts[c]
        cdef double skew = dense_dot(row, &self.skews[0], n_kmers)
        cdef double forward = 0.5 + 0.5 * (<int>(skew > 0) - <int>(skew < 0))
        for c in range(n_kmers):
            row[c] = forward * row[c] + (1 - forward) * counts[self.partners[c]] - n / n_kmers
        cdef double shrink = self.scale / sqrt(dense_dot(row, row, n_kmers) + max(n, 1))
        for c in range(n_kmers):
            row[c] *= shrink


def fill_composition(Sequences sequences, complements, skews, double scale, table, int n_threads):
    """Write scale * d / sqrt(|d|^2 + n) at the start of each sequence's row, for k up to 3.

    d is how far the counts of its n k-mers are from uniform. The divisor keeps sequences of all
    lengths comparable, and bounds what a repeat can contribute. They are counted on the strand
    where the k-mers' `skews` have a positive sum, or half on each if it is 0.
    """
    cdef _Composition job = _Composition(sequences, complements, n_threads)
    job.skews, job.scale, job.table = skews, scale, table
    job.run_all(len(sequences), PER_TASK)


@cython.final
cdef class KmerMatrix(Job):
    """The table of each k-mer's count in each sequence, as products, without being stored.

    A k-mer with an unknown base is not counted.
    """

    cdef const uint8_t[::1] bases
    cdef const int64_t[::1] firsts, sizes
    cdef int k
    cdef float[::1] by_kmer
    cdef double[::1] by_sequence
    cdef bint transposed

    def __init__(self, Sequences sequences, int k, int n_threads):
        super().__init__(n_threads)
        self.bases, self.firsts = sequences.encoded()
        self.sizes, self.k = sequences.lengths, k

    def times(self, weights):
        """Return the sum of each sequence's k-mers' weights."""
        self.by_kmer = np.append(weights, np.float32(0))
        self.by_sequence, self.transposed = np.empty(len(self.sizes)), False
        self.run_all(len(self.sizes), PER_TASK)
        return np.asarray(self.by_sequence)

    def transposed_times(self, weights):
        """Return each k-mer's count, with the sequences weighted."""
        self.by_kmer = np.zeros((1 << 2 * self.k) + 1, dtype=np.float32)
        self.by_sequence, self.transposed = weights, True
        self.run_all(len(self.sizes), PER_TASK, serial=True)
        return np.asarray(self.by_kmer)[: 1 << 2 * self.k]

    cdef void run(self, Py_ssize_t i, void* scratch) noexcept nogil:
        cdef const uint8_t* bases = &self.bases[self.firsts[i]]
        cdef float* table = &self.by_kmer[0]
        cdef int k = self.k
        cdef Kmer kmer = kmer_before(bases, k)
        cdef double total = 0
        cdef float weight
        cdef Py_ssize_t j
        if self.transposed:
            weight = self.by_sequence[i]
            for j in range(self.sizes[i]):
                table[next_kmer(&kmer, bases[j], k)] += weight
        else:
            for j in range(self.sizes[i]):
                total += table[next_kmer(&kmer, bases[j], k)]
            self.by_sequence[i] = total


def base_counts(Sequences sequences):
    """Return each sequence's counts of A, C, G and T."""
    cdef const uint8_t[::1] bases = sequences.encoded()[0]
    cdef const int64_t[::1] firsts = sequences.encoded()[1]
    cdef int64_t[:, ::1] counts = np.empty((len(sequences), 4), dtype=np.int64)
    cdef const uint8_t* text
    cdef Py_ssize_t i, j
    cdef int32_t n
    cdef uint8_t base
    for i in range(len(sequences)):
        text = &bases[firsts[i]]
        for base in range(4):  # four passes, since the compiler vectorises each
            n = 0
            for j in range(sequences.sizes[i]):
                n += text[j] == base
            counts[i, base] = n
    return np.asarray(counts)
