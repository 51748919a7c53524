"""p-values and critical values: normal and chi-square, or t and F where there is a `df`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from lrstats.inference.arguments import check_alpha


@dataclass(frozen=True)
class Test:
    """A test's result. `statistic` is chi-square, or F if there is a `df_design`."""

    statistic: float
    df: int
    p_value: float
    df_design: int | None = None

    __test__ = False  # not for pytest to collect

    def __repr__(self) -> str:
        name = f"F({self.df}, {self.df_design})" if self.df_design else f"chi-square({self.df})"
        return f"{name} = {self.statistic:.4g}, p = {self.p_value:.4g}"


def chi_square_test(statistic: float, df: int, df_design: int | None = None) -> Test:
    statistic = max(float(statistic), 0.0) if df else np.nan
    if df_design is None:
        return Test(statistic, df, float(special.chdtrc(df, statistic)))
    statistic /= max(df, 1)
    return Test(statistic, df, float(special.fdtrc(df, df_design, statistic)), df_design)


def table_of_tests(tests: Mapping[str, Test]) -> pd.DataFrame:
    names = ("df", "statistic", "p_value")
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
