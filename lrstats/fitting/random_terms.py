"""A formula's random terms choose the estimator, and rule out some keywords."""

from dataclasses import replace

from lrstats.errors import LrstatsError
from lrstats.estimators.likelihood.estimator import MaximumLikelihood
from lrstats.estimators.mixed.estimator import Mixed
from lrstats.families.binomial import Binomial
from lrstats.families.ordinal import Ordinal
from lrstats.formula.specification import Specification
from lrstats.model import Plan


def suited(plan: Plan, spec: Specification, quadrature: int | None = None) -> Plan:
    """The plan for this formula, which `update` may have given random terms or taken them from."""
    old = plan.estimator
    if not spec.syntax.random:
        if quadrature:
            raise LrstatsError(
                "quadrature= is for random effects. Add a term such as (1 | site), or leave it out."
            )
        if isinstance(old, Mixed):
            plain = MaximumLikelihood(
                max_iter=old.max_iter, allow_unconverged=old.allow_unconverged
            )
            return replace(plan, estimator=plain)
        return plan
    if isinstance(old, Mixed):
        return plan
    _check(plan)
    assert isinstance(old, MaximumLikelihood)
    return replace(plan, estimator=Mixed(quadrature, old.max_iter, old.tol, old.allow_unconverged))


def _check(plan: Plan) -> None:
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
