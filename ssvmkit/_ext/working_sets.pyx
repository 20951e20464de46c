"""Blocks for any oracle. Each example keeps the codes of a few past argmaxes, and no features."""

cimport cython
from libc.math cimport INFINITY, isfinite, sqrt
from libc.stdint cimport int32_t
from libc.string cimport memcpy

from ssvmkit._ext.blocks cimport Blocks
from ssvmkit._ext.oracle cimport Oracle
from ssvmkit._ext.planes cimport (
    Plane,
    Planes,
    bytes_for,
    code_of,
    find_code,
    gram_row,
    pairwise_step,
    relocate,
    remove_plane,
)
from ssvmkit._ext.simd cimport dense_dot, prefetch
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
    cdef unsigned char[:, ::1] scratch

    def __init__(self, Oracle oracle not None, masses, int n_threads, seed, bint trusted, reserve):
        """Unless `trusted`, each argmax is compared with the planes. `reserve(n_bytes)` is called
        before each allocation, and may refuse it.
        """
        if oracle.truth == NULL or len(masses) != oracle.n_examples:
            raise ValueError("expected a true output and a mass for each example")
        super().__init__(oracle.n_weights, masses, n_threads, seed)
        self.oracle, self.trusted, self.reserve, self.missed = oracle, trusted, reserve, -1
        self.spread = np.zeros(oracle.n_weights)
        self.scratch = np.zeros((n_threads, (oracle.scratch_bytes // 64 + 2) * 64), dtype=np.uint8)
        cdef unsigned char[::1] memory = np.zeros(self.n_examples * sizeof(Planes), dtype=np.uint8)
        self.set_memory, self.sets = memory, <Planes*>&memory[0]
        cdef Py_ssize_t i
        for i in range(self.n_examples):
            self.sets[i].code_size = oracle.starts[i + 1] - oracle.starts[i]
        self._make_room()
        for i in range(self.n_examples):
            self.sets[i].count = 1
            self.sets[i].planes[0].alpha = self.masses[i]
            self._copy_truth(i)

    def expected_loss(self):
        """Return the sum of multiplier times loss."""
        cdef Py_ssize_t i, a
        cdef double total = 0
        for i in range(self.n_examples):
            for a in range(1, self.sets[i].count):
                total += self.sets[i].planes[a].alpha * self.sets[i].planes[a].loss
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
                    away += s.planes[a].alpha
                self.oracle.difference(i, truth, s.codes, away, &sink, &self.scratch[0, 0])
                self._copy_truth(i)
                for a in range(1, s.count):
                    self._measure(i, a)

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

    cdef double hinge(self, Py_ssize_t i, int thread) noexcept nogil:
        cdef Planes* s = &self.sets[i]
        cdef Py_ssize_t a, found = self._search(i, thread)
        cdef double score, size, found_score = 0
        if found:
            found_score = self.oracle.loss(i, code_of(s, found), &self.scratch[thread, 0])
            found_score += self._list(i, found, DOT, &self.point[0], 1, thread)
        cdef double best = 0 if found_score < 0 else found_score
        for a in range(0 if self.trusted else s.count):
            score = s.planes[a].loss + self._list(i, a, DOT, &self.point[0], 1, thread)
            size = s.planes[a].loss + self.point_length * sqrt(gram_row(s, a)[a])
            if score > found_score + ROUNDING * (size + self.point_length + abs(found_score)):
                self.missed = i
            best = score if score > best else best
        return best

    cdef double step(self, Py_ssize_t i, bint search) noexcept nogil:
        cdef Planes* s = &self.sets[i]
        cdef Plane* planes = s.planes
        cdef Py_ssize_t a
        cdef double best = 0, mean = 0
        if search:
            self.oracle.set_weights(&self.w[0])
            self._search(i, 0)
        cdef Py_ssize_t n_old = s.count
        if s.has_candidate:
            self._admit(i)
        planes[0].score = 0
        for a in range(1, s.count):
            if not isfinite(gram_row(s, a)[a]):
                return INFINITY
            planes[a].score = planes[a].loss + self._list(i, a, DOT, &self.w[0], 1, 0)
            if a == n_old and planes[a].score > best:
                self.news += self.masses[i] * (planes[a].score - best)
            best = max(best, planes[a].score)
            mean += planes[a].alpha * planes[a].score
        mean /= self.masses[i]

        for _ in range(STEPS_PER_PLANE * s.count if best > mean else 0):
            if not pairwise_step(s, ENOUGH * (best - mean)):
                break

        for a in range(s.count - 1, 0, -1):
            if planes[a].move != 0:
                self._list(i, a, ADD, &self.w[0], -planes[a].move, 0)
                planes[a].move = 0
            planes[a].idle = 0 if planes[a].alpha > 0 else planes[a].idle + 1
            if planes[a].idle > MAX_IDLE_VISITS:
                remove_plane(s, a)
        return max(0.0, self.masses[i] * (best - mean))

    cdef void prefetch(self, Py_ssize_t i) noexcept nogil:
        cdef Planes* s = &self.sets[i]
        if s.count > 1 or s.has_candidate or self.searching:
            prefetch(s.planes, bytes_for(s, s.capacity))
            self.oracle.prefetch(i)

    cdef Py_ssize_t _search(self, Py_ssize_t i, int thread) noexcept nogil:
        """Return the plane of the argmax at `point`. A new one becomes the candidate."""
        cdef Planes* s = &self.sets[i]
        self.oracle.argmax(i, &self.point[0], True, code_of(s, s.count), &self.scratch[thread, 0])
        cdef Py_ssize_t found = find_code(s, code_of(s, s.count))
        s.has_candidate = found == s.count
        return found

    cdef void _admit(self, Py_ssize_t i) noexcept nogil:
        cdef Planes* s = &self.sets[i]
        cdef double loss = self.oracle.loss(i, code_of(s, s.count), &self.scratch[0, 0])
        s.planes[s.count] = Plane(alpha=0, loss=loss, score=0, move=0, idle=0)
        self._measure(i, s.count)
        s.count += 1
        s.has_candidate = False

    cdef void _measure(self, Py_ssize_t i, Py_ssize_t a) noexcept nogil:
        """Take the inner products of plane a with itself and with the planes before it."""
        cdef Planes* s = &self.sets[i]
        cdef Py_ssize_t b
        gram_row(s, a)[0] = gram_row(s, 0)[a] = 0
        self._list(i, a, ADD, &self.spread[0], 1, 0)
        for b in range(1, a + 1):
            gram_row(s, a)[b] = gram_row(s, b)[a] = self._list(i, b, DOT, &self.spread[0], 1, 0)
        self._list(i, a, CLEAR, &self.spread[0], 1, 0)

    cdef inline double _list(
        self, Py_ssize_t i, Py_ssize_t a, SinkMode mode, const double* vector, double scale,
        int thread,
    ) noexcept nogil:
        """List scale * plane a into a sink on the vector, and return the sink's total."""
        cdef Planes* s = &self.sets[i]
        cdef Sink sink = Sink(mode, <double*>vector, 0)
        self.oracle.difference(i, code_of(s, a), s.codes, scale, &sink, &self.scratch[thread, 0])
        return sink.total

    cdef void _copy_truth(self, Py_ssize_t i) noexcept nogil:
        cdef const int32_t* truth = self.oracle.truth + self.oracle.starts[i]
        memcpy(self.sets[i].codes, truth, self.sets[i].code_size * sizeof(int32_t))

    cdef int _make_room(self) except -1:
        """Move all the sets into one new array, in which each has room for a few more planes."""
        cdef Py_ssize_t i, n_bytes = 0
        for i in range(self.n_examples):
            n_bytes += bytes_for(&self.sets[i], _with_room(self.sets[i].count))
        self.reserve(n_bytes)
        cdef unsigned char[::1] memory = np.zeros(n_bytes, dtype=np.uint8)
        cdef unsigned char* free = &memory[0]
        for i in range(self.n_examples):
            relocate(&self.sets[i], free, _with_room(self.sets[i].count))
            free += bytes_for(&self.sets[i], self.sets[i].capacity)
        self.plane_memory = memory
        return 0


cdef inline Py_ssize_t _with_room(Py_ssize_t count) noexcept nogil:
    return count + 3 + count // 4
