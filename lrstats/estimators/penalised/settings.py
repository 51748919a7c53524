"""From the keywords of a penalised fit to its estimator, or to a refusal."""

import math
import numbers
from collections.abc import Mapping
from typing import Any

from lrstats.errors import LrstatsError
from lrstats.estimators.penalised.estimator import Penalised
from lrstats.estimators.penalised.shrinkage import RULES

_SHARES = {"lasso": 1.0, "ridge": 0.0}


def penalised_of(given: Mapping[str, Any]) -> Penalised:
    return Penalised(
        penalty=_share(given["penalty"]),
        strength=_strength(given.get("strength", Penalised.strength)),
        folds=_folds(given.get("folds", Penalised.folds)),
        seed=_seed(given.get("seed", Penalised.seed)),
        unpenalised=given.get("unpenalised", ()),
        max_iter=given.get("max_iter", Penalised.max_iter),
        tol=given.get("tol", Penalised.tol),
    )


def _is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)


def _share(value: Any) -> float:
    if isinstance(value, str) and value in _SHARES:
        return _SHARES[value]
    if _is_number(value) and 0 <= value <= 1:
        return float(value)
    raise LrstatsError(
        'penalty= takes "lasso" (L1), "ridge" (L2) or, for an elastic net, the lasso\'s share '
        f"from 0 to 1; not {value!r:.40}."
    )


def _strength(value: Any) -> float | str:
    if isinstance(value, str) and value in RULES:
        return value
    if _is_number(value) and 0 < value < math.inf:
        return float(value)
    raise LrstatsError(
        f'strength= takes a positive number, "min" or "1se", not {value!r:.40}. For no penalty, '
        "leave out penalty=."
    )


def _folds(value: Any) -> int | str:
    if isinstance(value, str):
        return value
    if isinstance(value, numbers.Integral) and int(value) >= 2:
        return int(value)
    raise LrstatsError(
        f"folds= takes a whole number from 2 up, or a column's name, not {value!r:.40}."
    )


def _seed(value: Any) -> int:
    if isinstance(value, numbers.Integral) and int(value) >= 0:
        return int(value)
    raise LrstatsError(f"seed= takes a whole number from 0 up, not {value!r:.40}.")
