"""Average marginal effects, risk ratios and adjusted probabilities."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from lrstats.data.columns import Level
from lrstats.effects.averages import Averages, Scenario
from lrstats.effects.chosen_values import (
    fixed_values,
    group_column,
    subgroup_values,
    usual_contrast,
)
from lrstats.effects.entangled import check_free_to_vary
from lrstats.effects.jumps import is_indicator, tells_missing
from lrstats.effects.mean_errors import Estimands, Estimated, estimated_means
from lrstats.effects.subjects import typical
from lrstats.effects.variables import variable, variable_design
from lrstats.errors import LrstatsError, check_choice
from lrstats.inference.arguments import as_list
from lrstats.inference.distributions import wald_columns
from lrstats.model import Model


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
    model.require("margins()", "probabilities", "predictions", "rows", "errors")
    asked = variable_design(model).variables if names is None else as_list(names)
    effects = [
        pair for name in asked for pair in _effects(model, variable(model, name).name, scale)
    ]
    if not effects:
        raise LrstatsError("margins() needs at least one variable that varies.")
    fixed = fixed_values(model, at)
    for name in asked:
        check_free_to_vary(model, variable(model, name).name, fixed)
    scenarios = list(dict.fromkeys(each for pair in effects for each in pair if each))
    places: dict[Scenario | None, int] = {each: place for place, each in enumerate(scenarios)}
    places[None] = -1  # a slope is measured from nothing
    first, second = np.transpose([(places[a], places[b]) for a, b in effects])
    sign = " / " if scale == "ratio" else " - "
    keys = {
        "variable": [each.variable for each, _ in effects],
        "contrast": [
            _shown(model, a) + sign + _shown(model, b) if b else "slope" for a, b in effects
        ],
    }
    tables = {}
    averages = Averages(model, scenarios, by, fixed)
    found = estimated_means(averages, Estimands(first, second, in_logs=scale == "ratio"))
    for group, (estimates, errors) in found.items():
        tables[group] = columns = wald_columns(estimates, errors, alpha, model.uncertainty.df)
        if scale == "ratio":
            columns |= {name: np.exp(columns[name]) for name in ("estimate", "lower", "upper")}
            columns["std_error"] = errors * columns["estimate"]
    return _long_table(model, keys, tables, by)


def _effects(model: Model, name: str, scale: str) -> list[tuple[Scenario, Scenario | None]]:
    """Each scenario with the one that it is measured from."""
    if variable(model, name).kind == "number" and scale == "difference":
        return [(Scenario(name), None)]
    design, (others, reference) = variable_design(model), usual_contrast(model, name)
    pairs = [(value, reference) for value in others]
    if tells_missing(design, name):
        pairs = [] if all(map(is_indicator, design.factors_with(name))) else pairs
        pairs.append((np.nan, typical(model, name)))
    return [(Scenario(name, value), Scenario(name, base)) for value, base in pairs]


def adjusted_probabilities(
    model: Model,
    name: str,
    values: Any = None,
    by: str | None = None,
    at: Mapping[str, Any] | None = None,
    alpha: float = 0.05,
) -> pd.DataFrame:
    model.require("adjusted_probabilities()", "probabilities", "predictions", "rows", "errors")
    subject, fixed = variable(model, name), fixed_values(model, at)
    name = subject.name
    if name in fixed:
        raise LrstatsError(f"at= is for the other variables. Give those of {name} as values=.")
    check_free_to_vary(model, name, fixed)
    if values is None:
        values = subgroup_values(model, name)
    if not (chosen := list(map(subject.value, as_list(values)))):
        raise LrstatsError("values= is empty. Give at least one value, or leave it out.")
    averages = Averages(model, [Scenario(name, value) for value in chosen], by, fixed)
    found = estimated_means(averages, Estimands.each_alone(len(chosen)))
    tables = {group: probability_columns(model, each, alpha) for group, each in found.items()}
    return _long_table(model, {"value": list(map(subject.shown, chosen))}, tables, by)


def probability_columns(model: Model, means: Estimated, alpha: float) -> dict[str, np.ndarray]:
    """The interval is found on the scale of log-odds, so that it stays between 0 and 1."""
    p, errors = means.values.clip(0, 1), means.errors
    wald = wald_columns(logit(p), errors / (p * (1 - p)), alpha, model.uncertainty.df)
    ends = {end: expit(wald[end]) for end in ("lower", "upper")}
    return {"estimate": p, "std_error": errors, **ends}


def _long_table(
    model: Model,
    keys: dict[str, list[Any]],
    groups: Mapping[Level | None, dict[str, np.ndarray]],
    by: str | None,
) -> pd.DataFrame:
    """Each group's columns have the shape (keys, classes)."""
    classes = model.outcome.classes[model.family.reported_classes]
    labels = {name: [key for key in each for _ in classes] for name, each in keys.items()}
    if not model.family.has_one_prediction:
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
    if pd.isna(value):
        return "missing"
    if isinstance(value, pd.Timestamp):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, str | bool):
        return str(value)
    text = f"{value:.6g}" if isinstance(value, float) else str(value)
    return f"({text})" if value < 0 else text
