"""The sum over all dependency trees, by the matrix-tree theorem, in O(n^3).

The determinant is taken by removing one word at a time, and passing its arcs on to its heads
(Grassmann, Taksar and Heyman 1985). That never subtracts, so it stays accurate where a few arcs
outweigh the rest, and it also works on logarithms. Leaving the root out of each pivot counts only
the trees in which it has one child. The marginals come from running it backwards.
"""

cimport cython
from libc.math cimport INFINITY, exp, fabs, isfinite, log, log1p
from libc.stdint cimport int64_t

from ssvmkit._ext.runtime.parallel cimport Job
from ssvmkit._ext.simd cimport dense_add, dense_dot

import numpy as np

# Scores within this of each other are summed as plain numbers, which is many times faster.
cdef double SAFE_RANGE = 100

cdef struct Logarithm:
    double value

ctypedef fused Weight:
    double
    Logarithm


def sum_trees(scores, lengths, top_words, int n_threads):
    """Return each example's log partition function and marginals.

    Each of `top_words` is the root's child in some tree whose score is above -inf.
    """
    n_examples, n, _ = scores.shape
    cdef _Trees job = _Trees(n_threads, 8 * (3 * n * n + 2 * n))
    job.scores, job.lengths, job.top_words = scores, lengths, top_words
    job.totals = totals = np.zeros(n_examples)
    job.marginals = marginals = np.zeros(scores.shape)
    job.run_all(n_examples)
    return totals, marginals


@cython.final
cdef class _Trees(Job):
    cdef const double[:, :, ::1] scores
    cdef const int64_t[::1] lengths, top_words
    cdef double[::1] totals
    cdef double[:, :, ::1] marginals

    cdef void run(self, Py_ssize_t i, void* scratch) noexcept nogil:
        cdef Py_ssize_t head, word, n = self.lengths[i] + 1, top = self.top_words[i]
        if n == 1:
            return
        # The top word goes first, and so is never removed: every other one can be reached from it.
        cdef double* arcs = <double*>scratch
        cdef double highest, lowest = 0, offset = 0, total = INFINITY
        for word in range(1, n):
            highest = -INFINITY
            for head in range(n):
                arcs[head * n + word] = self.scores[i, _swap(head, top), _swap(word, top)]
                if head != word:
                    highest = max(highest, arcs[head * n + word])
            for head in range(n):
                arcs[head * n + word] = arcs[head * n + word] - highest if head != word else 0
                lowest = min(lowest, arcs[head * n + word])
            offset += highest
        if lowest >= -SAFE_RANGE:
            total = _sum(n, arcs, arcs + n * n)
        if not isfinite(total):
            total = _sum(n, arcs, <Logarithm*>(arcs + n * n))
        self.totals[i] = offset + total
        for head in range(n):
            for word in range(1, n):
                self.marginals[i, _swap(head, top), _swap(word, top)] = arcs[head * n + word]


cdef inline Py_ssize_t _swap(Py_ssize_t word, Py_ssize_t top) noexcept nogil:
    return top if word == 1 else 1 if word == top else word


cdef double _sum(Py_ssize_t n, double* arcs, Weight* weights) noexcept nogil:
    """Return the logarithm of the sum. If it is finite, the arcs' scores become their marginals."""
    cdef Weight* slopes = weights + n * n  # of that logarithm, by each weight
    cdef Weight* shares = slopes + n * n  # of each head, in the word that is being removed
    cdef double* passed = <double*>(shares + n)
    cdef Weight* row
    cdef Weight weight, zero = _of_log(-INFINITY, weights)
    cdef Py_ssize_t head, word
    cdef double total = 0, all_passed, marginal
    for head in range(n):
        for word in range(1, n):
            weights[head * n + word] = _of_log(arcs[head * n + word], weights)
            slopes[head * n + word] = zero
    for word in range(n - 1, 1, -1):
        total += _log(_share_out(n, word, weights, shares))
        for head in range(word):
            _add_row(weights + head * n + 1, shares[head], weights + word * n + 1, word - 1)
    total += _log(weights[1])
    if not isfinite(total):
        return total

    slopes[1] = _of_log(-_log(weights[1]), weights)
    for word in range(2, n):
        _share_out(n, word, weights, shares)
        all_passed = 0
        for head in range(word):
            row = slopes + head * n + 1
            passed[head] = _dot(row, weights + word * n + 1, word - 1, shares[head])
            all_passed += passed[head]
            _add_row(slopes + word * n + 1, shares[head], row, word - 1)
        for head in range(word):
            marginal = passed[head] + ((1 - all_passed) * _plain(shares[head]) if head else 0)
            if marginal > 0:
                weight = weights[head * n + word]
                slopes[head * n + word] = _divide(_of_plain(marginal, weights), weight)
    for head in range(n):
        for word in range(1, n):
            weight = _of_log(arcs[head * n + word], weights)
            arcs[head * n + word] = _plain(_multiply(slopes[head * n + word], weight))
    return total


cdef inline Weight _share_out(
    Py_ssize_t n, Py_ssize_t word, Weight* weights, Weight* shares
) noexcept nogil:
    """Return the weight of the word's arcs from earlier words, and divide its arcs by that."""
    cdef Weight pivot = weights[n + word]
    cdef Py_ssize_t head
    for head in range(2, word):
        pivot = _add(pivot, weights[head * n + word])
    for head in range(word):
        shares[head] = _divide(weights[head * n + word], pivot)
    return pivot


# The arithmetic of both kinds of weight. `kind` only says which is wanted.

cdef inline Weight _of_log(double logarithm, Weight* kind) noexcept nogil:
    if Weight is double:
        return exp(logarithm)
    else:
        return Logarithm(logarithm)


cdef inline Weight _of_plain(double number, Weight* kind) noexcept nogil:
    if Weight is double:
        return number
    else:
        return Logarithm(log(number))


cdef inline double _log(Weight a) noexcept nogil:
    if Weight is double:
        return log(a)
    else:
        return a.value


cdef inline double _plain(Weight a) noexcept nogil:
    if Weight is double:
        return a
    else:
        return exp(a.value)


cdef inline Weight _add(Weight a, Weight b) noexcept nogil:
    if Weight is double:
        return a + b
    else:
        if a.value == -INFINITY:
            return b
        return Logarithm(max(a.value, b.value) + log1p(exp(-fabs(a.value - b.value))))


cdef inline Weight _multiply(Weight a, Weight b) noexcept nogil:
    if Weight is double:
        return a * b
    else:
        return Logarithm(a.value + b.value)


cdef inline Weight _divide(Weight a, Weight b) noexcept nogil:
    if Weight is double:
        return a / b
    else:
        return Logarithm(a.value - b.value)


cdef inline void _add_row(Weight* total, Weight scale, Weight* row, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t k
    if Weight is double:
        dense_add(total, scale, row, n)
    else:
        for k in range(n if scale.value > -INFINITY else 0):
            total[k] = _add(total[k], _multiply(scale, row[k]))


cdef inline double _dot(Weight* a, Weight* b, Py_ssize_t n, Weight scale) noexcept nogil:
    """Return scale times a . b, as a plain number."""
    cdef Py_ssize_t k
    cdef double total = 0
    if Weight is double:
        return scale * dense_dot(a, b, n)
    else:
        for k in range(n if scale.value > -INFINITY else 0):
            total += exp(scale.value + a[k].value + b[k].value)
        return total
