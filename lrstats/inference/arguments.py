"""Checks and tidying of the arguments that several statistics take."""

import numbers
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np
import pandas as pd

from lrstats.data.files import FileOptions
from lrstats.errors import LrstatsError, unknown_keyword, warn

READING_KEYWORDS = [field.name for field in fields(FileOptions)]


def check_alpha(alpha: Any) -> None:
    advice = "For a 95% interval it is 0.05."
    if not (isinstance(alpha, numbers.Real) and 0 < float(alpha) < 1):
        raise LrstatsError(f"alpha must lie between 0 and 1, not {brief(alpha)}. {advice}")
    if float(alpha) > 0.5:
        warn(f"alpha={alpha:g} gives a {1 - alpha:.0%} interval. {advice}")


def check_threshold(value: Any) -> None:
    if not (isinstance(value, numbers.Real) and 0 <= float(value) <= 1):
        raise LrstatsError(f"threshold must be one risk between 0 and 1, not {brief(value)}.")


def brief(value: Any) -> str:
    """A wrong argument, for a message: a whole data frame would bury the advice."""
    return repr(value) if np.isscalar(value) else f"a value of the type {type(value).__name__}"


def as_list(values: Any) -> list[Any]:
    return list(values) if pd.api.types.is_list_like(values) else [values]


def file_options(keywords: Mapping[str, Any], *also_known: str) -> FileOptions:
    for name in keywords.keys() - READING_KEYWORDS:
        raise unknown_keyword(name, [*also_known, *READING_KEYWORDS])
    return FileOptions(**keywords)
