"""Table 1: who was studied."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

from lrstats.effects.characteristics import OVERALL, Characteristics, characteristics
from lrstats.effects.comparisons import Models
from lrstats.effects.subjects import level_text
from lrstats.effects.variables import Variable, variables
from lrstats.errors import listed
from lrstats.output import document as doc
from lrstats.output import rounding
from lrstats.output.tables import footnotes
from lrstats.output.tables.grids import PaperTable
from lrstats.output.words import imputed
from lrstats.output.words.naming import Naming, UserLabels, check_wording

Statistics = dict[tuple[Any, Any, str], float]  # by level, group and statistic


class TableOne(PaperTable):
    """`data` has its numbers: `variable`, `level`, `group`, `statistic` and `value`."""

    def __init__(self, grid: doc.Grid, data: pd.DataFrame) -> None:
        super().__init__(doc.Document("", [grid]))
        self.data = data


def describe(models: Models, by: str | None, labels: UserLabels) -> TableOne:
    check_wording(models[:1], labels, None)
    found = characteristics(models, by)
    return TableOne(table_one(models, Naming(models[0], labels), found), found.data)


def table_one(
    models: Models, naming: Naming, found: Characteristics, most: int | None = None
) -> doc.Grid:
    """With at most `most` levels of a variable."""
    model, data, groups = models[0], found.data, list(found.sizes)
    extras: dict[str, tuple[str, Callable[[float], str]]] = {}
    if data["value"][data["statistic"] == "missing"].any():
        extras["missing"] = "Missing", "{:,.0f}".format
    if len(groups) == 3:
        extras["smd"] = "SMD", lambda value: rounding.fixed(value, 3)
    blank = [""] * len(extras)
    sizes = [f"{size:,.0f}" for size in found.sizes.values()]
    rows = [doc.Row([footnotes.count_heading(model), *sizes, *blank])]
    for name, own in data.groupby("variable", sort=False):
        numbers = {tuple(row[1:4]): row[4] for row in own.itertuples(index=False)}
        first, *others = _rows(naming, variables(model)[str(name)], numbers, groups, most)
        added = [shown(numbers["", OVERALL, key]) for key, (_, shown) in extras.items()]
        rows.append(doc.Row([*first.cells, *added], first.kind))
        rows += [doc.Row([*row.cells, *blank], row.kind) for row in others]
    by = found.by or model.outcome.name
    levels = [naming.level(by, level_text(group)) for group in groups[1:]]
    if found.by is None and model.outcome.response.is_count:
        levels = ["Failures", "Successes"]
    header = ["Characteristic", OVERALL, *levels, *(heading for heading, _ in extras.values())]
    spans = [doc.Span("", 2), doc.Span(naming(by), len(levels)), *(doc.Span("") for _ in extras)]
    spans = spans if levels else []
    notes = _notes(models, naming, found, "missing" in extras)
    return doc.Grid("", header, rows, spans=spans, footnotes=notes)


def _rows(
    naming: Naming, each: Variable, numbers: Statistics, groups: list[Any], most: int | None
) -> Iterator[doc.Row]:
    name, blank = naming(each.name), [""] * len(groups)

    def counts(level: Any) -> list[str]:
        pairs = ((numbers[level, g, "n"], numbers[level, g, "percent"]) for g in groups)
        return [f"{n:,.0f} ({rounding.fixed(percent, 1)})" for n, percent in pairs]

    if each.kind != "factor":
        yield doc.Row([name, *blank], "group")
        yield from _number_rows(each, numbers, groups)
    elif naming.is_yes_or_no(each.name, list(map(level_text, each.order))):
        yield doc.Row([f"{name}, n (%)", *counts(each.order[1])])
    else:
        yield doc.Row([f"{name}, n (%)", *blank], "group")
        levels = [level for level in each.order if numbers[level, OVERALL, "n"]]
        for level in levels[:most]:
            yield doc.Row([naming.level(each.name, level_text(level)), *counts(level)], "level")
        if most and len(levels) > most:
            yield doc.Row([f"... and {len(levels) - most:,} more", *blank], "level")


def _decimals(sd: float) -> int:
    """Those that give the overall deviation two digits or more."""
    if sd >= 100:
        return 0
    return 1 - math.floor(math.log10(sd)) if 0 < sd < 1 else 1


def _number_rows(each: Variable, numbers: Statistics, groups: list[Any]) -> Iterator[doc.Row]:
    decimals = _decimals(numbers["", OVERALL, "sd"])

    def cell(group: Any, statistic: str) -> str:
        value = numbers["", group, statistic]
        if each.stored != "date" or math.isnan(value):
            return rounding.fixed(value, decimals)
        return f"{value:.0f} days" if statistic == "sd" else str(each.shown(value).date())

    means = [f"{cell(g, 'mean')} ({cell(g, 'sd')})" for g in groups]
    medians = [f"{cell(g, 'median')} ({cell(g, 'q1')}, {cell(g, 'q3')})" for g in groups]
    yield doc.Row(["Mean (SD)", *means], "level")
    yield doc.Row(["Median (Q1, Q3)", *medians], "level")


def _notes(models: Models, naming: Naming, found: Characteristics, has_gaps: bool) -> list[str]:
    model, short = models[0], []
    if (found.data["statistic"] == "sd").any():
        short += ["SD, standard deviation", "Q1 and Q3, quartiles"]
    if len(found.sizes) == 3:
        short.append("SMD, standardised mean difference between the two groups")
    notes = [f"{'; '.join(short)}."] if short else []
    told = footnotes.sample(naming)
    if has_gaps:
        told.append(
            "The Missing column counts the rows that lack each variable; a row may lack several."
        )
    overall, *sizes = found.sizes.values()
    if found.by and (lost := round(overall - sum(sizes))):
        told.append(
            f"{naming(found.by)} is missing for {lost:,}, who are counted only under Overall."
        )
    if found.unknown:
        gaps = listed(f"{naming(name)} ({count:,.0f})" for name, count in found.unknown.items())
        told.append(f"Values that are unknown in the rows analysed are left out: {gaps}.")
    if model.roles.sampling_weights:
        told.append("Counts are unweighted, and all else is weighted.")
    if len(models) > 1:
        told.append(f"Each number is the mean over {len(models)} imputed data sets.")
    if filled := imputed.filled(naming):
        told.append(f"Values were imputed for {filled}.")
    return [*notes, " ".join(told)] if told else notes
