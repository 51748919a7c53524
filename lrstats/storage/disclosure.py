"""What may leave a fit, decided here for every way out.

A saved file describes the rows, by the model's own levels and a few summaries. A pickle also has
the rows of the model's own columns. Neither has any other column of the data.
"""

import copyreg
from dataclasses import fields, replace
from typing import Any

from lrstats.data.readers import MemoryReader
from lrstats.effects.counts import class_counts
from lrstats.effects.term_parts import term_centres
from lrstats.effects.variables import quartiles, variables
from lrstats.formula.design import Design
from lrstats.inference import coefficients, working
from lrstats.inference.goodness import Goodness
from lrstats.inference.random_effects import GROUP_EFFECTS, effects_by_grouping
from lrstats.model import Model

# Of what a model remembers, only these leave it.
_SUMMARIES = (
    "term centres",
    "variables",
    "counts",
    "tjur",
    "null value",
    "qic",
    "quartiles ",
    "profile ",
    "penalised p-values",
)


def without_rows(model: Model, groups: bool = False) -> Model:
    """With what summaries and tables need of the rows, which will not be there to ask.

    The labels of groups with random effects may name people, so they leave only with `groups`.
    """
    if model.has("rows"):
        _summarise(model)
    summaries = {key: each for key, each in model.remembered.items() if key.startswith(_SUMMARIES)}
    if groups:
        summaries[GROUP_EFFECTS] = effects_by_grouping(model, "groups=True")
    return replace(model, fitted=None, fitted_objective=None, remembered=summaries)


def _summarise(model: Model) -> None:
    class_counts(model)
    _ = Goodness(model).null_value
    if model.has("residuals") and not model.estimate.limit:
        term_centres(model)
    if model.has("pseudo r2"):
        _ = Goodness(model).pseudo_r2
    if working.has_correlation(model) and model.has("errors"):
        working.qic(model)
    if model.estimator.intervals == "profile" and model.has("errors"):
        coefficients.tidy(model)
    for name, each in variables(model).items():
        # Each takes passes of its own over streamed data, so there only curves get them.
        if each.kind != "factor" and (model.has("memory") or not _is_line(model.design, name)):
            quartiles(model, name)


def _is_line(design: Design, name: str) -> bool:
    factors, terms = design.factors_with(name), design.terms_with(name)
    return len(factors) == len(terms) == 1 and factors[0].is_plain_number


def _pickled(model: Model) -> tuple[Any, ...]:
    """A Dask graph may hold every column of its frame, so such a fit travels without rows."""
    if model.fitted and isinstance(reader := model.fitted.reader, MemoryReader):
        own_columns = reader.detached(sorted(model.fitted.held))
        model = replace(model, fitted=replace(model.fitted, reader=own_columns))
    else:
        model = without_rows(model)
    return Model, tuple(getattr(model, field.name) for field in fields(model))


copyreg.pickle(Model, _pickled)
