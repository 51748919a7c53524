"""From the keywords of a penalised fit to its estimator, or to a refusal."""

import math
import numbers
from collections.abc import Mapping
from typing import Any

from lrstats.errors import LrstatsError
from lrstats.estimators.penalised.estimator import Penalised
from lrstats.estimators.penalised.shrinkage import RULES

_SHARES = {"lasso": 1.0, "ridge": 0.0}
_OWN_SOLVER = "a penalised fit has its own solver"
_CONFLICTS = {
    "firth": "Firth's method is a penalty too",
    "correlation": "estimating equations have no likelihood to penalise",
    "unequal": "penalised slopes are the same at every cutpoint",
    "fractional": "a penalty is chosen by how well it predicts events",
    "replicate_weights": "a penalised fit has no standard errors",
    "fpc": "a penalised fit has no standard errors",
    "cov_type": "a penalised fit has no standard errors",
    "method": _OWN_SOLVER,
    "learning_rate": _OWN_SOLVER,
    "start": _OWN_SOLVER,
    "allow_unconverged": _OWN_SOLVER,
}
_HARMLESS = {"cov_type": "model", "method": "newton"}


def penalised_of(given: Mapping[str, Any]) -> Penalised | None:
    """None if no penalty is asked for."""
    if "penalty" not in given:
        for name in ("strength", "folds", "seed", "unpenalised"):
            if name in given:
                raise LrstatsError(f'{name}= is for a penalised fit. Pass penalty="lasso" too.')
        return None
    for name, reason in _CONFLICTS.items():
        if name in given and (name not in _HARMLESS or given[name] != _HARMLESS[name]):
            raise LrstatsError(
                f"penalty= cannot go with {name}=, since {reason}. Leave out one or the other."
            )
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
