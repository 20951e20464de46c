"""Global minima of sum_i alpha_i loss(y_i, t) over [min y, max y], for weights of any sign.

The values y are sorted and distinct, and each row of alpha is one problem.
"""

from libc.math cimport INFINITY, fabs, log1p, sqrt

from ssvmkit._ext.runtime.parallel cimport Job
from ssvmkit._ext.simd cimport dense_dot

import numpy as np

cdef extern from "risk_sums.h" nogil:
    void cauchy_shape(
        const double* alpha, const double* y, Py_ssize_t n, double t, double radius, double* shape
    ) noexcept
    double cauchy_curvature(const double* alpha, Py_ssize_t n) noexcept

cdef enum:
    VALUES_PER_TASK = 16384
    NEWTON_STEPS = 100

# Cauchy: a stretch is flat if the risk varies by this share of the length of alpha.
cdef double FLAT = 1e-11
cdef double NEWTON_TOLERANCE = 1e-6

ctypedef double (*Solve)(
    const double* alpha, const double* y, Py_ssize_t n, double parameter
) noexcept nogil


cdef class _Minima(Job):
    cdef const double[:, ::1] alpha
    cdef const double[::1] y
    cdef double[::1] minima
    cdef Solve solve
    cdef double parameter

    cdef find(self, alpha, y):
        if alpha.shape[1] != len(y) or not len(y):
            raise ValueError("alpha must have a column for each of at least one value")
        self.alpha, self.y = alpha, y
        self.minima = minima = np.empty(len(alpha))
        self.run_all(len(alpha), 1 + VALUES_PER_TASK // len(y))
        return minima

    cdef void run(self, Py_ssize_t row, void* scratch) noexcept nogil:
        cdef Py_ssize_t n = self.y.shape[0]
        self.minima[row] = self.solve(&self.alpha[row, 0], &self.y[0], n, self.parameter)


cdef _solve_rows(Solve solve, alpha, y, double parameter, int n_threads):
    cdef _Minima job = _Minima(n_threads)
    job.solve, job.parameter = solve, parameter
    return job.find(alpha, y)


cdef inline double _total(const double* alpha, Py_ssize_t n) noexcept nogil:
    cdef double total = 0
    cdef Py_ssize_t i
    for i in range(n):
        total += alpha[i]
    return total


# Both sweeps track the risk above the best so far, not the risk itself, so that a remote outlier
# does not swamp the differences that matter.

cdef double _pinball(
    const double* alpha, const double* y, Py_ssize_t n, double quantile
) noexcept nogil:
    cdef double slope = -quantile * _total(alpha, n), excess = 0
    cdef Py_ssize_t i, best = 0
    for i in range(1, n):
        slope += alpha[i - 1]
        excess += slope * (y[i] - y[i - 1])
        if excess < 0:
            best, excess = i, 0
    return y[best]


def pinball_minima(alpha, y, double quantile, int n_threads):
    """The risk is piecewise linear, so sweep its corners."""
    return _solve_rows(_pinball, alpha, y, quantile, n_threads)


cdef double _huber(
    const double* alpha, const double* y, Py_ssize_t n, double delta
) noexcept nogil:
    cdef double total = _total(alpha, n)
    cdef double t = y[0], best = y[0], last = y[n - 1], excess = 0
    cdef double slope = 0, curvature = 0, behind = 0, enters, leaves, step, dip
    # The values from `first` up to `after` are within delta of t, where the loss is quadratic.
    cdef Py_ssize_t i, first = 0, after = 0
    for i in range(n):
        slope += alpha[i] * max(t - y[i], -delta)
        if y[i] - delta <= t:
            curvature += alpha[i]
            after += 1
    while first < n:
        enters = y[after] - delta if after < n else INFINITY
        leaves = y[first] + delta if first < after else INFINITY
        step = min(enters, leaves, last) - t
        if curvature > 0 and 0 < -slope < curvature * step:
            dip = 0.5 * slope * slope / curvature
            if excess < dip:
                best, excess = t - slope / curvature, dip
        excess += step * (slope + 0.5 * curvature * step)
        slope += curvature * step
        t = min(enters, leaves, last)
        if excess < 0:
            best, excess = t, 0
        if not t < last:
            break
        if after < n and (first == after or enters <= leaves):
            curvature += alpha[after]
            after += 1
        else:
            curvature -= alpha[first]
            behind += alpha[first]
            first += 1
            if first == after:  # shed the rounding errors before crossing a gap
                slope, curvature = delta * (2 * behind - total), 0
    return best


def huber_minima(alpha, y, double delta, int n_threads):
    """The risk is piecewise quadratic, so sweep its pieces."""
    return _solve_rows(_huber, alpha, y, delta, n_threads)


# The Cauchy risk, with y in units of sqrt(c): f(t) = sum_i alpha_i log(1 + (t - y_i)^2) / 2.

cdef struct Search:
    const double* alpha
    const double* y
    Py_ssize_t n
    double flat
    double best
    double least
    # The first local minimum is priced only if it gets a rival, since logarithms are slow.
    Py_ssize_t n_found
    double first
    bint first_wins

cdef struct Shape:
    double slope
    double curvature
    double third  # a bound on |f'''| nearby


cdef void _price(Search* search, double t) noexcept nogil:
    cdef double risk = 0, r
    cdef Py_ssize_t i
    for i in range(search.n):
        r = t - search.y[i]
        risk += search.alpha[i] * log1p(r * r)
    if 0.5 * risk < search.least:
        search.best, search.least = t, 0.5 * risk


cdef void _consider(Search* search, double t) noexcept nogil:
    search.n_found += 1
    if search.n_found == 1:
        search.first = t
    else:
        search.first_wins = False
        _price(search, t)


cdef inline Shape _shape(const Search* search, double t, double radius) noexcept nogil:
    """Return f' and f'' at t, and if `radius` is above 0, a bound on |f'''| within it."""
    cdef double shape[3]
    cauchy_shape(search.alpha, search.y, search.n, t, radius, shape)
    return Shape(shape[0], shape[1], shape[2])


cdef void _descend(Search* search, double low, double high, Shape shape) noexcept nogil:
    """Find the minimum inside a convex stretch, if it has one, by Newton's method."""
    cdef double t = 0.5 * (low + high), target
    cdef bint low_tried = False, high_tried = False, has_best = low <= search.best <= high
    for _ in range(NEWTON_STEPS):
        if shape.slope > 0:
            high, high_tried = t, True
        else:
            low, low_tried = t, True
        target = t - shape.slope / shape.curvature
        if not fabs(target - t) > NEWTON_TOLERANCE:
            t = min(max(target, low), high)
            break
        if low == high:
            return
        if target <= low:
            target = 0.5 * (low + high) if low_tried else low
        elif target >= high:
            target = 0.5 * (low + high) if high_tried else high
        t = target
        shape = _shape(search, t, 0)
    # In a convex stretch that ends at the best knot, the minimum is no worse than that knot.
    search.first_wins = has_best
    _consider(search, t)


cdef void _isolate(Search* search, double low, double high) noexcept nogil:
    """Consider every local minimum in a stretch, by halving it until its shape is certain."""
    cdef double middle = 0.5 * (low + high), radius = 0.5 * (high - low)
    cdef Shape shape = _shape(search, middle, radius)
    cdef double swing = shape.third * radius  # the most that f'' can change
    if fabs(shape.slope) > radius * (fabs(shape.curvature) + 0.5 * swing):
        return
    if shape.curvature < -swing:
        return
    if shape.curvature > swing:
        _descend(search, low, high, shape)
    elif low < middle < high and swing * radius * radius > search.flat:
        _isolate(search, low, middle)
        _isolate(search, middle, high)
    else:
        _consider(search, middle)


cdef class _CauchyMinima(_Minima):
    cdef const double[::1] knots
    cdef const double[:, ::1] risks, floors

    cdef void run(self, Py_ssize_t row, void* scratch) noexcept nogil:
        cdef Py_ssize_t i, n = self.y.shape[0]
        cdef const double* alpha = &self.alpha[row, 0]
        cdef double flat = FLAT * sqrt(dense_dot(alpha, alpha, n))
        cdef Search search = Search(
            alpha, &self.y[0], n, flat, self.knots[0], self.risks[row, 0], 0, 0, False
        )
        for i in range(self.knots.shape[0]):
            if self.risks[row, i] < search.least:
                search.best, search.least = self.knots[i], self.risks[row, i]
        for i in range(self.knots.shape[0] - 1):
            if self.floors[row, i] < search.least:
                _isolate(&search, self.knots[i], self.knots[i + 1])
        if search.n_found and not search.first_wins:
            _price(&search, search.first)
        self.minima[row] = search.first if search.first_wins else search.best


def cauchy_minima(alpha, y, knots, risks, floors, int n_threads):
    """Branch and bound, from the risk at some knots and a lower bound between each two."""
    if risks.shape != (len(alpha), len(knots)) or floors.shape != (len(alpha), len(knots) - 1):
        raise ValueError("each row needs a risk per knot, and a floor between each two")
    cdef _CauchyMinima job = _CauchyMinima(n_threads)
    job.knots, job.risks, job.floors = knots, risks, floors
    return job.find(alpha, y)


cdef double _most_curvature(
    const double* alpha, const double* _y, Py_ssize_t n, double _parameter
) noexcept nogil:
    return cauchy_curvature(alpha, n)


def cauchy_curvatures(alpha, y, int n_threads):
    """Return for each row a bound from above on f'' everywhere."""
    return _solve_rows(_most_curvature, alpha, y, 0, n_threads)
