"""A model refitted to new rows by an intercept and a slope on its old predictions."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from lrstats.diagnostics.entries import NewRows, reader_and_roles, variance_for
from lrstats.errors import LrstatsError, check_choice, listed
from lrstats.estimators.likelihood.culprits import remedy
from lrstats.estimators.likelihood.estimator import MaximumLikelihood
from lrstats.fitting import fit
from lrstats.formula.products import SUM_OF_PRODUCTS
from lrstats.formula.specification import CodedAtom, Specification
from lrstats.formula.terms import Atom, Syntax
from lrstats.formula.tree import Node, call
from lrstats.inference.estimability import binding_relations
from lrstats.model import Model, Plan
from lrstats.sample.outcome import ClassChoice


def recalibrate(model: Model, new: NewRows | None, slope: bool) -> Model:
    _check(model, new, slope)
    assert new is not None
    response, design = model.outcome.response, model.design
    reader, roles = reader_and_roles(model, new)
    roles = replace(roles, offset=None)
    choice = ClassChoice(event=None if response.is_count else model.outcome.classes[1])
    family = replace(model.family, classes=())
    plan = Plan(family, MaximumLikelihood(), variance_for(roles, model.variance), roles, choice)
    name, old = "log_odds" if model.has("odds") else "link", _linear_predictor(model)
    if slope:
        terms, predictors, offsets = [(name,)], {name: CodedAtom(old)}, {}
    else:
        name = f"offset({name})"
        terms, predictors, offsets = [], {}, {name: old}
    outcome, atoms = Atom(response.name, response.name, ()), {name: Atom(name, name, ())}
    syntax = Syntax(f"{response.name} ~ {name}", outcome, True, tuple(terms), tuple(offsets), atoms)
    own = {**design.own, **response.own}
    spec = Specification(syntax, response.expression, response.failures, predictors, offsets, own)
    return fit(replace(spec, subpop=model.subpop), plan, reader)


def _check(model: Model, new: NewRows | None, slope: bool) -> None:
    model.require("recalibrate()", "binary", "predictions", "residuals")
    check_choice("slope", slope, (False, True))
    if new is None:
        raise LrstatsError("recalibrate() needs new rows, with their outcomes.")
    if not model.design.inputs:
        raise LrstatsError(
            "The model has no predictors, so there is nothing to recalibrate. Fit the new rows."
        )
    if model.estimate.limit:
        raise LrstatsError(
            "The fit is separated, so some of its log-odds are infinite and cannot be rescaled. "
            + remedy(model.family, model.roles)
        )
    if empty := [model.design.names[column] for column in binding_relations(model)]:
        raise LrstatsError(
            f"With {listed(empty)} aliased, the fit cannot predict every row. Merge levels or "
            "drop the term, and recalibrate that fit."
        )


def _linear_predictor(model: Model) -> Node:
    """From the data's own columns, offsets included."""
    design, coefficients = model.design, np.nan_to_num(model.coefficients)
    factors, offsets = list(design.factors.values()), list(design.offsets.values())
    place = {factor.name: k for k, factor in enumerate(factors)}
    products: list[Any] = [([len(factors) + k], [1.0]) for k in range(len(offsets))]
    for term in design.terms:
        start = term.start
        for subterm in term.subterms:
            shape = [design.factors[name].columns(full) for name, full in subterm]
            grid = coefficients[start : (start := start + math.prod(shape))].reshape(
                shape, order="F"
            )
            for axis, (name, full) in enumerate(subterm):  # from a factor's columns to its levels
                factor = design.factors[name]
                if factor.contrasts:
                    grid = np.moveaxis(
                        np.tensordot(factor.contrasts[full], grid, (1, axis)), 0, axis
                    )
                elif factor.levels and not full:
                    grid = np.insert(grid, factor.reference, 0, axis)
            products.append(([place[name] for name, _ in subterm], grid.tolist()))
    columns = [*(factor.expression for factor in factors), *offsets]
    levels = [*(factor.levels for factor in factors), *[None] * len(offsets)]
    return call(SUM_OF_PRODUCTS, *columns, levels=levels, products=products)
