"""Fox and Monette's generalised variance inflation factors."""

import numpy as np
import pandas as pd

from lrstats.fitting.model import Model
from lrstats.linalg import Cholesky, sandwich


def vif(model: Model) -> pd.DataFrame:
    """From the model-based covariance V of the slopes: det(V_tt) det((V^-1)_tt) for a term t."""
    model.require("vif()", "convergence")
    parameters, terms = model.parameters, model.design.effects
    finite = np.flatnonzero(parameters.is_effect & np.isfinite(model.coefficients))
    covariance = sandwich(parameters.report[finite], model.estimate.bread)
    inverse = Cholesky.of(covariance).inverse()
    rows = []
    for term in terms:
        places = parameters.of_terms([term])
        own = np.ix_(*[np.searchsorted(finite, places)] * 2)
        is_defined = len(places) and np.isin(places, finite).all()
        logs = (
            [Cholesky.of(each[own]).log_determinant() for each in (covariance, inverse)]
            if is_defined
            else [np.nan]
        )
        rows.append((np.exp(sum(logs)), len(places)))
    return pd.DataFrame(rows, pd.Index([term.name for term in terms], name="term"), ["gvif", "df"])
