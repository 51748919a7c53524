"""The whole analysis as one document. A section that has no meaning for a model is left out."""

import math
import os
import platform
import warnings
from collections.abc import Mapping
from dataclasses import replace
from importlib.metadata import version
from typing import NamedTuple

import pandas as pd

from lrstats.diagnostics.auc import area_with_interval
from lrstats.diagnostics.brant import proportional_odds_test
from lrstats.diagnostics.entries import NewRows
from lrstats.diagnostics.performance import measures
from lrstats.diagnostics.scored import Scored, scored
from lrstats.effects.comparisons import Effect, effects
from lrstats.effects.subjects import subjects_of
from lrstats.errors import LrstatsError, LrstatsWarning, listed
from lrstats.estimators.penalised.shrinkage import Shrinkage
from lrstats.inference.anova import anova
from lrstats.model import Model
from lrstats.output import absences, description, external, figures, rounding, writers
from lrstats.output import document as doc
from lrstats.output.estimates import coefficient_frame, coefficient_table, goodness_facts
from lrstats.output.extras import extra_tables
from lrstats.output.marginal import margins_table
from lrstats.output.methods import methods
from lrstats.output.naming import Labels, Naming, check_wording, plain
from lrstats.output.sentences import sentences
from lrstats.output.table import paper_table
from lrstats.version import __version__

_ALPHA = 0.05
_MOST_ROWS = 60  # of one term or variable in a table
_MOST_SENTENCES = 40
_REFITTED_CELLS = 20_000_000  # rows by coefficients by refits; beyond it, tests are Wald's


class _Section(NamedTuple):
    heading: str
    blocks: list[doc.Element]
    method: str = ""  # what the methods paragraph says of it
    notice: str = ""  # a trouble that it found, for the top of the report


def report(
    model: Model,
    path: str | os.PathLike[str],
    labels: Labels,
    per: Mapping[str, float] | None,
    title: str | None,
    crude: bool = False,
    new: NewRows | None = None,
) -> None:
    writers.check_ending(path, writers.REPORT_ENDINGS)
    check_wording([model], labels, per)
    naming, sections = Naming(model, labels), []
    found = effects([model], _ALPHA, per, _MOST_ROWS) if model.has("estimates") else []
    if found:
        crudes = effects([model], _ALPHA, per, _MOST_ROWS, crude=True) if crude else None
        sections += [_by_variable(naming, found, crudes), _effects(naming, found)]
        sections.append(_margins(naming, per))
    sections += [_coefficients(model), _path(naming)]
    if found and model.has("errors"):
        sections += [_term_tests(model), _proportional_odds(model)]
    if new is not None:
        sections.append(_Section("External validation", *external.validation(naming, new)))
    elif model.design.effects and model.estimate.converged:
        sections.append(_performance(model))
    sections.append(_Section("Convergence", [figures.cost(model)]))
    paragraph = methods(naming, subjects_of(model), [s.method for s in sections if s.method])
    sections.append(_Section("Methods", [doc.Paragraph(paragraph), *_provenance(model)]))

    notices = [*(s.notice for s in sections if s.notice), *map(plain, model.notices)]
    blocks: list[doc.Element] = [*map(doc.Notice, notices), doc.Facts(description.facts(model))]
    for section in sections:
        blocks += [doc.Heading(section.heading), *section.blocks] if section.blocks else []
    title = title or f"{description.model_name(model)} of {naming(model.outcome.name)}"
    writers.save(doc.Document(str(title), _numbered(blocks)), path, writers.REPORT_ENDINGS)


def _by_variable(naming: Naming, found: list[Effect], crudes: list[Effect] | None) -> _Section:
    name, alone = ("Adjusted", [crudes]) if crudes else ("", None)
    table = paper_table([[naming.model]], [name], [found], alone, naming.labels, _ALPHA)
    heading = caption = naming.scale.plural.capitalize()
    if len({effect.subject for effect in found}) > 1:
        caption += f", {'crude and' if crudes else 'each'} adjusted for the other variables"
    caption = " ".join([f"{caption}.", *description.featured_notes(naming.model, is_brief=True)])
    blocks: list[doc.Element] = [
        replace(table, caption=caption),
        figures.forest(naming, found),
    ]
    return _Section(heading, blocks)


def _effects(naming: Naming, found: list[Effect]) -> _Section:
    # A factor with many levels would crowd out every other variable.
    brief = [replace(effect, ratios=effect.ratios[:8]) for effect in found]
    told = sentences(naming, brief, _ALPHA)[:_MOST_SENTENCES]
    total = sum(e.left_out + sum(not r.comparison.is_reference for r in e.ratios) for e in found)
    caution = "These are associations in the data, which alone do not show cause."
    if total > len(told):
        caution += f" They are {len(told)} of {total:,} comparisons; interpret() gives all."
    blocks: list[doc.Element] = [doc.Bullets(told), doc.Paragraph(caution)]
    estimated = (e for e in found if any(abs(ratio.estimate) > 0 for ratio in e.ratios))
    names = list(dict.fromkeys(name for effect in estimated for name in effect.subject.columns))
    if names and naming.model.has("probabilities"):
        blocks.append(figures.effect_curves(naming, names))
    return _Section("Effects", blocks)


def _margins(naming: Naming, per: Mapping[str, float] | None) -> _Section:
    """For coefficients that have no plain reading of their own."""
    heading = "Average marginal effects"
    if naming.scale.is_ratio or not naming.model.has("rows"):
        return _Section(heading, [])
    try:
        table = margins_table(naming, per, _ALPHA, _MOST_ROWS)
    except LrstatsError as error:
        return _Section(heading, [doc.Paragraph(f"Not found. {error}")])
    errors = ", with errors by the delta method" if naming.scale.has_intervals else ""
    return _Section(heading, [table], f"Marginal effects were averaged over the rows{errors}.")


def _path(naming: Naming) -> _Section:
    found = naming.model.estimate.extra
    if not isinstance(found, Shrinkage) or found.path is None:
        return _Section("", [])
    return _Section("The penalty's path", [figures.path(naming, found)])


def _coefficients(model: Model) -> _Section:
    table = coefficient_table(model, coefficient_frame(model, _ALPHA), _MOST_ROWS)
    rows = [replace(row, cells=[plain(row.cells[0]), *row.cells[1:]]) for row in table.rows]
    caption = f"Coefficients, on the {model.family.link.scale} scale."
    table = replace(table, rows=rows, caption=caption)
    blocks = [table, *extra_tables(model), doc.Facts(goodness_facts(model))]
    return _Section("Coefficients and fit", blocks)


def _term_tests(model: Model) -> _Section:
    can_refit = model.has("likelihood") and _refits_are_cheap(model, len(model.design.effects))
    kind = f"{model.wording.qualifier}likelihood-ratio" if can_refit else "Wald"
    with warnings.catch_warnings(action="ignore", category=LrstatsWarning):  # a footnote says it
        tests = anova(model, 2, "lr" if can_refit else "wald")
    caption = f"Type II {kind} tests: each term, given all that do not contain it."
    method = f"Terms were assessed by type II {kind} tests."
    return _Section("Tests by term", [_test_table(model, caption, tests)], method)


def _proportional_odds(model: Model) -> _Section:
    assumption = "proportional odds" if model.has("odds") else "parallel slopes"
    heading, scale = assumption.capitalize(), Naming(model).scale
    can_test = model.has("ordered") and model.has("row by row")
    if not (can_test and _refits_are_cheap(model, len(model.outcome.classes))):
        return _Section(heading, [])
    try:
        tests = proportional_odds_test(model).head(_MOST_ROWS)
    except LrstatsError as error:
        return _Section(heading, [doc.Paragraph(f"Not tested. {error}")])
    caption = f"Brant's test. A small p-value says that {scale.one} differs between cutpoints."
    blocks: list[doc.Element] = [_test_table(model, caption, tests)]
    p = float(tests["p_value"].iloc[0])  # of all the coefficients together
    if math.isnan(p):
        return _Section(heading, blocks, f"Brant's test of {assumption} was undefined.")
    verdict = "rejected" if p < _ALPHA else "did not reject"
    result = f"Brant's test {verdict} {assumption} ({rounding.p_statement(p)})."
    notice = (
        f"{result} At least one {scale.name} differs between cutpoints, so its single value may "
        f"mislead. See which under {heading}, and name those terms in unequal=, or use mlogit."
    )
    return _Section(heading, blocks, result, notice if p < _ALPHA else "")


def _refits_are_cheap(model: Model, count: int) -> bool:
    cells = model.sample.rows * len(model.coefficients) if model.has("memory") else None
    return cells is not None and cells * count <= _REFITTED_CELLS


def _test_table(model: Model, caption: str, tests: pd.DataFrame) -> doc.Grid:
    is_f, rows, untested = "df_denominator" in tests, [], dict[str, list[str]]()
    for name, test in tests.iterrows():
        term, df = plain(str(name)), int(test["df"])
        degrees = str(df)
        if math.isnan(test["statistic"]):
            untested.setdefault(absences.no_test(model, df), []).append(term)
        elif is_f:
            degrees += f", {test['df_denominator']:.0f}"
        cells = [degrees, rounding.fixed(test["statistic"]), rounding.p_value(test["p_value"])]
        rows.append(doc.Row([term, *cells]))
    notes = ["The df are those of F's numerator and denominator."] if is_f else []
    notes += [f"No test for {listed(terms)}, as {why}." for why, terms in untested.items()]
    return doc.Grid(
        caption, ["Term", "df", "F" if is_f else "Chi-square", "p"], rows, footnotes=notes
    )


def _area(rows: Scored) -> str:
    auc, lower, upper = area_with_interval(rows, _ALPHA)
    if not math.isnan(lower):
        return f"{auc:.3f} (95% CI {lower:.3f} to {upper:.3f})"
    if math.isclose(abs(auc - 0.5), 0.5):
        return f"{auc:.3f} (no interval, as the risks of the two classes do not overlap)"
    if len(rows.roles.cluster) > 1:
        return f"{auc:.3f} (no interval, as two-way clustering gives it a negative variance)"
    return f"{auc:.3f} (no interval, as too few rows or clusters are left to estimate its error)"


def _performance(model: Model) -> _Section:
    heading = "Discrimination, calibration and influence"
    if not (model.has("binary") and model.has("predictions") and model.has("rows")):
        return _Section(heading, [])
    rows = scored(model, None, "report()")
    facts = [
        ("AUC", _area(rows)),
        ("Brier score", rounding.number(measures(rows, _ALPHA)["brier"])),
    ]
    caution = (
        "These are measured on the rows that were fitted, so they flatter the model. "
        "For an honest figure use optimism() or cross_validate(), or pass new rows as new=."
    )
    blocks: list[doc.Element] = [
        doc.Facts(facts),
        doc.Paragraph(caution),
        figures.performance(rows),
    ]
    method = (
        "Apparent discrimination was measured by the area under the ROC curve (AUC), and "
        "calibration was judged by a smooth curve and in up to ten groups of predicted risk."
    )
    if not (model.has("row by row") and model.has("errors")):
        return _Section("Discrimination and calibration", blocks, method)
    blocks.append(figures.rows(model))
    method += " Influence was measured by Cook's distance."
    return _Section(heading, blocks, method)


def _provenance(model: Model) -> list[doc.Element]:
    libraries = (f"{name} {version(name)}" for name in ("numpy", "scipy", "pandas", "matplotlib"))
    software = [f"lrstats {__version__}", f"Python {platform.python_version()}", *libraries]
    facts = [("Report made with", ", ".join(software))]
    if not model.has("rows"):
        facts.append(("Source", "a saved model; checks that need its rows are left out"))
    return [doc.Code(model.formula), doc.Facts(facts)]


def _numbered(blocks: list[doc.Element]) -> list[doc.Element]:
    counts, result = {"Table": 0, "Figure": 0}, []
    for block in blocks:
        if isinstance(block, doc.Grid | doc.Figure):
            kind = "Table" if isinstance(block, doc.Grid) else "Figure"
            counts[kind] += 1
            block = replace(block, caption=f"{kind} {counts[kind]}. {block.caption}")
        result.append(block)
    return result
