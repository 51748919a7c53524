"""Average marginal effects, risk ratios and adjusted probabilities."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from lrstats.data.columns import Level
from lrstats.effects.averages import Scenario, averages
from lrstats.effects.chosen_values import group_column, settings, subgroup_values, usual_contrast
from lrstats.effects.variables import variable
from lrstats.errors import LrstatsError, check_choice
from lrstats.fitting.model import Model
from lrstats.inference.arguments import as_list
from lrstats.inference.distributions import wald_columns


def margins(
    model: Model,
    names: str | Sequence[str] | None = None,
    by: str | None = None,
    at: Mapping[str, Any] | None = None,
    scale: str = "difference",
    alpha: float = 0.05,
) -> pd.DataFrame:
    """A number has no second risk to divide by, so its risk ratio compares its quartiles."""
    check_choice("scale", scale, ("difference", "ratio"))
    model.require("margins()", "probabilities", "rows", "convergence")
    effects: list[tuple[Scenario, Scenario | None]] = []
    for name in model.design.variables if names is None else as_list(names):
        if variable(model, name).kind == "number" and scale == "difference":
            effects.append((Scenario(name), None))
        else:
            others, reference = usual_contrast(model, name)
            effects += [(Scenario(name, value), Scenario(name, reference)) for value in others]
    if not effects:
        raise LrstatsError("margins() needs at least one variable that varies.")
    scenarios = list(dict.fromkeys(each for pair in effects for each in pair if each))
    places: dict[Scenario | None, int] = {each: place for place, each in enumerate(scenarios)}
    places[None] = len(scenarios)  # a slope is measured from a last row of zeros
    first, second = np.transpose([(places[a], places[b]) for a, b in effects])
    sign = " / " if scale == "ratio" else " - "
    keys = {
        "variable": [each.variable for each, _ in effects],
        "contrast": [
            _shown(model, a) + sign + _shown(model, b) if b else "slope" for a, b in effects
        ],
    }
    tables = {}
    for group, (values, gradients) in averages(model, scenarios, by, settings(model, at)).items():
        if scale == "ratio":
            values, gradients = np.log(values), gradients / values[..., None]
        values, gradients = (
            np.concatenate([each, np.zeros_like(each[:1])]) for each in (values, gradients)
        )
        estimates = values[first] - values[second]
        errors = _errors(model, estimates, gradients[first] - gradients[second])
        tables[group] = columns = wald_columns(estimates, errors, alpha, model.estimate.df_design)
        if scale == "ratio":
            columns |= {name: np.exp(columns[name]) for name in ("estimate", "lower", "upper")}
            columns["std_error"] = errors * columns["estimate"]
    return _long_table(model, keys, tables, by)


def adjusted_probabilities(
    model: Model,
    name: str,
    values: Any = None,
    by: str | None = None,
    at: Mapping[str, Any] | None = None,
    alpha: float = 0.05,
) -> pd.DataFrame:
    model.require("adjusted_probabilities()", "probabilities", "rows", "convergence")
    subject, fixed = variable(model, name), settings(model, at)
    if name in fixed:
        raise LrstatsError(f"at= is for the other variables. Give those of {name} as values=.")
    if values is None:
        values = subgroup_values(model, name)
    if not (chosen := list(map(subject.value, as_list(values)))):
        raise LrstatsError("values= is empty. Give at least one value, or leave it out.")
    scenarios, tables = [Scenario(name, value) for value in chosen], {}
    for group, (means, gradients) in averages(model, scenarios, by, fixed).items():
        means = means.clip(0, 1)
        errors = _errors(model, means, gradients)
        wald = wald_columns(
            logit(means), errors / (means * (1 - means)), alpha, model.estimate.df_design
        )
        ends = {end: expit(wald[end]) for end in ("lower", "upper")}
        tables[group] = {"estimate": means, "std_error": errors, **ends}
    return _long_table(model, {"value": list(map(subject.shown, chosen))}, tables, by)


def _errors(model: Model, estimates: np.ndarray, gradients: np.ndarray) -> np.ndarray:
    """The delta method."""
    errors = np.sqrt(((gradients @ model.estimate.covariance) * gradients).sum(axis=-1))
    return np.where(np.isfinite(estimates), errors, np.nan)


def _long_table(
    model: Model,
    keys: dict[str, list[Any]],
    groups: Mapping[Level | None, dict[str, np.ndarray]],
    by: str | None,
) -> pd.DataFrame:
    """Each group's columns have the shape (keys, classes)."""
    classes = model.outcome.classes[model.likelihood.reported_classes]
    labels = {name: [key for key in each for _ in classes] for name, each in keys.items()}
    if not model.likelihood.has_one_prediction:
        labels["outcome"] = list(classes) * len(next(iter(keys.values())))
    tables = []
    for group, columns in groups.items():
        named = {} if by is None else {group_column(by, list(labels)): group}
        tables.append(
            pd.DataFrame({**labels, **named, **{k: v.ravel() for k, v in columns.items()}})
        )
    return pd.concat(tables, ignore_index=True)


def _shown(model: Model, scenario: Scenario) -> str:
    value = variable(model, scenario.variable).shown(scenario.value)
    if isinstance(value, pd.Timestamp):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, str | bool):
        return str(value)
    text = f"{value:.6g}" if isinstance(value, float) else str(value)
    return f"({text})" if value < 0 else text
