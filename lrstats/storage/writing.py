"""A `Model` as plain JSON values. Every key is spelt out, so renaming code changes no file."""

import datetime
import math
from dataclasses import fields
from typing import Any

import numpy as np
import pandas as pd

from lrstats.errors import LrstatsError
from lrstats.estimators.extra import Extra
from lrstats.formula.design import Design
from lrstats.formula.tree import Constant, Node, Ref
from lrstats.inference.random_effects import GROUP_EFFECTS
from lrstats.model import Model
from lrstats.storage.plans import plan_content


def model_content(model: Model) -> dict[str, Any]:
    response, basis, tally = model.outcome.response, model.basis, model.tally
    return {
        "formula": model.formula,
        **plan_content(model.plan),
        "outcome": {
            "name": response.name,
            "expression": _tree(response.expression),
            "failures": response.failures and _tree(response.failures),
            "classes": _constant(model.outcome.classes),
        },
        "design": _design(model.design),
        "subpop": model.subpop and _tree(model.subpop),
        "dates": sorted(model.design.dates),
        "basis": {
            "kept": basis.kept.tolist(),
            "recipes": [[column, _numbers(each)] for column, each in basis.recipes.items()],
            "relations": [[column, _numbers(each)] for column, each in basis.relations.items()],
        },
        "estimate": _estimate(model),
        "uncertainty": _uncertainty(model),
        "tally": {
            "nobs": tally.nobs,
            "dropped": tally.dropped,
            "missing": list(map(list, tally.missing.items())),
            "class_totals": list(tally.class_totals),
            "saturated": tally.saturated,
            "constant": tally.constant,
            "sets": tally.sets,
        },
        "notices": [notice.text for notice in model.notices],
        "labels": dict(model.labels),
        **_summaries(model),
    }


def _design(design: Design) -> dict[str, Any]:
    factors = [
        {
            "name": factor.name,
            "expression": _tree(factor.expression),
            "width": factor.width,
            "levels": _constant(factor.levels),
            "reference": factor.reference,
            "contrasts": factor.contrasts and list(map(_numbers, factor.contrasts)),
        }
        for factor in design.factors.values()
    ]
    terms = [
        {
            "factors": list(term.factors),
            "subterms": [list(map(list, subterm)) for subterm in term.subterms],
            "start": term.start,
            "stop": term.stop,
            "rank": term.rank,
        }
        for term in design.terms
    ]
    offsets = [[name, _tree(node)] for name, node in design.offsets.items()]
    random = [
        {
            "groups": list(term.groups),
            "design": _design(term.design),
            "is_correlated": term.is_correlated,
        }
        for term in design.random
    ]
    return {
        "columns": list(design.names),
        "factors": factors,
        "terms": terms,
        "offsets": offsets,
        "random": random,
    }


def _estimate(model: Model) -> dict[str, Any]:
    estimate, limit = model.estimate, model.estimate.limit
    return {
        "theta": _numbers(estimate.theta),
        "scales": _numbers(estimate.scales),
        "inverse_information": _numbers(estimate.bread),
        "limit": limit
        and {
            "push": _numbers(limit.push),
            "rays": _numbers(limit.rays),
            "pinned": limit.pinned.tolist(),
        },
        "log_likelihood": _numbers(estimate.value),
        "null_log_likelihood": _numbers(estimate.null_value),
        "likelihood_ratio": _numbers(estimate.likelihood_ratio),
        "costs": _numbers(estimate.costs),
        "converged": estimate.converged,
        "extra": estimate.extra and _extra(estimate.extra),
    }


def _extra(extra: Extra) -> dict[str, Any]:
    values = {field.name: _constant(getattr(extra, field.name)) for field in fields(extra)}
    return {"kind": extra.kind, **values}


def _uncertainty(model: Model) -> dict[str, Any]:
    uncertainty = model.uncertainty
    is_plain = uncertainty.matrix is model.estimate.bread
    return {
        "covariance": None if is_plain else _numbers(uncertainty.matrix),
        "df": uncertainty.df,
        "clusters": list(uncertainty.clusters),
        "collapsed": uncertainty.collapsed and _numbers(uncertainty.collapsed[0]),
        "is_hotelling": uncertainty.is_hotelling,
    }


def _summaries(model: Model) -> dict[str, Any]:
    others = dict(model.remembered)
    known, counts = others.pop("variables"), others.pop("counts")
    groups = others.pop(GROUP_EFFECTS, None)
    described = [
        {
            "name": each.name,
            "kind": each.kind,
            "stored": each.stored,
            "levels": _constant(each.levels),
            "order": _constant(each.order),
            "numbers": _constant(each.numbers),
            "low": _numbers(each.low),
            "high": _numbers(each.high),
        }
        for each in known.values()
    ]
    return {
        "variables": described,
        "groups": _constant(groups),
        "counts": {name: np.array(each, np.int64).tolist() for name, each in counts.items()},
        "statistics": {key: _numbers(each) for key, each in others.items()},
    }


def _tree(node: Node) -> dict[str, Any]:
    if isinstance(node, Ref):
        return {"column": node.name}
    if isinstance(node, Constant):
        return {"constant": _constant(node.value)}
    return {
        "own" if node.own else "call": node.function,
        "args": list(map(_tree, node.args)),
        "kwargs": {key: _tree(each) for key, each in node.kwargs.items()},
    }


def _constant(value: Any) -> Any:
    if isinstance(value, datetime.date | np.datetime64):
        return {"date": pd.Timestamp(value).isoformat()}
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": str(value)}
    if isinstance(value, str | int | float | None):
        return value
    if isinstance(value, np.ndarray):
        return {"array": _constant(value.tolist())}
    if isinstance(value, list | tuple | set | frozenset | range):
        return list(map(_constant, value))
    if isinstance(value, dict):
        return {"dict": [[_constant(key), _constant(each)] for key, each in value.items()]}
    raise LrstatsError(
        f"The formula uses a value of the type {type(value).__name__}, which cannot be saved. Move "
        "it into a function of your own, and pass that to load as functions=."
    )


def _numbers(values: Any) -> Any:
    """JSON has no infinities, so those and NaN are the strings that float() reads."""
    array = np.asarray(values, float)
    finite = np.isfinite(array)
    if finite.all():
        return array.tolist()
    return np.where(finite, array.astype(object), array.astype(str)).tolist()
