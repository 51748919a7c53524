"""The models at their extremes."""

import numpy as np

import lrstats
from benchmarks.measuring import duration, header, row, seconds, times
from benchmarks.tables import additive, simulate, with_design


def timed(name: str, model: str, data: object, outcome: str = "y", **keywords: str) -> float:
    elapsed = seconds(lambda: getattr(lrstats, model)(additive(data, outcome), data, **keywords), 3)
    plain = seconds(lambda: lrstats.logit(additive(data), data))
    row(name, duration(elapsed), times(elapsed / plain))
    return elapsed


def run() -> None:
    header("fit", "time", "multiple of logit on the same rows")
    for rows in (100_000, 1_000_000):
        data = simulate(rows)
        timed(f"mlogit, 30 classes, {rows:,} rows", "mlogit", with_design(data, 30), "grade")
        timed(f"ologit, 200 classes, {rows:,} rows", "ologit", with_design(data, 200), "grade")
        timed(
            f"clogit, sets of 1,000, {rows:,} rows",
            "clogit",
            with_design(data, set_size=1000),
            groups="set",
        )
        pairs = simulate(2 * rows).sort_values("y")
        pairs = pairs.assign(y=np.arange(2 * rows) // rows, set=np.arange(2 * rows) % rows)
        timed(f"clogit, {rows:,} pairs", "clogit", pairs.sort_values("set"), groups="set")
    data = simulate(1_000_000, levels=(1000,))
    data["spoilt"] = data["y"].mask(data["f0"] == "group 0500", 1)
    timed("logit, 1 of 1,000 levels separated, 1,000,000 rows", "logit", data, "spoilt")
