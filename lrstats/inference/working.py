"""What estimating equations give beside the coefficients: their correlation, and Pan's QIC."""

import numpy as np
import pandas as pd

from lrstats.errors import LrstatsError
from lrstats.estimators.gee.correlation import WorkingCorrelation
from lrstats.estimators.gee.equations import Pearson
from lrstats.families.binomial import as_binomial
from lrstats.inference.goodness import Goodness
from lrstats.model import Model
from lrstats.sample.batch import Batch


def has_correlation(model: Model) -> bool:
    return isinstance(model.estimate.extra, WorkingCorrelation)


def working_correlation(model: Model) -> float | pd.DataFrame:
    return _correlation(model, "working_correlation()").value()


def qic(model: Model) -> float:
    _correlation(model, "QIC")
    model.require("QIC", "errors")
    return float(model.remember("qic", lambda: Goodness(model).deviance + 2 * _penalty(model)))


def _penalty(model: Model) -> float:
    """NaN where a coefficient has no variance, since it would cost nothing."""
    if model.uncertainty.collapsed is not None:
        return np.nan
    family, theta = as_binomial(model.family), model.estimate.point

    def information(batch: Batch) -> np.ndarray:
        return batch.x.gram(Pearson.of(family, batch, theta).slopes ** 2)

    return float(np.vdot(model.sample.batches.reduce(information), model.uncertainty.matrix))


def _correlation(model: Model, what: str) -> WorkingCorrelation:
    if not isinstance(found := model.estimate.extra, WorkingCorrelation):
        raise LrstatsError(
            f"{what} is for estimating equations. Fit logit with cluster= and correlation=."
        )
    return found
