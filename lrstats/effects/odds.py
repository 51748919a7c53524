"""Odds ratios between values of a variable, through every term that it is in."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from lrstats.data.columns import Level
from lrstats.effects.chosen_values import (
    design_rows,
    group_column,
    part_with,
    settings,
    subgroup_values,
    usual_contrast,
)
from lrstats.effects.variables import variable
from lrstats.errors import DataError, LrstatsError, listed
from lrstats.fitting.model import Model
from lrstats.inference.arguments import as_list
from lrstats.inference.distributions import as_odds_ratios, wald_columns
from lrstats.inference.estimability import breaks, relations_of
from lrstats.matrix import Matrix


def odds_ratios_for(
    model: Model,
    name: str,
    values: Any = None,
    reference: Any = None,
    by: str | None = None,
    at: Mapping[str, Any] | None = None,
    alpha: float = 0.05,
) -> pd.DataFrame:
    model.require("odds_ratios_for()", "odds", "convergence")
    subject, fixed, design = variable(model, name), settings(model, at), part_with(model, name)
    groups: Sequence[Level | None] = [None] if by is None else subgroup_values(model, by)
    if name in (by, *fixed) or by in fixed:
        raise LrstatsError("The variable, by= and at= must name different variables.")
    if unset := [each for each in design.inputs if each not in (name, by, *fixed)]:
        raise LrstatsError(
            f"The effect of {name} depends on {listed(unset)}, with which it interacts. Pass "
            f"by={unset[0]!r} for a row at each of its values, or fix it with "
            f"at={{{unset[0]!r}: ...}}."
        )
    reference = usual_contrast(model, name)[1] if reference is None else subject.value(reference)
    if values is None:
        values = subject.levels if subject.kind == "factor" else usual_contrast(model, name)[0]
        values = [value for value in values if value != reference]
    pairs = list(itertools.product(groups, map(subject.value, as_list(values))))
    if not pairs:
        raise LrstatsError(
            f"There is no value of {name} to compare with {reference!r}. Pass values=."
        )
    others: dict[str, list[Any]] = {other: [value] * len(pairs) for other, value in fixed.items()}
    others |= {} if by is None else {by: [group for group, _ in pairs]}
    (x, offset), (base, base_offset) = (
        design_rows(model, design, others | {name: chosen})
        for chosen in ([value for _, value in pairs], [reference] * len(pairs))
    )
    if not np.isfinite(differences := x - base).all():
        raise DataError(f"A term is not defined at these values of {name}. Choose others.")
    effects = linear_effects(model, differences, offset - base_offset, [name])
    tables = []
    for outcome, estimates, errors in zip(model.outcome.classes[1:], *effects, strict=False):
        wald = wald_columns(estimates, errors, alpha, model.estimate.df_design)
        keys: dict[str, Any] = {"outcome": outcome} if model.likelihood.has_effects_by_class else {}
        if by is not None:
            keys[group_column(by, ("value", "reference", *keys))] = list(
                map(variable(model, by).shown, others[by])
            )
        keys |= {
            "value": [subject.shown(v) for _, v in pairs],
            "reference": subject.shown(reference),
        }
        tables.append(pd.DataFrame(keys | as_odds_ratios(wald)))
    return pd.concat(tables, ignore_index=True)


def linear_effects(
    model: Model, change: np.ndarray, offset: Any, variables: Sequence[str]
) -> np.ndarray:
    """Estimates and errors, (2, equations, rows), for changes of the design by these variables.

    NaN where a change is not finite, or is one that the data do not determine.
    """
    is_unknown = ~np.isfinite(change).all(axis=1)
    change = np.where(is_unknown[:, None], 0.0, change)
    is_unknown |= breaks(relations_of(model.basis, model.design, variables), Matrix.of(change.T))
    estimate, equations = model.estimate, model.parameters.by_equation(change)
    estimates = [estimate.linear(rows) + offset for rows in equations]
    return np.where(is_unknown, np.nan, [estimates, list(map(estimate.errors, equations))])
