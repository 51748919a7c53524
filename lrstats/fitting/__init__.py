"""One fit, from a specification, a plan and data to a `Model`."""

from dataclasses import replace

from lrstats.data.readers import Reader
from lrstats.errors import FormulaError, LrstatsError
from lrstats.fitting.crossing import check_fitted_rows, check_inner_classes
from lrstats.fitting.notices import troubles
from lrstats.fitting.random_terms import suited
from lrstats.formula.specification import Specification
from lrstats.model import Model, Plan
from lrstats.sample.preparing import prepare
from lrstats.sample.sample import Sample
from lrstats.variance.base import Information


def fit(spec: Specification, plan: Plan, reader: Reader, parent: Sample | None = None) -> Model:
    """With a `parent`, on exactly that sample's rows."""
    _check_counts(spec, plan)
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
    )
    return replace(model, notices=(*sample.notices, *troubles(model)))


def _check_counts(spec: Specification, plan: Plan) -> None:
    if spec.failures and plan.family.has_shares:
        raise LrstatsError("cbind() gives counts, and not shares. Leave out fractional=.")
    if spec.failures and "binary" not in plan.family.offers:
        raise LrstatsError("cbind() is for logit. Give a row for each class, with freq_weights=.")
    if spec.failures and plan.roles.trials:
        raise LrstatsError("cbind() already gives the trials. Leave out trials=.")
    if (spec.failures or plan.roles.trials) and plan.choice.event is not None:
        raise LrstatsError("With counts, the successes are the event. Leave out event=.")
