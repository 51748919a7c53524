"""A `Plan` as JSON values and back. Each of its three objects is {"kind": ..., and its fields}."""

from dataclasses import fields
from typing import Any

import numpy as np

from lrstats.estimators.firth import Firth
from lrstats.estimators.gee.estimator import EstimatingEquations
from lrstats.estimators.likelihood.estimator import MaximumLikelihood
from lrstats.estimators.mixed.estimator import Mixed
from lrstats.estimators.penalised.estimator import Penalised
from lrstats.families import family_of
from lrstats.model import Plan
from lrstats.sample.roles import Roles
from lrstats.variance.base import Information
from lrstats.variance.jackknife import Jackknife
from lrstats.variance.replicates import Replicates
from lrstats.variance.sandwich import Sandwich
from lrstats.variance.survey import Linearised

_ESTIMATORS = {
    each.kind: each for each in (MaximumLikelihood, Firth, Penalised, EstimatingEquations, Mixed)
}
_VARIANCES = {
    each.kind: each for each in (Information, Sandwich, Jackknife, Linearised, Replicates)
}


def plan_content(plan: Plan) -> dict[str, Any]:
    return {
        "family": {"kind": plan.family.kind, "link": plan.family.link.name, **plan.family.keywords},
        "estimator": {"kind": plan.estimator.kind, **_fields(plan.estimator.for_other_terms())},
        "variance": {"kind": plan.variance.kind, **_fields(plan.variance)},
        "roles": _fields(plan.roles),
    }


def read_plan(content: dict[str, Any]) -> Plan:
    family, estimator, variance = (content[key] for key in ("family", "estimator", "variance"))
    plan = Plan(
        family_of(family["kind"], family),
        _built(_ESTIMATORS[estimator["kind"]], estimator),
        _built(_VARIANCES[variance["kind"]], variance),
        _built(Roles, content["roles"]),
    )
    plan.estimator.wording("")  # fails now, and not in a summary, on a method that does not exist
    return plan


def _fields(value: Any) -> dict[str, Any]:
    return {field.name: np.array(getattr(value, field.name)).tolist() for field in fields(value)}


def _built(kind: Any, saved: dict[str, Any]) -> Any:
    given = {name: each for name, each in saved.items() if name != "kind"}
    return kind(**{k: tuple(each) if isinstance(each, list) else each for k, each in given.items()})
