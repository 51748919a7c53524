"""The report's external validation: who was judged, how they differ, and how the model did."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from lrstats.data.labels import places
from lrstats.diagnostics import decisions
from lrstats.diagnostics.calibration import risk_groups
from lrstats.diagnostics.entries import Entries, NewRows, entries_of, open_rows
from lrstats.diagnostics.performance import measures
from lrstats.diagnostics.scored import Scored, scored
from lrstats.effects.case_mix import Mix, case_mix
from lrstats.effects.counts import class_counts
from lrstats.effects.expressions import without_coding
from lrstats.effects.subjects import point_of
from lrstats.effects.variables import Variable, variable_design, variables
from lrstats.formula.tree import Ref
from lrstats.inference.distributions import critical
from lrstats.model import Model
from lrstats.output import document as doc
from lrstats.output import rounding
from lrstats.output.report import figures
from lrstats.output.report.section import ALPHA, Section
from lrstats.output.words.naming import Naming

_ENOUGH = 100  # events, and rows without one
_MOST_LINES = 80
_MEASURES = {  # with what a perfect model has
    "auc": ("AUC (c-statistic)", "1"),
    "calibration_intercept": ("Calibration intercept, at a slope of 1", "0"),
    "calibration_slope": ("Calibration slope", "1"),
    "observed_expected": ("Observed over expected events", "1"),
    "ici": ("Integrated calibration index", "0"),
    "brier": ("Brier score", "0"),
    "log_loss": ("Log loss", "0"),
    "accuracy": ("Accuracy", "1"),
}
_LEFT_TO_AUTHORS = (
    "The data cannot say where and when these rows were gathered, who was eligible, or whether "
    "predictors and outcome were defined as in development and assessed blind to each other. A "
    "paper must report these."
)


def validation(naming: Naming, new: NewRows) -> Section:
    model = naming.model
    rows = (scored if model.has("binary") else entries_of)(model, new, "An external validation")
    found = measures(rows, ALPHA)
    blocks: list[doc.Element] = [_participants(naming, rows, new), _performance(rows, found)]
    method = (
        "The model was validated on new rows, with its coefficients unchanged. Rows that lacked "
        f"the outcome or a prediction ({len(rows.left_out):,}) were left out, and none was imputed."
    )
    if isinstance(rows, Scored):
        blocks += [figures.performance(rows), _groups(rows), _thresholds(rows)]
        method += (
            " Discrimination was measured by the area under the ROC curve (AUC); calibration by "
            "its intercept and slope and by a logistic curve with four knots in the predicted "
            "log-odds; and clinical use by net benefit."
        )
    else:
        blocks.append(_confusion(naming, rows))
    blocks.append(doc.Paragraph(_LEFT_TO_AUTHORS))
    return Section("External validation", blocks, method, _trouble(model, rows, found))


def _trouble(model: Model, rows: Entries, found: pd.Series) -> str:
    told = []
    if (fewest := np.bincount(rows.y, rows.counts, len(model.outcome.classes)).min()) < _ENOUGH:
        told.append(
            f"The new rows have only {fewest:,.0f} of the rarest outcome. With fewer than "
            f"{_ENOUGH}, a validation is imprecise."
        )
    if math.isinf(found["log_loss"]):
        told.append("Some new rows had an outcome to which the model gave a probability of 0.")
    return " ".join(told)


def _participants(naming: Naming, rows: Entries, new: NewRows) -> doc.Grid:
    model, known = naming.model, variables(naming.model)
    tables, roles, _ = open_rows(model, new)
    there = case_mix(model, tables, roles)
    here = case_mix(model, model.sample.tables, model.roles) if model.has("rows") else {}
    old = np.array(model.tally.class_totals)
    totals = (old, np.bincount(rows.y, rows.weights, len(old)))
    unit = "Trials" if model.outcome.response.is_count else "Rows"
    lines = [
        doc.Row([f"{unit} used", *(f"{each.sum():,.0f}" for each in totals), ""]),
        doc.Row(["Rows left out", f"{model.tally.dropped:,}", f"{len(rows.left_out):,}", ""]),
        doc.Row([naming(model.outcome.name), "", "", ""], "group"),
    ]
    for k, level in enumerate(model.outcome.classes):
        cells = (f"{each[k]:,.0f} ({each[k] / each.sum():.1%})" for each in totals)
        lines.append(doc.Row([naming.outcome_class(level), *cells, ""], "level"))
    for name, variable in known.items():
        before = here.get(name) or _saved_mix(model, variable)
        lines += _variable_rows(naming, variable, before, there[name])
    notes = [
        "Numeric variables are shown as median (quartiles), from all new rows that have the "
        "variable."
    ]
    if any(rounding.MISSING in line.cells for line in lines):
        notes.append("A dash marks a figure that the saved model does not keep.")
    if model.roles.sampling_weights:
        notes.append("Only the outcome's rows take account of sampling weights.")
    if len(lines) > _MOST_LINES:
        notes.append(f"The first {_MOST_LINES} of {len(lines):,} lines are shown.")
    header = ["", "Development", "Validation", "Missing in validation"]
    caption = "The rows that the model was developed on, and those that it is validated on."
    return doc.Grid(caption, header, lines[:_MOST_LINES], footnotes=notes)


def _saved_mix(model: Model, variable: Variable) -> Mix | None:
    if variable.kind != "factor":
        found = model.remembered.get(f"quartiles {variable.name}")
        return None if found is None else Mix(found, 0)
    counts = class_counts(model)
    for factor in variable_design(model).factors_with(variable.name):
        is_counted = factor.name in counts and not model.outcome.response.is_count
        if is_counted and without_coding(factor.expression) == Ref(variable.name):
            rows = counts[factor.name].sum(axis=1)
            return Mix(rows[places(variable.levels, factor.levels or (0, 1))] / rows.sum(), 0)
    return None


def _variable_rows(
    naming: Naming, variable: Variable, before: Mix | None, now: Mix
) -> Iterator[doc.Row]:
    def cell(mix: Mix | None, level: int) -> str:
        if mix is None:
            return rounding.MISSING
        if variable.kind == "factor":
            return f"{mix.values[level]:.1%}"
        lower, median, upper = (point_of(variable, float(each)).text for each in mix.values)
        return f"{median} ({lower} to {upper})"

    name = naming(variable.name)
    if variable.kind != "factor":
        yield doc.Row([name, cell(before, 0), cell(now, 0), f"{now.missing:,.0f}"])
        return
    yield doc.Row([name, "", "", f"{now.missing:,.0f}"], "group")
    for k, level in enumerate(variable.levels):
        text = naming.level(variable.name, point_of(variable, level).text)
        yield doc.Row([text, cell(before, k), cell(now, k), ""], "level")


def _performance(rows: Entries, found: pd.Series) -> doc.Grid:
    values = dict(found)
    if isinstance(rows, Scored) and not rows.variance.is_robust:
        others, events = rows.cumulative[:, -1]
        factor = math.exp(critical(ALPHA) * math.sqrt(others / (others + events) / events))
        values["observed_expected_lower"] = found["observed_expected"] / factor
        values["observed_expected_upper"] = found["observed_expected"] * factor
    lines = []
    for key, (name, ideal) in _MEASURES.items():
        if key in values:
            ends = [values[end] for end in (f"{key}_lower", f"{key}_upper") if end in values]
            interval = " to ".join(rounding.fixed(end, 3) for end in ends)
            lines.append(doc.Row([name, rounding.number(values[key]), interval, ideal]))
    notes = []
    if rows.roles.cluster or rows.survey or rows.roles.sampling_weights:
        notes.append("Intervals allow for the new rows' clusters, strata and weights.")
    header = ["Measure", "Estimate", "95% CI", "Ideal"]
    return doc.Grid("Performance on the new rows.", header, lines, footnotes=notes)


def _groups(rows: Scored) -> doc.Grid:
    lines = [
        doc.Row([f"{low:.1%} to {high:.1%}", f"{n:,.0f}", f"{observed:,.0f}", f"{expected:,.1f}"])
        for low, high, n, observed, expected in risk_groups(rows, 10).to_numpy()
    ]
    header = ["Predicted risk", "n", "Observed", "Expected"]
    return doc.Grid("Events in groups of predicted risk.", header, lines)


def _thresholds(rows: Scored) -> doc.Grid:
    """Around the overall risk, where a model can change decisions."""
    others, events = rows.cumulative[:, -1]
    odds = events / others * np.array([0.25, 0.5, 1, 2, 4])
    chosen = np.unique([float(f"{risk:.2g}") for risk in np.minimum(odds / (1 + odds), 0.99)])
    rates, benefit = decisions.rates(rows, chosen), decisions.decision_curve(rows, chosen)
    shares = [rates[key] for key in ("sensitivity", "specificity", "ppv", "npv")]
    values = np.column_stack([*shares, benefit.to_numpy()])
    lines = [
        doc.Row([f"{threshold:g}", *(rounding.fixed(value, 3) for value in row)])
        for threshold, row in zip(chosen, values, strict=True)
    ]
    header = ["Threshold", "Sensitivity", "Specificity", "PPV", "NPV", "Net benefit", "Treat all"]
    note = (
        "These thresholds are only examples. Choose one for real use by weighing harms against "
        "benefits."
    )
    return doc.Grid("Acting on risks above a threshold.", header, lines, footnotes=[note])


def _confusion(naming: Naming, rows: Entries) -> doc.Grid:
    table = decisions.class_table(naming.model, rows)
    names = list(map(naming.outcome_class, table.index))
    lines = [
        doc.Row([name, *(f"{count:,.0f}" for count in row)])
        for name, row in zip(names, table.to_numpy(), strict=True)
    ]
    return doc.Grid(
        "Observed classes (rows) against the likeliest predicted class (columns).",
        ["", *names],
        lines,
    )
