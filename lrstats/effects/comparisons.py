"""Effects on the linear scale: of a fit, of pooled fits, or of each subject fitted alone."""

import contextlib
import itertools
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from lrstats.data.columns import Level
from lrstats.effects.chosen_values import design_rows, part_with, table_of
from lrstats.effects.curves import curve_p_values
from lrstats.effects.multiplicity import Columns
from lrstats.effects.subjects import (
    Comparison,
    Point,
    Subject,
    comparisons,
    subjects_of,
)
from lrstats.effects.variables import featured_variables, quartiles, variable_design, variables
from lrstats.engine.progress import track
from lrstats.errors import LrstatsError
from lrstats.formula.factors import Term
from lrstats.inference import coefficients
from lrstats.inference.estimability import binding_relations, breaks
from lrstats.inference.pooling import interval_columns
from lrstats.inference.refit import with_terms
from lrstats.model import Model
from lrstats.numerics.chunks import slices
from lrstats.numerics.matrix import Matrix

Models = Sequence[Model]  # one fit, or the fits of a pool
_CHUNK = 500  # comparisons that are dense rows at one time


class Ratio(NamedTuple):
    """On the linear scale: for the logit link, the log of an odds ratio."""

    comparison: Comparison
    estimate: float
    lower: float
    upper: float
    p_value: float
    is_wald_under_firth: bool


@dataclass(frozen=True)
class Effect:
    """A subject's comparisons for one class or cutpoint, which is None unless there are several."""

    outcome: Level | None
    subject: Subject
    ratios: list[Ratio]
    left_out: int
    tests: Mapping[str, float]  # p-values for a curve, which one comparison cannot stand for


def effects(
    models: Models,
    alpha: float = 0.05,
    per: Mapping[str, float] | None = None,
    most: int | None = None,
    crude: bool = False,
    only: Collection[str] | None = None,
) -> list[Effect]:
    """By outcome, then by subject, with at most `most` comparisons of each. `only` has names."""
    first = models[0]
    first.require("An effect", "estimates")
    found: dict[Level | None, list[Effect]] = {None: []}
    subjects = subjects_of(first, per)
    if only is None:
        shown = set(featured_variables(first, is_brief=most is not None))
        only = {each.name for each in subjects if not shown.isdisjoint(each.columns)}
    for subject in track([s for s in subjects if s.name in only], "variables"):
        every = list(comparisons(first, subject, subjects))
        chosen = every[:most]
        fits = [alone(model, first, subject.columns[0]) for model in models] if crude else models
        chunks = [chosen[some] for some in slices(len(chosen), _CHUNK)]
        tables = [estimated(fits, first, chunk, alpha) for chunk in chunks]
        is_tested = subject.shape == "curve" and first.has("errors")
        tests = curve_p_values(fits, first, subject.name) if is_tested else {}
        for k, outcome in enumerate(outcomes_of(first, subject.columns[0])):
            columns = (
                [x for t in tables for x in t[name][k].tolist()] for name in Ratio._fields[1:]
            )
            ratios = list(itertools.starmap(Ratio, zip(chosen, *columns, strict=True)))
            own = {name: p[k] for name, p in tests.items()}
            effect = Effect(outcome, subject, ratios, len(every) - len(chosen), own)
            found.setdefault(outcome, []).append(effect)
    return list(itertools.chain(*found.values()))


def outcomes_of(model: Model, name: str) -> Sequence[Level | None]:
    """The classes or the cutpoints at each of which a variable has an effect; or just None."""
    family = model.family
    is_unequal = family.unequal_terms and {*family.unequal_terms} & {*part_with(model, name).terms}
    return family.equation_names() if family.has_effects_by_class or is_unequal else [None]


def estimated(models: Models, source: Model, chosen: Sequence[Comparison], alpha: float) -> Columns:
    """On the linear scale, for comparisons of one subject, made of the variables of `source`.

    Each column has the shape (outcomes, comparisons).
    """
    first, subject = models[0], chosen[0].subject
    every = [changes(model, source, chosen) for model in models]
    found = [
        linear(model, part_with(model, subject.columns[0], source).terms, *change)
        for model, change in zip(models, every, strict=True)
    ]
    estimates, errors = np.stack(found, axis=1)
    estimates, errors = estimates * subject.multiple, errors * abs(subject.multiple)
    rows = (
        first.parameters.by_equation(np.nan_to_num(every[0][0]))[0] if first.design.random else None
    )
    columns = interval_columns(models, estimates, errors, alpha, rows)
    columns["is_wald_under_firth"] = np.zeros(estimates[0].shape, bool)
    if first.estimator.intervals == "profile" and len(models) == 1:
        change, offset = every[0]
        _take_profile(first, change * subject.multiple, offset, alpha, columns)
    return columns


def changes(
    model: Model, source: Model, chosen: Sequence[Comparison]
) -> tuple[np.ndarray, np.ndarray]:
    """How each comparison changes the design's row, and the offset."""
    subject, count = chosen[0].subject, len(chosen)
    part, known = part_with(model, subject.columns[0], source), variables(source)

    def rows(points: list[Point]) -> tuple[np.ndarray, np.ndarray]:
        values: dict[Subject, list[Any]] = {subject: [point.value for point in points]}
        for partner, point in (pair for each in chosen for pair in each.subgroup):
            values.setdefault(partner, []).append(point.value)
        table = table_of(known, {s.name: v for s, v in values.items() if not s.factor}, count)
        given = {s.factor.name: np.array(v) for s, v in values.items() if s.factor}
        return design_rows(part, table, given)

    x, offset = rows([each.point for each in chosen])
    base, base_offset = rows([each.subject.reference for each in chosen])
    return x - base, offset - base_offset


def linear(
    model: Model, terms: Sequence[Term], change: np.ndarray, offset: np.ndarray
) -> np.ndarray:
    """Estimates and errors, (2, equations, rows), for changes in these terms' columns.

    NaN where a change is not finite, or is one that the data do not determine.
    """
    is_unknown = ~np.isfinite(change).all(axis=1)
    change = np.where(is_unknown[:, None], 0.0, change)
    is_unknown |= breaks(binding_relations(model, terms).values(), Matrix.of(change.T))
    estimate, equations = model.estimate, model.parameters.by_equation(change)
    estimates = [estimate.linear(rows) + offset for rows in equations]
    return np.where(is_unknown, np.nan, [estimates, list(map(model.errors, equations))])


def _take_profile(
    model: Model, change: np.ndarray, offset: np.ndarray, alpha: float, columns: Columns
) -> None:
    """A multiple of one coefficient takes that one's profile interval; the rest keep Wald's."""
    counts = np.count_nonzero(change, axis=1)
    is_known, is_single = np.isfinite(columns["estimate"][0]), (counts == 1) & (offset == 0)
    columns["is_wald_under_firth"][0] = is_known & ~is_single & (counts > 0)
    if len(rows := np.flatnonzero(is_known & is_single)):
        used = (change[rows] != 0).argmax(axis=1)
        table = coefficients.tidy(model, alpha).iloc[used]
        bounds = np.sort(table[["lower", "upper"]].to_numpy().T * change[rows, used], axis=0)
        columns["lower"][0, rows], columns["upper"][0, rows] = bounds
        columns["p_value"][0, rows] = table["p_value"]


def alone(model: Model, source: Model, name: str) -> Model:
    """The fit, on the same rows, of only this variable and what it interacts with."""
    model.require("crude=True", "rows", "errors")
    design = variable_design(model, source)
    inputs = set(part_with(model, name, source).inputs)
    return with_terms(model, [t for t in design.effects if inputs >= set(design.variables_of(t))])


def with_shared_quartiles(fits: Sequence[Models], of_lines_too: bool) -> Sequence[Models]:
    """Fits that stand side by side must compare the same values of a number.

    Each takes the quartiles of the first fit that uses them, if its rows cover them.
    """
    if len(fits) == 1:
        return fits
    first: dict[str, tuple[float, float, float]] = {}
    found = []
    for model, *others in fits:
        taken = {}
        for subject in (s for s in subjects_of(model) if s.shape != "levels" and not s.factor):
            name, each = subject.name, variables(model)[subject.name]
            if of_lines_too or subject.shape == "curve" or len(part_with(model, name).inputs) > 1:
                with contextlib.suppress(LrstatsError):  # a loaded model may lack those of a line
                    shared = first.setdefault(name, quartiles(model, name))
                    if each.low <= shared[0] and shared[2] <= each.high:
                        taken[f"quartiles {name}"] = shared
        own = replace(model, remembered=model.remembered | taken) if taken else model
        found.append([own, *others])
    return found
