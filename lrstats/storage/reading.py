"""A `Model` from the JSON values of the current format. Nothing in them is run as code."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from lrstats import limits
from lrstats.effects.variables import Variable
from lrstats.estimators.basis import Basis
from lrstats.estimators.estimate import Estimate, Limit
from lrstats.estimators.extra import Extra
from lrstats.estimators.parameters import Parameters
from lrstats.formula.coding import with_dates
from lrstats.formula.design import Design, RandomTerm
from lrstats.formula.factors import Factor, Term
from lrstats.formula.functions import FUNCTIONS
from lrstats.formula.interpreter import OwnFunctions
from lrstats.formula.tree import Call, Constant, Node, Ref, calls_in
from lrstats.inference.random_effects import GROUP_EFFECTS
from lrstats.model import Model, Notice, Plan
from lrstats.sample.outcome import Outcome, Response
from lrstats.sample.sample import Tally
from lrstats.storage.extras import EXTRAS
from lrstats.storage.plans import read_plan
from lrstats.variance.base import Uncertainty


def own_names(model: Model) -> set[str]:
    """The caller's functions that the model needs."""
    design, response = model.design, model.outcome.response
    trees = [*(factor.expression for factor in design.factors.values()), *design.offsets.values()]
    trees += [f.expression for term in design.random for f in term.design.factors.values()]
    calls = calls_in(*trees, *filter(None, (response.expression, response.failures, model.subpop)))
    return {call.function for call in calls if call.own}


def read_model(content: dict[str, Any], own: OwnFunctions) -> Model:
    plan = read_plan(content)
    outcome, design = _outcome(content["outcome"], plan, own), _design(content["design"], own)
    dates = frozenset(each["name"] for each in content["variables"] if each["stored"] == "date")
    design = with_dates(design, dates.union(content.get("dates", ())))
    basis = _basis(content["basis"], design.width)
    family = replace(plan.family, classes=outcome.classes).for_columns(design, basis.kept)
    parameters = Parameters(design, family, basis)
    estimate = _estimate(content["estimate"])
    if parameters.report.shape != (len(parameters.names), len(estimate.theta)):
        raise ValueError("its estimates do not match its terms")
    return Model(
        formula=content["formula"],
        plan=plan,
        outcome=outcome,
        parameters=parameters,
        estimate=estimate,
        uncertainty=_uncertainty(content["uncertainty"], estimate.bread),
        tally=_tally(content["tally"]),
        notices=tuple(Notice("saved", text) for text in content["notices"]),
        labels={name: str(text) for name, text in content["labels"].items()},
        subpop=_tree(content["subpop"]) if content.get("subpop") else None,
        remembered={
            **{key: _floats(each)[()] for key, each in content["statistics"].items()},
            "variables": {each["name"]: _variable(each) for each in content["variables"]},
            "counts": content["counts"],
            **({GROUP_EFFECTS: _constant(content["groups"])} if content.get("groups") else {}),
        },
    )


def _outcome(saved: dict[str, Any], plan: Plan, own: OwnFunctions) -> Outcome:
    failures = saved["failures"] and _tree(saved["failures"])
    tree, is_share = _tree(saved["expression"]), plan.family.has_shares
    response = Response(saved["name"], tree, failures, plan.roles.trials, own, is_share)
    return Outcome(response, tuple(_constant(saved["classes"])))


def _basis(saved: dict[str, Any], width: int) -> Basis:
    recipes = {column: _floats(each) for column, each in saved["recipes"]}
    relations = {column: _floats(each) for column, each in saved["relations"]}
    return Basis(width, np.array(saved["kept"], np.intp), recipes, relations)


def _tally(saved: dict[str, Any]) -> Tally:
    return Tally(
        nobs=saved["nobs"],
        dropped=saved["dropped"],
        missing=dict(saved["missing"]),
        class_totals=tuple(saved["class_totals"]),
        saturated=saved["saturated"],
        constant=saved["constant"],
        sets=saved["sets"],
    )


def _design(saved: dict[str, Any], own: OwnFunctions) -> Design:
    if len(saved["columns"]) > limits.PENALISED_COEFFICIENTS:
        raise ValueError("it has too many coefficients")
    factors = {
        each["name"]: Factor(
            each["name"],
            _tree(each["expression"]),
            each["width"],
            each["levels"] and tuple(_constant(each["levels"])),
            each["reference"],
            each["contrasts"] and (_floats(each["contrasts"][0]), _floats(each["contrasts"][1])),
        )
        for each in saved["factors"]
    }
    terms = tuple(
        Term(
            tuple(each["factors"]),
            tuple(tuple((name, full) for name, full in subterm) for subterm in each["subterms"]),
            each["start"],
            each["stop"],
            each["rank"],
        )
        for each in saved["terms"]
    )
    offsets = {name: _tree(tree) for name, tree in saved["offsets"]}
    random = tuple(
        RandomTerm(tuple(each["groups"]), _design(each["design"], own), each["is_correlated"])
        for each in saved.get("random", ())
    )
    return Design(factors, terms, tuple(saved["columns"]), offsets, own, random=random)


def _estimate(saved: dict[str, Any]) -> Estimate:
    theta, limit = _floats(saved["theta"]), saved["limit"]
    size = len(theta) if saved["inverse_information"] else 0  # a penalised fit has none
    bread = _floats(saved["inverse_information"]).reshape(size, size)
    return Estimate(
        theta=theta,
        scales=_floats(saved["scales"]).reshape(theta.shape),
        bread=bread,
        limit=limit
        and Limit(_floats(limit["push"]), _floats(limit["rays"]), np.array(limit["pinned"])),
        value=float(saved["log_likelihood"]),
        null_value=float(saved["null_log_likelihood"]),
        likelihood_ratio=float(saved["likelihood_ratio"]),
        costs=_floats(saved["costs"]),
        converged=saved["converged"],
        extra=saved["extra"] and _extra(saved["extra"]),
    )


def _extra(saved: dict[str, Any]) -> Extra:
    values = {name: _constant(each) for name, each in saved.items() if name != "kind"}
    return EXTRAS[saved["kind"]](**values)


def _uncertainty(saved: dict[str, Any], bread: np.ndarray) -> Uncertainty:
    robust = saved["covariance"]
    matrix = bread if robust is None else _floats(robust).reshape(bread.shape)
    collapsed = saved["collapsed"] and (_floats(saved["collapsed"]).reshape(bread.shape), bread)
    clusters = tuple(saved["clusters"])
    return Uncertainty(matrix, saved["df"], clusters, collapsed, saved["is_hotelling"])


def _variable(saved: dict[str, Any]) -> Variable:
    levels, order = (tuple(_constant(saved[key])) for key in ("levels", "order"))
    low, high = float(saved["low"]), float(saved["high"])
    codes = saved["numbers"] and tuple(saved["numbers"])
    return Variable(saved["name"], saved["kind"], saved["stored"], levels, order, low, high, codes)


def _tree(saved: dict[str, Any]) -> Node:
    if "column" in saved:
        return Ref(saved["column"])
    if "constant" in saved:
        return Constant(_constant(saved["constant"]))
    if "own" not in saved and saved["call"] not in FUNCTIONS:
        raise ValueError(f"it calls the unknown function {saved['call']!r:.60}")
    kwargs = {key: _tree(each) for key, each in saved["kwargs"].items()}
    return Call(
        saved.get("own") or saved["call"], tuple(map(_tree, saved["args"])), kwargs, "own" in saved
    )


def _constant(saved: Any) -> Any:
    match saved:
        case list():
            return list(map(_constant, saved))
        case {"float": text}:
            return float(text)
        case {"date": text}:
            return pd.Timestamp(text)
        case {"array": values}:
            return np.array(_constant(values))
        case {"dict": pairs}:
            return dict(_constant(pairs))
    return saved


def _floats(saved: Any) -> np.ndarray:
    return np.array(saved, object).astype(float)
