"""The keywords that correlation= needs, and those that it cannot go with."""

from collections.abc import Mapping
from typing import Any

from lrstats.errors import LrstatsError
from lrstats.estimators.gee.structures import Exchangeable

_EXCLUDED = (
    *("freq_weights", "sampling_weights", "replicate_weights", "strata", "fpc"),
    *("firth", "penalty", "fractional"),
)


def check_correlation(given: Mapping[str, Any]) -> None:
    structure = given.get("correlation")
    needs_time = structure not in (None, Exchangeable.name)
    if "time" in given and not needs_time:
        raise LrstatsError('time= is for correlation="ar1" or "unstructured". Leave it out.')
    if structure is None:
        return
    if len(given.get("cluster", ())) != 1:
        raise LrstatsError(
            "correlation= needs cluster=, the one column that says which rows are correlated."
        )
    if needs_time and "time" not in given:
        raise LrstatsError(
            f'correlation="{structure}" needs time=, the column of each row\'s time or visit.'
        )
    for name in filter(given.__contains__, _EXCLUDED):
        raise LrstatsError(f"correlation= cannot go with {name}=. Leave out one or the other.")
    if given.get("method", "newton") != "newton":
        raise LrstatsError(
            "Estimating equations are solved by Fisher's scoring. Leave out method=."
        )
