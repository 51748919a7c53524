"""How the maximum is to be sought."""

from dataclasses import dataclass
from typing import Any

METHODS = {
    "newton": "Newton's method",
    "irls": "iteratively reweighted least squares",
    "gd": "gradient descent",
}


@dataclass(frozen=True)
class Solver:
    method: str = "newton"
    learning_rate: float | None = None
    max_iter: int | None = None
    tol: float | None = None
    start: Any = None
    allow_unconverged: bool = False
