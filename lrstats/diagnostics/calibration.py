"""Whether predicted risks are those observed: intercept, slope and the Hosmer-Lemeshow test."""

import numbers
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from lrstats.diagnostics.scored import Scored, scored
from lrstats.engine.parts import InMemory
from lrstats.errors import LrstatsError
from lrstats.families.binomial import Binomial
from lrstats.families.total import Total
from lrstats.inference.arguments import brief
from lrstats.inference.distributions import Test, chi_square_test
from lrstats.model import Model
from lrstats.numerics.matrix import Matrix, row_chunks
from lrstats.sample.batch import Batch


@dataclass(frozen=True, repr=False, kw_only=True)
class HosmerLemeshow(Test):
    """A `Test`, with the `table` of observed and expected events in each group of risk."""

    table: pd.DataFrame


def recalibration(log_odds: np.ndarray, y: np.ndarray, weights: np.ndarray, slope: bool) -> float:
    """The slope of the outcome on the log-odds or, with the slope held at 1, the intercept."""
    if (certain := np.isinf(log_odds)).any():
        if ((log_odds > 0) != y)[certain].any():
            return np.nan
        log_odds, y, weights = log_odds[~certain], y[~certain], weights[~certain]
    if not len(y):
        return np.nan
    ones = np.ones(len(y))
    x = np.array([ones, log_odds - log_odds.mean()] if slope else [ones])
    rows = Batch(Matrix.of(x), y, weights=weights, offset=log_odds)
    batches: InMemory[Batch] = InMemory([rows.take(some) for some in row_chunks(len(y), 1)])
    if not (ascent := Total(Binomial((0, 1)), batches, np.ones(len(x))).refit(np.zeros(len(x)))):
        return np.nan
    return float(ascent.theta[1] + 1 if slope else ascent.theta[0])  # the offset has a slope of 1


def risk_groups(rows: Scored, groups: int) -> pd.DataFrame:
    """Groups of about equal weight, cut at quantiles of the risk. Equal risks stay together."""
    if not (isinstance(groups, numbers.Integral) and 2 <= groups <= 1000):
        raise LrstatsError(f"groups must be a whole number from 2 to 1,000, not {brief(groups)}.")
    sizes, risks = rows.totals.sum(axis=0), rows.risks
    ranks = np.floor(np.arange(1, groups + 1) / groups * (sizes.sum() - 1) + 1e-7)
    last = np.searchsorted(np.cumsum(sizes), ranks + 1e-7, side="right")
    last = np.unique(np.append(last[:-1], len(sizes) - 1).clip(max=len(sizes) - 1))
    first = np.append(0, last[:-1] + 1)
    n, observed, expected = (
        np.add.reduceat(each, first) for each in (sizes, rows.totals[1], sizes * risks)
    )
    columns = {
        "low": risks[first],
        "high": risks[last],
        "n": n,
        "observed": observed,
        "expected": expected,
    }
    return pd.DataFrame(columns, pd.RangeIndex(1, len(first) + 1, name="group"))


def hosmer_lemeshow(model: Model, groups: int = 10, new: Any = None) -> HosmerLemeshow:
    model.require("The Hosmer-Lemeshow test", "binary", "independence", "errors")
    table = risk_groups(scored(model, new, "hosmer_lemeshow()"), groups)
    variance = table["expected"] * (1 - table["expected"] / table["n"])
    gaps = (table["observed"] - table["expected"]) ** 2
    informative = (variance > 0) | (gaps > 0)  # under separation a group may be certain
    if (df := int(informative.sum()) - (2 if new is None else 0)) < 1:
        raise LrstatsError(
            "The Hosmer-Lemeshow test needs at least three groups with different risks. Raise "
            "groups=; a model with so few distinct predictions needs no such test."
        )
    test = chi_square_test((gaps / variance)[informative].sum(), df)
    return HosmerLemeshow(test.statistic, test.df, test.p_value, table=table)
