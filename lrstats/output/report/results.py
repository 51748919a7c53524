"""The sections of a report that a paper would have: Table 1, effects, and further comparisons."""

import contextlib
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from lrstats.effects.characteristics import characteristics
from lrstats.effects.chosen_values import check_free_to_vary, part_with
from lrstats.effects.comparisons import Models
from lrstats.effects.interaction import interaction
from lrstats.effects.odds import odds_ratios_for
from lrstats.effects.subgroups import splits, unsplit
from lrstats.effects.subjects import level_text, subject_named
from lrstats.effects.trend import trend_test
from lrstats.effects.variables import featured_variables, variable_design
from lrstats.errors import DataError, LrstatsError, listed
from lrstats.model import Model
from lrstats.output import document as doc
from lrstats.output import rounding
from lrstats.output.report import cautions, figures
from lrstats.output.report.section import ALPHA, MOST_ROWS, NOTHING, Section
from lrstats.output.tables import footnotes
from lrstats.output.tables.paper import Shown, paper_table
from lrstats.output.tables.table_one import table_one
from lrstats.output.words.naming import Naming
from lrstats.output.words.scales import risk_scale
from lrstats.output.words.sentences import sentences

_MOST_SENTENCES = 40
_MOST_INTERACTIONS = 6


def participants(models: Models, naming: Naming, by: str | None) -> Section:
    """Unasked, only where it is cheap and fits a page or two."""
    model = naming.model
    is_brief = 0 < len(featured_variables(model, is_brief=False)) <= MOST_ROWS
    if by is None and not (model.has("memory") and is_brief):
        return NOTHING
    found = characteristics(models, by)
    groups = f", by {naming(by or model.outcome.name)}" if len(found.sizes) > 1 else ""
    table = table_one(models, naming, found, MOST_ROWS)
    return Section("Sample", [replace(table, caption=f"Characteristics of the sample{groups}.")])


def by_variable(shown: Shown) -> Section:
    naming, found = shown.naming, shown.effects
    heading = caption = naming.scale.plural.capitalize()
    if len({effect.subject for effect in found}) > 1:
        caption += (
            f", {'crude and' if shown.options.crude else 'each'} adjusted for the other variables"
        )
    table = replace(paper_table([shown]), caption=f"{caption}.")
    return Section(heading, [table, figures.forest(naming, found)])


def in_words(shown: Shown) -> Section:
    naming, model, found = shown.naming, shown.naming.model, shown.effects
    # A factor with many levels would crowd out every other variable.
    brief = [replace(effect, ratios=effect.ratios[:8]) for effect in found]
    told = sentences(naming, brief, ALPHA, as_results=True)[:_MOST_SENTENCES]
    total = sum(e.left_out + sum(not r.comparison.is_reference for r in e.ratios) for e in found)
    caution = "These are associations in the data, which alone do not show cause."
    if total > len(told):
        caution += f" Only {len(told)} of the {total:,} comparisons are shown."
    blocks: list[doc.Element] = [doc.Bullets(told), doc.Paragraph(caution)]
    estimated = [e.subject for e in found if any(abs(ratio.estimate) > 0 for ratio in e.ratios)]
    most_inputs = 2 if model.family.has_one_prediction else 1  # a legend has room for one partner
    bent = dict.fromkeys(
        each.name
        for each in estimated
        if each.shape == "curve" and len(part_with(model, each.name).inputs) <= most_inputs
    )
    if bent and model.has("odds"):
        with contextlib.suppress(LrstatsError):  # a look-up has no values between the data's own
            blocks.append(figures.odds_curves(shown.models, naming, list(bent)))
    columns = dict.fromkeys(name for each in estimated for name in each.columns)
    names = [name for name in columns if _is_free(model, name)]
    if names and model.has("probabilities"):
        blocks.append(figures.effect_curves(shown.models, naming, names))
    return Section("Results", blocks)


def _is_free(model: Model, name: str) -> bool:
    try:
        check_free_to_vary(model, name, ())
    except LrstatsError:
        return False
    return True


def risks(shown: Shown, scale: str | None) -> Section:
    """Unasked, for coefficients that have no plain reading of their own."""
    if scale is None and (shown.naming.scale.is_ratio or not shown.naming.model.has("rows")):
        return NOTHING
    per = None if scale == "risk_ratio" else shown.options.per
    options = replace(shown.options, scale=scale or "risk_difference", per=per)
    marginal, heading = Shown(shown.models, shown.name, options), "Average marginal effects"
    try:
        table = paper_table([marginal])
    except LrstatsError as error:
        if scale:
            raise
        if not isinstance(error, DataError):  # the model has no such effects at all
            return NOTHING
        why = cautions.without_code(shown.naming, f"Not shown. {error}")
        return Section(heading, [doc.Paragraph(why)])
    kind = marginal.naming.scale
    errors = ", with errors by the delta method" if kind.has_intervals else ""
    caption = f"{kind.plural.capitalize()}: average marginal effects, found from the model."
    method = f"{kind.plural.capitalize()} were found by averaging over the rows{errors}."
    return Section(heading, [replace(table, caption=caption)], method)


def subgroups(shown: Shown, asked: Mapping[str, Any] | None) -> Section:
    if not isinstance(asked, Mapping | None):
        raise LrstatsError('subgroups= takes columns by variable, such as {"smoke": ["sex"]}.')
    models, naming, per = shown.models, shown.naming, shown.options.per
    blocks: list[doc.Element] = []
    for name, by in (asked or {}).items():
        found, label = splits(models, name, by, ALPHA, per), naming(name)
        groups = {naming.subject(each.by): each for each in found if each.by}
        tests = (
            f"{key} ({rounding.p_statement(each.p_interaction)})" for key, each in groups.items()
        )
        caption = f"Odds ratios for {label} in subgroups, adjusted as in the main model."
        if gaps := listed(f"{key} ({e.left_out:,})" for key, e in groups.items() if e.left_out):
            caption += f" Observations that lack a subgroup are left out of its rows: {gaps}."
        if len(models) > 1:
            caption += (
                " If the imputation left out an interaction, its estimate is biased towards no "
                "interaction."
            )
        blocks += [
            figures.subgroups(naming, [*unsplit(models, name, ALPHA, per), *found], caption),
            doc.Paragraph(f"{label} was tested for interaction with {listed(tests, 30)}."),
        ]
    method = (
        "For each subgroup analysis, the factor and its interaction with the exposure were added "
        f"to the model, and the interaction had a {footnotes.kind_of_test(models)} test, not "
        "corrected for multiplicity."
    )
    return Section("Subgroups", blocks, method) if blocks else NOTHING


def interactions(models: Models, naming: Naming) -> Section:
    """Of the pairs of two-level variables that the model crosses."""
    design, blocks = variable_design(naming.model), list[doc.Element]()
    pairs = dict.fromkeys(tuple(design.variables_of(term)) for term in design.effects)
    for a, b in itertools.islice((p for p in pairs if len(p) == 2), _MOST_INTERACTIONS):
        with contextlib.suppress(LrstatsError):  # it says itself which pairs it is for
            blocks.append(_interaction_table(models, naming, a, b))
    method = "Additive interaction was measured by the relative excess risk, with Wald intervals."
    return Section("Interaction", blocks, method) if blocks else NOTHING


def _interaction_table(models: Models, naming: Naming, a: str, b: str) -> doc.Grid:
    table = interaction(models, a, b, ALPHA)
    odds, excess = naming.scale, risk_scale(models[0], is_ratio=False)
    names = []
    for subject in (subject_named(naming.model, name) for name in (a, b)):
        on = next(point for point in subject.points if point != subject.reference)
        is_plain = naming.is_flag(subject) or subject.shape != "levels"
        names.append(
            naming.subject(subject) + ("" if is_plain else f" = {naming.point(subject, on)}")
        )
    ratios = [f"{names[0]} alone", f"{names[1]} alone", "Both", "Ratio of odds ratios"]
    differences = ["Relative excess risk (RERI)", "Attributable proportion"]
    differences.append(f"Difference of {excess.plural}")
    cells = [odds.with_interval(*np.log(row)) for row in table.to_numpy()[:4]]
    cells += [excess.with_interval(*row) for row in table.to_numpy()[4:]]
    rows = [doc.Row(row) for row in zip([*ratios, *differences], cells, strict=False)]
    note = (
        "The first three are odds ratios against having neither. RERI and the attributable "
        "proportion rest on odds ratios, so they describe risks only if the outcome is rare."
    )
    caption = f"Interaction of {naming(a)} with {naming(b)}."
    return doc.Grid(caption, ["Measure", "Estimate (95% CI)"], rows, footnotes=[note])


def trends(models: Models, naming: Naming, names: Sequence[str]) -> Section:
    told = []
    for name in names:
        test = trend_test(models, name)
        levels = listed((naming.level(name, level_text(level)) for level in test.scores), 12)
        step = ""
        if test.is_log_odds and isinstance(test.estimate, float):
            step = f"odds ratio {rounding.ratios(test.estimate)[0]} per step, "
        p = rounding.p_statement(test.p_value)
        told.append(f"Across {naming(name)} ({levels}): {step}{p} for trend.")
    method = "Trends were tested by Wald's method, with equally spaced scores for the levels."
    return Section("Trends", [doc.Bullets(told)], method) if told else NOTHING


def pairs(models: Models, naming: Naming, names: Sequence[str]) -> Section:
    rows = []
    for name in names:
        rows.append(doc.Row([naming(name), "", ""], "group"))
        for each in odds_ratios_for(models, name, pairwise=True).to_dict("records"):
            levels = (naming.level(name, level_text(each[key])) for key in ("value", "reference"))
            text = " vs ".join(levels)
            text += f", for {naming.event(each['outcome'])}" if "outcome" in each else ""
            logs = np.log([each[key] for key in ("odds_ratio", "lower", "upper")])
            cells = naming.scale.with_interval(*logs), rounding.p_value(each["p_value"])
            rows.append(doc.Row([text, *cells], "level"))
    method = "Pairs of levels had Holm's p-values and Bonferroni's intervals, within each variable."
    header = ["Comparison", naming.scale.heading(ALPHA), "p"]
    table = doc.Grid("Odds ratios between all levels.", header, rows, footnotes=[method])
    return Section("Pairwise comparisons", [table], method) if rows else NOTHING
