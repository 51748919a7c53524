"""Tables of calls at several sizes, as multiples of one plain fit of the same data."""

import contextlib
import functools
from collections.abc import Callable

import pandas as pd

import lrstats
from benchmarks.measuring import duration, header, row, seconds, times
from benchmarks.tables import additive, simulate, with_design

SIZES = (300, 30_000, 300_000, 3_000_000)
SLOWEST = 2.0  # a call that takes longer than this is not tried on ten times the rows

Case = Callable[[pd.DataFrame], Callable[[], object]]  # prepares, untimed, the call to time


@functools.cache
def data_of(rows: int) -> pd.DataFrame:
    return with_design(simulate(rows))


@functools.cache
def plain_fit(rows: int) -> float:
    data = data_of(rows)
    return seconds(lambda: lrstats.logit(additive(data), data).bse, budget=2)


def tabulate(title: str, cases: dict[str, Case], sizes: tuple[int, ...] = SIZES) -> None:
    header(title, *(f"{rows:,} rows" for rows in sizes), "growth for 10 times the rows")
    usual = [plain_fit(rows) for rows in sizes]
    row("one plain fit", *map(duration, usual), times(usual[-1] / usual[-2]))
    for name, case in cases.items():
        found: dict[int, float] = {}
        for rows in sizes:
            if max(found.values(), default=0) < SLOWEST:
                with contextlib.suppress(lrstats.LrstatsError):  # too few rows, or too many
                    found[rows] = seconds(case(data_of(rows)), budget=0.5)
        cells = [times(found[rows] / plain_fit(rows)) if rows in found else "" for rows in sizes]
        *_, smaller, larger = None, None, *(found[rows] for rows in sizes[1:] if rows in found)
        row(name, *cells, times(larger / smaller) if smaller else "")
