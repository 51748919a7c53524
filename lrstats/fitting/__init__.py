"""One fit, from a specification, a plan and data to a `Model`."""

from dataclasses import replace

from lrstats.conflicts import check_formula
from lrstats.data.readers import Reader
from lrstats.errors import FormulaError
from lrstats.estimators.likelihood.estimator import MaximumLikelihood
from lrstats.estimators.mixed.estimator import Mixed
from lrstats.fitting.crossing import check_fitted_rows, check_inner_classes
from lrstats.fitting.notices import notices_of
from lrstats.formula.specification import Specification
from lrstats.model import Model, Plan
from lrstats.sample.preparing import prepare
from lrstats.sample.sample import Sample
from lrstats.variance.base import Information


def fit(spec: Specification, plan: Plan, reader: Reader, parent: Sample | None = None) -> Model:
    """With a `parent`, on exactly that sample's rows."""
    plan = suited(plan, spec)
    grouping = plan.estimator.grouping(spec, plan.roles)
    sample = prepare(
        spec, plan.roles, reader, plan.family, plan.choice, plan.missing, parent, grouping
    )
    design = sample.batcher.design
    if parent is None:
        plan.family.check_terms(design)
    family = replace(plan.family, classes=sample.batcher.outcome.classes).for_columns(design)
    if (size := family.size(design.width)) > (most := spec.syntax.most):
        raise FormulaError(
            f"With {len(family.classes)} classes the model has {size:,} coefficients; the limit is "
            f"{most:,}. Merge classes or levels."
        )
    check_inner_classes(sample, family)
    found = plan.estimator.fit(sample, family)
    check_fitted_rows(found)
    estimate, family = found.estimate, found.parameters.family
    has_errors = estimate.converged and "errors" in plan.estimator.offers
    variance = plan.variance if has_errors else Information()
    model = Model(
        formula=sample.spec.syntax.formula,
        plan=plan,
        outcome=sample.batcher.outcome,
        parameters=found.parameters,
        estimate=estimate,
        uncertainty=variance.estimate(*plan.estimator.equations(found.sample, family, estimate)),
        tally=sample.tally,
        notices=(),
        fitted=found.sample,
        fitted_objective=found.objective,
        labels={name: text for name, text in reader.labels.items() if name in sample.held},
        subpop=sample.spec.subpop,
    )
    return replace(model, notices=notices_of(model))


def suited(plan: Plan, spec: Specification, quadrature: int | None = None) -> Plan:
    """The plan for this formula, which `update` may have given random terms or taken them from."""
    check_formula(spec, plan, quadrature)
    old = plan.estimator
    if spec.syntax.random and not isinstance(old, Mixed):
        assert isinstance(old, MaximumLikelihood)
        mixed = Mixed(quadrature, old.max_iter, old.tol, old.allow_unconverged)
        return replace(plan, estimator=mixed)
    if isinstance(old, Mixed) and not spec.syntax.random:
        plain = MaximumLikelihood(max_iter=old.max_iter, allow_unconverged=old.allow_unconverged)
        return replace(plan, estimator=plain)
    return plan
