"""Counts of k-mers, in all the sequences or in each."""

from libc.math cimport sqrt
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memset

from ssvmkit._ext.dna.sequences cimport Kmer, Sequences, kmer_before, next_kmer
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

    cdef void run(self, Py_ssize_t i, void* scratch) noexcept nogil:
        cdef const uint8_t* bases = &self.bases[self.firsts[i]]
        cdef double weight = self.weights[i]
        cdef int k = self.k
        cdef Kmer kmer = kmer_before(bases, k)
        cdef unsigned int word
        cdef Py_ssize_t j
        for j in range(self.sizes[i] if weight != 0 else 0):
            word = next_kmer(&kmer, bases[j], k)
            if word < 1u << 2 * k:
                word = self.partners[word]
                self.totals[word] += weight * (self.last_seen_in[word] != i)
                self.last_seen_in[word] = i


def count_words(Sequences sequences, classes, weights):
    """For each class of k-mers, sum the weights of the sequences that contain one."""
    cdef _Words job = _Words(sequences, classes, 1)
    job.weights = weights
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
