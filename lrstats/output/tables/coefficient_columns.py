"""The table of coefficients with their errors, as economists print it, with models side by side."""

import contextlib
from collections.abc import Collection, Iterator, Mapping

import numpy as np

from lrstats.effects.comparisons import Models
from lrstats.effects.subjects import subjects_of
from lrstats.effects.variables import variable_design
from lrstats.errors import LrstatsError
from lrstats.inference.goodness import Goodness
from lrstats.output import rounding
from lrstats.output.tables import footnotes, grids
from lrstats.output.tables.estimates import coefficient_frame
from lrstats.output.words.naming import Line, Naming

_LAST = "\0"  # no class has this name, so these rows stay together below the others


def coefficient_columns(
    models: Models,
    name: str,
    naming: Naming,
    shown: Collection[str] | None,
    overall: Mapping[str, float],
    stars: bool,
) -> tuple[list[Line], list[Line], grids.ColumnGroup]:
    """The rows of the coefficients, those of the fit as a whole, and their cells."""
    model, frame = models[0], coefficient_frame(models, 0.05)
    design, parameters, subjects = variable_design(model), model.parameters, subjects_of(model)
    columns = {c for each in subjects if shown is None or each.name in shown for c in each.columns}
    lines, cells = [], {}
    for place, (label, row) in enumerate(frame.iterrows()):
        term = parameters.term_at(place)
        if shown is not None and not columns.intersection(design.variables_of(term)):
            continue
        outcome, own = label if isinstance(label, tuple) else ("", label)
        if isinstance(label, tuple):
            lines.append(Line((str(outcome), "", ""), naming.event(outcome), "group"))
        key = str(outcome), term.name, str(own)
        lines.append(Line(key, naming.coefficient(str(own)), "level" if key[0] else "plain"))
        cells[key] = [_cell(dict(row), stars)]
    whole = [
        *((f"Overall p, {naming(key)}", rounding.p_value(p)) for key, p in overall.items()),
        *_measures(models),
    ]
    below = [Line((_LAST, text, ""), text, "plain") for text, _ in whole]
    cells |= {line.key: [cell] for line, (_, cell) in zip(below, whole, strict=True)}
    header = "Coefficient (SE)" if model.has("errors") else "Coefficient"
    return lines, below, grids.ColumnGroup(name, [header], cells)


def _cell(row: Mapping[object, float], stars: bool) -> str:
    estimate = row["estimate"]
    if not np.isfinite(estimate):
        return "not estimable" if np.isnan(estimate) else f"{estimate:+} (separated)"
    if "std_error" not in row:
        return rounding.number(estimate)
    text, error = rounding.with_error(estimate, row["std_error"])
    return f"{text}{grids.stars(row['p_value']) if stars else ''} ({error})"


def _measures(models: Models) -> Iterator[tuple[str, str]]:
    model = models[0]
    heading = "Rows" if model.outcome.response.is_count else footnotes.count_heading(model)
    yield heading, f"{model.tally.nobs:,}"
    if len(models) > 1 or not model.has("errors"):
        return
    goodness = Goodness(model)
    if model.has("criteria"):
        yield "Log-likelihood", rounding.fixed(goodness.llf)
        yield "AIC", rounding.fixed(goodness.aic)
        yield "BIC", rounding.fixed(goodness.bic)
    with contextlib.suppress(LrstatsError):
        yield "McFadden's pseudo R-squared", rounding.fixed(goodness.pseudo_r2["mcfadden"], 3)
