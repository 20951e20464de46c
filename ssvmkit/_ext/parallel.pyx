"""The one parallel loop: it releases the GIL, answers Ctrl-C and is safe after a fork."""

from cython.parallel cimport prange

import os

cdef extern from * nogil:
    """
    #include <time.h>
    #ifdef _OPENMP
    #include <omp.h>
    #else
    #define omp_get_max_threads() 0
    #endif
    #ifdef _MSC_VER
    static __declspec(thread) void *current_loop;
    #else
    static __thread void *current_loop;
    #endif
    static double wall_seconds(void) {
        struct timespec now;
        timespec_get(&now, TIME_UTC);
        return now.tv_sec + 1e-9 * now.tv_nsec;
    }
    static Py_ssize_t take_next(Py_ssize_t *counter) {
        Py_ssize_t taken;
    #ifdef _OPENMP
    #pragma omp atomic capture
    #endif
        taken = (*counter)++;
        return taken;
    }
    static double thread_seconds(void) {
    #ifdef CLOCK_THREAD_CPUTIME_ID
        struct timespec used;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
        return used.tv_sec + 1e-9 * used.tv_nsec;
    #else
        return wall_seconds();
    #endif
    }
    /* Leaves the handler's exception set, for run_tasks to pass on. */
    static int signal_raised(void) {
        PyGILState_STATE gil = PyGILState_Ensure();
        int raised = PyErr_CheckSignals() < 0;
        PyGILState_Release(gil);
        return raised;
    }
    """
    void* current_loop  # the one whose task this thread is running
    int omp_get_max_threads() noexcept
    double wall_seconds() noexcept
    Py_ssize_t take_next(Py_ssize_t* counter) noexcept
    double thread_seconds() noexcept
    bint signal_raised() noexcept

cdef double SIGNAL_INTERVAL = 0.05
cdef bint pool_started = False
cdef bint pool_lost = False
# On a busy machine, each loop waits for a thread that is waiting for a core, and many short
# loops run several times slower than on one thread. So after a loop that lost time in that way,
# the next ones stay on one thread for a multiple of the time lost.
cdef double NOTICEABLE_LOSS = 5e-4, REST_PER_LOSS = 10, LONGEST_REST = 0.5
cdef double rest_until = 0

cdef struct Loop:
    Task task
    void* job
    Py_ssize_t next_task
    Py_ssize_t n_tasks
    double last_check
    bint interrupted


cdef double seconds() noexcept nogil:
    return wall_seconds()


cdef int run_tasks(Task task, void* job, Py_ssize_t n_tasks, int n_threads) except -1:
    """Run every task once, in any order. A task should take from 10 us to 0.5 s."""
    cdef Loop loop = Loop(task, job, 0, n_tasks, seconds(), False)
    n_threads = 1 if pool_lost else min(n_threads, n_tasks)
    with nogil:
        while n_threads <= 1 or 0 < rest_until - seconds() <= LONGEST_REST:
            if not _run_next(&loop, 0):
                break
        else:
            _run_on_threads(&loop, n_threads)
    return -1 if loop.interrupted else 0


cdef inline bint _run_next(Loop* loop, int thread) noexcept nogil:
    global current_loop
    cdef void* outer_loop = current_loop
    cdef Py_ssize_t task = take_next(&loop.next_task)
    if task >= loop.n_tasks or loop.interrupted:
        return False
    current_loop = loop
    loop.task(loop.job, task, thread)
    interrupted(thread)
    current_loop = outer_loop
    return True


cdef bint interrupted(int thread) noexcept nogil:
    cdef Loop* loop = <Loop*>current_loop
    if thread == 0 and not loop.interrupted and seconds() - loop.last_check > SIGNAL_INTERVAL:
        loop.interrupted = signal_raised()
        loop.last_check = seconds()
    return loop.interrupted


cdef double _run_share(Loop* loop, int thread) noexcept nogil:
    """Take tasks until none is left. Return the processor time that they took."""
    cdef double began = thread_seconds()
    while _run_next(loop, thread):
        pass
    return thread_seconds() - began


cdef void _run_on_threads(Loop* loop, int n_threads) noexcept nogil:
    global pool_started, rest_until
    cdef double began = seconds(), working = 0
    cdef int thread
    pool_started = True
    # The static schedule gives share 0 to the calling thread, which alone can take signals.
    for thread in prange(n_threads, schedule="static", chunksize=1, num_threads=n_threads):
        working += _run_share(loop, thread)
    cdef double lost = seconds() - began - working
    if lost > NOTICEABLE_LOSS:
        rest_until = seconds() + min(REST_PER_LOSS * lost, LONGEST_REST)


def openmp_threads():
    """Return OpenMP's thread limit, or 0 in a build without OpenMP."""
    return omp_get_max_threads()


def _forget_pool():
    # A forked child inherits GNU OpenMP's pool but not its threads, and would wait for ever.
    global pool_lost
    pool_lost = pool_started


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_pool)
