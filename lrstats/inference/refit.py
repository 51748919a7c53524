"""Other models on a fit's own rows, with its keywords."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from lrstats.data.columns import Table
from lrstats.engine.progress import track
from lrstats.errors import DataError, LrstatsError
from lrstats.fitting import fit
from lrstats.formula.factors import Term
from lrstats.formula.specification import specify
from lrstats.formula.strata import without_strata
from lrstats.formula.terms import updated
from lrstats.inference.coefficients import tidy
from lrstats.model import Model, Plan
from lrstats.sample.outcome import ClassChoice


def update(model: Model, change: str, scope: Mapping[str, Any]) -> Model:
    model.require("update()", "rows")
    sample, plan, roles = model.sample, _for_other_terms(model), model.roles
    change, sets = without_strata(change) if roles.groups else (change, None)
    if sets not in (None, roles.groups):
        raise LrstatsError(
            f"update() cannot change the matched sets, which are those of {roles.groups}. For "
            "other sets, call clogit."
        )
    formula = updated(sample.spec.syntax, change)
    spec = specify(formula, sample.reader.names, scope, roles.columns, roles.offset, sample.spec)
    try:
        return fit(spec, plan, sample.reader, sample)
    except DataError:
        if spec.syntax.response.name == model.outcome.name:
            raise
    # The keywords that named the old outcome's values may not apply to the new one.
    return fit(spec, replace(plan, choice=ClassChoice()), sample.reader, sample)


def with_terms(model: Model, terms: Sequence[Term]) -> Model:
    """The fit of only these of the model's terms, with an intercept and the offsets."""
    sample = model.sample
    predictors = {name: sample.spec.predictors[name] for term in terms for name in term.factors}
    syntax = replace(sample.spec.syntax, terms=tuple(t.factors for t in terms), intercept=True)
    spec = replace(sample.spec, syntax=syntax, predictors=predictors)
    # The other terms' columns stay behind, or the cost of each small fit would grow with them.
    needed = {*spec.columns, *model.roles.columns, *sample.batcher.grouping.columns}
    tables = sample.tables.map(partial(_only, needed))
    parent = replace(sample, tables=tables, held=sample.held & needed)
    return fit(spec, _for_other_terms(model), sample.reader, parent)


def _only(names: set[str], table: Table) -> Table:
    return Table({name: c for name, c in table.columns.items() if name in names}, table.index)


def crude(model: Model, alpha: float = 0.05, method: str | None = None) -> pd.DataFrame:
    """Like `tidy`, with each term fitted alone; an interaction, with the terms that it contains."""
    model.require("crude()", "odds", "rows", "errors")
    tables = []
    if not (terms := [term for term in model.design.terms if term.factors]):
        raise LrstatsError("crude() needs a model with at least one term.")
    for term in track(terms, "terms"):
        alone = with_terms(model, [*filter(term.contains, model.design.effects), term])
        (own,) = (each for each in alone.design.terms if each.factors == term.factors)
        columns = alone.parameters.columns
        tables.append(tidy(alone, alpha, method)[(own.start <= columns) & (columns < own.stop)])
    table = pd.concat(tables)
    order = model.parameters.names.get_indexer(table.index)
    return table.iloc[order.argsort()] if (order >= 0).all() else table


def _for_other_terms(model: Model) -> Plan:
    return replace(model.plan, estimator=model.estimator.for_other_terms())
