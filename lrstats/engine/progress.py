"""One progress bar for each call, shown only once the call has proved slow."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")

DELAY = 1.5  # seconds before a bar appears


_FORMAT = "{desc}: {bar:20} {n_fmt}/{total_fmt} {unit} [{elapsed}]"


class _Meter:
    """Follows the outermost loop that is running. Inner loops only keep its clock moving."""

    def __init__(self, label: str) -> None:
        self.label, self.due = label, time.monotonic() + DELAY
        self.bar: Any = None
        self.depth, self.done, self.unit = 0, 0, ""
        self.total: int | None = None

    def show(self) -> None:
        if (now := time.monotonic()) < self.due:
            return
        if self.bar is None:
            from tqdm import tqdm

            self.bar = tqdm(desc=self.label, leave=False, dynamic_ncols=True, bar_format=_FORMAT)
        self.bar.total, self.bar.n, self.bar.unit = self.total, self.done, self.unit
        self.bar.refresh()
        self.bar.fp.write("\r")  # so that a warning, or an echoed ^C, is written over the bar
        self.due = now + 0.1


_meter: ContextVar[_Meter | None] = ContextVar("meter", default=None)


@contextmanager
def reporting(label: str | None) -> Iterator[None]:
    """Let the loops inside show their progress, if a person is watching."""
    watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    if label is None or _meter.get() or not watched:
        yield
        return
    meter = _Meter(label)
    token = _meter.set(meter)
    try:
        yield
    finally:
        _meter.reset(token)
        if meter.bar is not None:
            meter.bar.close()


@contextmanager
def counting(unit: str, total: int | None) -> Iterator[Callable[[], None]]:
    """A loop on the bar. It gives the function to call after each turn."""
    meter = _meter.get()
    if meter is None:
        yield lambda: None
        return
    outermost = meter.depth == 0
    if outermost:
        meter.done, meter.total, meter.unit = 0, total, unit

    def advance() -> None:
        meter.done += outermost
        meter.show()

    meter.depth += 1
    try:
        yield advance
    finally:
        meter.depth -= 1


def track(items: Iterable[T], unit: str, total: int | None = None) -> Iterable[T]:
    """The same items, counted on the bar."""
    if _meter.get() is None:
        return items
    return _counted(items, unit, len(items) if isinstance(items, Sized) else total)


def _counted(items: Iterable[T], unit: str, total: int | None) -> Iterator[T]:
    with counting(unit, total) as advance:
        for item in items:
            yield item
            advance()
