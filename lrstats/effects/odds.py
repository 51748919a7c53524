"""`odds_ratios_for`: the comparisons that the user chooses."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from lrstats.effects.chosen_values import (
    fixed_values,
    group_column,
    part_with,
    subgroup_values,
    usual_contrast,
)
from lrstats.effects.comparisons import changes, estimated
from lrstats.effects.subjects import Comparison, Point, Subject, check_per
from lrstats.effects.variables import variable
from lrstats.errors import DataError, LrstatsError, listed, warn
from lrstats.inference.arguments import as_list
from lrstats.inference.distributions import as_odds_ratios
from lrstats.model import Model


def odds_ratios_for(
    model: Model,
    name: str,
    values: Any = None,
    reference: Any = None,
    by: str | None = None,
    at: Mapping[str, Any] | None = None,
    alpha: float = 0.05,
    per: Mapping[str, float] | None = None,
) -> pd.DataFrame:
    model.require("odds_ratios_for()", "odds", "errors")
    varied, fixed = variable(model, name), fixed_values(model, at)
    name, by = varied.name, None if by is None else variable(model, by).name
    _check_partners(model, name, by, fixed)
    check_per([model], per)
    reference = usual_contrast(model, name)[1] if reference is None else varied.value(reference)
    if per and name in per:
        if values is not None:
            raise LrstatsError(f"values= and per= both say which {name} to compare. Give one.")
        values = [reference + per[name]]
    elif values is None:
        values = varied.levels if varied.kind == "factor" else usual_contrast(model, name)[0]
        values = [value for value in values if value != reference]
    groups: Sequence[Any] = [None] if by is None else subgroup_values(model, by)
    if not (pairs := list(itertools.product(groups, map(varied.value, as_list(values))))):
        raise LrstatsError(
            f"There is no value of {name} to compare with {reference!r}. Pass values=."
        )
    subject = Subject(name, "curve", [name], [], Point("", reference))
    partners = {each: Subject(each, "curve", [each], [], Point("", None)) for each in fixed}
    held = tuple((partners[each], Point("", value)) for each, value in fixed.items())
    split = [] if by is None else [Subject(by, "curve", [by], [], Point("", None))]
    chosen = [
        Comparison(subject, Point("", value), (*held, *((s, Point("", group)) for s in split)))
        for group, value in pairs
    ]
    if not np.isfinite(changes(model, model, chosen)[0]).all():
        raise DataError(f"A term is not defined at these values of {name}. Choose others.")
    columns, tables = as_odds_ratios(estimated([model], model, chosen, alpha)), []
    for place in range(len(columns["p_value"])):
        keys: dict[str, Any] = {}
        if model.family.has_effects_by_class:
            keys["outcome"] = model.outcome.classes[place + 1]
        if by is not None:
            shown = [variable(model, by).shown(group) for group, _ in pairs]
            keys[group_column(by, ("value", "reference", *keys))] = shown
        keys |= {"value": [varied.shown(v) for _, v in pairs], "reference": varied.shown(reference)}
        tables.append(pd.DataFrame(keys | {key: each[place] for key, each in columns.items()}))
    return pd.concat(tables, ignore_index=True)


def _check_partners(model: Model, name: str, by: str | None, fixed: Mapping[str, Any]) -> None:
    inputs = part_with(model, name).inputs
    if name in (by, *fixed) or by in fixed:
        raise LrstatsError("The variable, by= and at= must name different variables.")
    if unset := [each for each in inputs if each not in (name, by, *fixed)]:
        ask = f"Pass by={unset[0]!r} for a row at each of its values, or fix" if not by else "Fix"
        raise LrstatsError(
            f"The effect of {name} depends on {listed(unset)}, with which it interacts. {ask} it "
            f"with at={{{unset[0]!r}: ...}}."
        )
    if by is not None and by not in inputs:
        warn(
            f"The model has no interaction of {name} with {by}, so it assumes one odds ratio for "
            f"every subgroup. To let them differ, add {name}:{by} to the formula."
        )
