"""How likely each base is where there is no motif."""

cimport cython
from libc.math cimport logf
from libc.stdint cimport int64_t, uint8_t

from ssvmkit._ext.dna.sequences cimport UNKNOWN, Sequences
from ssvmkit._ext.runtime.parallel cimport Job

import numpy as np

cdef enum:
    REACH = 50  # bases on each side that make up the local composition
    PRIOR_BASES = 100  # with the overall composition, added to those


@cython.final
cdef class _Background(Job):
    cdef const uint8_t[::1] bases
    cdef const int64_t[::1] firsts, sizes
    cdef const float[:, :, ::1] preferences
    cdef const double[::1] frequencies
    cdef float[::1] logs

    cdef void run(self, Py_ssize_t i, void* scratch) noexcept nogil:
        cdef const uint8_t* bases = &self.bases[self.firsts[i]]
        cdef Py_ssize_t j, base, n = self.sizes[i]
        cdef float[UNKNOWN + 1] local
        cdef const float* preferences
        cdef float total
        for base in range(UNKNOWN + 1):
            local[base] = PRIOR_BASES * self.frequencies[base] if base < UNKNOWN else 0
        for j in range(min(n, <Py_ssize_t>REACH)):
            local[bases[j]] += 1
        for j in range(n):
            if j + REACH < n:
                local[bases[j + REACH]] += 1
            if j > REACH:
                local[bases[j - REACH - 1]] -= 1
            base = bases[j]
            if base != UNKNOWN:
                # A base does not vote for itself.
                preferences = &self.preferences[bases[j - 2], bases[j - 1], 0]
                total = preferences[0] * local[0] + preferences[1] * local[1]
                total += preferences[2] * local[2] + preferences[3] * local[3] - preferences[base]
                self.logs[self.firsts[i] + j] = logf(preferences[base] * (local[base] - 1) / total)


def background_logs(Sequences sequences, transitions, frequencies, int n_threads):
    """Return each encoded base's log-probability under a Markov chain bent to its surroundings.

    `transitions[a, b, c]` is the chance of c after a and b, which may be unknown. It is multiplied
    by how much more frequent c is nearby than in `frequencies`.
    """
    cdef _Background job = _Background(n_threads)
    job.bases, job.firsts = sequences.encoded()
    job.sizes, job.frequencies = sequences.lengths, frequencies
    job.preferences = np.ascontiguousarray(transitions / frequencies, dtype=np.float32)
    job.logs = logs = np.zeros(len(job.bases), dtype=np.float32)
    job.run_all(len(sequences), 256)
    return logs
