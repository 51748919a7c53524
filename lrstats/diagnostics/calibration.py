"""Observed and expected events in groups of risk, and the Hosmer-Lemeshow test."""

import numbers
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from lrstats.diagnostics.scored import Scored, scored
from lrstats.errors import LrstatsError
from lrstats.inference.arguments import brief
from lrstats.inference.distributions import Test, chi_square_test
from lrstats.model import Model


@dataclass(frozen=True, repr=False, kw_only=True)
class HosmerLemeshow(Test):
    """A `Test`, with the `table` of observed and expected events in each group of risk."""

    table: pd.DataFrame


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
    counts = table[["n", "observed"]]
    if (counts % 1 == 0).all(axis=None):  # shares are not whole
        table[["n", "observed"]] = counts.astype(np.int64)
    return HosmerLemeshow(test.statistic, test.df, test.p_value, table=table)
