# One unit of work. `thread` is below n_threads, and picks the scratch space.
ctypedef void (*Task)(void* job, Py_ssize_t task, int thread) noexcept nogil

cdef int run_tasks(Task task, void* job, Py_ssize_t n_tasks, int n_threads) except -1
# For a task that may be long: whether Ctrl-C has come, and its result is no longer wanted.
cdef bint interrupted(int thread) noexcept nogil
cdef double seconds() noexcept nogil
