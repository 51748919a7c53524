"""Average marginal effects, risk ratios and adjusted probabilities."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, get_args

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from lrstats.data.columns import Level
from lrstats.effects.averages import Averages
from lrstats.effects.chosen_values import (
    check_free_to_vary,
    fixed_values,
    group_column,
    subgroup_values,
    usual_contrast,
)
from lrstats.effects.comparisons import Models
from lrstats.effects.jumps import is_indicator, tells_missing
from lrstats.effects.mean_errors import Estimands, Estimated, estimated_means
from lrstats.effects.multiplicity import corrected, correction, every_pair
from lrstats.effects.scenarios import Scenario
from lrstats.effects.subjects import typical
from lrstats.effects.variables import featured_variables, variable, variable_design
from lrstats.errors import DataError, LrstatsError, check_choice
from lrstats.inference.arguments import as_list
from lrstats.inference.coefficients import offered
from lrstats.inference.pooling import interval_columns, scale_to_one
from lrstats.literals import MarginScale
from lrstats.model import Model

Pair = tuple[Scenario, Scenario | None]  # a scenario, and the one that it is measured from


def margins(
    models: Models,
    names: str | Sequence[str] | None = None,
    by: str | None = None,
    at: Mapping[str, Any] | None = None,
    scale: str = "difference",
    alpha: float = 0.05,
    pairwise: bool = False,
    adjust: str | None = "auto",
) -> pd.DataFrame:
    """A number has no second risk to divide by, so its risk ratio compares its quartiles."""
    check_choice("scale", scale, get_args(MarginScale))
    model, adjust, in_logs = models[0], correction(adjust, pairwise), scale == "ratio"
    model.require("margins()", "probabilities", "mean risks", "rows", "estimates")
    asked = featured_variables(model, is_brief=False) if names is None else as_list(names)
    families = [pairs_of(model, variable(model, name).name, in_logs, pairwise) for name in asked]
    if not (pairs := [pair for family in families for pair in family]):
        raise LrstatsError("margins() needs at least one variable that varies.")
    sign = " / " if in_logs else " - "
    keys = {
        "variable": [each.variable for each, _ in pairs],
        "contrast": [
            _shown(model, a) + sign + _shown(model, b) if b else "slope" for a, b in pairs
        ],
    }
    tables, ends = {}, np.cumsum([len(family) for family in families if family])[:-1]
    for group, means in mean_changes(models, pairs, by, fixed_values(model, at), in_logs).items():
        found = [
            corrected(partial(interval_columns, models, *family), family.shape[-1], alpha, adjust)
            for family in np.split(np.swapaxes(means, -1, -2), ends, axis=-1)
        ]
        columns = {name: np.hstack([each[name] for each in found]).T for name in found[0]}
        if in_logs:
            columns |= {name: np.exp(columns[name]) for name in ("estimate", "lower", "upper")}
            columns["std_error"] = columns["std_error"] * columns["estimate"]
        tables[group] = columns
    return _long_table(model, keys, tables, by)


def pairs_of(model: Model, name: str, in_logs: bool, pairwise: bool = False) -> list[Pair]:
    each = variable(model, name)
    if each.kind == "number" and not in_logs:
        return [(Scenario(name), None)]
    design, (others, reference) = variable_design(model), usual_contrast(model, name)
    pairs = [(value, reference) for value in others]
    if pairwise and each.kind == "factor":
        pairs = every_pair(name, each.order)
    if tells_missing(design, name):
        pairs = [] if all(map(is_indicator, design.factors_with(name))) else pairs
        pairs.append((np.nan, typical(model, name)))
    return [(Scenario(name, value), Scenario(name, base)) for value, base in pairs]


def mean_changes(
    models: Models,
    pairs: Sequence[Pair],
    by: str | None,
    fixed: Mapping[str, Level],
    in_logs: bool,
) -> dict[Level | None, Estimated]:
    scenarios = list(dict.fromkeys(each for pair in pairs for each in pair if each))
    places: dict[Scenario | None, int] = {each: place for place, each in enumerate(scenarios)}
    places[None] = -1  # a slope is measured from nothing
    estimands = Estimands(np.array([(places[a], places[b]) for a, b in pairs]), in_logs=in_logs)
    return means_by_fit(models, scenarios, estimands, by, fixed)


def means_by_fit(
    models: Models,
    scenarios: Sequence[Scenario],
    estimands: Estimands,
    by: str | None,
    fixed: Mapping[str, Level],
) -> dict[Level | None, Estimated]:
    """By subgroup. Values and errors have the shape (fits, estimands, classes)."""
    for name in dict.fromkeys(each.variable for each in scenarios):
        check_free_to_vary(models[0], name, fixed)
    found = [estimated_means(Averages(each, scenarios, by, fixed), estimands) for each in models]
    if any(each.keys() != found[0].keys() for each in found):
        raise DataError(
            f"{by} does not have the same values in every imputed copy. Group its values first."
        )
    return {
        group: Estimated(*np.stack([each[group] for each in found], axis=1)) for group in found[0]
    }


def adjusted_probabilities(
    models: Models,
    name: str,
    values: Any = None,
    by: str | None = None,
    at: Mapping[str, Any] | None = None,
    alpha: float = 0.05,
) -> pd.DataFrame:
    model = models[0]
    model.require("adjusted_probabilities()", "probabilities", "mean risks", "rows", "estimates")
    subject, fixed = variable(model, name), fixed_values(model, at)
    name = subject.name
    if name in fixed:
        raise LrstatsError(f"at= is for the other variables. Give those of {name} as values=.")
    if values is None:
        values = subgroup_values(model, name)
    if not (chosen := list(map(subject.value, as_list(values)))):
        raise LrstatsError("values= is empty. Give at least one value, or leave it out.")
    scenarios = [Scenario(name, value) for value in chosen]
    found = means_by_fit(models, scenarios, Estimands.each_alone(len(chosen)), by, fixed)
    tables = {group: probability_columns(models, each, alpha) for group, each in found.items()}
    return _long_table(model, {"value": list(map(subject.shown, chosen))}, tables, by)


def probability_columns(models: Models, means: Estimated, alpha: float) -> dict[str, np.ndarray]:
    """Pooled and bounded on the scale of log-odds, so that the interval stays between 0 and 1."""
    p, errors = means.values.clip(0, 1), means.errors
    wald = interval_columns(models, logit(p), errors / (p * (1 - p)), alpha)
    ends = {end: expit(wald[end]) for end in ("lower", "upper")}
    if len(models) == 1:  # exact, also at 0 and 1
        return {"estimate": p[0], "std_error": errors[0], **ends}
    mean = expit(wald["estimate"])
    if not models[0].family.has_one_prediction:
        scale_to_one(mean, list(ends.values()), axis=-1)
    return {"estimate": mean, "std_error": wald["std_error"] * mean * (1 - mean), **ends}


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
    return offered(model, pd.concat(tables, ignore_index=True))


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
