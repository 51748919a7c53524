"""One variable's effect in subgroups of other columns, each from a fit with that interaction."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lrstats.data.columns import Table
from lrstats.data.labels import as_labels, places
from lrstats.effects.chosen_values import part_with
from lrstats.effects.comparisons import Effect, Models, Ratio, effects
from lrstats.effects.counts import by_class
from lrstats.effects.splitting import levels_of
from lrstats.effects.subjects import Subject, check_per, partners_of, subject_named, subjects_of
from lrstats.effects.variables import variable_design, variable_tables
from lrstats.engine.progress import track
from lrstats.errors import LrstatsError, listed, quoted, warn
from lrstats.formula.terms import Atom
from lrstats.inference.anova import p_without
from lrstats.inference.arguments import as_list
from lrstats.inference.compatibility import mismatches
from lrstats.inference.distributions import as_odds_ratios
from lrstats.inference.refit import update
from lrstats.model import Model


class Breakdown(NamedTuple):
    """With no `by`, the fit as it is."""

    by: Subject | None
    effects: list[Effect]  # one for each outcome
    counts: np.ndarray  # (levels of `by`, levels of the variable, classes)
    p_interaction: float = math.nan
    left_out: int = 0  # the fit's rows that are not in it

    def place(self, ratio: Ratio) -> int:
        """Of its subgroup."""
        return self.by.points.index(ratio.comparison.subgroup[0][1]) if self.by else 0


def splits(
    models: Models, name: str, by: Any, alpha: float, per: Mapping[str, float] | None
) -> list[Breakdown]:
    first = models[0]
    first.require("subgroups()", "odds", "rows", "errors")
    check_per([first], per)
    subject = subject_named(first, name)
    if subject.shape == "curve":
        raise LrstatsError(
            f"{subject.name} enters as a curve, which no one odds ratio describes. Add the "
            "interaction to the formula, and use odds_ratios_for() or plot.effect()."
        )
    if not (columns := as_list(by)):
        raise LrstatsError("by= is empty. Name at least one column whose levels are subgroups.")
    return [_split(models, subject, column, alpha, per) for column in track(columns, "columns")]


def unsplit(
    models: Models, name: str, alpha: float, per: Mapping[str, float] | None
) -> list[Breakdown]:
    """The effect in everyone, if the fit has one."""
    subject = subject_named(models[0], name)
    if partners_of(models[0], subject, subjects_of(models[0])):
        return []
    found = _effects(models, subject, alpha, per)
    return [Breakdown(None, found, _counts(models, [subject])[None])]


def subgroups(
    models: Models, name: str, by: Any, alpha: float, per: Mapping[str, float] | None
) -> pd.DataFrame:
    classes, rows = models[0].outcome.classes, []
    for split in splits(models, name, by, alpha, per):
        assert split.by
        for effect, ratio in ((each, r) for each in split.effects for r in each.ratios):
            comparison, counts = ratio.comparison, split.counts[split.place(ratio)].sum(axis=0)
            row = {"by": split.by.name, "level": split.by.level(comparison.subgroup[0][1])}
            if effect.outcome is not None:
                row["outcome"] = effect.outcome
            if len(effect.subject.points) > 2:
                row["value"] = effect.subject.level(comparison.point)
            row["n"] = counts.sum()
            if not (models[0].has("ordered") or models[0].family.has_shares):
                row["events"] = counts[classes.index(row.get("outcome", classes[1]))]
            row |= as_odds_ratios(ratio._asdict())
            rows.append(row | {"p_interaction": split.p_interaction})
    table = pd.DataFrame(rows).drop(columns="p_value")
    return table.assign(level=pd.Series([row["level"] for row in rows], dtype=object))


def _split(
    models: Models, subject: Subject, by: str, alpha: float, per: Mapping[str, float] | None
) -> Breakdown:
    first = models[0]
    if by in (*subject.columns, *first.outcome.response.columns):
        raise LrstatsError(f"by= cannot name the outcome or {subject.name}. Choose another column.")
    atom = _factor_for(first, by)
    if others := set(part_with(first, subject.columns[0]).inputs) - {*subject.columns, by}:
        raise LrstatsError(
            f"The effect of {subject.name} depends on {listed(sorted(others))} too, so a level of "
            f"{by} has no one odds ratio. Leave that interaction out, or use odds_ratios_for()."
        )
    unequal = {v for t in first.family.unequal_terms for v in first.design.variables_of(t)}
    if unequal & {*subject.columns}:
        raise LrstatsError(
            f"{subject.name} has a slope at each cutpoint, so its interaction with {by} needs one "
            "too. Add that to the formula and to unequal=, and use odds_ratios_for() and anova()."
        )
    fits = [_crossed(model, subject, by, atom) for model in models]
    found = _effects(fits, subject, alpha, per)
    partner = found[0].ratios[0].comparison.subgroup[0][0]
    terms = [t for t in part_with(fits[0], subject.columns[0]).terms if atom.name in t.factors]
    if not all(np.isfinite(ratio.lower) for effect in found for ratio in effect.ratios):
        warn(
            f"In some level of {by} the odds ratio of {subject.name} has no interval: one of the "
            "groups compared is empty, has only one outcome, or lies in one cluster. Merge the "
            "small levels."
        )
    for notice in mismatches(fits[0]) if len(fits) > 1 else ():
        warn(notice)
    counts = _counts(fits, [partner, found[0].subject])
    left_out = first.tally.nobs - fits[0].tally.nobs
    return Breakdown(partner, found, counts, p_without(fits, terms), left_out)


def _effects(
    models: Models, subject: Subject, alpha: float, per: Mapping[str, float] | None
) -> list[Effect]:
    found = effects(models, alpha, per, only=[subject.name])
    return [
        replace(effect, ratios=[r for r in effect.ratios if not r.comparison.is_reference])
        for effect in found
        if effect.subject.shape != "missing"
    ]


def _factor_for(model: Model, by: str) -> Atom:
    """The model's own, as with cut(age, 3), or else a level for each value."""
    for subject in subjects_of(model):
        if subject.name == by and subject.shape == "levels" and subject.factor:
            return model.sample.spec.syntax.atoms[subject.factor.name]
    levels_of(model, by)
    return Atom(text := f"C({quoted(by)})", text, ())


def _crossed(model: Model, subject: Subject, by: str, atom: Atom) -> Model:
    """With the factor in place of whatever else was made of its column, which it contains."""
    sample, design = model.sample, variable_design(model)
    syntax = sample.spec.syntax
    contained = {name for name, each in model.design.factors.items() if each.variables == [by]}
    terms = [
        tuple(dict.fromkeys(atom.name if name in contained else name for name in term))
        for term in syntax.terms
    ]
    own = [t for t in design.terms_with(subject.columns[0]) if by not in design.variables_of(t)]
    terms += [(atom.name,), *((*term.factors, atom.name) for term in own)]
    text = replace(syntax, atoms=syntax.atoms | {atom.name: atom}).spelt(terms)

    def known(table: Table) -> Table | None:
        rows = np.flatnonzero(~table.columns[by].missing())
        return table if len(rows) == len(table) else table.take(rows) if len(rows) else None

    tables = sample.tables_with([by]).map(known).cached()
    narrowed = replace(sample, tables=tables, held=sample.held | {by})
    return update(replace(model, fitted=narrowed), f". ~ {text}", {})


def _counts(models: Models, subjects: Sequence[Subject]) -> np.ndarray:
    """An axis for each subject's levels, and one for the classes. Of pooled fits, the means."""
    sizes = [len(each.points) if each.shape == "levels" else 1 for each in subjects]

    def of_fit(model: Model) -> np.ndarray:
        design, outcome, roles = variable_design(model), model.outcome, model.roles

        def codes(subject: Subject, table: Table) -> np.ndarray:
            if subject.shape != "levels":
                return np.zeros(len(table), np.intp)
            if subject.factor:
                return design.values(table)[subject.factor.name]
            labels = as_labels(table.columns[subject.name])
            found = places(labels.levels, [point.value for point in subject.points])
            return labels.spread(np.maximum(found, 0), 0, np.intp)

        def count(table: Table) -> np.ndarray:
            cells = np.ravel_multi_index([codes(each, table) for each in subjects], sizes)
            return by_class(outcome, roles, table)(np.asarray(cells), math.prod(sizes))

        return np.asarray(variable_tables(model).reduce(count).reshape(*sizes, -1))

    return np.asarray(np.mean(list(map(of_fit, models)), axis=0).round().astype(np.int64))
