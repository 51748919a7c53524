"""The sections of a report behind the paper's: coefficients, tests and checks of the fit."""

import math
import warnings
from dataclasses import replace

import pandas as pd

from lrstats.diagnostics.auc import area_with_interval
from lrstats.diagnostics.brant import proportional_odds_test
from lrstats.diagnostics.entries import NewRows
from lrstats.diagnostics.performance import measures
from lrstats.diagnostics.scored import Scored, scored
from lrstats.effects.comparisons import Models
from lrstats.errors import LrstatsError, LrstatsWarning, listed
from lrstats.estimators.penalised.shrinkage import Shrinkage
from lrstats.inference.anova import anova, pooled_anova
from lrstats.model import Model
from lrstats.output import document as doc
from lrstats.output import rounding
from lrstats.output.report import cautions, external, figures
from lrstats.output.report.section import ALPHA, MOST_ROWS, NOTHING, Section
from lrstats.output.tables.estimates import coefficient_frame, coefficient_table, goodness_facts
from lrstats.output.tables.extras import extra_tables
from lrstats.output.words import absences
from lrstats.output.words.naming import Naming

_REFITTED_CELLS = 20_000_000  # rows by coefficients by refits; beyond it, tests are Wald's


def checks(models: Models, naming: Naming, new: NewRows | None) -> list[Section]:
    model = models[0]
    sections = [_coefficients(models, naming), _path(naming)]
    if model.design.effects and model.has("errors"):
        sections.append(_term_tests(models, naming))
    if len(models) > 1:
        return sections
    if model.design.effects and model.has("errors"):
        sections.append(_proportional_odds(naming))
    if new is not None:
        sections.append(external.validation(naming, new))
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
        "These are measured on the rows that were fitted, so they are optimistic. A fair estimate "
        "needs the bootstrap, cross-validation or new rows."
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
