"""What a penalised fit says of its penalty."""

from dataclasses import replace

import pandas as pd

from lrstats.errors import LrstatsError
from lrstats.estimators.penalised.estimator import Penalised
from lrstats.estimators.penalised.shrinkage import Shrinkage
from lrstats.model import Model


def shrinkage(model: Model, what: str) -> Shrinkage:
    if not isinstance(found := model.estimate.extra, Shrinkage):
        raise LrstatsError(f'{what} is for a penalised fit. Fit with penalty="lasso" or "ridge".')
    return found


def with_path(model: Model, what: str) -> Shrinkage:
    """A fit at a given strength has its path worked out when that is first wanted."""
    own, estimator = shrinkage(model, what), model.estimator
    if own.path is not None:
        return own
    if not model.has("memory"):
        raise LrstatsError(
            f"{what} must compute the path now, since strength= was a number, and that needs the "
            "rows in memory. Fit a pandas frame or a sample."
        )
    assert isinstance(estimator, Penalised)

    def computed() -> Shrinkage:
        found = replace(estimator, strength="min").shrinkage(model.sample, model.family)
        return replace(own, folds=found.folds, path=found.path, sizes=found.sizes)

    found: Shrinkage = model.remember("path", computed)
    return found


def path(model: Model) -> pd.DataFrame:
    return pd.DataFrame(with_path(model, "path()").path, copy=True)
