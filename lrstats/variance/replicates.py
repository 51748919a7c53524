"""A survey's errors from its replicate weights: the scatter of refits round the full fit."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lrstats.errors import LrstatsError, listed
from lrstats.sample.roles import Roles
from lrstats.variance.base import Replicated, Uncertainty, Variance
from lrstats.variance.equations import Equations, Observations
from lrstats.variance.refits import Refits

_METHODS = {
    "jackknife": ("the jackknife", lambda count: (count - 1) / count),
    "brr": ("balanced repeated replication", lambda count: 1 / count),
    "sdr": ("successive differences", lambda count: 4 / count),
    "bootstrap": ("the bootstrap", lambda count: 1 / (count - 1)),
}


@dataclass(frozen=True)
class Replicates(Variance):
    kind = "replicates"
    replicate_scale: str | tuple[float, ...]

    @classmethod
    def of(cls, scale: Any) -> "Replicates":
        """From a method's name, or from numbers, which the shell gives as text with commas."""
        if isinstance(scale, str) and scale in _METHODS:
            return cls(scale)
        try:
            numbers = np.array(scale.split(",") if isinstance(scale, str) else scale, float).ravel()
        except (TypeError, ValueError):
            numbers = np.zeros(0)
        if not (np.isfinite(numbers).all() and (numbers >= 0).all() and numbers.any()):
            trouble = f"replicate_scale= cannot be {scale!r:.40}. It is"
            trouble = "replicate_weights= needs replicate_scale=:" if scale is None else trouble
            raise LrstatsError(
                f"{trouble} one of {listed(map(repr, _METHODS))}, a positive number such as 0.05, "
                "or a number for each replicate. It multiplies the replicates' squared differences "
                "in the variance, and the survey's documentation gives it."
            )
        return cls(tuple(numbers.tolist()))

    def scales(self, roles: Roles) -> np.ndarray:
        count, scale = len(roles.replicate_weights), self.replicate_scale
        if isinstance(scale, str):
            return np.full(count, _METHODS[scale][1](count))
        if len(scale) not in (1, count):
            raise LrstatsError(
                f"replicate_scale= has {len(scale):,} numbers, for {count:,} replicates. Give one "
                "for each, or one for all."
            )
        return np.resize(scale, count)

    def covariance(self, observations: Observations, equations: Equations) -> Uncertainty:
        scales = self.scales(observations.roles)
        return Replicated(Refits(observations, equations).moves(), scales).uncertainty()

    def wording(self, roles: Roles, uncertainty: Uncertainty) -> str:
        scale = self.replicate_scale
        if isinstance(scale, str):
            method = _METHODS[scale][0]
        else:
            method = f"scale {scale[0]:.4g}" if len(scale) == 1 else "each with its own scale"
        return f"design-based, from {len(roles.replicate_weights):,} replicate weights ({method})"
