import multiprocessing
import threading
from concurrent.futures import ThreadPoolExecutor

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from lrstats import LrstatsError, logit
from lrstats.engine.threads import in_order, working
from lrstats.variance.units import KeyedSums

rng = np.random.default_rng(0)
DATA = pd.DataFrame({"x": rng.normal(size=70_000), "y": rng.integers(0, 2, 70_000)})


def estimates(data=DATA):
    return logit("y ~ x", data).params.tolist()


def blas_threads():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


def test_the_thread_count_changes_no_digit(monkeypatch):
    expected = estimates()
    for count in ("1", "5", "nonsense"):
        monkeypatch.setenv("LRSTATS_THREADS", count)
        assert estimates() == expected


def test_fits_from_several_threads_restore_the_blas_limit():
    sources = [DATA, dd.from_pandas(DATA, 3)] * 3
    expected = list(map(estimates, sources))
    with threadpool_limits(2, "blas"), ThreadPoolExecutor(4) as pool:
        before = blas_threads()
        # BLAS obeys the thread that set its limit, so here it may sum in another order.
        np.testing.assert_allclose(list(pool.map(estimates, sources)), expected, rtol=1e-12)
        with pytest.raises(LrstatsError):
            logit("y ~ nothing", DATA)
        assert blas_threads() == before


def in_child():
    return estimates(), blas_threads()


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_while_another_thread_is_fitting():
    entered, release = threading.Event(), threading.Event()

    def hold():
        with working(None):
            entered.set()
            release.wait(60)

    with threadpool_limits(2, "blas"), ThreadPoolExecutor(1) as threads:
        expected = in_child()
        threads.submit(hold)
        entered.wait(60)
        with multiprocessing.get_context("fork").Pool(1) as processes:
            release.set()
            assert processes.apply_async(in_child).get(60) == expected


def test_an_interrupt_leaves_the_rest_undone(monkeypatch):
    monkeypatch.setenv("LRSTATS_THREADS", "2")
    started = []

    def work(item):
        started.append(item)
        if item == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        list(in_order(work, range(1000)))
    assert len(started) < 12


def test_keyed_sums_merge_whichever_groups_each_piece_holds():
    rng = np.random.default_rng(1)
    total, expected = KeyedSums(()), np.zeros((40_000, 2))
    for _ in range(12):
        keys, sums = rng.choice(40_000, 20_000, replace=False), rng.normal(size=(20_000, 2))
        total += KeyedSums.of(keys, sums)
        expected[keys] += sums
    keys, sums = total.merged()
    np.testing.assert_allclose(sums, expected[keys], atol=1e-12)
    assert len(keys) == expected.any(axis=1).sum()


def test_blas_is_restored_when_the_first_of_two_calls_ends_first():
    began, release = threading.Event(), threading.Event()

    def second():
        with working(None):
            began.set()
            release.wait(60)

    before = blas_threads()
    with ThreadPoolExecutor(1) as threads:
        with working(None):
            threads.submit(second)
            began.wait(60)
        during = blas_threads()
        release.set()
    assert (during, blas_threads()) == ({1}, before)
