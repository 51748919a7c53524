"""Checks and tidying of the arguments that several statistics take."""

import numbers
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from lrstats.errors import LrstatsError, suggestion, warn


def check_alpha(alpha: Any) -> None:
    advice = "For a 95% interval it is 0.05."
    if not (isinstance(alpha, numbers.Real) and 0 < float(alpha) < 1):
        raise LrstatsError(f"alpha must lie between 0 and 1, not {brief(alpha)}. {advice}")
    if float(alpha) > 0.5:
        warn(f"alpha={alpha:g} gives a {1 - alpha:.0%} interval. {advice}")


def check_threshold(value: Any) -> None:
    if not (isinstance(value, numbers.Real) and 0 <= float(value) <= 1):
        raise LrstatsError(f"threshold must be one risk between 0 and 1, not {brief(value)}.")


def check_units(per: Any, known: Collection[str], trouble: str) -> None:
    """`trouble` says what a name is if it is not `known`."""
    if not isinstance(per, Mapping | None):
        raise LrstatsError('per= takes a dict of units by name, such as {"age": 10}.')
    for name, step in (per or {}).items():
        if name not in known:
            raise LrstatsError(
                f"per= names {name!r}, which is {trouble}. {suggestion(name, known)}"
            )
        if not (isinstance(step, numbers.Real) and 0 < abs(float(step)) < np.inf):
            raise LrstatsError(f"per= needs a number of units for {name!r}, not {step!r}.")


def brief(value: Any) -> str:
    """A wrong argument, for a message: a whole data frame would bury the advice."""
    return repr(value) if np.isscalar(value) else f"a value of the type {type(value).__name__}"


def as_list(values: Any) -> list[Any]:
    return list(values) if pd.api.types.is_list_like(values) else [values]
