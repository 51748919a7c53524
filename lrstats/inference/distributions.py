"""p-values and critical values: normal and chi-square, or t and F where there is a `df`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from lrstats.inference.arguments import check_alpha
from lrstats.variance.base import Uncertainty


@dataclass(frozen=True)
class Test:
    """A test's result. `statistic` is chi-square, or F if there is a `df_denominator`."""

    statistic: float
    df: int
    p_value: float
    df_denominator: float | None = None

    __test__ = False  # not for pytest to collect

    @property
    def distribution(self) -> str:
        below = self.df_denominator
        return f"chi-square({self.df})" if below is None else f"F({self.df}, {round(below, 1)})"

    def __repr__(self) -> str:
        return f"{self.distribution} = {self.statistic:.4g}, p = {self.p_value:.4g}"


def chi_square_test(statistic: float, df: int) -> Test:
    statistic = max(float(statistic), 0.0) if df else np.nan
    return Test(statistic, df, float(special.chdtrc(df, statistic)))


def wald_result(statistic: float, df: int, uncertainty: Uncertainty) -> Test:
    """Chi-square; or, where the covariance has few degrees of freedom, Hotelling's F."""
    plain, below = chi_square_test(statistic, df), uncertainty.df
    if below is None:
        return plain
    left = below - max(df, 1) + 1 if uncertainty.is_hotelling else below
    if left < 1:
        return Test(np.nan, df, np.nan, 0)
    f = plain.statistic * left / (max(df, 1) * below)
    return Test(f, df, float(special.fdtrc(df, left, f)), left)


def table_of_tests(tests: Mapping[str, Test]) -> pd.DataFrame:
    names = ["df", "statistic", "p_value"]
    if any(test.df_denominator is not None for test in tests.values()):
        names.insert(1, "df_denominator")
    columns = {name: [getattr(test, name) for test in tests.values()] for name in names}
    return pd.DataFrame(columns, pd.Index(list(tests)))


def two_sided(z: Any, df: Any = None) -> Any:
    return 2 * (special.ndtr(-np.abs(z)) if df is None else special.stdtr(df, -np.abs(z)))


def critical(alpha: float, df: Any = None) -> Any:
    check_alpha(alpha)
    return -(special.ndtri(alpha / 2) if df is None else special.stdtrit(df, alpha / 2))


def wald_columns(estimate: Any, error: Any, alpha: float, df: Any = None) -> dict[str, Any]:
    half = critical(alpha, df) * error
    return {
        "estimate": estimate,
        "std_error": error,
        "lower": estimate - half,
        "upper": estimate + half,
        "p_value": two_sided(estimate / error, df),
    }


def as_odds_ratios(columns: Any) -> dict[str, Any]:
    """From columns on the scale of log-odds."""
    ends = {name: np.exp(columns[name]) for name in ("lower", "upper")}
    return {"odds_ratio": np.exp(columns["estimate"]), **ends, "p_value": columns["p_value"]}
