"""The table of coefficients, and the measures of a fit as a whole."""

import contextlib
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from lrstats.errors import LrstatsError
from lrstats.inference import coefficients, working
from lrstats.inference.distributions import Test, chi_square_test
from lrstats.inference.goodness import Goodness
from lrstats.inference.pooling import pooled_table
from lrstats.inference.wald import joint_test
from lrstats.model import Model
from lrstats.output import document as doc
from lrstats.output import rounding
from lrstats.output.tables.extras import extra_facts
from lrstats.output.words import absences, description
from lrstats.output.words.naming import Naming

_FORMATS: dict[str, tuple[str, Callable[[float], str]]] = {
    "estimate": ("Estimate", rounding.number),
    "std_error": ("Std. error", rounding.number),
    "z": ("z", rounding.fixed),
    "p_value": ("p", rounding.p_value),
    "df": ("df", lambda df: rounding.fixed(df, 1)),
    "fmi": ("FMI", rounding.fixed),
}
_PSEUDO_R2 = {"mcfadden": "McFadden", "nagelkerke": "Nagelkerke", "tjur": "Tjur"}


def coefficient_frame(models: Sequence[Model], alpha: float) -> pd.DataFrame:
    model = models[0]
    if len(models) > 1:
        return pooled_table(models, alpha)
    if model.has("errors"):
        return coefficients.tidy(model, alpha)
    return coefficients.labelled(model, model.coefficients, "estimate").to_frame()


def coefficient_table(
    model: Model, frame: pd.DataFrame, most: int, naming: Naming | None = None
) -> doc.Grid:
    """`frame` is like `tidy`'s. At most `most` coefficients of each term are shown.

    With a `naming` they are named for a paper's reader, and not as in `params`.
    """
    shown = [name for name in _FORMATS if name in frame]
    link, headings = model.family.link, {name: _FORMATS[name][0] for name in shown}
    headings["estimate"] = link.scale.capitalize()
    if "z" in frame and ("df" in frame or model.least_df is not None):
        headings["z"] = "t"
    blank, parameters, rows = [""] * len(shown), model.parameters, []
    values, names = frame[shown].to_numpy(), frame.index.get_level_values(-1)
    outcomes = frame.index.get_level_values(0) if model.family.has_effects_by_class else None
    featured, is_shown = model.featured(is_brief=True), np.ones(len(names), bool)
    if featured is not None:
        is_shown = ~parameters.is_effect
        is_shown[parameters.of_terms(featured)] = True
    for place in np.flatnonzero(is_shown).tolist():
        name, term, column = names[place], parameters.term_at(place), parameters.columns[place]
        if outcomes is not None and column == 0:
            rows.append(
                doc.Row([(naming or Naming(model)).event(outcomes[place]), *blank], "group")
            )
        if column - term.start < most:
            pairs = zip(shown, values[place], strict=True)
            cells = [_FORMATS[key][1](value) for key, value in pairs]
            cells = ["aliased", *blank[1:]] if parameters.is_aliased[place] else cells
            name = naming.coefficient(name) if naming else name
            rows.append(doc.Row([name, *cells], "plain" if outcomes is None else "level"))
        elif column - term.start == most and parameters.columns[place - 1] != column:
            name = naming.term(term) if naming else term.name
            rows.append(doc.Row([f"... and {term.stop - column:,} more of {name}", *blank]))
    notes = []
    if model.has("ordered"):
        notes.append(f"Rows named a|b are cutpoints: {link.name} P(Y <= a) = cutpoint - x'b.")
    if model.family.unequal_terms:
        notes.append("A row named x @ a|b is the slope of x at that cutpoint.")
    if "fmi" in frame:
        notes.append("FMI is the fraction of missing information.")
    notes += description.featured_notes(model, is_brief=True)
    is_cut = featured is not None or any(len(term.columns) > most for term in model.design.terms)
    if is_cut and not naming:
        notes.append("Every coefficient is in tidy().")
    return doc.Grid("Coefficients", ["Term", *headings.values()], rows, footnotes=notes)


def goodness_facts(model: Model) -> list[tuple[str, str]]:
    goodness = Goodness(model)
    weighted = " (weighted)" if model.roles.sampling_weights else ""
    own = null = ""
    if "errors" in model.estimator.offers:  # a shrunk coefficient is no whole degree of freedom
        own, null = (f" on {goodness.df_resid + more:,} df" for more in (0, goodness.df_model))
    items = [
        *extra_facts([model]),
        ("Deviance", f"{goodness.deviance:,.2f}{own}{weighted}"),
        ("Null deviance", f"{goodness.null_deviance:,.2f}{null}{weighted}"),
    ]
    if model.has("errors"):
        if model.has("criteria"):
            items.append(("AIC", f"{goodness.aic:,.2f} (BIC {goodness.bic:,.2f})"))
        if working.has_correlation(model) and np.isfinite(qic := working.qic(model)):
            items.append(("QIC", f"{qic:,.2f}"))
        if goodness.df_model:
            items.append(("Against the null", _null_test(model)))
        if goodness.df_model and model.has("pseudo r2"):
            r2 = goodness.pseudo_r2.dropna()
            told = (f"{rounding.fixed(r2[k], 3)} {v}" for k, v in _PSEUDO_R2.items() if k in r2)
            items.append(("Pseudo R2", ", ".join(told)))
    state = "converged" if model.estimate.converged else "not converged"
    iterations = len(model.estimate.costs) - 1
    return [
        *items,
        ("Iterations", f"{iterations:,} of {model.wording.algorithm}, {state}"),
    ]


def _null_test(model: Model) -> str:
    goodness, parameters = Goodness(model), model.parameters
    if model.has("likelihood"):
        kind = f"{model.wording.qualifier}likelihood-ratio"
        return _told(kind, chi_square_test(goodness.llr, goodness.df_model))
    places = np.flatnonzero(parameters.is_effect & ~parameters.is_aliased)
    with contextlib.suppress(LrstatsError):
        test = joint_test(model, parameters.rows(places))
        if not np.isnan(test.statistic):
            return _told("Wald", test)
    return f"no Wald test of the model, as {absences.no_test(model, len(places))}"


def _told(kind: str, test: Test) -> str:
    return (
        f"{kind} {test.distribution} = {test.statistic:,.2f}, {rounding.p_statement(test.p_value)}"
    )
