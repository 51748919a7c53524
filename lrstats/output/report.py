"""The whole analysis as one document. A section that has no meaning for a model is left out."""

import math
import os
import platform
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import Any, get_args

import pandas as pd

from lrstats.diagnostics.auc import area_with_interval
from lrstats.diagnostics.brant import proportional_odds_test
from lrstats.diagnostics.entries import NewRows
from lrstats.diagnostics.performance import measures
from lrstats.diagnostics.scored import Scored, scored
from lrstats.effects.comparisons import Models
from lrstats.errors import LrstatsError, LrstatsWarning, check_choice, listed
from lrstats.estimators.penalised.shrinkage import Shrinkage
from lrstats.inference.anova import anova, pooled_anova
from lrstats.inference.arguments import as_list
from lrstats.literals import ReportScale
from lrstats.model import Model
from lrstats.output import (
    absences,
    cautions,
    description,
    external,
    figures,
    imputed,
    results,
    rounding,
    writers,
)
from lrstats.output import document as doc
from lrstats.output.estimates import coefficient_frame, coefficient_table, goodness_facts
from lrstats.output.extras import extra_tables
from lrstats.output.methods import methods
from lrstats.output.naming import Naming, UserLabels, check_wording
from lrstats.output.results import ALPHA, MOST_ROWS, NOTHING, Section
from lrstats.output.table import RISK_SCALES, Shown, TableOptions
from lrstats.version import __version__

_REFITTED_CELLS = 20_000_000  # rows by coefficients by refits; beyond it, tests are Wald's


@dataclass(frozen=True)
class Contents:
    """The keywords of `Fit.report`."""

    labels: UserLabels = None
    per: Mapping[str, float] | None = None
    title: str | None = None
    crude: bool = False
    describe_by: str | None = None
    subgroups: Mapping[str, Any] | None = None
    scale: str | None = None
    trend: str | Sequence[str] = ()
    pairwise: str | Sequence[str] = ()


def report(
    models: Models, path: str | os.PathLike[str], contents: Contents, new: NewRows | None = None
) -> None:
    """First what a paper would have, and then the details and checks behind it."""
    model = models[0]
    writers.check_ending(path, writers.REPORT_ENDINGS)
    check_wording([model], contents.labels, contents.per)
    check_choice("scale", contents.scale, get_args(ReportScale))
    options = TableOptions(contents.crude, contents.labels, contents.per, ALPHA, most=MOST_ROWS)
    shown = Shown(models, "Adjusted" if contents.crude else "", options)
    naming = shown.naming
    paper, checks = _paper(shown, contents), _checks(models, naming, new)
    paragraph = methods(models, naming, [s.method for s in (*paper, *checks) if s.method])
    sections = [*paper, Section("Methods", [doc.Paragraph(paragraph), _provenance(model)]), *checks]

    warned = (cautions.without_code(naming, notice) for notice in imputed.notices(models))
    blocks: list[doc.Element] = [
        *map(doc.Callout, [*(s.notice for s in sections if s.notice), *warned])
    ]
    if caution := cautions.few_events(model):
        blocks.append(doc.Callout(caution, "Caution"))
    pooling = imputed.facts(models, naming) if len(models) > 1 else []
    blocks.append(doc.Facts([*description.facts(model, naming), *pooling]))
    for section in sections:
        blocks += [doc.Heading(section.heading), *section.blocks] if section.blocks else []
    title = contents.title or description.model_name(model, naming(model.outcome.name))
    writers.save(doc.Document(str(title), _numbered(blocks)), path, writers.REPORT_ENDINGS)


def _paper(shown: Shown, contents: Contents) -> list[Section]:
    models, naming = shown.models, shown.naming
    sections = [results.participants(models, naming, contents.describe_by)]
    if models[0].has("estimates") and shown.effects:
        scale = contents.scale if contents.scale in RISK_SCALES else None
        sections += [results.by_variable(shown), results.in_words(shown)]
        sections += [results.risks(shown, scale), results.interactions(models, naming)]
    return [
        *sections,
        results.trends(models, naming, as_list(contents.trend or ())),
        results.pairs(models, naming, as_list(contents.pairwise or ())),
        results.subgroups(shown, contents.subgroups),
    ]


def _checks(models: Models, naming: Naming, new: NewRows | None) -> list[Section]:
    model = models[0]
    sections = [_coefficients(models, naming), _path(naming)]
    if model.design.effects and model.has("errors"):
        sections.append(_term_tests(models, naming))
    if len(models) > 1:
        return sections
    if model.design.effects and model.has("errors"):
        sections.append(_proportional_odds(naming))
    if new is not None:
        sections.append(Section("External validation", *external.validation(naming, new)))
    elif model.design.effects and model.estimate.converged:
        sections.append(_performance(naming))
    if model.wording.algorithm.startswith("gradient descent") or not model.estimate.converged:
        sections.append(Section("Convergence", [figures.cost(model)]))
    return sections


def _path(naming: Naming) -> Section:
    found = naming.model.estimate.extra
    if not isinstance(found, Shrinkage) or found.path is None:
        return NOTHING
    return Section("The penalty's path", [figures.path(naming, found)])


def _coefficients(models: Models, naming: Naming) -> Section:
    model = models[0]
    table = coefficient_table(model, coefficient_frame(models, ALPHA), MOST_ROWS, naming)
    blocks: list[doc.Element] = [
        replace(table, caption=f"Coefficients, on the {model.family.link.scale} scale."),
        *extra_tables(models),
    ]
    if len(models) > 1:
        return Section("Coefficients", blocks)
    return Section("Coefficients and fit", [*blocks, doc.Facts(goodness_facts(model))])


def _term_tests(models: Models, naming: Naming) -> Section:
    model = models[0]
    can_refit = model.has("likelihood") and _refits_are_cheap(model, len(model.design.effects))
    kind = f"{model.wording.qualifier}likelihood-ratio" if can_refit else "Wald"
    with warnings.catch_warnings(action="ignore", category=LrstatsWarning):  # a footnote says it
        if len(models) > 1:
            kind, tests = "pooled Wald", pooled_anova(models)
        else:
            tests = anova(model, 2, "lr" if can_refit else "wald")
    tests = tests.rename(index={term.name: naming.term(term) for term in model.design.effects})
    caption = f"Type II {kind} tests: each term, given all that do not contain it."
    method = f"Terms were assessed by type II {kind} tests."
    return Section("Tests by term", [_test_table(model, caption, tests)], method)


def _proportional_odds(naming: Naming) -> Section:
    model = naming.model
    assumption = "proportional odds" if model.has("odds") else "parallel slopes"
    heading, scale = assumption.capitalize(), naming.scale
    can_test = model.has("ordered") and model.has("row by row")
    if not (can_test and _refits_are_cheap(model, len(model.outcome.classes))):
        return NOTHING
    try:
        tests = proportional_odds_test(model).head(MOST_ROWS).rename(index=naming.coefficient)
    except LrstatsError as error:
        return Section(
            heading, [doc.Paragraph(cautions.without_code(naming, f"Not tested. {error}"))]
        )
    caption = f"Brant's test. A small p-value says that {scale.one} differs between cutpoints."
    blocks: list[doc.Element] = [_test_table(model, caption, tests)]
    p = float(tests["p_value"].iloc[0])  # of all the coefficients together
    if math.isnan(p):
        return Section(heading, blocks, f"Brant's test of {assumption} was undefined.")
    verdict = "rejected" if p < ALPHA else "did not reject"
    tested = " for the terms with equal slopes" if model.family.unequal_terms else ""
    result = f"Brant's test {verdict} {assumption}{tested} ({rounding.p_statement(p)})."
    notice = (
        f"{result} At least one {scale.name} differs between cutpoints, so its single value may "
        f"mislead. See which under {heading}. "
        "Unequal slopes for those terms (unequal=), or a multinomial model, may suit better."
    )
    return Section(heading, blocks, result, notice if p < ALPHA else "")


def _refits_are_cheap(model: Model, count: int) -> bool:
    cells = model.sample.rows * len(model.coefficients) if model.has("memory") else None
    return cells is not None and cells * count <= _REFITTED_CELLS


def _test_table(model: Model, caption: str, tests: pd.DataFrame) -> doc.Grid:
    is_f, rows, untested = "df_denominator" in tests, [], dict[str, list[str]]()
    for name, test in tests.iterrows():
        term, df = str(name), int(test["df"])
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
    auc, lower, upper = area_with_interval(rows, ALPHA)
    if not math.isnan(lower):
        return f"{auc:.3f} (95% CI {lower:.3f} to {upper:.3f})"
    if math.isclose(abs(auc - 0.5), 0.5):
        return f"{auc:.3f} (no interval, as the risks of the two classes do not overlap)"
    if len(rows.roles.cluster) > 1:
        return f"{auc:.3f} (no interval, as two-way clustering gives it a negative variance)"
    return f"{auc:.3f} (no interval, as too few rows or clusters are left to estimate its error)"


def _performance(naming: Naming) -> Section:
    model = naming.model
    heading = "Discrimination, calibration and influence"
    if model.family.has_shares and model.has("rows"):
        method = "Influence was measured by Cook's distance."
        return Section("Residuals and influence", [figures.rows(model)], method)
    if not (model.has("binary") and model.has("predictions") and model.has("rows")):
        return NOTHING
    try:
        rows, roles = scored(model, None, "Measuring them"), model.roles
    except LrstatsError as error:
        return Section(
            heading, [doc.Paragraph(cautions.without_code(naming, f"Not measured. {error}"))]
        )
    facts = [
        ("AUC", _area(rows)),
        ("Brier score", rounding.number(measures(rows, ALPHA)["brier"])),
    ]
    caution = (
        "These are measured on the rows that were fitted, so they flatter the model. "
        "An honest figure needs the bootstrap, cross-validation or new rows."
    )
    blocks: list[doc.Element] = [
        doc.Facts(facts),
        doc.Paragraph(caution),
        figures.performance(rows, with_decisions=not (roles.is_survey or roles.sampling_weights)),
    ]
    method = (
        "Apparent discrimination was measured by the area under the ROC curve (AUC), and "
        "calibration was judged by a smooth curve and in up to ten groups of predicted risk."
    )
    if not (model.has("row by row") and model.has("errors")):
        return Section("Discrimination and calibration", blocks, method)
    blocks.append(figures.rows(model))
    method += " Influence was measured by Cook's distance."
    return Section(heading, blocks, method)


def _provenance(model: Model) -> doc.Facts:
    libraries = (f"{name} {version(name)}" for name in ("numpy", "scipy", "pandas", "matplotlib"))
    software = [f"lrstats {__version__}", f"Python {platform.python_version()}", *libraries]
    facts = [("Report made with", ", ".join(software))]
    if not model.has("rows"):
        facts.append(("Source", "a saved model; checks that need its rows are left out"))
    return doc.Facts(facts)


def _numbered(blocks: list[doc.Element]) -> list[doc.Element]:
    counts, result = {"Table": 0, "Figure": 0}, []
    for block in blocks:
        if isinstance(block, doc.Grid | doc.Figure):
            kind = "Table" if isinstance(block, doc.Grid) else "Figure"
            counts[kind] += 1
            block = replace(block, caption=f"{kind} {counts[kind]}. {block.caption}")
        result.append(block)
    return result
