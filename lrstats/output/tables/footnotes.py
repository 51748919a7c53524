"""What a table for a paper must say of its sample, its model and its tests."""

from collections.abc import Collection, Mapping

from lrstats.effects.comparisons import Models
from lrstats.effects.subjects import subjects_of
from lrstats.errors import listed
from lrstats.inference.anova import tests_by_likelihood
from lrstats.model import Model
from lrstats.output.rounding import counted
from lrstats.output.words import description
from lrstats.output.words.naming import Naming


def count_heading(model: Model) -> str:
    """Repeated measures must not pass for people."""
    if model.outcome.response.is_count:
        return "Trials"
    is_grouped = model.design.random or (model.roles.cluster and not model.roles.is_survey)
    return "Observations" if is_grouped else "N"


def sample(naming: Naming) -> list[str]:
    model, told = naming.model, []
    roles, tally = model.roles, model.tally
    if roles.subpop:
        told.append(f"The subpopulation is {naming(roles.subpop)}.")
    if roles.cluster and not roles.is_survey and model.uncertainty.clusters:
        sizes = zip(roles.cluster, model.uncertainty.clusters, strict=False)
        units = listed(f"{counted(size, 'cluster')} of {naming(name)}" for name, size in sizes)
        told.append(f"The {tally.nobs:,} observations come from {units}.")
    if model.design.random and (extra := model.estimate.extra):
        told.append(
            f"The {tally.nobs:,} observations are in groups: {dict(extra.facts())['Groups']}."
        )
    if tally.dropped:
        verb = "was" if tally.dropped == 1 else "were"
        total = tally.nobs + tally.dropped
        of = "" if tally.sets else f" of {total:,}"
        noun = "observation" if tally.sets and tally.dropped == 1 else "observations"
        told.append(f"{tally.dropped:,}{of} {noun} {verb} excluded for missing values.")
    return told


def about(models: Models, naming: Naming, shown: Collection[str] | None) -> str:
    """`shown` names the subjects in the table, if it leaves any out."""
    model = models[0]
    told = [f"{description.model_name(model)}.", f"Outcome: {description.outcome(naming)}."]
    if shown is not None:
        hidden = (naming.subject(each) for each in subjects_of(model) if each.name not in shown)
        names = listed(dict.fromkeys(hidden), 60)
        adjusted = "Also adjusted" if len(shown) > 1 else "Adjusted"
        told.append(f"{adjusted} for {names}." if names else "It has no other variables.")
    told += sample(naming)
    if not model.has("errors") and (extra := model.estimate.extra):
        told += extra.methods()[:1]
    elif model.variance.is_robust:
        told.append(f"Standard errors are {description.errors(model)}.")
    if model.roles.sampling_weights:
        told.append(f"{naming.scale.plural.capitalize()} are weighted; counts are not.")
    if len(models) > 1:
        told.append(f"Pooled over {len(models)} imputations; counts by level are their means.")
    elif model.uncertainty.df is not None or (
        model.estimator.intervals == "profile" and not naming.scale.is_marginal
    ):
        told.append(f"Intervals and p-values are {description.intervals(model)}.")
    return " ".join(told)


def kind_of_test(models: Models) -> str:
    """That of `p_without`."""
    if tests_by_likelihood(models):
        return f"{models[0].wording.qualifier}likelihood-ratio"
    return "pooled Wald" if len(models) > 1 else "Wald"


def overall_tests(fits: Mapping[str, Models]) -> list[str]:
    """Where the fits are not all tested alike, each note names those that it is about."""
    names: dict[str, list[str]] = {}
    for name, models in fits.items():
        classes = " in every class" if models[0].family.has_effects_by_class else ""
        test = f"the {kind_of_test(models)} test of all of a variable's terms{classes}"
        names.setdefault(test, []).append(name)
    return [
        f"Overall p{f' for {listed(tested)}' if len(names) > 1 else ''}: {test}, with any "
        "interactions."
        for test, tested in names.items()
    ]
