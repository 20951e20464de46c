"""Blocks for any oracle. Each example keeps the codes of a few past argmaxes, and no features."""

cimport cython
from libc.math cimport INFINITY, isfinite, sqrt
from libc.stdint cimport int32_t
from libc.string cimport memcpy

from ssvmkit._ext.solvers.blocks cimport Blocks
from ssvmkit._ext.oracle cimport Oracle
from ssvmkit._ext.solvers.planes cimport (
    Planes,
    bytes_for,
    code_of,
    find_code,
    gram_row,
    pairwise_step,
    relocate,
    remove_plane,
)
from ssvmkit._ext.simd cimport dense_dot, prefetch_bytes
from ssvmkit._ext.sink cimport ADD, CLEAR, DOT, Sink, SinkMode

import numpy as np

cdef enum:
    MAX_IDLE_VISITS = 3
    STEPS_PER_PLANE = 2

# A visit ends when no plane leads another by this fraction of the lead that it began with.
cdef double ENOUGH = 0.3
# Wide enough for a problem that computes in float32.
cdef double ROUNDING = 1e-6


@cython.final
cdef class WorkingSets(Blocks):
    cdef readonly Py_ssize_t missed  # an example whose argmax lost to one of its planes, or -1
    cdef Oracle oracle
    cdef bint trusted
    cdef double point_length
    cdef Planes* sets
    cdef object reserve, set_memory, plane_memory
    cdef double[::1] spread  # all zeros, except while a plane's inner products are taken
    cdef double[::1] scores, given  # per plane of the block being visited

    def __init__(self, Oracle oracle not None, masses, int n_threads, seed, bint trusted, reserve):
        """Unless `trusted`, each argmax is compared with the planes. `reserve(n_bytes)` is called
        before each allocation, and may refuse it.
        """
        if oracle.truth == NULL or len(masses) != oracle.n_examples:
            raise ValueError("expected a true output and a mass for each example")
        super().__init__(oracle.n_weights, masses, n_threads, seed, oracle.scratch_bytes)
        self.oracle, self.trusted, self.reserve, self.missed = oracle, trusted, reserve, -1
        self.spread = np.zeros(oracle.n_weights)
        cdef unsigned char[::1] memory = np.zeros(self.n_examples * sizeof(Planes), dtype=np.uint8)
        self.set_memory, self.sets = memory, <Planes*>&memory[0]
        cdef Py_ssize_t i
        for i in range(self.n_examples):
            self.sets[i].code_size = oracle.starts[i + 1] - oracle.starts[i]
        self._make_room()
        for i in range(self.n_examples):
            self.sets[i].count = 1
            self.sets[i].alphas[0] = self.masses[i]
            self._copy_truth(i)

    def expected_loss(self):
        """Return the sum of multiplier times loss."""
        cdef Py_ssize_t i, a
        cdef double total = 0
        for i in range(self.n_examples):
            for a in range(1, self.sets[i].count):
                total += self.sets[i].alphas[a] * self.sets[i].losses[a]
        return total

    def follow_truth(self):
        """Take up the truths' new latent values. The multipliers stay, and so stay feasible."""
        cdef Py_ssize_t i, a
        cdef Planes* s
        cdef const int32_t* truth
        cdef Sink sink = Sink(ADD, &self.w[0], 0)
        cdef double away
        with nogil:
            for i in range(self.n_examples):
                s, truth = &self.sets[i], self.oracle.truth + self.oracle.starts[i]
                if find_code(s, truth) == 0:
                    continue
                away = 0
                for a in range(1, s.count):
                    away += s.alphas[a]
                self.oracle.difference(i, truth, s.codes, away, &sink, self.first_scratch)
                self._copy_truth(i)
                for a in range(1, s.count):
                    self._measure(i, a)

    def scale_multipliers(self, double factor):
        cdef Py_ssize_t i, a
        for i in range(self.n_examples):
            for a in range(self.sets[i].count):
                self.sets[i].alphas[a] *= factor

    def codes(self):
        """Return the codes of all the planes and candidates, end to end."""
        cdef Py_ssize_t i, end = 0
        cdef Py_ssize_t[::1] sizes = np.empty(self.n_examples, dtype=np.intp)
        for i in range(self.n_examples):
            sizes[i] = (self.sets[i].count + self.sets[i].has_candidate) * self.sets[i].code_size
        cdef int32_t[::1] codes = np.empty(np.sum(sizes) + 1, dtype=np.int32)
        for i in range(self.n_examples):
            memcpy(&codes[end], self.sets[i].codes, sizes[i] * sizeof(int32_t))
            end += sizes[i]
        return np.asarray(codes)[:end]

    cdef int prepare(self) except -1:
        cdef Py_ssize_t i
        self.oracle.set_weights(&self.point[0])
        if not self.trusted:
            self.point_length = sqrt(dense_dot(&self.point[0], &self.point[0], self.w.shape[0]))
        for i in range(self.n_examples):
            if self.sets[i].count == self.sets[i].capacity:
                return self._make_room()
        return 0

    cdef double hinge(self, Py_ssize_t i, void* scratch) noexcept nogil:
        cdef Planes* s = &self.sets[i]
        cdef Py_ssize_t a, found = self._search(i, scratch)
        cdef double score, size, found_score = 0
        if found:
            found_score = self.oracle.loss(i, code_of(s, found), scratch)
            found_score += self._list(i, found, DOT, &self.point[0], scratch)
        cdef double best = 0 if found_score < 0 else found_score
        for a in range(0 if self.trusted else s.count):
            score = s.losses[a] + self._list(i, a, DOT, &self.point[0], scratch)
            size = s.losses[a] + self.point_length * sqrt(gram_row(s, a)[a])
            if score > found_score + ROUNDING * (size + self.point_length + abs(found_score)):
                self.missed = i
            best = score if score > best else best
        return best

    cdef double step(self, Py_ssize_t i, bint search) noexcept nogil:
        cdef Planes* s = &self.sets[i]
        cdef double* scores = &self.scores[0]
        cdef double* given = &self.given[0]
        cdef void* scratch = self.first_scratch
        cdef Py_ssize_t a, n_old = s.count
        if search:
            self.oracle.set_weights(&self.w[0])
            self._search(i, scratch)
        if s.has_candidate:
            self._admit(i)
        if s.count == 1:
            return 0

        cdef double best = 0, mean = 0
        given[0] = 0
        self._dots(i, s.count, &self.w[0], scores)
        for a in range(1, s.count):
            if not isfinite(gram_row(s, a)[a]):
                return INFINITY
            scores[a] += s.losses[a]
            given[a] = 0
            if a == n_old and scores[a] > best:
                self.fresh_gap += self.masses[i] * (scores[a] - best)
            best = max(best, scores[a])
            mean += s.alphas[a] * scores[a]
        mean /= self.masses[i]

        if best > mean:
            for _ in range(STEPS_PER_PLANE * s.count):
                if not pairwise_step(s, scores, given, ENOUGH * (best - mean)):
                    break
            self.oracle.add_differences(
                i, code_of(s, 1), s.count - 1, s.codes, &self.w[0], given + 1, scratch
            )

        for a in range(s.count - 1, 0, -1):
            s.idle[a] = 0 if s.alphas[a] > 0 else s.idle[a] + 1
            if s.idle[a] > MAX_IDLE_VISITS:
                remove_plane(s, a)
        return max(0.0, self.masses[i] * (best - mean))

    cdef void prefetch(self, Py_ssize_t i) noexcept nogil:
        cdef Planes* s = &self.sets[i]
        if s.count > 1 or s.has_candidate or self.searching:
            prefetch_bytes(s.alphas, bytes_for(s, s.capacity))
            self.oracle.prefetch(i)

    cdef Py_ssize_t _search(self, Py_ssize_t i, void* scratch) noexcept nogil:
        """Return the plane of the argmax at `point`. A new one becomes the candidate."""
        cdef Planes* s = &self.sets[i]
        self.oracle.argmax(i, &self.point[0], True, code_of(s, s.count), scratch)
        cdef Py_ssize_t found = find_code(s, code_of(s, s.count))
        s.has_candidate = found == s.count
        return found

    cdef void _admit(self, Py_ssize_t i) noexcept nogil:
        cdef Planes* s = &self.sets[i]
        cdef double loss = self.oracle.loss(i, code_of(s, s.count), self.first_scratch)
        s.alphas[s.count], s.losses[s.count], s.idle[s.count] = 0, loss, 0
        self._measure(i, s.count)
        s.count += 1
        s.has_candidate = False

    cdef void _measure(self, Py_ssize_t i, Py_ssize_t a) noexcept nogil:
        """Take the inner products of plane a with itself and with the planes before it."""
        cdef Planes* s = &self.sets[i]
        cdef Py_ssize_t b
        self._list(i, a, ADD, &self.spread[0], self.first_scratch)
        self._dots(i, a + 1, &self.spread[0], gram_row(s, a))
        self._list(i, a, CLEAR, &self.spread[0], self.first_scratch)
        for b in range(a):
            gram_row(s, b)[a] = gram_row(s, a)[b]

    cdef inline void _dots(
        self, Py_ssize_t i, Py_ssize_t n, const double* vector, double* dots
    ) noexcept nogil:
        """Write the inner products of the vector with the first n planes."""
        cdef Planes* s = &self.sets[i]
        cdef void* scratch = self.first_scratch
        dots[0] = 0
        self.oracle.dot_differences(i, code_of(s, 1), n - 1, s.codes, vector, dots + 1, scratch)

    cdef inline double _list(
        self, Py_ssize_t i, Py_ssize_t a, SinkMode mode, const double* vector, void* scratch
    ) noexcept nogil:
        """List plane a into a sink on the vector, and return the sink's total."""
        cdef Planes* s = &self.sets[i]
        cdef Sink sink = Sink(mode, <double*>vector, 0)
        self.oracle.difference(i, code_of(s, a), s.codes, 1, &sink, scratch)
        return sink.total

    cdef void _copy_truth(self, Py_ssize_t i) noexcept nogil:
        cdef const int32_t* truth = self.oracle.truth + self.oracle.starts[i]
        memcpy(self.sets[i].codes, truth, self.sets[i].code_size * sizeof(int32_t))

    cdef int _make_room(self) except -1:
        """Move all the sets into one new array, in which each has room for a few more planes."""
        cdef Py_ssize_t i, n_bytes = 0, most = 0
        for i in range(self.n_examples):
            n_bytes += bytes_for(&self.sets[i], _with_room(self.sets[i].count))
            most = max(most, _with_room(self.sets[i].count))
        self.reserve(n_bytes)
        self.scores, self.given = np.zeros((2, most))
        cdef unsigned char[::1] memory = np.zeros(n_bytes, dtype=np.uint8)
        cdef unsigned char* free = &memory[0]
        for i in range(self.n_examples):
            relocate(&self.sets[i], free, _with_room(self.sets[i].count))
            free += bytes_for(&self.sets[i], self.sets[i].capacity)
        self.plane_memory = memory
        return 0


cdef inline Py_ssize_t _with_room(Py_ssize_t count) noexcept nogil:
    return count + 3 + count // 4
