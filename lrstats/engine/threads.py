"""The thread pool, and the conditions under which all our arithmetic runs."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

import numpy as np

from lrstats.engine import progress
from lrstats.engine.blas import one_blas_thread

T = TypeVar("T")
R = TypeVar("R")

_MOST_DRAWN = 8  # from an iterator before their turn, since they too take memory
_local = threading.local()


def thread_count() -> int:
    """The cores that this process may use, or LRSTATS_THREADS."""
    chosen = os.environ.get("LRSTATS_THREADS", "")
    if chosen.isdecimal() and int(chosen) > 0:
        return int(chosen)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_order(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """`function` of each item, on threads. Only a few results wait in memory at a time."""
    threads = 1 if isinstance(items, Sized) and len(items) < 2 else thread_count()
    ahead = 2 * threads if isinstance(items, Sized) else min(threads, _MOST_DRAWN)
    if threads == 1 or getattr(_local, "in_pool", False):
        yield from map(function, items)
        return
    pending: deque[Future[R]] = deque()
    try:
        if isinstance(items, Sequence) and len(items) <= threads:
            # Waking a thread takes as long as a short pass, so the caller does one item itself.
            pending.extend(_pool(threads).submit(function, item) for item in items[1:])
            yield function(items[0])
            items = ()
        for item in items:
            pending.append(_pool(threads).submit(function, item))
            if len(pending) > ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


@contextmanager
def working(label: str | None) -> Iterator[None]:
    """Around every public call: a progress bar, one BLAS thread and no NumPy warnings.

    Results that are not finite are checked for, not warned of.
    """
    with one_blas_thread, np.errstate(all="ignore"), progress.reporting(label):
        yield


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, "lrstats", initializer=_enter_pool)


def _enter_pool() -> None:
    _local.in_pool = True
    np.seterr(all="ignore")
    one_blas_thread.limit_this_thread()


# glibc gives freed memory back to the system, to fault it in again on the next pass, until it has
# seen a larger block freed. This one is never touched, so it costs nothing.
np.empty(8 << 20, np.uint8)

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # a child inherits no threads
