"""Global minima of sum_i alpha_i loss(y_i, t) over [min y, max y], for weights of any sign.

The values y are sorted and distinct, and each row of alpha is one problem.
"""

from libc.math cimport INFINITY, fabs, log1p, sqrt

from ssvmkit._ext.parallel cimport Task, run_tasks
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

cdef struct Job:
    const double* alpha
    const double* y
    Py_ssize_t n
    Py_ssize_t n_rows
    Py_ssize_t rows_per_task
    double parameter
    double (*solve)(const Job* job, Py_ssize_t row) noexcept nogil
    double* minima
    # Cauchy only
    const double* knots
    Py_ssize_t n_knots
    const double* knot_risks
    const double* cell_floors


cdef void _solve_rows(void* data, Py_ssize_t task, int thread) noexcept nogil:
    cdef Job* job = <Job*>data
    cdef Py_ssize_t row, start = task * job.rows_per_task
    for row in range(start, min(start + job.rows_per_task, job.n_rows)):
        job.minima[row] = job.solve(job, row)


cdef _run(Job* job, const double[:, ::1] alpha, const double[::1] y, int n_threads):
    if alpha.shape[1] != y.shape[0] or not y.shape[0]:
        raise ValueError("alpha must have a column for each of at least one value")
    minima = np.empty(alpha.shape[0])
    cdef double[::1] view = minima
    if alpha.shape[0]:
        job.alpha, job.y, job.minima = &alpha[0, 0], &y[0], &view[0]
        job.n, job.n_rows = y.shape[0], alpha.shape[0]
        job.rows_per_task = 1 + VALUES_PER_TASK // job.n
        run_tasks(<Task>_solve_rows, job, 1 + (job.n_rows - 1) // job.rows_per_task, n_threads)
    return minima


cdef inline double _total(const double* alpha, Py_ssize_t n) noexcept nogil:
    cdef double total = 0
    cdef Py_ssize_t i
    for i in range(n):
        total += alpha[i]
    return total


# Both sweeps track the risk above the best so far, not the risk itself, so that a remote outlier
# does not swamp the differences that matter.

cdef double _pinball(const Job* job, Py_ssize_t row) noexcept nogil:
    cdef const double* alpha = job.alpha + row * job.n
    cdef double slope = -job.parameter * _total(alpha, job.n), excess = 0
    cdef Py_ssize_t i, best = 0
    for i in range(1, job.n):
        slope += alpha[i - 1]
        excess += slope * (job.y[i] - job.y[i - 1])
        if excess < 0:
            best, excess = i, 0
    return job.y[best]


def pinball_minima(alpha, y, double quantile, int n_threads):
    """The risk is piecewise linear, so sweep its corners."""
    cdef Job job
    job.parameter, job.solve = quantile, _pinball
    return _run(&job, alpha, y, n_threads)


cdef double _huber(const Job* job, Py_ssize_t row) noexcept nogil:
    cdef const double* alpha = job.alpha + row * job.n
    cdef const double* y = job.y
    cdef double delta = job.parameter, total = _total(alpha, job.n)
    cdef double t = y[0], best = y[0], last = y[job.n - 1], excess = 0
    cdef double slope = 0, curvature = 0, behind = 0, enters, leaves, step, dip
    # The values from `first` up to `after` are within delta of t, where the loss is quadratic.
    cdef Py_ssize_t i, first = 0, after = 0
    for i in range(job.n):
        slope += alpha[i] * max(t - y[i], -delta)
        if y[i] - delta <= t:
            curvature += alpha[i]
            after += 1
    while first < job.n:
        enters = y[after] - delta if after < job.n else INFINITY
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
        if after < job.n and (first == after or enters <= leaves):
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
    cdef Job job
    job.parameter, job.solve = delta, _huber
    return _run(&job, alpha, y, n_threads)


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


cdef double _cauchy(const Job* job, Py_ssize_t row) noexcept nogil:
    cdef const double* risks = job.knot_risks + row * job.n_knots
    cdef const double* floors = job.cell_floors + row * (job.n_knots - 1)
    cdef Search search = Search(
        job.alpha + row * job.n, job.y, job.n, 0, job.knots[0], risks[0], 0, 0, False
    )
    cdef Py_ssize_t i
    search.flat = FLAT * sqrt(dense_dot(search.alpha, search.alpha, job.n))
    for i in range(job.n_knots):
        if risks[i] < search.least:
            search.best, search.least = job.knots[i], risks[i]
    for i in range(job.n_knots - 1):
        if floors[i] < search.least:
            _isolate(&search, job.knots[i], job.knots[i + 1])
    if search.first_wins:
        return search.first
    if search.n_found:
        _price(&search, search.first)
    return search.best


cdef double _most_curvature(const Job* job, Py_ssize_t row) noexcept nogil:
    return cauchy_curvature(job.alpha + row * job.n, job.n)


def cauchy_curvatures(alpha, y, int n_threads):
    """Return for each row a bound from above on f'' everywhere."""
    cdef Job job
    job.solve = _most_curvature
    return _run(&job, alpha, y, n_threads)


def cauchy_minima(
    alpha,
    y,
    const double[::1] knots,
    const double[:, ::1] knot_risks,
    const double[:, ::1] cell_floors,
    int n_threads,
):
    """Branch and bound, from the risk at some knots and a lower bound between each two."""
    if not (
        knot_risks.shape[0] == cell_floors.shape[0] == len(alpha) > 0
        and knot_risks.shape[1] == cell_floors.shape[1] + 1 == knots.shape[0] > 1
    ):
        raise ValueError("each row needs a risk per knot, and a floor between each two")
    cdef Job job
    job.solve, job.knots, job.n_knots = _cauchy, &knots[0], knots.shape[0]
    job.knot_risks, job.cell_floors = &knot_risks[0, 0], &cell_floors[0, 0]
    return _run(&job, alpha, y, n_threads)
