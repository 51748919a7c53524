"""From a call's keywords to a family, an estimator and a variance, before any data are read."""

from dataclasses import fields, replace
from typing import TypeVar

from lrstats.conflicts import Given, check_keywords
from lrstats.estimators.base import Estimator
from lrstats.estimators.firth import Firth
from lrstats.estimators.gee.estimator import EstimatingEquations
from lrstats.estimators.likelihood.estimator import MaximumLikelihood
from lrstats.estimators.penalised.settings import penalised_of
from lrstats.families import family_of
from lrstats.families.base import Family
from lrstats.model import Plan
from lrstats.sample.outcome import ClassChoice
from lrstats.sample.roles import Roles
from lrstats.variance.base import Information, Variance
from lrstats.variance.jackknife import Jackknife
from lrstats.variance.replicates import Replicates
from lrstats.variance.sandwich import CORRECTED, Sandwich
from lrstats.variance.survey import Linearised

T = TypeVar("T")


def plan_of(model: str, given: Given) -> Plan:
    family, roles = family_of(model, given), filled(Roles, given)
    check_keywords(given, family, roles)
    if not isinstance(roles.folds, str):  # a number of folds is no column
        roles = replace(roles, folds=None)
    estimator, variance = _estimator(given), _variance(family, roles, given)
    choice, missing = filled(ClassChoice, given), given.get("missing", "drop")
    return Plan(family, estimator, variance, roles, choice, missing)


def filled(kind: type[T], given: Given) -> T:
    """An object whose fields are named as keywords."""
    names = [field.name for field in fields(kind)]  # type: ignore[arg-type]
    return kind(**{name: given[name] for name in names if name in given})


def _estimator(given: Given) -> Estimator:
    if "penalty" in given:
        return penalised_of(given)
    if "correlation" in given:
        return filled(EstimatingEquations, given)
    return filled(Firth if "firth" in given else MaximumLikelihood, given)


def _variance(family: Family, roles: Roles, given: Given) -> Variance:
    cov_type = given.get("cov_type", "model")
    if roles.replicate_weights:
        return Replicates.of(given.get("replicate_scale"))
    if roles.is_survey:
        return filled(Linearised, given)
    if roles.cluster or roles.sampling_weights:
        return Sandwich() if cov_type == "HC0" else Jackknife()
    if cov_type == "model":
        return Sandwich(CORRECTED) if family.has_shares else Information()
    return Sandwich(cov_type) if cov_type in ("HC0", "HC1") else Jackknife(cov_type)
