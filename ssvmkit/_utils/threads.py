"""How many threads a call may use."""

import functools
import numbers
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Any

import joblib
from threadpoolctl import ThreadpoolController

from ssvmkit._ext.runtime.parallel import openmp_threads

_usable_cores = functools.cache(joblib.cpu_count)


def thread_count(n_jobs: int | None) -> int:
    """Turn `n_jobs` into a number of threads: None is every core that is ours, -2 all but one."""
    if n_jobs is None:
        backend, _ = joblib.parallel.get_active_backend()
        shares_process = backend.nesting_level and getattr(backend, "uses_threads", False)
        # joblib tells its worker processes their share of the cores through OpenMP's limit.
        return 1 if shares_process else min(_usable_cores(), openmp_threads() or _usable_cores())
    if isinstance(n_jobs, bool) or not isinstance(n_jobs, numbers.Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs must be None or an integer other than 0, got {n_jobs!r}")
    cores = _usable_cores()
    return min(int(n_jobs), cores) if n_jobs > 0 else max(1, cores + 1 + int(n_jobs))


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
    """The BLAS thread limit belongs to the process, so the last caller to leave restores it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._callers = 0
        self._limits = ExitStack()

    @functools.cached_property
    def _pools(self) -> ThreadpoolController:
        return ThreadpoolController().select(user_api="blas")

    @contextmanager
    def __call__(self, n_threads: int) -> Iterator[None]:
        with self._lock:
            self._limits.enter_context(self._pools.limit(limits=n_threads))
            self._callers += 1
        try:
            yield
        finally:
            with self._lock:
                self._callers -= 1
                if not self._callers:
                    self._limits.close()


blas_threads = _BlasLimit()
