"""Fox and Monette's generalised variance inflation factors."""

import numpy as np
import pandas as pd

from lrstats.model import Model
from lrstats.numerics.cholesky import Cholesky
from lrstats.numerics.linalg import sandwich


def vif(model: Model) -> pd.DataFrame:
    """From the model-based covariance V of the slopes: det(V_tt) det((V^-1)_tt) for a term t."""
    model.require("vif()", "errors")
    parameters, terms = model.parameters, model.design.effects
    finite = np.flatnonzero(parameters.is_effect & np.isfinite(model.coefficients))
    covariance = sandwich(parameters.report[finite], model.estimate.bread)
    inverse = Cholesky.of(covariance).inverse()
    rows = []
    for term in terms:
        places = parameters.of_terms([term])
        gvif = np.nan
        if len(places) and np.isin(places, finite).all():
            own = np.searchsorted(finite, places)
            blocks = (each[np.ix_(own, own)] for each in (covariance, inverse))
            gvif = np.exp(sum(Cholesky.of(block).log_determinant() for block in blocks))
        rows.append((gvif, len(places)))
    return pd.DataFrame(rows, pd.Index([term.name for term in terms], name="term"), ["gvif", "df"])
