"""One progress bar for each call, shown only once the call has proved slow."""

import sys
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")

DELAY = 1.5  # seconds before a bar appears


class _Meter:
    """Follows the outermost loop that is running. Inner loops only keep its clock moving."""

    def __init__(self, label: str) -> None:
        self.label = label
        self.due = time.monotonic() + DELAY
        self.bar: Any = None
        self.depth = self.done = self.loops = 0
        self.total: int | None = None
        self.unit = ""
        self._show_warning = warnings.showwarning

    def show(self) -> None:
        now = time.monotonic()
        if now < self.due:
            return
        self.due = now + 0.1
        if self.bar is None:
            self._open()
        self.bar.total, self.bar.n, self.bar.unit = self.total, self.done, self.unit
        self.bar.set_postfix_str(f"pass {self.loops}" if self.loops > 1 else "")

    def close(self) -> None:
        if self.bar is not None:
            self.bar.bar_format += "  "  # to cover the ^C that a terminal echoes
            self.bar.refresh()
            self.bar.close()
            if warnings.showwarning == self._warn_on_clear_line:
                warnings.showwarning = self._show_warning

    def _open(self) -> None:
        from tqdm import tqdm

        self.bar = tqdm(
            desc=self.label,
            total=self.total,
            initial=self.done,
            unit=self.unit,
            leave=False,
            file=_NotebookLine() if _in_notebook() else None,
            dynamic_ncols=True,
            bar_format=_FORMAT,
        )
        self._show_warning, warnings.showwarning = warnings.showwarning, self._warn_on_clear_line

    def _warn_on_clear_line(self, *args: Any, **kwargs: Any) -> None:
        self.bar.clear()
        self._show_warning(*args, **kwargs)


class _NotebookLine:
    """One output that is updated in place. It needs no widgets, and leaves nothing when saved."""

    encoding = "utf-8"

    def __init__(self) -> None:
        self._handle = sys.modules["IPython"].display.display(
            {"text/plain": ""}, raw=True, display_id=True
        )

    def write(self, text: str) -> None:
        self._handle.update({"text/plain": text.strip()}, raw=True)


def _in_notebook() -> bool:
    shell = "ipykernel" in sys.modules and sys.modules["IPython"].get_ipython()
    return hasattr(shell, "kernel")


_FORMAT = "{desc}: {bar:20} {n_fmt}/{total_fmt} {unit} [{elapsed}{postfix}]"
_meter: ContextVar[_Meter | None] = ContextVar("meter", default=None)


@contextmanager
def reporting(label: str | None) -> Iterator[None]:
    """Let the loops inside show their progress, if a person is watching."""
    watched = _in_notebook() or (sys.stderr is not None and sys.stderr.isatty())
    if label is None or _meter.get() or not watched:
        yield
        return
    meter = _Meter(label)
    token = _meter.set(meter)
    try:
        yield
    finally:
        _meter.reset(token)
        meter.close()


@contextmanager
def counting(unit: str, total: int | None) -> Iterator[Callable[[], None]]:
    """A loop on the bar. It gives the function to call after each turn."""
    meter = _meter.get()
    if meter is None:
        yield lambda: None
        return
    outermost = meter.depth == 0
    if outermost:
        meter.loops = meter.loops + 1 if unit == meter.unit else 1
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
