"""The paper's table: counts, then crude and adjusted effects, with models side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, get_args

import numpy as np

from lrstats.effects.chosen_values import part_with
from lrstats.effects.comparisons import Effect, Models, effects, with_shared_quartiles
from lrstats.effects.counts import TOTAL, class_counts
from lrstats.effects.risks import risk_effects
from lrstats.effects.subjects import Subject, counted_at, subjects_named, subjects_of
from lrstats.errors import LrstatsError, check_choice, listed
from lrstats.inference.anova import p_without
from lrstats.inference.compare import check_same_rows
from lrstats.literals import RiskScale, TableScale
from lrstats.model import Model
from lrstats.output import document as doc
from lrstats.output import rounding
from lrstats.output.tables import footnotes, grids
from lrstats.output.tables.coefficient_columns import coefficient_columns
from lrstats.output.tables.grids import ColumnGroup, PaperTable
from lrstats.output.words import description
from lrstats.output.words.naming import Line, Naming, UserLabels, check_wording
from lrstats.output.words.scales import risk_scale

RISK_SCALES = get_args(RiskScale)


@dataclass(frozen=True)
class TableOptions:
    """The keywords of `lrstats.table`, and the `most` rows of one variable."""

    crude: bool = False
    labels: UserLabels = None
    per: Mapping[str, float] | None = None
    alpha: float = 0.05
    scale: str | None = None
    variables: Any = None
    tests: bool = False
    stars: bool = False
    most: int | None = None


@dataclass(frozen=True)
class Shown:
    """One fit, or one pool, as a table shows it."""

    models: Models
    name: str
    options: TableOptions
    subjects: Sequence[Subject] | None = None  # if not all

    @cached_property
    def naming(self) -> Naming:
        model, scale = self.models[0], self.options.scale
        chosen = risk_scale(model, scale == "risk_ratio") if scale in RISK_SCALES else None
        return Naming(model, self.options.labels, chosen)

    @property
    def names(self) -> list[str] | None:
        return None if self.subjects is None else [each.name for each in self.subjects]

    @cached_property
    def effects(self) -> list[Effect]:
        return self._effects(crude=False)

    @cached_property
    def lines(self) -> list[Line]:
        return list(self.naming.lines(self.effects))

    @cached_property
    def crude_lines(self) -> list[Line]:
        return list(self.naming.lines(self._effects(crude=True)))

    @cached_property
    def overall(self) -> dict[str, float]:
        """Each variable's p-value, if those were asked for."""
        if not self.options.tests:
            return {}
        model = self.models[0]
        model.require("tests=True", "errors")
        subjects = subjects_of(model) if self.subjects is None else self.subjects
        columns = {each.name: each.columns[0] for each in subjects}
        return {
            key: p_without(self.models, part_with(model, c).terms) for key, c in columns.items()
        }

    def _effects(self, crude: bool) -> list[Effect]:
        options, scale = self.options, self.naming.scale
        asked = options.alpha, options.per, options.most, crude
        if scale.is_marginal:
            columns = [name for each in self.subjects or () for name in each.columns]
            only = None if self.subjects is None else columns
            return risk_effects(self.models, scale.is_ratio, *asked, only)
        found = effects(self.models, *asked, self.names)
        if options.tests and not crude:  # one overall test of a curve is enough
            return [replace(each, tests=dict(list(each.tests.items())[1:])) for each in found]
        return found


def table_for(
    fits: Sequence[Models], names: Sequence[str] | None, options: TableOptions
) -> PaperTable:
    if not fits:
        raise LrstatsError("table() needs at least one fit.")
    if names is None and len(fits) == 1:
        names = ["Adjusted" if options.crude else ""]
    elif names is None:
        names = [f"Model {k + 1}" for k in range(len(fits))]
    if not isinstance(names, list | tuple) or len(names) != len(fits):
        raise LrstatsError(f"names= takes a list with a name for each of the {len(fits)} fits.")
    firsts = [models[0] for models in fits]
    _check(firsts, options)
    chosen = (
        [None] * len(fits)
        if options.variables is None
        else subjects_named(firsts, options.variables)
    )
    if options.scale != "coefficient":
        fits = with_shared_quartiles(fits, of_lines_too=options.scale == "risk_ratio")
    each_fit = zip(fits, names, chosen, strict=True)
    shown = [Shown(models, str(name), options, subjects) for models, name, subjects in each_fit]
    grid = _coefficient_table(shown) if options.scale == "coefficient" else paper_table(shown)
    return PaperTable(doc.Document("", [grid]))


def _check(models: Sequence[Model], options: TableOptions) -> None:
    check_choice("scale", options.scale, get_args(TableScale))
    check_wording(models, options.labels, options.per)
    for model in models:
        if options.scale == "odds_ratio":
            model.require('scale="odds_ratio"', "odds")
        if options.stars:
            model.require("stars=True", "errors")
    if options.scale == "coefficient" and (options.crude or options.per):
        raise LrstatsError(
            'scale="coefficient" shows the coefficients as they were fitted, so leave out crude= '
            "and per=. Put a smaller fit beside it, or rescale the variable in the formula."
        )
    if options.scale == "risk_ratio" and options.per:
        raise LrstatsError(
            "A numeric variable has no one risk ratio per unit, so the quartiles are compared. "
            "Leave out per=."
        )


def paper_table(shown: Sequence[Shown]) -> doc.Grid:
    runs, columns = _runs(shown), []
    for run in runs:
        owner = run[0].name if len(runs) > 1 else ""
        counts = [_count_columns(owner, each) for each in run]
        columns.append(replace(counts[0], cells={k: v for c in counts for k, v in c.cells.items()}))
        if run[0].options.crude:
            shared = [line for each in run for line in each.crude_lines]
            columns.append(_effect_columns(f"{owner}, crude" if owner else "Crude", run[0], shared))
        columns += [_with_overall(_effect_columns(e.name, e, e.lines), e) for e in run]
    lines = grids.merged([each.lines for each in shown])
    return grids.side_by_side(lines, columns, [*_key_to_effects(shown), *_notes(shown)])


def _coefficient_table(shown: Sequence[Shown]) -> doc.Grid:
    parts = (
        coefficient_columns(e.models, e.name, e.naming, e.names, e.overall, e.options.stars)
        for e in shown
    )
    lines, below, columns = zip(*parts, strict=True)
    scales = listed(dict.fromkeys(each.models[0].family.link.scale for each in shown))
    key = f"Coefficients are on the {scales} scale. SE, standard error."
    return grids.side_by_side(
        [*grids.merged(lines), *grids.merged(below)], columns, [key, *_notes(shown)]
    )


def _key_to_effects(shown: Sequence[Shown]) -> list[str]:
    scales = [each.naming.scale for each in shown]
    short = dict.fromkeys(f"{s.abbreviation}, {s.name}" for s in scales if s.abbreviation)
    intervals = ["CI, confidence interval"] if any(s.has_intervals for s in scales) else []
    told = [f"{'; '.join([*short, *intervals])}."] if short or intervals else []
    if shown[0].options.crude:
        told.append(
            "Crude: each variable alone, with any that it interacts with, on the same rows."
        )
    if any(line.key[2] == "yes" for each in shown for line in each.lines):
        told.append("For a yes-or-no variable, the counts are of those with yes.")
    notes = [" ".join(told)] if told else []
    if len(kinds := dict.fromkeys(scale.plural for scale in scales)) > 1:
        notes.append(
            f"The columns are on different scales ({listed(kinds)}), so their sizes cannot be "
            "compared. Average marginal effects can."
        )
    return notes


def _notes(shown: Sequence[Shown]) -> list[str]:
    options, notes = shown[0].options, []
    for each in shown:
        about = footnotes.about(each.models, each.naming, each.names)
        notes.append(f"{each.name}: {about}" if len(shown) > 1 else about)
    for each in shown:
        if options.scale != "coefficient":
            notes += description.effect_notes(each.naming, each.effects)
        if options.scale != "coefficient" and each.subjects is None:
            notes += description.featured_notes(each.models[0], is_brief=options.most is not None)
    if options.tests:
        notes += footnotes.overall_tests({each.name: each.models for each in shown})
    if len(shown) > 1 and any("quartiles" in note for note in notes):
        notes.append("Models share the quartiles of the first, where their rows cover them.")
    return [*notes, grids.STARS_NOTE] if options.stars else notes


def _runs(shown: Sequence[Shown]) -> list[list[Shown]]:
    """Neighbouring fits that can share their counts and their crude ratios."""
    crude, runs = shown[0].options.crude, [[shown[0]]]

    def alone(each: Shown) -> ColumnGroup:
        return _effect_columns("", each, each.crude_lines)

    for each in shown[1:]:
        last = runs[-1][-1].models
        is_alike = len(last) == len(each.models) and _are_alike(last[0], each.models[0], crude)
        if is_alike and not (crude and any(_clash(alone(e), alone(each)) for e in runs[-1])):
            runs[-1].append(each)
        else:
            runs.append([each])
    return runs


def _clash(a: ColumnGroup, b: ColumnGroup) -> bool:
    """As when two fits have different curves in one variable."""
    return any(b.cells.get(key, cells) != cells for key, cells in a.cells.items())


def _are_alike(a: Model, b: Model, crude: bool) -> bool:
    try:
        check_same_rows(a, b, "table()")
    except LrstatsError:
        return False

    def kind(model: Model) -> tuple[object, ...]:
        roles, outcome = model.roles, model.outcome
        counted = model.family.kind, outcome.name, outcome.classes
        fitted = (
            model.family.link,
            model.estimator.kind,
            model.wording.title,
            roles.sampling_weights,
            list(model.design.offsets),
        )
        return (*counted, *fitted, description.errors(model)) if crude else counted

    return kind(a) == kind(b)


def _effect_columns(name: str, shown: Shown, lines: Sequence[Line]) -> ColumnGroup:
    scale, options, cells = shown.naming.scale, shown.options, {}
    for line in lines:
        if ratio := line.ratio:
            is_blank = ratio.comparison.is_reference or not np.isfinite(ratio.estimate)
            p = "" if is_blank and np.isnan(ratio.p_value) else rounding.p_value(ratio.p_value)
            stars = grids.stars(ratio.p_value) if options.stars else ""
            cells[line.key] = scale.with_p(scale.cell(ratio) + stars, p)
        elif line.p_value is not None:
            cells[line.key] = ["", rounding.p_value(line.p_value)]
    return ColumnGroup(name, scale.with_p(scale.heading(options.alpha, is_short=True), "p"), cells)


def _with_overall(columns: ColumnGroup, shown: Shown) -> ColumnGroup:
    """Each variable's test stands in its first row."""
    if not shown.options.tests:
        return columns
    cells, seen = {}, set()
    for key in (line.key for line in shown.lines):
        is_tested = key[:2] not in seen and key[1] in shown.overall
        p = rounding.p_value(shown.overall[key[1]]) if is_tested else ""
        cells[key] = [*columns.cells.get(key, ["", ""]), p]
        seen.add(key[:2])
    return ColumnGroup(columns.name, [*columns.header, "Overall p"], cells)


def _count_columns(name: str, shown: Shown) -> ColumnGroup:
    model, counts, cells = shown.models[0], list(map(class_counts, shown.models)), {}
    header = [footnotes.count_heading(model)]
    header += [] if model.has("ordered") or model.family.has_shares else ["Events"]
    for line in shown.lines:
        if line.ratio and (found := _counted_at(model, line)) and found[0] in counts[0]:
            classes = np.mean([each[found[0]][found[1]] for each in counts], axis=0)
            by_class = model.family.has_effects_by_class
            event = model.outcome.classes.index(line.outcome) if by_class else 1
            cells[line.key] = [f"{n:,.0f}" for n in (classes.sum(), classes[event])][: len(header)]
    return ColumnGroup(name, header, cells)


def _counted_at(model: Model, line: Line) -> tuple[str, int] | None:
    """Where `class_counts` has this row: the factor and the level. Subgroups are not counted."""
    assert line.ratio
    comparison = line.ratio.comparison
    if comparison.subgroup or comparison.subject.shape == "missing":
        return None
    if comparison.subject.shape != "levels":
        return TOTAL, 0
    return counted_at(model, comparison.subject, comparison.point)
