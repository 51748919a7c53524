"""`odds_ratios_for`: the comparisons that the user chooses."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from lrstats.data.columns import Level
from lrstats.effects.chosen_values import (
    fixed_values,
    group_column,
    part_with,
    subgroup_values,
    usual_contrast,
)
from lrstats.effects.comparisons import Models, changes, estimated, outcomes_of
from lrstats.effects.multiplicity import corrected, correction, every_pair
from lrstats.effects.subjects import Comparison, Point, Subject, check_per
from lrstats.effects.variables import Variable, variable
from lrstats.errors import DataError, LrstatsError, listed, warn
from lrstats.inference.arguments import as_list
from lrstats.inference.coefficients import offered
from lrstats.inference.distributions import as_odds_ratios
from lrstats.model import Model


def odds_ratios_for(
    models: Models,
    name: str,
    values: Any = None,
    reference: Any = None,
    by: str | None = None,
    at: Mapping[str, Any] | None = None,
    alpha: float = 0.05,
    per: Mapping[str, float] | None = None,
    pairwise: bool = False,
    adjust: str | None = "auto",
) -> pd.DataFrame:
    model, adjust = models[0], correction(adjust, pairwise)
    model.require("odds_ratios_for()", "odds", "estimates")
    varied, fixed = variable(model, name), fixed_values(model, at)
    by = None if by is None else variable(model, by).name
    _check_partners(model, varied.name, by, fixed)
    check_per([model], per)
    step = (per or {}).get(varied.name)
    if pairwise and (reference is not None or step):
        raise LrstatsError("pairwise= compares every pair, so leave out reference= and per=.")
    if pairwise:
        pairs = _every_pair(varied, values)
    else:
        pairs = _against_one(model, varied, values, reference, step)
    if not pairs:
        raise LrstatsError(f"There are no two values of {varied.name} to compare. Pass values=.")
    groups: Sequence[Any] = [None] if by is None else subgroup_values(model, by)
    found = []
    for group in groups:
        chosen = _comparisons(varied.name, pairs, fixed if by is None else fixed | {by: group})
        if not np.isfinite(changes(model, model, chosen)[0]).all():
            raise DataError(
                f"A term is not defined at these values of {varied.name}. Choose others."
            )
        columns_at = partial(estimated, models, model, chosen)
        found.append(as_odds_ratios(corrected(columns_at, len(pairs), alpha, adjust)))
    compared = {
        "value": [varied.shown(value) for value, _ in pairs],
        "reference": [varied.shown(base) for _, base in pairs],
    }
    tables = []
    for place, outcome in enumerate(outcomes_of(model, varied.name)):
        for group, columns in zip(groups, found, strict=True):
            keys: dict[str, Any] = {}
            if outcome is not None:
                keys["cutpoint" if model.has("ordered") else "outcome"] = outcome
            if by is not None:
                keys[group_column(by, (*compared, *keys))] = variable(model, by).shown(group)
            own = {key: each[place] for key, each in columns.items()}
            tables.append(pd.DataFrame(keys | compared | own))
    return offered(model, pd.concat(tables, ignore_index=True))


def _every_pair(varied: Variable, values: Any) -> list[tuple[Level, Level]]:
    levels = varied.order if values is None else map(varied.value, as_list(values))
    return every_pair(varied.name, list(dict.fromkeys(levels)))


def _against_one(
    model: Model, varied: Variable, values: Any, reference: Any, step: float | None
) -> list[tuple[Level, Level]]:
    name = varied.name
    reference = usual_contrast(model, name)[1] if reference is None else varied.value(reference)
    if step:
        if values is not None:
            raise LrstatsError(f"values= and per= both say which {name} to compare. Give one.")
        values = [reference + step]
    elif values is None:
        values = varied.levels if varied.kind == "factor" else usual_contrast(model, name)[0]
        values = [value for value in values if value != reference]
    return [(varied.value(value), reference) for value in as_list(values)]


def _comparisons(
    name: str, pairs: Sequence[tuple[Level, Level]], held: Mapping[str, Any]
) -> list[Comparison]:
    def subject(name: str, reference: Level | None) -> Subject:
        return Subject(name, "curve", [name], [], Point("", reference))

    subgroup = tuple((subject(each, None), Point("", value)) for each, value in held.items())
    return [Comparison(subject(name, base), Point("", value), subgroup) for value, base in pairs]


def _check_partners(model: Model, name: str, by: str | None, fixed: Mapping[str, Any]) -> None:
    inputs = part_with(model, name).inputs
    if name in (by, *fixed) or by in fixed:
        raise LrstatsError(
            "Name each variable once only: as the one to compare, in by=, or in at=."
        )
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
