"""Timing, peak memory and tables."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable


def seconds(call: Callable[[], object], budget: float = 1.0, most: int = 25) -> float:
    """The median of repeated calls. The first is a warm-up, unless it takes several seconds."""
    times: list[float] = []
    while not times or (sum(times) < (budget if times[1:] else 4) and len(times) <= most):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:] or times)


def python(*arguments: object) -> str:
    """What a new interpreter prints."""
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def megabytes(field: str) -> float:
    """This process's "VmRSS" (in use) or "VmHWM" (the peak). Linux only."""
    with open(f"/proc/{os.getpid()}/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith(field)) / 1024


def header(*names: str) -> None:
    row(*names)
    row(*["---"] * len(names))


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def duration(value: float) -> str:
    return f"{value * 1e3:.3g} ms" if value < 1 else f"{value:.3g} s"


def times(ratio: float) -> str:
    return f"{ratio:.0f}" if ratio >= 10 else f"{ratio:.2g}"
