"""The best window of each of many sequences, straight from their text.

The work is cut by bases and not by sequences, so one chromosome uses every thread too.
"""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memset

from ssvmkit._ext.dna.sequences cimport GAP, SLACK, UNKNOWN, Sequences, encode_bases
from ssvmkit._ext.runtime.parallel cimport Job
from ssvmkit._ext.argmax.window_scan cimport Scanner, Window

import numpy as np

cdef enum:
    PIECE = 16384  # the most windows that are coded and scanned in one go
    TASK_BASES = 32768
    BATCH = 16
    NOT_DNA = -2

cdef struct Piece:
    const uint8_t* bases
    Py_ssize_t first
    Py_ssize_t length
    bint is_dna


@cython.final
cdef class _Search(Job):
    cdef Scanner scanner
    cdef Sequences sequences
    cdef int64_t[:, ::1] tasks  # where each begins: its sequence, its first window, its result
    cdef int32_t[::1] sites
    cdef double[::1] scores

    cdef inline Py_ssize_t n_windows(self, Py_ssize_t i) noexcept nogil:
        return self.sequences.sizes[i] - self.scanner.width + 1

    cdef Py_ssize_t plan(self) except -1:
        """Group the pieces into tasks. Return the number of tasks."""
        cdef Py_ssize_t i, first, n = len(self.sequences), n_tasks = 0, n_pieces = 0
        cdef Py_ssize_t work = TASK_BASES
        total = self.sequences.lengths.sum() + GAP * n
        self.tasks = np.empty((total // TASK_BASES + 2, 3), dtype=np.int64)
        for i in range(n):
            first = 0
            while first == 0 or first < self.n_windows(i):
                if work >= TASK_BASES:
                    self.tasks[n_tasks, 0], self.tasks[n_tasks, 1] = i, first
                    self.tasks[n_tasks, 2] = n_pieces
                    n_tasks, work = n_tasks + 1, 0
                work += min(<Py_ssize_t>PIECE, self.sequences.sizes[i] - first + GAP)
                first += PIECE
                n_pieces += 1
        self.tasks[n_tasks, 2] = n_pieces
        self.sites = np.empty(n_pieces, dtype=np.int32)
        self.scores = np.empty(n_pieces)
        return n_tasks

    cdef void run(self, Py_ssize_t task, void* scratch) noexcept nogil:
        # Reading bases just after writing them stalls the processor, so pieces are coded a few
        # at a time and only then scanned.
        cdef Piece[BATCH] batch
        cdef Py_ssize_t k, n, i = self.tasks[task, 0], first = self.tasks[task, 1]
        cdef Py_ssize_t result = self.tasks[task, 2]
        cdef uint8_t* free
        cdef Window best
        while result < self.tasks[task + 1, 2]:
            n = min(self.tasks[task + 1, 2] - result, <Py_ssize_t>BATCH)
            free = <uint8_t*>scratch + self.scanner.scratch_bytes
            for k in range(n):
                batch[k] = self.encode_piece(i, first, free + GAP)
                free += batch[k].length + 3 * GAP
                first += PIECE
                if first >= self.n_windows(i):
                    i, first = i + 1, 0
            for k in range(n):
                best = self.scanner.best_window(batch[k].bases, batch[k].length, -INFINITY, scratch)
                self.sites[result] = best.site + 2 * batch[k].first if batch[k].is_dna else NOT_DNA
                self.scores[result] = best.score
                result += 1

    cdef inline Piece encode_piece(
        self, Py_ssize_t i, Py_ssize_t first, uint8_t* bases
    ) noexcept nogil:
        cdef Py_ssize_t rest = self.sequences.sizes[i] - first
        cdef Py_ssize_t length = min(rest, PIECE + self.scanner.width - 1)
        # The k-mers that overlap a window reach into the neighbouring pieces.
        cdef Py_ssize_t before = GAP if first else 0, after = min(rest - length, <Py_ssize_t>GAP)
        memset(bases - GAP, UNKNOWN, GAP)
        memset(bases + length + after, UNKNOWN, GAP)
        cdef bint is_dna = encode_bases(
            self.sequences.letters[i] + first - before, before + length + after, bases - before
        )
        return Piece(bases, first, length, is_dna)

    cdef merge_pieces(self):
        """Leave each sequence's best piece at its own index."""
        cdef Py_ssize_t i, first, piece = 0
        cdef int32_t[::1] sites = self.sites
        cdef double[::1] scores = self.scores
        for i in range(len(self.sequences)):
            first = 0
            while first == 0 or first < self.n_windows(i):
                if sites[piece] == NOT_DNA:
                    self.sequences.refuse(i)
                if first == 0 or scores[piece] > scores[i]:
                    sites[i], scores[i] = sites[piece], scores[piece]
                first += PIECE
                piece += 1


def best_windows(Scanner scanner, Sequences sequences, const double[::1] w, int n_threads):
    """Return each sequence's best site and its score: -1 and -inf if it has no window.

    `w` holds the column scores and then the background scores.
    """
    batch_bytes = TASK_BASES + PIECE + BATCH * (scanner.width + 3 * GAP) + SLACK
    cdef _Search search = _Search(n_threads, scanner.scratch_bytes + batch_bytes)
    search.scanner, search.sequences = scanner, sequences
    scanner.set_scores(&w[0], &w[0] + 4 * scanner.width)
    search.run_all(search.plan())
    search.merge_pieces()
    return np.asarray(search.sites)[:len(sequences)], np.asarray(search.scores)[:len(sequences)]
