"""The costlier methods, as multiples of one plain fit of as many rows."""

from collections.abc import Callable

import numpy as np
import pandas as pd

import lrstats
from benchmarks.growth import tabulate
from benchmarks.shapes import PLAIN, fit, with_gaps
from benchmarks.tables import with_group_effects


def with_replicates(data: pd.DataFrame) -> pd.DataFrame:
    factors = np.random.default_rng(4).choice([0.5, 1.5], (40, len(data)))
    return data.assign(**{f"r{k}": data["weight"] * each for k, each in enumerate(factors)})


def lasso(data: pd.DataFrame) -> Callable[[], object]:
    return lambda: lrstats.logit(PLAIN, data, penalty="lasso").params


def unequal(data: pd.DataFrame) -> Callable[[], object]:
    return lambda: lrstats.ologit(PLAIN.replace("y", "grade"), data, unequal=["x1", "f0"]).bse


def imputed(data: pd.DataFrame) -> Callable[[], object]:
    gaps = with_gaps(data)
    return lambda: lrstats.impute(PLAIN, gaps, 5)


GROUPED = {"change": with_group_effects}
REPLICATED = {"sampling_weights": "weight", "replicate_weights": r"r\d+", "replicate_scale": "sdr"}
CASES = {
    "GEE, clusters of 5 rows": fit(cluster="set", correlation="exchangeable", **GROUPED),
    "random intercept, groups of 100 rows": fit(f"{PLAIN} + (1 | unit)", **GROUPED),
    "random intercept, groups of 5 rows": fit(f"{PLAIN} + (1 | set)", **GROUPED),
    "lasso, 100 strengths and 10 folds": lasso,
    "40 replicate weights": fit(change=with_replicates, **REPLICATED),
    "ologit, 2 terms with unequal slopes": unequal,
    "impute, 5 copies": imputed,
}


def run() -> None:
    tabulate("method", CASES, sizes=(2_000, 20_000, 200_000))
