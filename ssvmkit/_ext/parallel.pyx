"""The one parallel loop: it releases the GIL, answers Ctrl-C and is safe after a fork."""

from cython.parallel cimport prange, threadid

import os

cdef extern from * nogil:
    """
    #include <time.h>
    #ifdef _OPENMP
    #include <omp.h>
    #else
    #define omp_get_max_threads() 0
    #endif
    static double wall_seconds(void) {
        struct timespec now;
        timespec_get(&now, TIME_UTC);
        return now.tv_sec + 1e-9 * now.tv_nsec;
    }
    /* Leaves the handler's exception set, for run_tasks to pass on. */
    static int signal_raised(void) {
        PyGILState_STATE gil = PyGILState_Ensure();
        int raised = PyErr_CheckSignals() < 0;
        PyGILState_Release(gil);
        return raised;
    }
    """
    int omp_get_max_threads() noexcept
    double wall_seconds() noexcept
    bint signal_raised() noexcept

cdef double SIGNAL_INTERVAL = 0.05
cdef bint pool_started = False
cdef bint pool_lost = False

cdef struct Loop:
    Task task
    void* job
    double last_check
    bint interrupted


cdef double seconds() noexcept nogil:
    return wall_seconds()


cdef inline void _run(Loop* loop, Py_ssize_t task, int thread) noexcept nogil:
    if loop.interrupted:
        return
    loop.task(loop.job, task, thread)
    if thread == 0 and seconds() - loop.last_check > SIGNAL_INTERVAL:
        loop.interrupted = signal_raised()
        loop.last_check = seconds()


cdef int run_tasks(Task task, void* job, Py_ssize_t n_tasks, int n_threads) except -1:
    """Run every task once, in any order. A task should take from 10 us to 0.5 s."""
    global pool_started
    cdef Loop loop = Loop(task, job, seconds(), False)
    cdef Py_ssize_t index
    n_threads = 1 if pool_lost else min(n_threads, n_tasks)
    with nogil:
        if n_threads > 1:
            pool_started = True
            for index in prange(n_tasks, schedule="dynamic", num_threads=n_threads):
                _run(&loop, index, threadid())
        else:
            for index in range(n_tasks):
                _run(&loop, index, 0)
    return -1 if loop.interrupted else 0


def openmp_threads():
    """Return OpenMP's thread limit, or 0 in a build without OpenMP."""
    return omp_get_max_threads()


def _forget_pool():
    # A forked child inherits GNU OpenMP's pool but not its threads, and would wait for ever.
    global pool_lost
    pool_lost = pool_started


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_pool)
