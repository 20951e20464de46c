"""Threads and forked workers change no result."""

import ctypes.util
import multiprocessing
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import joblib
import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import ssvmkit
from ssvmkit._utils import threads
from ssvmkit._utils.threads import blas_threads, thread_count
from tests.bad_input.cases import CASES, assert_same, having

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork")
FIRST = [case for case in CASES if case.has("first")]


def repeated(examples):
    """Return enough examples for a pass to be shared among threads."""
    return list(examples) * 10


@having("svm", without=["own"])
def test_the_same_svm_for_any_n_jobs(case):
    X, y = repeated(case.X), repeated(case.y)
    weights = np.random.default_rng(0).random(len(y))
    one, two = (case.model(n_jobs=n, C=case.fitted.C_ / 10).fit(X, y, weights) for n in (1, 2))
    assert one.coef_.tobytes() == two.coef_.tobytes()
    assert one.objective_ == two.objective_
    assert_same(two.predict(X), one.predict(X), tolerance=0)


@having("loss")
def test_the_same_decoding_for_any_n_jobs(case):
    alpha = np.random.default_rng(0).standard_normal((40, len(case.y)))
    one, two = (case.template.loss.decode(alpha, case.y, n_jobs=n) for n in (1, 2))
    assert_same(two, one)


@having("first")
def test_fits_and_predictions_in_several_threads(case):
    X, y, expected = case.X, case.y, case.predictions
    together = threading.Barrier(3, timeout=60)

    def work(_):
        together.wait()
        return case.fitted.predict(X), case.model(n_jobs=2).fit(X, y).predict(X)

    with ThreadPoolExecutor(3) as pool:
        for shared, own in pool.map(work, range(3)):
            assert_same(shared, expected)
            assert_same(own, expected)


def test_overlapping_fits_restore_the_blas_threads():
    before = threadpool_info()
    first, second = blas_threads(2), blas_threads(1)
    first.__enter__(), second.__enter__()
    first.__exit__(None, None, None), second.__exit__(None, None, None)
    assert threadpool_info() == before


def blas_limits():
    return {pool.num_threads for pool in blas_threads._pools}


def test_the_users_blas_limit_is_never_raised():
    with threadpool_limits(1, user_api="blas"), blas_threads(2):
        assert blas_limits() == {1}
    with threadpool_limits(2, user_api="blas"), blas_threads(1):
        assert blas_limits() == {1}
        with blas_threads(8):
            assert max(blas_limits()) == 2


def test_a_build_without_openmp_obeys_its_variable(monkeypatch):
    monkeypatch.setattr(threads, "openmp_threads", lambda: 0)
    monkeypatch.setenv("OMP_NUM_THREADS", "1,4")
    assert thread_count(None) == 1


def test_n_jobs_none_takes_no_more_than_its_share_inside_joblib():
    inside = joblib.Parallel(2, backend="threading")(
        joblib.delayed(thread_count)(None) for _ in "ab"
    )
    assert inside == [1, 1]
    assert thread_count(-1) == thread_count(10**6) == joblib.cpu_count()


def fit_on_threads(index):
    case = FIRST[index]
    X, y = case.X, case.y
    if case.has("svm") and not case.has("own"):
        X, y = repeated(X), repeated(y)
    return case.model(n_jobs=2).fit(X, y).predict(case.X)


def in_forked_workers(indices):
    with multiprocessing.get_context("fork").Pool(2) as pool:
        return pool.map_async(fit_on_threads, indices).get(timeout=120)


@needs_fork
def test_forked_workers_after_the_parent_has_used_its_threads():
    expected = list(map(fit_on_threads, range(len(FIRST))))
    for pair in zip(in_forked_workers(range(len(FIRST))), expected, strict=True):
        assert_same(*pair)


AFTER_OTHERS = """
import ctypes, os, signal, sys
import numpy as np
from sklearn.cluster import KMeans
from scipy import sparse

if sys.argv[1] == "before":
    import ssvmkit._utils.threads
# Other libraries start the pools: the system's OpenMP, as LightGBM does, and scikit-learn's copy.
nothing = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: None)
ctypes.CDLL("libgomp.so.1").GOMP_parallel(nothing, None, 2, 0)
X = np.random.default_rng(0).random((2000, 20))
KMeans(2, max_iter=1).fit(X)
if child := os.fork():
    sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
signal.alarm(40)
from ssvmkit import SELF, StructuredSVM, losses, problems

chains = X.reshape(200, 10, 20)
StructuredSVM(problems.Chain(), tol=0.1, n_jobs=2).fit(chains, chains[:, :, 0] > 0.5)
SELF(losses.Squared(), kernel="laplacian").fit(sparse.csr_array(X[:50]), X[:50, 0])
"""


@pytest.mark.skipif(not ctypes.util.find_library("gomp"), reason="there is no GNU OpenMP")
@pytest.mark.parametrize("imported", ["before", "after"])
def test_a_child_forked_after_others_have_used_openmp(imported):
    root = Path(ssvmkit.__file__).parents[1]
    environment = os.environ | {"OMP_NUM_THREADS": "2", "PYTHONPATH": str(root)}
    command = [sys.executable, "-c", AFTER_OTHERS, imported]
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
