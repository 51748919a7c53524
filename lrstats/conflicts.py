"""Which keywords cannot go together, and which cannot go with a formula. Nothing else decides."""

from collections.abc import Mapping
from typing import Any

from lrstats.errors import LrstatsError, warn
from lrstats.estimators.likelihood.estimator import MaximumLikelihood
from lrstats.estimators.mixed.estimator import Mixed
from lrstats.families.base import Family
from lrstats.families.binomial import Binomial
from lrstats.families.ordinal import Ordinal
from lrstats.formula.specification import Specification
from lrstats.model import Plan
from lrstats.sample.roles import Roles

Given = Mapping[str, Any]  # as keywords.checked leaves them

_NO_ERRORS = "a penalised fit has no standard errors"
_OWN_SOLVER = "a penalised fit has its own solver"
_NOT_WITH_PENALTY = {
    "firth": "Firth's method is a penalty too",
    "correlation": "estimating equations have no likelihood to penalise",
    "unequal": "penalised slopes are the same at every cutpoint",
    "fractional": "a penalty is chosen by how well it predicts events",
    **dict.fromkeys(("replicate_weights", "fpc", "cov_type"), _NO_ERRORS),
    **dict.fromkeys(("method", "learning_rate", "start", "allow_unconverged"), _OWN_SOLVER),
}
_DEFAULTS = {"cov_type": "model", "method": "newton"}
_NOT_WITH_CORRELATION = (
    *("freq_weights", "sampling_weights", "replicate_weights", "strata", "fpc"),
    *("firth", "fractional"),
)


def check_keywords(given: Given, family: Family, roles: Roles) -> None:
    """Before any data are read."""
    _check_groups(family, roles)
    _check_penalty(given)
    _check_correlation(given)
    _check_shares(given)
    _check_survey(given, roles)
    _check_cov_type(given, family, roles)
    _check_firth(given, family, roles)
    _check_solver(given, family)


def check_formula(spec: Specification, plan: Plan, quadrature: int | None = None) -> None:
    """Of a plan and not of keywords, because `update` gives an old plan a new formula."""
    _check_counts(spec, plan)
    if quadrature and not spec.syntax.random:
        raise LrstatsError(
            "quadrature= is for random effects. Add a term such as (1 | site), or leave it out."
        )
    if spec.syntax.random and not isinstance(plan.estimator, Mixed):
        _check_random_terms(plan)


def with_sets(given: Given, sets: str | None) -> Given:
    """`sets` is the column in a formula's strata(), which is another way to say groups=."""
    if sets and given.get("groups", sets) != sets:
        raise LrstatsError(f"strata({sets}) and groups= name different sets. Keep one of them.")
    return {**given, "groups": sets} if sets else given


def _first_given(given: Given, *names: str) -> str | None:
    return next((name for name in names if name in given), None)


def _check_groups(family: Family, roles: Roles) -> None:
    if family.kind == "clogit" and not roles.groups:
        raise LrstatsError(
            "clogit needs groups=, the column that names each row's matched set, or "
            "strata(set) in its formula."
        )
    if len(roles.cluster) > 2 or len(set(roles.cluster)) < len(roles.cluster):
        raise LrstatsError("cluster= takes one column, or a list of two different ones.")


def _check_penalty(given: Given) -> None:
    if "penalty" not in given:
        if name := _first_given(given, "strength", "folds", "seed", "unpenalised"):
            raise LrstatsError(f'{name}= is for a penalised fit. Pass penalty="lasso" too.')
        return
    for name, reason in _NOT_WITH_PENALTY.items():
        if name in given and (name not in _DEFAULTS or given[name] != _DEFAULTS[name]):
            raise LrstatsError(
                f"penalty= cannot go with {name}=, since {reason}. Leave out one or the other."
            )


def _check_correlation(given: Given) -> None:
    structure = given.get("correlation")
    needs_time = structure in ("ar1", "unstructured")
    if "time" in given and not needs_time:
        raise LrstatsError('time= is for correlation="ar1" or "unstructured". Leave it out.')
    if structure is None:
        return
    if len(given.get("cluster", ())) != 1:
        raise LrstatsError(
            "correlation= needs cluster=, the one column that says which rows are correlated."
        )
    if needs_time and "time" not in given:
        raise LrstatsError(
            f'correlation="{structure}" needs time=, the column of each row\'s time or visit.'
        )
    if name := _first_given(given, *_NOT_WITH_CORRELATION):
        raise LrstatsError(f"correlation= cannot go with {name}=. Leave out one or the other.")
    if given.get("method", "newton") != "newton":
        raise LrstatsError(
            "With correlation= the solver is always Fisher's scoring. Leave out method=."
        )


def _check_shares(given: Given) -> None:
    if "fractional" not in given:
        return
    if name := _first_given(given, "trials", "event", "firth"):
        raise LrstatsError(
            f"{name}= is for an outcome of events, and fractional=True is for shares from 0 to 1. "
            "Leave out one or the other."
        )
    if given.get("cov_type") == "model":
        raise LrstatsError(
            "With fractional=True the errors are always robust, never model-based. Leave out "
            "cov_type=."
        )


def _check_survey(given: Given, roles: Roles) -> None:
    if given.get("lonely") == "adjust" and not roles.strata:
        raise LrstatsError('lonely="adjust" is a rule for strata. Pass strata= too.')
    if "replicate_scale" in given and not roles.replicate_weights:
        raise LrstatsError("replicate_scale= is for replicate_weights=. Name their columns too.")
    if roles.is_survey and len(roles.cluster) > 1:
        raise LrstatsError(
            "A survey has one kind of sampling unit. Pass only the first stage's as cluster=."
        )
    if not roles.replicate_weights:
        return
    if not roles.sampling_weights:
        raise LrstatsError("replicate_weights= needs sampling_weights=, the full sample's weights.")
    if name := _first_given(given, "strata", "cluster", "fpc"):
        raise LrstatsError(
            f"Replicate weights already allow for the survey's whole design. Leave out {name}=."
        )


def _check_cov_type(given: Given, family: Family, roles: Roles) -> None:
    cov_type = given.get("cov_type")
    if cov_type == "model" and _has_design(roles):
        warn(
            'cov_type="model" is ignored: with clusters, strata or sampling weights the errors '
            "always allow for them. For model-based errors, leave those out."
        )
    if cov_type not in (None, "model") and roles.is_survey:
        raise LrstatsError("A survey's errors come from its design. Leave out cov_type=.")
    if cov_type in ("HC1", "HC2") and _has_design(roles):
        raise LrstatsError(
            f"cov_type={cov_type!r} is for independent rows without sampling weights. With "
            'cluster= or sampling_weights=, leave it out, or pass "HC0" for the plain sandwich.'
        )
    if cov_type == "HC2" and "binomial" not in family.offers:
        raise LrstatsError('HC2 needs leverages, which only logit has. Use "HC3".')


def _has_design(roles: Roles) -> bool:
    return bool(roles.cluster or roles.sampling_weights or roles.is_survey)


def _check_firth(given: Given, family: Family, roles: Roles) -> None:
    if "firth" not in given:
        return
    if not family.link.ratio:
        raise LrstatsError("Firth's method is for the logit link. Leave out link= or firth=.")
    if _has_design(roles) or given.get("cov_type", "model") != "model":
        raise LrstatsError(
            "Firth's intervals and tests need independent rows and a true likelihood, so "
            "firth=True cannot go with cov_type=, cluster=, strata=, fpc= or sampling_weights=. "
            "Leave out one or the other."
        )
    if given.get("method") == "irls":
        raise LrstatsError('IRLS cannot fit Firth\'s penalty. Use method="newton".')


def _check_solver(given: Given, family: Family) -> None:
    method = given.get("method")
    if "learning_rate" in given and method != "gd":
        raise LrstatsError('learning_rate= is the step of gradient descent. Pass method="gd" too.')
    if method == "irls" and "binomial" not in family.offers:
        raise LrstatsError('IRLS is for logit. Use method="newton" or "gd".')


def _check_counts(spec: Specification, plan: Plan) -> None:
    if spec.failures and plan.family.has_shares:
        raise LrstatsError(
            "cbind() gives counts, and fractional=True is for shares from 0 to 1. Leave out "
            "fractional=."
        )
    if spec.failures and "binary" not in plan.family.offers:
        raise LrstatsError("cbind() is for logit. Give a row for each class, with freq_weights=.")
    if spec.failures and plan.roles.trials:
        raise LrstatsError("cbind() already gives the trials. Leave out trials=.")
    if (spec.failures or plan.roles.trials) and plan.choice.event is not None:
        raise LrstatsError("With counts, the successes are the event. Leave out event=.")


def _check_random_terms(plan: Plan) -> None:
    estimator, roles = plan.estimator, plan.roles
    if type(plan.family) not in (Binomial, Ordinal):
        raise LrstatsError(
            "Random effects are for logit, and for ologit with proportional odds. Leave out the "
            "random terms, and pass cluster= for errors that allow for the groups."
        )
    if type(estimator) is not MaximumLikelihood:
        raise LrstatsError(
            f"Random effects cannot go with {estimator.wording('').name}. Leave out the random "
            "terms, or else firth=, penalty= and correlation=."
        )
    if roles.sampling_weights or roles.is_survey:
        raise LrstatsError(
            "Random effects cannot go with sampling_weights= or a survey's design, which would "
            "need a weight at every level. Leave out the random terms, and pass cluster=."
        )
    if plan.variance.is_robust:
        raise LrstatsError(
            "Random effects already allow for the groups, and have no robust errors. Leave out "
            "cluster=, cov_type= and fractional=, or else the random terms."
        )
    if estimator.method != "newton" or estimator.start is not None:
        raise LrstatsError(
            "Random effects are fitted by Newton's method, from the fit without them. Leave out "
            "method=, learning_rate= and start=."
        )
