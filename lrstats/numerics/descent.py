"""Gradient descent: as the textbook teaches it, and with a step that tunes itself.

Both only ever move along the gradient. When the cost levels off, one Newton step is measured, and
not taken, to tell the maximum from a plateau.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lrstats.engine.progress import track
from lrstats.numerics.cholesky import Cholesky
from lrstats.numerics.newton import Ascent, factored, is_progress, step_size
from lrstats.numerics.objective import Evaluation, Objective

TOLERANCE = 1e-7
MAX_ITER = 10_000
_SLOW = 300  # iterations after which it is worth asking whether a maximum exists


Moved = tuple[np.ndarray, Evaluation] | None


def descend(
    objective: Objective,
    theta: np.ndarray,
    move: "Move",
    tol: float,
    max_iter: int,
    is_hopeless: Callable[[], bool],
) -> Ascent:
    point = objective(theta, False)
    values, threshold = [float(point.value)], tol
    for iteration in track(range(max_iter), "iterations"):
        if (iteration == _SLOW and is_hopeless()) or not (found := move(theta, point)):
            break
        size = step_size(found[0] - theta, theta, objective.scales)
        theta, point = found
        values.append(float(point.value))
        if size <= threshold:
            ascent = _judged(objective, theta, values, tol)
            if ascent.status == "converged" or not size:
                return ascent
            # Look again when the steps have shrunk by as much as the distance must.
            distance = step_size(ascent.step, theta, objective.scales)
            threshold = size * tol / max(distance, 2 * tol)
    return _judged(objective, theta, values, tol, move.advice(values))


def _judged(
    objective: Objective, theta: np.ndarray, values: list[float], tol: float, advice: str = ""
) -> Ascent:
    point = objective(theta, True)
    factor = factored(point.information)
    step = factor.solve(point.score)
    is_near = factor.pivot > 0 and step_size(step, theta, objective.scales) <= tol
    return Ascent(theta, values, "converged" if is_near else "stopped", step, factor, advice)


@dataclass
class FixedStep:
    """b <- b - learning rate * gradient of the mean cost, in the user's own coefficients b."""

    objective: Objective
    rate: float  # the learning rate over the number of rows, since the score is a sum
    to_working: np.ndarray  # theta from b
    gives_up: bool
    _best: float = -np.inf
    _since_best: int = 0

    def __call__(self, theta: np.ndarray, point: Evaluation) -> Moved:
        self._best = max(self._best, point.value)
        theta = theta + self.rate * self.to_working @ (point.score @ self.to_working)
        point = self.objective(theta, False)
        self._since_best = 0 if is_progress(self._best, point.value, 0) else self._since_best + 1
        is_lost = not np.isfinite(point.value) or (self.gives_up and self._since_best > _SLOW)
        return None if is_lost else (theta, point)

    def advice(self, values: list[float]) -> str:
        recent = itertools.pairwise(values[-20:])
        if self._since_best or not all(is_progress(old, new, 0) for old, new in recent):
            return (
                "The cost rose: the learning rate is too large for these columns. Lower it, "
                "scale() the predictors, or leave out learning_rate= to have the step chosen."
            )
        return (
            "The cost was still falling, or had levelled off far from its minimum. Raise max_iter= "
            "or learning_rate=, scale() the predictors, or leave out learning_rate= to have the "
            "step chosen."
        )


@dataclass
class TunedStep:
    """Barzilai and Borwein's step, in units that make the columns uncorrelated and alike."""

    objective: Objective
    whitening: Cholesky  # fixed before the first step
    _length: float = 1.0
    _turn: int = 0

    def __call__(self, theta: np.ndarray, point: Evaluation) -> Moved:
        direction = self.whitening.solve(point.score)
        slope = direction @ point.score
        for _ in range(60):
            moved = self._length * direction
            trial = self.objective(theta + moved, False)
            if is_progress(point.value, trial.value, self._length * slope):
                change = point.score - trial.score
                if (bend := moved @ change) > 0:  # the long and the short form, in turn
                    self._turn += 1
                    short = bend / (change @ self.whitening.solve(change))
                    self._length = self._length**2 * slope / bend if self._turn % 2 else short
                return theta + moved, trial
            self._length /= 3
        return None

    def advice(self, values: list[float]) -> str:
        return 'Raise max_iter=, or use method="newton".'


Move = FixedStep | TunedStep
