"""BLAS is held to one thread while we work, since its own threads fight ours."""

import os
import threading
from functools import cached_property
from typing import Any

import scipy.linalg  # noqa: F401  (its BLAS must be loaded before the controller looks)
from threadpoolctl import ThreadpoolController

Counts = list[tuple[Any, int]]  # libraries, with the threads that each had


class _BlasLimit:
    """Most builds have one limit for the process, which only the last of several callers may lift.

    Others have one for each thread, which that thread sets and lifts.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._open: dict[int, list[Counts]] = {}  # by thread, for each call that is open
        self._shared_counts: Counts = []

    def __enter__(self) -> None:
        with self._lock:
            if not self._open:
                self._shared_counts = _limit(self._libraries["shared"])
            self._open.setdefault(threading.get_ident(), []).append(self.limit_this_thread())

    def __exit__(self, *_: object) -> None:
        with self._lock:
            calls = self._open[threading.get_ident()]
            _set(calls.pop())
            if not calls:
                del self._open[threading.get_ident()]
            self._lift_if_unused()

    def limit_this_thread(self) -> Counts:
        return _limit(self._libraries["by thread"])

    def forget_other_threads(self) -> None:
        """They do not exist after a fork, so they would never let go."""
        self._lock = threading.Lock()
        self._open = {k: calls for k, calls in self._open.items() if k == threading.get_ident()}
        self._lift_if_unused()

    def _lift_if_unused(self) -> None:
        if not self._open:
            _set(self._shared_counts)
            self._shared_counts = []

    @cached_property
    def _libraries(self) -> dict[str, list[Any]]:
        found: dict[str, list[Any]] = {"shared": [], "by thread": []}
        for library in ThreadpoolController().select(user_api="blas").lib_controllers:
            scope = library.info(debugging_info=True)["thread_limit_scope"]
            found["by thread" if scope == "current_thread" else "shared"].append(library)
        return found


def _limit(libraries: list[Any]) -> Counts:
    before = [(library, library.num_threads) for library in libraries]
    _set([(library, 1) for library in libraries])
    return before


def _set(counts: Counts) -> None:
    for library, count in counts:
        library.set_num_threads(count)
        if library.internal_api == "openblas":  # or it would obey this thread alone from now on
            library.clear_controlling_thread()


one_blas_thread = _BlasLimit()

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=one_blas_thread.forget_other_threads)
