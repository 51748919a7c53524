"""Tables of calls at several sizes, as multiples of one plain fit of the same data."""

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


def tabulate(title: str, cases: dict[str, Case]) -> None:
    header(title, *(f"{rows:,} rows" for rows in SIZES), "growth for 10 times the rows")
    usual = [plain_fit(rows) for rows in SIZES]
    row("one plain fit", *map(duration, usual), times(usual[-1] / usual[-2]))
    for name, case in cases.items():
        found: list[float | None] = []
        for rows in SIZES:
            try:
                too_slow = found and (found[-1] or 0) > SLOWEST
                found.append(None if too_slow else seconds(case(data_of(rows)), budget=0.5))
            except lrstats.LrstatsError:  # too few rows for this model
                found.append(None)
            if too_slow:
                break
        known = [each for each in found[1:] if each]
        cells = [times(a / b) if a else "" for a, b in zip(found + [None] * 3, usual, strict=False)]
        row(name, *cells, times(known[-1] / known[-2]) if len(known) > 1 else "")
