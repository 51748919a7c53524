"""p-values and critical values: normal and chi-square, or t and F where there is a `df`."""

import numbers
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from lrstats.errors import LrstatsError, warn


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
    check_share("alpha", alpha, " For a 95% interval it is 0.05.")
    if alpha > 0.5:
        warn(f"alpha={alpha:g} gives a {1 - alpha:.0%} interval. For a 95% interval it is 0.05.")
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


def check_share(name: str, value: Any, advice: str = "") -> None:
    if not (isinstance(value, numbers.Real) and 0 < float(value) < 1):
        raise LrstatsError(f"{name} must lie between 0 and 1, not {brief(value)}.{advice}")


def check_threshold(value: Any) -> None:
    if not (isinstance(value, numbers.Real) and 0 <= float(value) <= 1):
        raise LrstatsError(f"threshold must be one risk between 0 and 1, not {brief(value)}.")


def brief(value: Any) -> str:
    """A wrong argument, for a message: a whole data frame would bury the advice."""
    return repr(value) if np.isscalar(value) else f"a value of the type {type(value).__name__}"
