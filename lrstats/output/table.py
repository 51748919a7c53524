"""The paper's table: counts, then crude and adjusted effects, with models side by side."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from lrstats.effects.comparisons import Effect, Models, effects
from lrstats.effects.counts import TOTAL, class_counts
from lrstats.effects.subjects import counted_at
from lrstats.errors import LrstatsError, listed
from lrstats.inference.compare import check_same_rows
from lrstats.model import Model
from lrstats.output import description, rounding, writers
from lrstats.output import document as doc
from lrstats.output.naming import Labels, Line, Naming, check_wording
from lrstats.output.printed import Printed
from lrstats.output.scales import Scale

Key = tuple[str, str, str]


class PaperTable(Printed):
    """A table for a paper, from `lrstats.table`. It prints, and shows in a notebook."""

    def to_frame(self) -> pd.DataFrame:
        """The cells as text, as they are printed, indexed by the first column."""
        (table,) = self._document.tables
        first, *others = table.flat_header()
        index = pd.Index([row.cells[0] for row in table.rows], name=first)
        return pd.DataFrame([row.cells[1:] for row in table.rows], index, others)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it as .docx, .html, .md, .tex, .xlsx or .csv, by the ending of `path`."""
        writers.save(self._document, path, writers.TABLE_ENDINGS)


@dataclass(frozen=True)
class _Columns:
    """Neighbouring columns under one name."""

    name: str
    header: list[str]
    cells: dict[Key, list[str]]


def table_for(
    fits: Sequence[Models],
    names: Sequence[str] | None,
    crude: bool,
    labels: Labels,
    per: Mapping[str, float] | None,
    alpha: float,
) -> PaperTable:
    if not fits:
        raise LrstatsError("table() needs at least one fit.")
    if names is None and len(fits) == 1:
        names = ["Adjusted" if crude else ""]
    elif names is None:
        names = [f"Model {k + 1}" for k in range(len(fits))]
    if not isinstance(names, list | tuple) or len(names) != len(fits):
        raise LrstatsError(f"names= takes a list with a name for each of the {len(fits)} fits.")
    check_wording([models[0] for models in fits], labels, per)
    found = [effects(models, alpha, per) for models in fits]
    crudes = [effects(models, alpha, per, crude=True) for models in fits] if crude else None
    built = paper_table(fits, list(map(str, names)), found, crudes, labels, alpha)
    notes = (note for each in fits for note in description.featured_notes(each[0], is_brief=False))
    built = replace(built, footnotes=[*built.footnotes, *dict.fromkeys(notes)])
    return PaperTable(doc.Document("", [built]))


def paper_table(
    fits: Sequence[Models],
    names: Sequence[str],
    found: Sequence[list[Effect]],
    crudes: Sequence[list[Effect]] | None,
    labels: Labels,
    alpha: float,
) -> doc.Grid:
    namings = [Naming(models[0], labels) for models in fits]
    lines = [list(naming.lines(each)) for naming, each in zip(namings, found, strict=True)]
    alone = [list(naming.lines(each)) for naming, each in zip(namings, crudes or (), strict=False)]
    scales = [naming.scale for naming in namings]
    unnamed = [_effect_columns("", *pair, alpha) for pair in zip(scales, alone, strict=False)]
    runs, columns = _runs(fits, unnamed), []
    for run in runs:
        owner = names[run[0]] if len(runs) > 1 else ""
        counts = [_count_columns(owner, fits[k], lines[k]) for k in run]
        columns.append(replace(counts[0], cells={k: v for c in counts for k, v in c.cells.items()}))
        if crudes:
            shared = [line for k in run for line in alone[k]]
            heading = f"{owner}, crude" if owner else "Crude"
            columns.append(_effect_columns(heading, scales[run[0]], shared, alpha))
        columns += [_effect_columns(names[k], scales[k], lines[k], alpha) for k in run]
    rows = []
    for line in _merged(lines):
        cells = (each.cells.get(line.key, [""] * len(each.header)) for each in columns)
        rows.append(doc.Row([line.text, *(cell for some in cells for cell in some)], line.kind))
    header = ["Variable", *(text for each in columns for text in each.header)]
    spans = [doc.Span(""), *(doc.Span(each.name, len(each.header)) for each in columns)]
    short = dict.fromkeys(f"{s.abbreviation}, {s.name}" for s in scales if s.abbreviation)
    intervals = ["CI, confidence interval"] if any(s.has_intervals for s in scales) else []
    notes = [f"{'; '.join([*short, *intervals])}."] if short or intervals else []
    if crudes:
        notes[0] += (
            " Crude: each variable alone, with any that it interacts with, on the same rows."
        )
    if len(kinds := dict.fromkeys(scale.plural for scale in scales)) > 1:
        notes.append(
            f"The columns are on different scales ({listed(kinds)}), so their sizes cannot be "
            "compared. Average marginal effects can."
        )
    for models, naming, name, each in zip(fits, namings, names, found, strict=True):
        about = _about(models, naming)
        notes.append(f"{name}: {about}" if len(fits) > 1 else about)
        notes += description.effect_notes(naming, each)
    return doc.Grid(
        "",
        header,
        rows,
        spans=spans if any(span.text for span in spans) else (),
        footnotes=list(dict.fromkeys(notes)),
    )


def _runs(fits: Sequence[Models], crudes: Sequence[_Columns]) -> list[list[int]]:
    """The places of neighbouring fits that can share their counts and their crude ratios."""
    runs = [[0]]
    for k in range(1, len(fits)):
        is_alike = _are_alike(fits[k - 1][0], fits[k][0], bool(crudes))
        clashes = crudes and any(_clash(crudes[j], crudes[k]) for j in runs[-1])
        if len(fits[k]) == len(fits[k - 1]) and is_alike and not clashes:
            runs[-1].append(k)
        else:
            runs.append([k])
    return runs


def _clash(a: _Columns, b: _Columns) -> bool:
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


def _merged(lines: Sequence[list[Line]]) -> list[Line]:
    """Every model's rows, with those of one outcome and of one subject together."""
    unique = {line.key: line for each in lines for line in each}
    first: dict[tuple[str, ...], int] = {("",): -1}  # or they would fall under a class's heading
    for place, key in enumerate(unique):
        first.setdefault(key[:1], place)
        first.setdefault(key[:2], place)
    return sorted(unique.values(), key=lambda line: (first[line.key[:1]], first[line.key[:2]]))


def _effect_columns(name: str, scale: Scale, lines: Sequence[Line], alpha: float) -> _Columns:
    cells = {}
    for line in lines:
        if ratio := line.ratio:
            is_blank = ratio.comparison.is_reference or not np.isfinite(ratio.estimate)
            p = "" if is_blank and np.isnan(ratio.p_value) else rounding.p_value(ratio.p_value)
            cells[line.key] = scale.with_p(scale.cell(ratio), p)
        elif line.p_value is not None:
            cells[line.key] = ["", rounding.p_value(line.p_value)]
    return _Columns(name, scale.with_p(scale.heading(alpha, is_short=True), "p"), cells)


def _count_columns(name: str, models: Models, lines: Sequence[Line]) -> _Columns:
    model, counts, cells = models[0], list(map(class_counts, models)), {}
    header = ["Trials" if model.outcome.response.is_count else "N"]
    header += [] if model.has("ordered") or model.family.has_shares else ["Events"]
    for line in lines:
        if line.ratio and (found := _counted_at(model, line)) and found[0] in counts[0]:
            classes = np.mean([each[found[0]][found[1]] for each in counts], axis=0)
            by_class = model.family.has_effects_by_class
            event = model.outcome.classes.index(line.outcome) if by_class else 1
            cells[line.key] = [f"{n:,.0f}" for n in (classes.sum(), classes[event])][: len(header)]
    return _Columns(name, header, cells)


def _counted_at(model: Model, line: Line) -> tuple[str, int] | None:
    """Where `class_counts` has this row: the factor and the level. Subgroups are not counted."""
    assert line.ratio
    comparison = line.ratio.comparison
    if comparison.subgroup or comparison.subject.shape == "missing":
        return None
    if comparison.subject.shape != "levels":
        return TOTAL, 0
    return counted_at(model, comparison.subject, comparison.point)


def _about(models: Models, naming: Naming) -> str:
    model = models[0]
    text = f"{description.model_name(model)}. Outcome: {description.outcome(naming)}."
    if not model.has("errors") and (extra := model.estimate.extra):
        text += f" {extra.methods()[0]}"
    elif model.variance.is_robust:
        text += f" Standard errors are {description.errors(model)}."
    if model.roles.sampling_weights:
        text += f" {naming.scale.plural.capitalize()} are weighted; counts are not."
    if len(models) > 1:
        return f"{text} Pooled over {len(models)} imputations; counts by level are their means."
    if model.estimator.intervals == "profile" or model.uncertainty.df is not None:
        text += f" Intervals and p-values are {description.intervals(model)}."
    return text
