"""A model's whole recipe, run again on other rows: knots, scales and a penalty's strength."""

from dataclasses import replace

from lrstats.data.columns import Table
from lrstats.engine.parts import Parts
from lrstats.estimators.firth import Firth
from lrstats.estimators.likelihood.estimator import MaximumLikelihood
from lrstats.fitting import fit
from lrstats.formula.specification import CodedAtom, Specification
from lrstats.model import Model
from lrstats.sample.roles import Roles
from lrstats.variance.base import Information


def learns_only_coefficients(model: Model) -> bool:
    """If so, `model.objective` on other rows is the whole recipe."""
    is_plain = type(model.estimator) in (MaximumLikelihood, Firth)  # a subclass may do more
    return is_plain and not any(each.typed for each in model.sample.spec.predictors.values())


def relearned(
    model: Model, tables: Parts[Table], roles: Roles, spec: Specification | None = None
) -> Model:
    """`tables` have the fitted rows' columns, and any that other `roles` or `spec` name.

    The outcome stays as the fit defined it, and no errors are computed.
    """
    sample = model.sample
    spec = spec or sample.spec
    fixed = {name: each for name, each in spec.predictors.items() if not each.typed}
    typed = {name: CodedAtom(each.typed) for name, each in spec.predictors.items() if each.typed}
    held = sample.held.union(roles.columns, spec.columns)
    parent = replace(sample, spec=replace(spec, predictors=fixed), tables=tables, held=held)
    estimator = model.estimator.for_other_terms()
    plan = replace(model.plan, estimator=estimator, variance=Information(), roles=roles)
    return fit(replace(spec, predictors=spec.predictors | typed), plan, sample.reader, parent)
