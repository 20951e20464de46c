"""Counts of k-mers, in all the sequences or in each."""

from libc.math cimport sqrt
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memset

from ssvmkit._ext.dna cimport Kmer, Sequences, kmer_before, next_kmer
from ssvmkit._ext.parallel cimport run_tasks
from ssvmkit._ext.simd cimport dense_dot

import numpy as np

cdef enum:
    PER_TASK = 256  # sequences
    MOST_KMERS = 64  # in a composition

cdef struct Job:
    const uint8_t* bases
    const int64_t* firsts
    const int64_t* sizes
    Py_ssize_t n_sequences
    int k
    const int32_t* partners  # of each k-mer: its class, or its reverse complement
    double* table
    Py_ssize_t row_length
    const double* weights  # of each sequence, or of each k-mer
    int32_t* last_seen_in
    double scale


def count_words(Sequences sequences, const int32_t[::1] classes, const double[::1] weights):
    """For each class of k-mers, sum the weights of the sequences that contain one."""
    cdef double[::1] totals = np.zeros(np.max(classes) + 1)
    cdef int32_t[::1] last_seen_in = np.full(totals.shape[0], -1, dtype=np.int32)
    cdef Job job
    _describe(&job, sequences, classes)
    job.table, job.weights, job.last_seen_in = &totals[0], &weights[0], &last_seen_in[0]
    run_tasks(_count_words, &job, job.n_sequences // PER_TASK + 1, 1)
    return np.asarray(totals)


def fill_composition(
    Sequences sequences, const int32_t[::1] complements, const double[::1] skews, double scale,
    double[:, ::1] table, int n_threads,
):
    """Write scale * d / sqrt(|d|^2 + n) at the start of each sequence's row, for k up to 3.

    d is how far the counts of its n k-mers are from uniform. The divisor keeps sequences of all
    lengths comparable, and bounds what a repeat can contribute. They are counted on the strand
    where the k-mers' `skews` have a positive sum, or half on each if it is 0.
    """
    cdef Job job
    _describe(&job, sequences, complements)
    job.table, job.row_length = &table[0, 0], table.shape[1]
    job.weights, job.scale = &skews[0], scale
    run_tasks(_compose, &job, job.n_sequences // PER_TASK + 1, n_threads)


cdef _describe(Job* job, Sequences sequences, const int32_t[::1] partners):
    cdef const uint8_t[::1] bases
    cdef const int64_t[::1] firsts
    bases, firsts = sequences.encoded()
    job.bases, job.firsts, job.sizes = &bases[0], &firsts[0], sequences.sizes
    job.n_sequences = len(sequences)
    job.k, job.partners = len(partners).bit_length() // 2, &partners[0]


cdef void _count_words(void* data, Py_ssize_t task, int thread) noexcept nogil:
    cdef Job job = (<Job*>data)[0]
    cdef Py_ssize_t i, j
    cdef unsigned int word
    cdef Kmer kmer
    for i in range(task * PER_TASK, min((task + 1) * PER_TASK, job.n_sequences)):
        if job.weights[i] == 0:
            continue
        kmer = kmer_before(job.bases + job.firsts[i], job.k)
        for j in range(job.firsts[i], job.firsts[i] + job.sizes[i]):
            word = next_kmer(&kmer, job.bases[j], job.k)
            if word < 1u << 2 * job.k:
                word = job.partners[word]
                job.table[word] += job.weights[i] * (job.last_seen_in[word] != i)
                job.last_seen_in[word] = i


cdef void _compose(void* data, Py_ssize_t task, int thread) noexcept nogil:
    cdef Job job = (<Job*>data)[0]
    cdef int32_t[MOST_KMERS + 1] counts
    cdef int c, n_kmers = 1 << 2 * job.k
    cdef Py_ssize_t i, j
    cdef double n, skew, forward, shrink
    cdef double* row
    cdef Kmer kmer
    for i in range(task * PER_TASK, min((task + 1) * PER_TASK, job.n_sequences)):
        memset(counts, 0, sizeof(counts))
        kmer = kmer_before(job.bases + job.firsts[i], job.k)
        for j in range(job.firsts[i], job.firsts[i] + job.sizes[i]):
            counts[next_kmer(&kmer, job.bases[j], job.k)] += 1
        row, n = job.table + i * job.row_length, job.sizes[i] - counts[n_kmers]
        for c in range(n_kmers):
            row[c] = counts[c]
        skew = dense_dot(row, job.weights, n_kmers)
        forward = 0.5 + 0.5 * (<int>(skew > 0) - <int>(skew < 0))
        for c in range(n_kmers):
            row[c] = forward * row[c] + (1 - forward) * counts[job.partners[c]] - n / n_kmers
        shrink = job.scale / sqrt(dense_dot(row, row, n_kmers) + max(n, 1))
        for c in range(n_kmers):
            row[c] *= shrink
