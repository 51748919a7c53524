"""What a case is, and how one run is judged."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np


class Verdict(NamedTuple):
    """1 if the interval covered or the test kept a true null, 0 if not, NaN with no answer."""

    ours: float
    theirs: float = np.nan  # where statsmodels has the model
    error: float = np.nan  # the estimate's, as a share of the truth, where bias is in question


class Case(NamedTuple):
    name: str  # for the command line; it also seeds the runs
    description: str
    run: Callable[[np.random.Generator], Verdict]  # draws one data set and fits it


def covers(interval, truth: float) -> float:
    lower, upper = interval
    return np.nan if np.isnan([lower, upper]).any() else float(lower <= truth <= upper)


def keeps(p_value: float) -> float:
    return np.nan if np.isnan(p_value) else float(p_value >= 0.05)
