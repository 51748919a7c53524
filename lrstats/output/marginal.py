"""The table of average marginal effects, which tell a coefficient in terms of probability."""

from collections.abc import Mapping

import numpy as np

from lrstats.effects.margins import margins
from lrstats.effects.subjects import amount, level_text
from lrstats.effects.variables import featured_variables
from lrstats.output import absences, rounding
from lrstats.output import document as doc
from lrstats.output.naming import Naming, equation
from lrstats.output.scales import Scale


def margins_table(
    naming: Naming, per: Mapping[str, float] | None, alpha: float, most: int
) -> doc.Grid:
    """With at most `most` rows of each variable."""
    model, rows = naming.model, []
    scale = Scale(
        f"change in {naming.predicted}", is_ratio=False, has_intervals=model.has("errors")
    )
    every = margins([model], featured_variables(model, is_brief=True), alpha=alpha)
    if not scale.has_intervals:
        every[["lower", "upper", "p_value"]] = np.nan
    shown, outcome = every.groupby("variable").head(most), naming(model.outcome.name)
    for each in shown.to_dict("records"):
        units, change = 1.0, each["contrast"].replace(" - ", " vs ", 1)
        if change == "slope":
            units = (per or {}).get(each["variable"], 1)
            change = "per unit" if units == 1 else f"per {amount(units)} units"
        text = f"{naming(each['variable'])} ({change})"
        if "outcome" in each:
            text += f", for {equation(outcome, level_text(each['outcome']))}"
        ends = sorted([units * each["lower"], units * each["upper"]])
        cell = scale.with_interval(units * each["estimate"], *ends)
        cell = "not estimable" if np.isnan(each["estimate"]) else cell
        rows.append(doc.Row([text, *scale.with_p(cell, rounding.p_value(each["p_value"]))]))
    notes = ["A number's effect is its mean slope, and a factor's the mean change between levels."]
    if scale.has_intervals and (shown["lower"].isna() & shown["estimate"].notna()).any():
        notes.append(
            f"A dash marks an effect with no interval, as {absences.no_mean_error(model)}."
        )
    if len(shown) < len(every):
        notes.append(f"These are {len(shown):,} of {len(every):,} effects; margins() gives all.")
    subject = naming.event() if model.family.has_one_prediction else f"each class of {outcome}"
    caption = f"Average marginal effects on the {naming.predicted} of {subject}."
    return doc.Grid(
        caption, ["Variable", *scale.with_p(scale.heading(alpha), "p")], rows, footnotes=notes
    )
