"""Whether counts of successes vary more than the binomial likelihood allows."""

import numpy as np
from scipy.special import chdtrc

from lrstats.families.binomial import as_binomial
from lrstats.model import Model
from lrstats.sample.batch import Batch

_LEAST_RATIO = 1.25  # below this, a 95% interval still covers 92%
_SIGNIFICANT = 0.005


def overdispersion(model: Model) -> float | None:
    """Pearson's chi-square over its degrees of freedom, if that is too large to be chance."""
    if not (model.outcome.response.is_count and model.has("likelihood") and model.has("residuals")):
        return None
    family, theta = as_binomial(model.family), model.estimate.point

    def sums(batch: Batch) -> np.ndarray:
        assert batch.trials is not None
        residual, variance = family.pearson(batch, batch.eta(theta))
        counts = (batch.trials > 1) & (variance > 1e-12)  # one trial cannot vary too much
        # Where few events are expected, a squared residual varies far more than a chi-square.
        spread = 2 + 1 / variance - 6 / batch.trials
        terms = np.array([np.ones(len(batch)), residual**2 / variance, spread])
        return np.asarray(batch.total(np.where(counts, terms, 0.0)))

    rows, pearson, spread = model.sample.sums.reduce(sums)
    df = rows * (1 - len(model.estimate.free) / model.tally.nobs)
    if df < 1 or pearson < _LEAST_RATIO * df:
        return None
    scale = max(spread / (2 * rows), 1.0)  # of the chi-square with the same mean and variance
    return float(pearson / df) if chdtrc(df / scale, pearson / scale) < _SIGNIFICANT else None
