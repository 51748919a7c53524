"""The thread pool, and the conditions under which all our arithmetic runs."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import numpy as np
import scipy.linalg  # noqa: F401  (its BLAS must be loaded before the controller looks)
from threadpoolctl import ThreadpoolController

from lrstats.engine import progress

T = TypeVar("T")
R = TypeVar("R")

_local = threading.local()


def thread_count() -> int:
    """The cores that this process may use, or LRSTATS_THREADS."""
    chosen = os.environ.get("LRSTATS_THREADS", "")
    if chosen.isdecimal() and int(chosen) > 0:
        return int(chosen)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_order(function: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    """`function` of each item, on threads. Only a few results wait in memory at a time."""
    threads = thread_count() if len(items) > 1 else 1
    if threads == 1 or getattr(_local, "in_pool", False):
        yield from map(function, items)
        return
    pending: deque[Future[R]] = deque()
    try:
        for item in items:
            pending.append(_pool(threads).submit(function, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


@contextmanager
def working(label: str | None) -> Iterator[None]:
    """Around every public call: a progress bar, one BLAS thread and no NumPy warnings.

    BLAS's own threads fight ours. Results that are not finite are checked for, not warned of.
    """
    with _one_blas_thread, np.errstate(all="ignore"), progress.reporting(label):
        yield


class _BlasLimit:
    """The limit is global to the process, so only the last of several callers may lift it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders: list[int] = []  # threads, once for each call that is open
        self._limit: Any = None

    def __enter__(self) -> None:
        with self._lock:
            self._limit = self._limit or _blas().limit(limits=1)
            self._holders.append(threading.get_ident())

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._holders.remove(threading.get_ident())
            self._lift_if_unused()

    def forget_other_threads(self) -> None:
        """They do not exist after a fork, so they would never let go."""
        self._lock = threading.Lock()
        self._holders = [each for each in self._holders if each == threading.get_ident()]
        self._lift_if_unused()

    def _lift_if_unused(self) -> None:
        if self._limit and not self._holders:
            self._limit.restore_original_limits()
            self._limit = None


_one_blas_thread = _BlasLimit()


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, "lrstats", initializer=_enter_pool)


def _enter_pool() -> None:
    _local.in_pool = True
    np.seterr(all="ignore")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # a child inherits no threads
    os.register_at_fork(after_in_child=_one_blas_thread.forget_other_threads)
