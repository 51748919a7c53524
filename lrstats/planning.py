"""From a call's keywords to a family, an estimator and a variance, before any data are read."""

from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any, TypeVar

from lrstats.errors import LrstatsError, warn
from lrstats.estimators.base import Estimator
from lrstats.estimators.firth import Firth
from lrstats.estimators.gee.estimator import EstimatingEquations
from lrstats.estimators.gee.refusals import check_correlation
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
Given = Mapping[str, Any]  # as keywords.checked leaves them


def plan_of(model: str, given: Given) -> Plan:
    family, roles = family_of(model, given), filled(Roles, given)
    if model == "clogit" and not roles.groups:
        raise LrstatsError(
            "clogit needs groups=, the column that names each row's matched set, or "
            "strata(set) in its formula."
        )
    if len(roles.cluster) > 2 or len(set(roles.cluster)) < len(roles.cluster):
        raise LrstatsError("cluster= takes one column, or a list of two different ones.")
    if not isinstance(roles.folds, str):  # a number of folds is no column
        roles = replace(roles, folds=None)
    penalised = penalised_of(given)
    check_correlation(given)
    _check_shares(given)
    variance = _variance(family, roles, given)
    estimator = penalised or _estimator(family, variance, given)
    choice, missing = filled(ClassChoice, given), given.get("missing", "drop")
    return Plan(family, estimator, variance, roles, choice, missing)


def filled(kind: type[T], given: Given) -> T:
    """An object whose fields are named as keywords."""
    names = [field.name for field in fields(kind)]  # type: ignore[arg-type]
    return kind(**{name: given[name] for name in names if name in given})


def _check_shares(given: Given) -> None:
    if "fractional" not in given:
        return
    for name in filter(given.__contains__, ("trials", "event", "firth")):
        raise LrstatsError(f"{name}= is for events, and not for shares. Leave out fractional=.")
    if given.get("cov_type") == "model":
        raise LrstatsError("A share has no model-based errors. Leave out cov_type=.")


def _estimator(family: Family, variance: Variance, given: Given) -> Estimator:
    method = given.get("method")
    if "learning_rate" in given and method != "gd":
        raise LrstatsError('learning_rate= is the step of gradient descent. Pass method="gd" too.')
    if "correlation" in given:
        return filled(EstimatingEquations, given)
    if method == "irls" and "binomial" not in family.offers:
        raise LrstatsError('IRLS is for logit. Use method="newton" or "gd".')
    if not given.get("firth"):
        return filled(MaximumLikelihood, given)
    if not family.link.ratio:
        raise LrstatsError("Firth's method is for the logit link. Leave out link= or firth=.")
    if variance.is_robust:
        raise LrstatsError(
            "Firth's intervals and tests need independent rows and a true likelihood, so "
            "firth=True cannot go with cov_type=, cluster=, strata=, fpc= or sampling_weights=. "
            "Leave out one or the other."
        )
    if method == "irls":
        raise LrstatsError('Firth\'s penalty is not a least-squares problem. Use method="newton".')
    return filled(Firth, given)


def _replicates(given: Given) -> Variance:
    if "sampling_weights" not in given:
        raise LrstatsError("replicate_weights= needs sampling_weights=, the full sample's weights.")
    for name in filter(given.__contains__, ("strata", "cluster", "fpc")):
        raise LrstatsError(f"Replicate weights hold the whole design. Leave out {name}=.")
    return Replicates.of(given.get("replicate_scale"))


def _variance(family: Family, roles: Roles, given: Given) -> Variance:
    cov_type = given.get("cov_type", "model")
    if given.get("cov_type") == "model" and (
        roles.cluster or roles.sampling_weights or roles.is_survey
    ):
        warn(
            'cov_type="model" is ignored: with clusters, strata or sampling weights the errors '
            "always allow for them. For model-based errors, leave those out."
        )
    if given.get("lonely") == "adjust" and not roles.strata:
        raise LrstatsError('lonely="adjust" is a rule for strata. Pass strata= too.')
    if "replicate_scale" in given and not roles.replicate_weights:
        raise LrstatsError("replicate_scale= is for replicate_weights=. Name their columns too.")
    if roles.is_survey and len(roles.cluster) > 1:
        raise LrstatsError(
            "A survey has one kind of sampling unit. Pass only the first stage's as cluster=."
        )
    if roles.is_survey:
        if cov_type != "model":
            raise LrstatsError("A survey's errors come from its design. Leave out cov_type=.")
        return _replicates(given) if roles.replicate_weights else filled(Linearised, given)
    if roles.cluster or roles.sampling_weights:
        if cov_type in ("HC1", "HC2"):
            raise LrstatsError(
                f"cov_type={cov_type!r} is for rows that are independent and equally likely. With "
                'cluster= or sampling_weights=, leave it out, or pass "HC0" for the plain sandwich.'
            )
        return Sandwich() if cov_type == "HC0" else Jackknife()
    if cov_type == "HC2" and "binomial" not in family.offers:
        raise LrstatsError('HC2 needs leverages, which only logit has. Use "HC3".')
    if cov_type == "model":
        return Sandwich(CORRECTED) if family.has_shares else Information()
    return Sandwich(cov_type) if cov_type in ("HC0", "HC1") else Jackknife(cov_type)
