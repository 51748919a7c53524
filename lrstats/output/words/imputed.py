"""What a reader must be told of imputed values, and of how the fits to them were pooled."""

from lrstats.effects.comparisons import Models
from lrstats.errors import listed
from lrstats.inference.compatibility import imputation_of, mismatches
from lrstats.model import Model
from lrstats.output.words import description
from lrstats.output.words.naming import Naming


def notices(models: Models) -> list[str]:
    """Of any one fit; and of pooled fits, whether the copies suit the model."""
    own = dict.fromkeys(notice.text for model in models for notice in model.notices)
    return [*own, *(mismatches(models[0]) if len(models) > 1 else [])]


def filled(naming: Naming) -> str:
    """Each variable with its number of imputed values. Empty unless impute() made the copies."""
    if (made := imputation_of(naming.model)) is None:
        return ""
    counts = (f"{naming(k)} ({n:,}, {_percent(n / made.rows)})" for k, n in made.counts.items())
    return f"{listed(counts, 40)}, of {made.rows:,} rows"


def facts(models: Models, naming: Naming) -> list[tuple[str, str]]:
    made, found = imputation_of(naming.model), []
    if made:
        found.append(("Imputed", f"{filled(naming)}; seed {made.seed}"))
    return [*found, ("Pooled", f"{len(models)} imputations, by Rubin's rules")]


def imputation_method(models: Models, naming: Naming) -> list[str]:
    count = len(models)
    if (made := imputation_of(naming.model)) is None:
        return [f"Missing values were multiply imputed, giving {count} data sets."]
    helpers = listed(map(naming, made.auxiliary), 40)
    return [
        f"Values were missing for {filled(naming)}.",
        "Assuming that they were missing at random, we imputed them by chained equations that "
        "are compatible with a model of the outcome (substantive-model-compatible fully "
        "conditional specification; Bartlett et al., 2015).",
        *([f"The imputation also used {helpers}."] if helpers else []),
        f"We analysed {count} imputed data sets, each drawn after {made.rounds} rounds (random "
        f"seed {made.seed}).",
    ]


def pooling_method(naming: Naming) -> list[str]:
    model = naming.model
    return [
        f"Within each data set, standard errors are {description.errors(model)}.",
        "Estimates were combined by Rubin's rules. Confidence intervals (95%) and two-sided "
        f"p-values are from {distribution(model)}, and joint tests "
        "are pooled Wald tests (D1).",
    ]


def distribution(model: Model) -> str:
    """That of a pool's intervals and p-values."""
    df = model.uncertainty.df
    start = "" if df is None else f", starting from {df:,}"
    return f"t on Barnard and Rubin's degrees of freedom{start}"


def _percent(share: float) -> str:
    return f"{share:.1%}" if share >= 0.001 else "under 0.1%"
