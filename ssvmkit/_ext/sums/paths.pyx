"""The forward algorithm for chains and segments. Its gradient, the marginals, runs it backwards.

A chain is a path whose segments have one token. It is summed as plain probabilities, which needs no
logarithm for each step, unless they come near underflow.
"""

cimport cython
from libc.math cimport INFINITY, exp, log
from libc.stdint cimport int64_t
from libc.string cimport memcpy, memset

from ssvmkit._ext.runtime.label_simd cimport top_label
from ssvmkit._ext.runtime.parallel cimport Job
from ssvmkit._ext.simd cimport dense_dots, outer_add

import numpy as np

# While every label is entered with this probability, what underflows cannot matter.
cdef double SAFE = 1e-100

cdef struct Path:
    Py_ssize_t length, longest, n
    const double* scores  # (length, longest, n)
    const double* transitions
    double* marginals  # like the scores, and zeros at first
    double* pairs  # like the transitions, and zeros at first


def sum_paths(scores, transitions, lengths, int n_threads):
    """Return each example's log partition function, marginals, and marginals of the transitions.

    The scores are (examples, tokens, longest, labels), and the transitions one row or one each.
    """
    n_examples, n_tokens, _, n = scores.shape
    cdef _Paths job = _Paths(n_threads, 8 * (2 * (n_tokens + 1) * n + 2 * n * n + n + 1))
    job.scores, job.transitions, job.lengths = scores, transitions, lengths
    job.totals = totals = np.zeros(n_examples)
    job.marginals = marginals = np.zeros(scores.shape)
    job.pairs = pairs = np.zeros((n_examples, n, n))
    job.run_all(n_examples)
    return totals, marginals, pairs


@cython.final
cdef class _Paths(Job):
    cdef const double[:, :, :, ::1] scores
    cdef const double[:, ::1] transitions
    cdef const int64_t[::1] lengths
    cdef double[::1] totals
    cdef double[:, :, :, ::1] marginals
    cdef double[:, :, ::1] pairs

    cdef void run(self, Py_ssize_t i, void* scratch) noexcept nogil:
        if not self.lengths[i]:
            return
        cdef bint is_shared = self.transitions.shape[0] == 1
        cdef Py_ssize_t n = self.scores.shape[3]
        cdef Path path = Path(
            self.lengths[i], self.scores.shape[2], n, &self.scores[i, 0, 0, 0],
            &self.transitions[0 if is_shared else i, 0], &self.marginals[i, 0, 0, 0],
            &self.pairs[i, 0, 0],
        )
        cdef double* has_steps = <double*>scratch
        cdef double* steps = has_steps + 1
        cdef double* work = steps + 2 * n * n
        if path.longest == 1:
            if not (is_shared and has_steps[0]):
                has_steps[0] = True
                _exponentiate(n, path.transitions, steps)
            if _sum_probabilities(&path, steps, work, &self.totals[i]):
                return
        self.totals[i] = _sum_logarithms(&path, work)


cdef void _exponentiate(Py_ssize_t n, const double* transitions, double* steps) noexcept nogil:
    """Write the weight of each step, relative to the best one, and then that table's transpose."""
    cdef Py_ssize_t a, b
    cdef double top = transitions[top_label(n * n, transitions)]
    for a in range(n):
        for b in range(n):
            steps[a * n + b] = steps[(n + b) * n + a] = exp(transitions[a * n + b] - top)


cdef bint _sum_probabilities(
    const Path* path, const double* steps, double* work, double* result
) noexcept nogil:
    """Return False, having written no marginal, if that is not safe."""
    cdef Py_ssize_t t, a, n = path.n, length = path.length
    cdef double* entering = work  # each label's weight at each token, before its own score
    cdef double* shares = work + length * n  # and after it, summing to 1
    cdef double* ratios = shares + length * n
    cdef const double* scores
    cdef double top, total
    top = path.transitions[top_label(n * n, path.transitions)]
    result[0] = (length - 1) * top if length > 1 else 0
    for a in range(n):
        entering[a] = 1
    for t in range(length):
        if t:
            dense_dots(steps + n * n, n, shares + (t - 1) * n, n, entering + t * n)
        scores = path.scores + t * n
        top, total = scores[top_label(n, scores)], 0
        if top == -INFINITY:
            return False
        for a in range(n):
            if not entering[t * n + a] >= SAFE:
                return False
            shares[t * n + a] = entering[t * n + a] * exp(scores[a] - top)
            total += shares[t * n + a]
        result[0] += top + log(total)
        total = 1 / total
        for a in range(n):
            shares[t * n + a] *= total

    memcpy(path.marginals + (length - 1) * n, shares + (length - 1) * n, n * sizeof(double))
    for t in range(length - 1, 0, -1):
        for a in range(n):
            ratios[a] = path.marginals[t * n + a] / entering[t * n + a]
        dense_dots(steps, n, ratios, n, path.marginals + (t - 1) * n)
        for a in range((t - 1) * n, t * n):
            path.marginals[a] *= shares[a]
        outer_add(path.pairs, n, ratios, shares + (t - 1) * n, NULL, n)
    for a in range(n * n if length > 1 else 0):
        path.pairs[a] *= steps[a]
    return True


cdef double _sum_logarithms(const Path* path, double* work) noexcept nogil:
    cdef Py_ssize_t t, a, b, size, part, n = path.n, length = path.length
    cdef Py_ssize_t width = path.longest * n
    cdef double* ending = work  # the paths whose last segment ends before token t, by its label
    cdef double* entering = work + (length + 1) * n  # those that go on there, by the next label
    cdef double* shares = entering + (length + 1) * n
    cdef double nothing = 0, share, entered, total
    memset(entering, 0, n * sizeof(double))
    for t in range(1, length + 1):
        for b in range(n):
            ending[t * n + b] = _log_sum(
                min(t, path.longest), entering + (t - 1) * n + b, -n,
                path.scores + (t - 1) * width + b, n - width,
            )
        for b in range(n if t < length else 0):
            entering[t * n + b] = _log_sum(n, ending + t * n, 1, path.transitions + b, n)
    total = _log_sum(n, ending + length * n, 1, &nothing, 0)
    if total == -INFINITY:
        return total

    for t in range(length, 0, -1):
        for a in range(n):
            shares[a] = exp(ending[t * n + a] - total) if t == length else 0
        for b in range(n if t < length else 0):
            entered = 0
            for size in range(path.longest):
                entered += path.marginals[t * width + size * n + b]
            for a in range(n if entered else 0):
                share = exp(ending[t * n + a] + path.transitions[a * n + b] - entering[t * n + b])
                path.pairs[a * n + b] += entered * share
                shares[a] += entered * share
        for a in range(n):
            for size in range(1, 1 + (min(t, path.longest) if shares[a] else 0)):
                part = (t - size) * width + (size - 1) * n + a
                share = exp(entering[(t - size) * n + a] + path.scores[part] - ending[t * n + a])
                path.marginals[part] = shares[a] * share
    return total


cdef inline double _log_sum(
    Py_ssize_t n, const double* a, Py_ssize_t a_stride, const double* b, Py_ssize_t b_stride
) noexcept nogil:
    """Return the logarithm of the sum of exp(a + b)."""
    cdef Py_ssize_t k
    cdef double top = -INFINITY, total = 0
    for k in range(n):
        top = max(top, a[k * a_stride] + b[k * b_stride])
    if top == -INFINITY:
        return top
    for k in range(n):
        total += exp(a[k * a_stride] + b[k * b_stride] - top)
    return top + log(total)
