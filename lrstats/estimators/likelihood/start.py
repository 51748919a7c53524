"""The coefficients that the user gives to start from."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from lrstats.errors import LrstatsError, listed
from lrstats.estimators.parameters import Parameters


def start_values(start: Any, parameters: Parameters) -> np.ndarray:
    """The user's start for the coefficients that are not aliased. Those not named start at 0."""
    names = parameters.names
    try:
        if isinstance(start, Mapping | pd.Series):
            given = dict(start.items())
            values = np.array([given.pop(name, 0.0) for name in names], float)
        else:
            given, values = {}, np.array(start, float)
        values = values.reshape(len(names))[~parameters.is_aliased]
        if given or not np.isfinite(values).all():
            raise ValueError
    except (TypeError, ValueError):
        raise LrstatsError(
            f"start= needs a finite number for each coefficient, in a list or by name: "
            f"{listed(parameters.labels)}."
        ) from None
    return values
