"""Pieces that Dask reads anew on each pass, on local threads or on a cluster.

The function and its parameters go to the partitions, and only what it returns comes back.
"""

import functools
import sys
import uuid
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import dask
from dask.callbacks import Callback

from lrstats.engine import progress
from lrstats.engine.parts import Parts, add, fold, through
from lrstats.engine.threads import working
from lrstats.errors import DataError

T = TypeVar("T")
R = TypeVar("R")

Splitter = Callable[[Any], tuple[dict[str, int], Iterable[Any]]]  # checksums, and the pieces


@dataclass(frozen=True)
class Streamed(Parts[T]):
    partitions: Sequence[tuple[int, Any]]  # each one's number, and a dask.delayed that loads it
    split: Splitter
    steps: tuple[Callable[[Any], Any], ...] = ()
    checksums: dict[tuple[int, str], int] = field(default_factory=dict)  # shared by all passes
    streamed = True

    def map(self, function: Callable[[T], R | None]) -> "Streamed[R]":
        return replace(self, steps=(*self.steps, function))  # type: ignore[return-value]

    def cached(self) -> "Streamed[T]":
        return self

    def thinned(self, stride: int) -> "Streamed[T] | None":
        chosen = self.partitions[stride // 2 :: stride]
        return replace(self, partitions=chosen) if len(chosen) > 1 else None

    def reduce(self, function: Callable[[T], R], combine: Callable[[R, R], R] = add) -> R:
        work = functools.partial(_reduce_partition, self.split, (*self.steps, function), combine)
        # Named here, as Dask would otherwise hash the function and all that it holds.
        name = f"lrstats-{uuid.uuid4().hex}"
        task = dask.delayed(work, name=name, traverse=False)
        tasks = [task(load, dask_key_name=(name, number)) for number, load in self.partitions]
        numbers = (number for number, _ in self.partitions)
        return fold(map(self._checked, numbers, _computed(tasks)), combine)

    def _checked(self, number: int, result: tuple[dict[str, int], R]) -> R:
        for name, checksum in result[0].items():
            if self.checksums.setdefault((number, name), checksum) != checksum:
                raise DataError(
                    f"The data changed between passes: column {name!r} of partition {number} is not "
                    "what it was. Fit data that stay the same, or persist() a random frame first."
                )
        return result[1]


def _reduce_partition(
    split: Splitter,
    steps: Sequence[Callable[[Any], Any]],
    combine: Callable[[Any, Any], Any],
    partition: Any,
) -> tuple[dict[str, int], Any]:
    with working(None):
        checksums, pieces = split(partition)
        return checksums, fold((through(steps, piece) for piece in pieces), combine)


def _computed(tasks: Sequence[Any]) -> Sequence[Any]:
    """The tasks' results in order, from the open client if there is one."""
    with progress.counting("partitions", len(tasks)) as advance:
        if client := _client():
            futures = client.compute(list(tasks))
            try:
                return [(future.result(), advance())[0] for future in futures]
            finally:
                client.cancel(futures)
        keys = {task.key for task in tasks}
        with Callback(posttask=lambda key, *_: key in keys and advance()):
            return list(dask.compute(*tasks))


def _client() -> Any:
    if "distributed" not in sys.modules:
        return None
    scheduler = dask.base.get_scheduler()
    owner = getattr(scheduler, "__self__", None)
    return owner if isinstance(owner, sys.modules["distributed"].Client) else None
