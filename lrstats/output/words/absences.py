"""Why an error, an interval or a test is missing. Only causes that this fit has are named."""

from lrstats.model import Model


def no_error(model: Model) -> str:
    """Of an estimate that is finite. Completes "..., as"."""
    return ", or ".join(_causes(model, "gives it a negative variance")) or "it has no error"


def no_test(model: Model, restrictions: int) -> str:
    """Of a Wald test. Completes "..., as"."""
    df = model.uncertainty.df
    if not restrictions:
        return "the other terms already determine it"
    if df is not None and restrictions > df:
        return f"it has more coefficients than the errors have degrees of freedom ({df:,})"
    causes = _causes(model, "leaves its covariance invalid")
    if model.is_separated.any():
        causes.insert(0, "separation leaves a coefficient with no finite estimate")
    return ", or ".join(causes) or "its coefficients' covariance is singular"


def no_mean_error(model: Model) -> str:
    """Of a mean over the rows. Completes "..., as"."""
    causes = _causes(model, "gives it a negative variance")
    if model.estimate.limit:
        causes.insert(0, "it depends on separated rows, whose outcome is predicted perfectly")
    return ", or ".join(causes) or "it has no error"


def no_mean(model: Model) -> str:
    """A sentence on the gaps in a plot of means."""
    cause = "the model does not determine the prediction"
    if model.family.unequal_terms:
        cause = "the unequal slopes would cross"
    return f"Nothing is drawn where {cause} in some row."


def _causes(model: Model, of_two_ways: str) -> list[str]:
    roles, uncertainty, causes = model.roles, model.uncertainty, []
    if uncertainty.collapsed is not None:
        causes.append(f"it depends on a single {roles.unit}")
    if len(uncertainty.clusters) > 1:
        causes.append(f"two-way clustering {of_two_ways}")
    return causes
