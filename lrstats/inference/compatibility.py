"""Whether copies that `impute` made suit the model that was fitted to them."""

from collections.abc import Iterable, Sequence

from lrstats.data.imputed import Imputation
from lrstats.errors import listed
from lrstats.model import Model


def imputation_of(model: Model) -> Imputation | None:
    """None for copies that were made elsewhere, and for a loaded model."""
    return model.sample.reader.imputation if model.has("rows") else None


def mismatches(model: Model) -> list[str]:
    made, design, roles = imputation_of(model), model.design, model.roles
    if made is None or made.counts.keys().isdisjoint(design.inputs):
        return []
    bent = [f"a curve in {name}" for name in made.straight if _is_bent(model, name)]
    outcome = [] if model.outcome.name == made.outcome else [f"the outcome {model.outcome.name}"]
    absent = _absent(made, map(design.variables_of, design.effects))
    found = []
    if lacking := listed([*outcome, *absent, *bent]):
        found.append(
            f"The values were imputed for a model without {lacking}, which biases the estimates, "
            "mostly towards no effect. Impute again, with a formula that has all that is fitted."
        )
    if roles.cluster or model.sample.batcher.grouping.columns:
        found.append(
            "The imputation assumed that the rows are independent, while the model has them in "
            "groups. If an imputed variable is alike within groups, its effect and error may be "
            "biased: impute with a multilevel method."
        )
    survey = filter(None, (roles.sampling_weights, roles.strata))
    if unused := _absent(made, ([name] for name in survey)):
        found.append(
            f"The imputation took no account of {listed(unused)}, so it may not hold in the "
            "population. Impute again, with the design's columns as auxiliary ones."
        )
    return found


def _absent(made: Imputation, terms: Iterable[Sequence[str]]) -> list[str]:
    lacking = (term for term in terms if not any(set(term) <= set(each) for each in made.terms))
    return list(dict.fromkeys(" by ".join(term) for term in lacking))


def _is_bent(model: Model, name: str) -> bool:
    factors = [each for each in model.design.factors_with(name) if each.variables == [name]]
    return any(each.levels for each in factors) or sum(each.width for each in factors) > 1
