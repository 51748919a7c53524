"""The table of coefficients: estimates, errors, intervals, p-values and odds ratios."""

from collections.abc import Mapping
from typing import get_args

import numpy as np
import pandas as pd

from lrstats.errors import check_choice
from lrstats.inference.arguments import check_units
from lrstats.inference.distributions import as_odds_ratios, chi_square_test, two_sided, wald_columns
from lrstats.inference.held import held_at_zero
from lrstats.inference.profile import profile_intervals
from lrstats.literals import IntervalMethod
from lrstats.model import Model
from lrstats.numerics.linalg import sandwich


def labelled(model: Model, values: np.ndarray, name: str | None = None) -> pd.Series:
    return pd.Series(values, model.parameters.names, name=name, copy=True)


def errors(model: Model) -> np.ndarray:
    model.require("A standard error", "errors")
    found = model.errors(model.parameters.report)
    return np.where(model.parameters.is_aliased, np.nan, found)


def covariance(model: Model) -> pd.DataFrame:
    model.require("A covariance", "errors")
    matrix, names = (
        sandwich(model.parameters.report, model.uncertainty.matrix),
        model.parameters.names,
    )
    defined = np.isfinite(errors(model))
    return pd.DataFrame(np.where(np.outer(defined, defined), matrix, np.nan), names, names)


def p_values(model: Model) -> np.ndarray:
    """Wald's; with Firth's method, from the penalised likelihood ratio."""
    z = model.coefficients / errors(model)
    if model.estimator.intervals == "wald":
        return np.asarray(two_sided(z, model.degrees(model.parameters.report)))

    def penalised() -> np.ndarray:
        found = np.full(len(z), np.nan)
        places = np.flatnonzero(np.isfinite(z))
        fits = held_at_zero(model, list(model.parameters.rows(places)[:, None]))
        found[places] = [chi_square_test(2 * (model.maximum - f.value), 1).p_value for f in fits]
        return found

    return np.array(model.remember("penalised p-values", penalised))


def interval_method(model: Model, method: str | None) -> str:
    check_choice("method", method, get_args(IntervalMethod))
    return method or model.estimator.intervals


def intervals(model: Model, alpha: float, method: str | None) -> dict[str, np.ndarray]:
    wald = wald_columns(
        model.coefficients, errors(model), alpha, model.degrees(model.parameters.report)
    )
    if interval_method(model, method) == "profile":
        wald["lower"], wald["upper"] = profile_intervals(model, alpha)
    return wald


def conf_int(model: Model, alpha: float = 0.05, method: str | None = None) -> pd.DataFrame:
    found = intervals(model, alpha, method)
    return pd.DataFrame({end: found[end] for end in ("lower", "upper")}, model.parameters.names)


def tidy(model: Model, alpha: float = 0.05, method: str | None = None) -> pd.DataFrame:
    if model.has("estimates") and not model.has("errors") and method is None:
        return labelled(model, model.coefficients, "estimate").to_frame()
    columns = intervals(model, alpha, method)
    columns["z"] = columns["estimate"] / columns["std_error"]
    if method != "wald":  # a Wald interval goes with a Wald p-value
        columns["p_value"] = p_values(model)
    order = ("estimate", "std_error", "z", "p_value", "lower", "upper")
    return pd.DataFrame({name: columns[name] for name in order}, model.parameters.names)


def offered(model: Model, table: pd.DataFrame) -> pd.DataFrame:
    """Without the columns of inference, if the fit has no errors."""
    columns = [] if model.has("errors") else ["std_error", "lower", "upper", "p_value"]
    return table.drop(columns=columns, errors="ignore")


def odds_ratios(table: pd.DataFrame, per: Mapping[str, float] | None = None) -> pd.DataFrame:
    """From a table like `tidy`'s. `per` gives, by coefficient, the number of units."""
    names = table.index.get_level_values(-1)
    stems = {name: name.rpartition(" @ ")[0] or name for name in names}  # of unequal slopes
    check_units(per, list(dict.fromkeys([*stems.values(), *names])), "no coefficient")
    units = per or {}
    steps = np.array([units.get(name, units.get(stems[name], 1)) for name in names], float)
    if "lower" not in table:
        return pd.DataFrame({"odds_ratio": np.exp(table["estimate"] * steps)})
    ends = np.array([table["lower"], table["upper"]]) * steps
    lower, upper = np.where(steps > 0, ends, ends[::-1])
    scaled = {"estimate": table["estimate"] * steps, "lower": lower, "upper": upper}
    return pd.DataFrame(as_odds_ratios(scaled | {"p_value": table["p_value"]}), table.index)
