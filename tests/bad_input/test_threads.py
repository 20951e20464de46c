"""Threads and forked workers change no result."""

import multiprocessing
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
from threadpoolctl import threadpool_info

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
