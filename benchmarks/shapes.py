"""Binary fits of other shapes and options, as multiples of one plain fit of as many rows."""

from collections.abc import Callable

import numpy as np
import pandas as pd

import lrstats
from benchmarks.growth import Case, tabulate
from benchmarks.tables import simulate

NUMBERS = "x0 + x1 + x2 + x3 + x4 + x5"
PLAIN = f"y ~ {NUMBERS} + f0 + f1"


def fit(formula: str = PLAIN, change: Callable = lambda data: data, **keywords: object) -> Case:
    def prepare(data: pd.DataFrame) -> Callable[[], object]:
        changed = change(data)
        return lambda: lrstats.logit(formula, changed, **keywords).bse

    return prepare


def with_gaps(data: pd.DataFrame) -> pd.DataFrame:
    rng = np.random.default_rng(2)
    return data.assign(
        **{n: data[n].mask(rng.random(len(data)) < 0.1) for n in ("x0", "x1", "x2", "f1")}
    )


def separated(data: pd.DataFrame) -> pd.DataFrame:
    return data.assign(y=data["y"].mask(data["f1"] == "group 0007", 0))


def two_large_factors(data: pd.DataFrame) -> pd.DataFrame:
    if len(data) < 100_000:
        raise lrstats.DataError("too few rows for 2,000 levels")
    return simulate(len(data), levels=(1000, 1000))


CASES = {
    "3 splines": fit("y ~ ns(x0, df=4) + rcs(x1, 5) + bs(x2, df=5) + x3 + x4 + x5 + f0 + f1"),
    "polynomial and scale": fit("y ~ poly(x0, 3) + scale(x1) + x2 + x3 + x4 + x5 + f0 + f1"),
    "factor by factor": fit(f"y ~ {NUMBERS} + f0 * f1"),
    "factor by number": fit(f"y ~ {NUMBERS} + f0 + f1 * (x0 + x1)"),
    "two factors of 1,000 levels": fit(change=two_large_factors),
    "text as str": fit(change=lambda data: data.astype({"f0": str, "f1": str})),
    "text as objects": fit(change=lambda data: data.astype({"f0": object, "f1": object})),
    "sorted by outcome": fit(change=lambda data: data.sort_values("y")),
    "sorted by level": fit(change=lambda data: data.sort_values(["f1", "x0"])),
    "a third of rows incomplete": fit(change=with_gaps),
    "a timestamp": fit(change=lambda data: data.assign(x0=data["x0"] * 600 + 1.7e9)),
    "an aliased column": fit(f"{PLAIN} + I(x0 + x1)"),
    "a separated level": fit(change=separated),
    "frequency weights": fit(freq_weights="copies"),
    "sampling weights": fit(sampling_weights="weight"),
    "HC3": fit(cov_type="HC3"),
    "clusters": fit(cluster="unit"),
    "clusters of 5 rows": fit(cluster="set"),
    "survey": fit(cluster="unit", strata="stratum", sampling_weights="weight"),
    "Firth": fit(firth=True),
    "IRLS": fit(method="irls"),
    "gradient descent": fit(method="gd"),
}


def run() -> None:
    CASES["3 splines"](simulate(300))()  # its first call imports much of SciPy
    tabulate("shape", CASES)
