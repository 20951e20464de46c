"""How many threads a call may use."""

import functools
import numbers
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from typing import Any

import joblib
from threadpoolctl import LibController, ThreadpoolController

from ssvmkit._ext.runtime.parallel import is_forked, openmp_threads

_usable_cores = functools.cache(joblib.cpu_count)


def thread_count(n_jobs: int | None) -> int:
    """Turn `n_jobs` into a number of threads: None is every core that is ours, -2 all but one."""
    if n_jobs is None:
        backend, _ = joblib.parallel.get_active_backend()
        shares_process = backend.nesting_level and getattr(backend, "uses_threads", False)
        # joblib tells its worker processes their share of the cores through OpenMP's limit.
        return 1 if shares_process else min(_usable_cores(), _openmp_limit())
    if isinstance(n_jobs, bool) or not isinstance(n_jobs, numbers.Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs must be None or an integer other than 0, got {n_jobs!r}")
    cores = _usable_cores()
    return min(int(n_jobs), cores) if n_jobs > 0 else max(1, cores + 1 + int(n_jobs))


def _openmp_limit() -> int:
    """Return OpenMP's thread limit. A build without OpenMP obeys the same variable."""
    if limit := openmp_threads():
        return limit
    setting = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return max(1, int(setting)) if setting.isdecimal() else _usable_cores()


def map_ahead(function: Callable[[Any], Any], items: Iterable[Any], ahead: int) -> Iterator[Any]:
    """Like `map`, but with up to `ahead` later results under way on threads of their own."""
    if not ahead:
        yield from map(function, items)
        return
    with ThreadPoolExecutor(ahead) as pool:
        pending: deque[Future[Any]] = deque()
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


class _BlasLimit:
    """Gives BLAS at most a number of threads, and never more than the user left it.

    The limit belongs to the process, so the last caller to leave restores it. In a forked child,
    scikit-learn's OpenMP loops get one thread as well, since with more they could hang.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._callers = 0
        self._allowed: list[int] = []

    @functools.cached_property
    def _openmp(self) -> ThreadpoolController:
        return ThreadpoolController().select(user_api="openmp")

    @functools.cached_property
    def _pools(self) -> list[LibController]:
        return ThreadpoolController().select(user_api="blas").lib_controllers

    @contextmanager
    def __call__(self, n_threads: int) -> Iterator[None]:
        with self._lock:
            if not self._callers:
                self._allowed = [pool.num_threads for pool in self._pools]
            self._set([min(n_threads, allowed) for allowed in self._allowed])
            self._callers += 1
        try:
            with self._openmp.limit(limits=1) if is_forked() else nullcontext():
                yield
        finally:
            with self._lock:
                self._callers -= 1
                if not self._callers:
                    self._set(self._allowed)

    def _set(self, counts: list[int]) -> None:
        for pool, count in zip(self._pools, counts, strict=True):
            pool.set_num_threads(count)

    def unlock(self) -> None:
        """Start with a new lock: the thread that held the old one is not in a forked child."""
        self._lock = threading.Lock()


blas_threads = _BlasLimit()

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=blas_threads.unlock)
    # Workers are often pinned to their own cores.
    os.register_at_fork(after_in_child=_usable_cores.cache_clear)
