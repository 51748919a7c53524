"""Odds ratios for the comparisons of a fit, of pooled fits, or of each subject fitted alone."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from lrstats.data.columns import Level
from lrstats.effects.odds import linear_effects
from lrstats.effects.subjects import (
    Comparison,
    Point,
    Subject,
    comparisons,
    factor_values,
    part_for,
    subjects_of,
    table_of,
)
from lrstats.effects.variables import Variable, variables
from lrstats.engine.progress import track
from lrstats.fitting.model import Model
from lrstats.inference import coefficients
from lrstats.inference.distributions import wald_columns
from lrstats.inference.pooling import rubins_rules
from lrstats.inference.refit import with_terms

Models = Sequence[Model]  # one fit, or the fits of a pool
Columns = dict[str, np.ndarray]  # each (outcomes, comparisons)
_CHUNK = 500  # comparisons that are dense rows at one time


class Ratio(NamedTuple):
    """On the scale of log-odds."""

    comparison: Comparison
    estimate: float
    lower: float
    upper: float
    p_value: float
    is_wald_under_firth: bool


@dataclass(frozen=True)
class Effect:
    """A subject's odds ratios for one outcome, which is None unless there are several."""

    outcome: Level | None
    subject: Subject
    ratios: list[Ratio]
    left_out: int


def effects(
    models: Models,
    alpha: float = 0.05,
    per: Mapping[str, float] | None = None,
    most: int | None = None,
    crude: bool = False,
) -> list[Effect]:
    """By outcome, then by subject, with at most `most` comparisons of each."""
    first = models[0]
    first.require("An odds ratio's interval", "odds", "convergence")
    is_multinomial = first.likelihood.has_effects_by_class
    outcomes = first.outcome.classes[1:] if is_multinomial else (None,)
    found: list[list[Effect]] = [[] for _ in outcomes]
    subjects, known = subjects_of(first, per), variables(first)
    for subject in track(subjects, "variables"):
        every = list(comparisons(first, subject, subjects))
        chosen = every[:most]
        fits = [_alone(model, subject) for model in models] if crude else models
        chunks = [chosen[start : start + _CHUNK] for start in range(0, len(chosen), _CHUNK)]
        tables = [_estimated(fits, known, chunk, alpha) for chunk in chunks]
        for k, outcome in enumerate(outcomes):
            columns = (
                [x for t in tables for x in t[name][k].tolist()] for name in Ratio._fields[1:]
            )
            ratios = list(itertools.starmap(Ratio, zip(chosen, *columns, strict=True)))
            found[k].append(Effect(outcome, subject, ratios, len(every) - len(chosen)))
    return list(itertools.chain(*found))


def _estimated(
    models: Models, known: Mapping[str, Variable], chosen: Sequence[Comparison], alpha: float
) -> Columns:
    first = models[0]
    changes = [_changes(model, known, chosen) for model in models]
    names = chosen[0].subject.columns
    found = [linear_effects(m, *change, names) for m, change in zip(models, changes, strict=True)]
    estimates, errors = np.stack(found, axis=1)
    if len(models) > 1:
        columns = rubins_rules(first, estimates, errors, alpha)
    else:
        columns = wald_columns(estimates[0], errors[0], alpha, first.estimate.df_design)
    columns["is_wald_under_firth"] = np.zeros(estimates[0].shape, bool)
    if first.options.firth and len(models) == 1:
        _take_profile(first, *changes[0], alpha, columns)
    return columns


def _changes(
    model: Model, known: Mapping[str, Variable], chosen: Sequence[Comparison]
) -> tuple[np.ndarray, np.ndarray]:
    """How each comparison changes the design's row, and the offset."""
    subject, count = chosen[0].subject, len(chosen)
    part = part_for(model.design, subject)

    def rows(points: list[Point]) -> tuple[np.ndarray, np.ndarray]:
        settings: dict[Subject, list[Any]] = {subject: [point.value for point in points]}
        for partner, point in (pair for each in chosen for pair in each.subgroup):
            settings.setdefault(partner, []).append(point.value)
        table = table_of(known, {s.name: v for s, v in settings.items() if not s.factor}, count)
        values = {s.factor.name: np.array(v) for s, v in settings.items() if s.factor}
        computed = [factor for name, factor in part.factors.items() if name not in values]
        values |= factor_values(part, computed, table)
        x, offset = part.matrix(values, count).toarray().T, part.offset(table)
        for factor in computed:
            if factor.levels:
                x[values[factor.name] < 0] = np.nan
        return x, np.zeros(count) if offset is None else offset

    x, offset = rows([each.point for each in chosen])
    base, base_offset = rows([subject.reference] * count)
    return (x - base) * subject.multiple, (offset - base_offset) * subject.multiple


def _take_profile(
    model: Model, change: np.ndarray, offset: np.ndarray, alpha: float, columns: Columns
) -> None:
    """A multiple of one coefficient takes that one's profile interval; the rest keep Wald's."""
    table = coefficients.tidy(model, alpha)[["lower", "upper", "p_value"]].to_numpy()
    for row, weights in enumerate(change):
        used = np.flatnonzero(weights)
        if len(used) == 1 and not offset[row]:
            bounds = np.sort(table[used[0], :2] * weights[used[0]])
            columns["lower"][0, row], columns["upper"][0, row] = bounds
            columns["p_value"][0, row] = table[used[0], 2]
        elif len(used):
            columns["is_wald_under_firth"][0, row] = True


def _alone(model: Model, subject: Subject) -> Model:
    """The fit, on the same rows, of only the subject and what it interacts with."""
    model.require("crude=True", "rows")
    design = model.design
    inputs = set(part_for(design, subject).inputs)
    return with_terms(model, [t for t in design.effects if inputs >= set(design.variables_of(t))])
