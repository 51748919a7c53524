"""A sequence of pieces of the data, and the one reduction over it."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from lrstats.engine import progress
from lrstats.engine.threads import in_order

T = TypeVar("T")
R = TypeVar("R")
Step = Callable[[Any], Any]


def add(left: Any, right: Any) -> Any:
    """Add two results: tuples by position, dicts by key. None is nothing; lists are joined."""
    if left is None or right is None:
        return right if left is None else left
    if isinstance(left, tuple):
        sums = map(add, left, right)
        return left._make(sums) if hasattr(left, "_make") else tuple(sums)
    if isinstance(left, dict):
        return left | {key: add(left.get(key), value) for key, value in right.items()}
    return left + right


class Parts(ABC, Generic[T]):
    """Pieces that may be in memory, or read anew on each pass (`streamed`)."""

    streamed: bool

    @abstractmethod
    def map(self, function: Callable[[T], R | None]) -> "Parts[R]":
        """These pieces through `function`, which runs on every pass. None leaves a piece out."""

    @abstractmethod
    def reduce(self, function: Callable[[T], R], combine: Callable[[R, R], R] = add) -> R:
        """Combine `function` of every piece in a fixed order, so no digit depends on timing."""

    @abstractmethod
    def cached(self) -> "Parts[T]":
        """The same pieces, computed once if they are in memory."""

    @abstractmethod
    def thinned(self, stride: int) -> "Parts[T] | None":
        """One piece in every `stride`, or None if that would leave fewer than two."""

    def in_turn(self) -> "Parts[T]":
        """The same pieces, for work so light that threads would only hinder one another."""
        return self

    def collect(self, function: Callable[[T], R]) -> list[R]:
        return self.reduce(lambda piece: [function(piece)]) or []


@dataclass(frozen=True)
class InMemory(Parts[T]):
    pieces: Sequence[Any]
    steps: tuple[Step, ...] = ()
    is_threaded: bool = True
    streamed = False

    def map(self, function: Callable[[T], R | None]) -> "InMemory[R]":
        return InMemory(self.pieces, (*self.steps, function))

    def reduce(self, function: Callable[[T], R], combine: Callable[[R, R], R] = add) -> R:
        work = functools.partial(through, (*self.steps, function))
        results = (in_order if self.is_threaded else map)(work, self.pieces)
        return fold(progress.track(results, "batches", len(self.pieces)), combine)

    def in_turn(self) -> "InMemory[T]":
        return InMemory(self.pieces, self.steps, is_threaded=False)

    def cached(self) -> "InMemory[T]":
        return InMemory(self.collect(lambda piece: piece)) if self.steps else self

    def thinned(self, stride: int) -> "InMemory[T] | None":
        return InMemory(self.pieces[::stride], self.steps) if len(self.pieces) > stride else None


def through(steps: Sequence[Step], piece: Any) -> Any:
    for step in steps:
        if piece is None:
            break
        piece = step(piece)
    return piece


def fold(results: Iterable[Any], combine: Callable[[Any, Any], Any]) -> Any:
    total = None
    for result in results:
        if result is not None:
            total = result if total is None else combine(total, result)
    return total
