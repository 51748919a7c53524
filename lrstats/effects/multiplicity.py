"""Every pair of levels, and the correction for making so many comparisons."""

import itertools
from collections.abc import Callable, Sequence
from typing import get_args

import numpy as np

from lrstats import limits
from lrstats.data.columns import Level
from lrstats.errors import LrstatsError, check_choice
from lrstats.inference.arguments import check_alpha
from lrstats.literals import Adjustment

Columns = dict[str, np.ndarray]


def correction(adjust: str | None, pairwise: bool) -> str | None:
    check_choice("pairwise", pairwise, (False, True))
    check_choice("adjust", adjust, get_args(Adjustment))
    if adjust == "auto":
        return "holm" if pairwise else None
    return adjust


def every_pair(name: str, levels: Sequence[Level]) -> list[tuple[Level, Level]]:
    """Each later level with an earlier one."""
    if len(levels) > limits.PAIRED_LEVELS:
        raise LrstatsError(
            f"pairwise= takes up to {limits.PAIRED_LEVELS} levels, and {name} has "
            f"{len(levels):,}. Merge levels, or compare each with one reference."
        )
    return [(later, earlier) for earlier, later in itertools.combinations(levels, 2)]


def corrected(
    columns_at: Callable[[float], Columns], count: int, alpha: float, adjust: str | None
) -> Columns:
    """For a family of `count` comparisons, which lie along the last axis of its columns."""
    check_alpha(alpha)
    if adjust is None:
        return columns_at(alpha)
    columns = columns_at(alpha / count)
    p = columns["p_value"]
    if adjust == "bonferroni":
        return columns | {"p_value": np.minimum(p * count, 1)}
    order, holm = np.argsort(p), np.empty_like(p)  # NaN sorts last, and stays NaN
    rising = np.take_along_axis(p, order, -1) * np.arange(count, 0, -1)
    np.put_along_axis(holm, order, np.maximum.accumulate(rising, axis=-1), -1)
    return columns | {"p_value": np.minimum(holm, 1)}
