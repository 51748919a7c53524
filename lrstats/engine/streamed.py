"""Pieces that Dask reads anew on each pass, on local threads or on a cluster.

The function and its parameters go to the partitions, and only what it returns comes back.
"""

import functools
import math
import sys
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeVar

import dask
import dask.threaded
from dask.optimization import cull
from dask.task_spec import Task, TaskRef

from lrstats.engine import progress
from lrstats.engine.parts import Parts, Step, add, fold, through
from lrstats.engine.threads import working
from lrstats.errors import DataError

T = TypeVar("T")
R = TypeVar("R")

Checksums = dict[tuple[int, str], int]  # by partition and column
Combine = Callable[[Any, Any], Any]
Splitter = Callable[[Any], tuple[dict[str, int], Iterable[Any]]]  # checksums, and the pieces

_MOST_RESULTS = 100  # of one pass that come back; past this, neighbours are combined where they are


@dataclass(frozen=True)
class Partitions:
    """A graph that is built once for all passes, and the key of each partition by its number."""

    graph: dict[Any, Any]
    keys: dict[int, Any]

    @classmethod
    def of(cls, collection: Any) -> "Partitions":
        return cls(dict(collection.__dask_graph__()), dict(enumerate(collection.__dask_keys__())))

    def only(self, numbers: Sequence[int]) -> "Partitions":
        keys = {number: self.keys[number] for number in numbers}
        return Partitions(cull(self.graph, list(keys.values()))[0], keys)

    def loaded(self) -> Iterator[Any]:
        """Each partition in turn, in this process."""
        for number, key in self.keys.items():
            yield dask.get(self.only([number]).graph, key)


class _Checksummed(NamedTuple):
    checksums: Checksums
    value: Any


@dataclass(frozen=True)
class Streamed(Parts[T]):
    partitions: Partitions
    split: Splitter
    steps: tuple[Step, ...] = ()
    checksums: Checksums = field(default_factory=dict)  # shared by all passes
    streamed = True

    def map(self, function: Callable[[T], R | None]) -> "Streamed[R]":
        return Streamed(self.partitions, self.split, (*self.steps, function), self.checksums)

    def cached(self) -> "Streamed[T]":
        return self

    def thinned(self, stride: int) -> "Streamed[T] | None":
        chosen = list(self.partitions.keys)[stride // 2 :: stride]
        return replace(self, partitions=self.partitions.only(chosen)) if len(chosen) > 1 else None

    def reduce(self, function: Callable[[T], R], combine: Callable[[R, R], R] = add) -> R:
        work = functools.partial(_reduce_partition, self.split, (*self.steps, function), combine)
        name = f"lrstats-{uuid.uuid4().hex}"
        reads = [
            Task((name, number), work, number, TaskRef(key))
            for number, key in self.partitions.keys.items()
        ]
        merges, size = [], math.ceil(len(reads) / _MOST_RESULTS)
        for start in range(0, len(reads), size):
            neighbours = (read.ref() for read in reads[start : start + size])
            merges.append(Task((f"merge-{name}", start), _merge, combine, *neighbours))
        graph = self.partitions.graph | {task.key: task for task in (*reads, *merges)}
        unit = "partitions" if size == 1 else "runs of partitions"
        results = _computed(graph, [task.key for task in merges], unit)
        return fold(map(self._checked, results), combine)

    def _checked(self, result: _Checksummed) -> Any:
        for (number, name), checksum in result.checksums.items():
            if self.checksums.setdefault((number, name), checksum) != checksum:
                raise DataError(
                    f"The data changed between passes: column {name!r} of partition {number} is "
                    "not what it was. Fit data that stay the same, or persist() a random frame."
                )
        return result.value


def _reduce_partition(
    split: Splitter, steps: Sequence[Step], combine: Combine, number: int, partition: Any
) -> _Checksummed:
    with working(None):
        checksums, pieces = split(partition)
        value = fold((through(steps, piece) for piece in pieces), combine)
    return _Checksummed({(number, name): each for name, each in checksums.items()}, value)


def _merge(combine: Combine, *results: _Checksummed) -> _Checksummed:
    checksums = {key: each for result in results for key, each in result.checksums.items()}
    with working(None):
        return _Checksummed(checksums, fold((result.value for result in results), combine))


def _computed(graph: dict[Any, Any], keys: list[Any], unit: str) -> Sequence[_Checksummed]:
    """The keys' values in order, from the open client if there is one."""
    scheduler = dask.base.get_scheduler() or dask.threaded.get
    with progress.counting(unit, len(keys)) as advance:
        if client := _client_of(scheduler):
            futures, results = client.get(graph, keys, sync=False), []
            try:
                for future in futures:
                    results.append(future.result())
                    advance()
            except BaseException:
                client.cancel(futures)
                raise
            return results

        def after_task(key: Any, *_: Any) -> None:
            if key in keys:
                advance()

        # Passed and not registered, as Dask's registry of callbacks is shared by all threads.
        return list(scheduler(graph, keys, callbacks=[(None, None, None, after_task, None)]))


def _client_of(scheduler: Any) -> Any:
    owner, distributed = getattr(scheduler, "__self__", None), sys.modules.get("distributed")
    return owner if distributed and isinstance(owner, distributed.Client) else None
