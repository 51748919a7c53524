"""Average marginal effects, risk ratios and adjusted probabilities."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from lrstats.data.columns import Level
from lrstats.errors import LrstatsError, check_choice
from lrstats.fitting.model import Model
from lrstats.inference.averages import Scenario, averages
from lrstats.inference.distributions import wald_columns
from lrstats.inference.odds import group_column
from lrstats.inference.variables import as_list, quartiles, settings, usual_contrast, variable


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
            values, reference = usual_contrast(model, name)
            effects += [(Scenario(name, value), Scenario(name, reference)) for value in values]
    if not effects:
        raise LrstatsError("margins() needs at least one variable that varies.")
    places = {
        each: k for k, each in enumerate(dict.fromkeys(s for pair in effects for s in pair if s))
    }
    first, second = (np.array([places.get(pair[side], -1) for pair in effects]) for side in (0, 1))  # type: ignore[arg-type]
    sign = " / " if scale == "ratio" else " - "
    keys = {
        "variable": [each.variable for each, _ in effects],
        "contrast": [
            f"{_shown(a.value)}{sign}{_shown(b.value)}" if b else "slope" for a, b in effects
        ],
    }
    unknown = np.array([_is_aliased(model, each.variable) for each, _ in effects])[:, None]
    tables = {}
    for group, (values, gradients) in averages(
        model, list(places), by, settings(model, at)
    ).items():
        if scale == "ratio":
            values, gradients = np.log(values), gradients / values[..., None]
        values, gradients = (
            np.concatenate([each, np.zeros_like(each[:1])]) for each in (values, gradients)
        )
        estimates = np.where(unknown, np.nan, values[first] - values[second])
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
    subject = variable(model, name)
    if values is None:
        values = subject.levels or dict.fromkeys(quartiles(model, name))
    if not (chosen := list(map(subject.value, as_list(values)))):
        raise LrstatsError("values= is empty. Give at least one value, or leave it out.")
    scenarios, tables = [Scenario(name, value) for value in chosen], {}
    for group, (means, gradients) in averages(model, scenarios, by, settings(model, at)).items():
        means = means * np.nan if _is_aliased(model, name) else means.clip(0, 1)
        errors = _errors(model, means, gradients)
        wald = wald_columns(
            logit(means), errors / (means * (1 - means)), alpha, model.estimate.df_design
        )
        ends = {end: expit(wald[end]) for end in ("lower", "upper")}
        tables[group] = {"estimate": means, "std_error": errors, **ends}
    return _long_table(model, {"value": chosen}, tables, by)


def _errors(model: Model, estimates: np.ndarray, gradients: np.ndarray) -> np.ndarray:
    """The delta method."""
    errors = np.sqrt(((gradients @ model.estimate.covariance) * gradients).sum(axis=-1))
    return np.where(np.isfinite(estimates), errors, np.nan)


def _is_aliased(model: Model, name: str) -> bool:
    terms = model.design.terms_with(name)
    return bool(terms) and not len(model.parameters.of_terms(terms))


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


def _shown(value: Level | None) -> str:
    return f"{value:.6g}" if isinstance(value, float) else str(value)
