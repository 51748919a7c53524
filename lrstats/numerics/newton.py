"""Newton's method with a line search.

Where the information is costly, an old one is reused, with BFGS corrections, for as long as the
steps shrink quickly. A fit ends only on a step made with the exact information at that point.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from lrstats.numerics.cholesky import Cholesky
from lrstats.numerics.objective import Evaluation, Objective

TOLERANCE = 1e-9
MAX_ITER = 200
_ROUNDING = 1e-13  # relative, in a sum of log-likelihoods
_NOISE = 1e-7  # steps this small that do not shrink are rounding error
_WILD = 1e3  # a step this many times too long points nowhere useful
_SLOW = 0.4  # a step that is not this much smaller than the last calls for new information
_STALLED = 0.6  # one that is not even this much smaller is getting nowhere
_NEAR_MISSES = (16, 100)  # times the tolerance: such a step is taken, and leaves only its square
_PARAMETERS_PER_PASS = 22  # costly information takes one more pass's time for each so many
_MEMORY = 10  # BFGS corrections
_FAINT_GAIN = 1e-12  # that of a step of a millionth of a standard error
_BLURRED = 1e-7  # a change in the value that its rounding could hide

Status = Literal["converged", "drifting", "stopped"]


@dataclass(frozen=True, eq=False)
class Ascent:
    theta: np.ndarray
    values: list[float]  # at the start and after each iteration
    status: Status  # "drifting": the value has levelled off, but the steps do not shrink
    step: np.ndarray  # the one that would come next
    factor: Cholesky  # of the information
    advice: str = ""
    is_fresh: bool = True  # whether that is from where the last step began, and not an older one

    @property
    def value(self) -> float:
        return self.values[-1]


def step_size(step: np.ndarray, theta: np.ndarray, scales: np.ndarray) -> float:
    """The most that one parameter's step moves the log-odds, relative to its part in them.

    Under separation this never gets small, though the change in the likelihood does.
    """
    return float((np.abs(step) / (1 / scales + np.abs(theta))).max(initial=0))


def factored(information: np.ndarray | Cholesky) -> Cholesky:
    return information if isinstance(information, Cholesky) else Cholesky.of(information)


def newton(
    objective: Objective,
    theta: np.ndarray,
    guess: Cholesky | None = None,
    tol: float = TOLERANCE,
    max_iter: int = MAX_ITER,
    patience: int | None = 2,
    enough_gain: float = 0.0,
) -> Ascent:
    """Maximise, starting with `guess` for the information if there is one.

    It returns as drifting after `patience` steps that did not shrink. With `enough_gain` only the
    value is wanted: it returns once that is known so closely, even if it is only a limit.
    """
    climb = _Climb(objective, theta, guess)
    if not np.isfinite(climb.point.value):
        return climb.result("stopped")
    while True:
        climb.aim()
        if climb.is_at_rest(tol) or climb.gain_after_step < enough_gain:
            return climb.finish()
        if patience is not None and climb.is_drifting(patience):
            return climb.result("drifting")
        if len(climb.values) > max_iter:
            return climb.result("stopped")
        if not climb.advance(renews=not enough_gain and climb.wants_information(tol)):
            return climb.result("stopped" if patience is None else "drifting")


class _Climb:
    """Where Newton's method stands, and what its steps so far say of the way ahead."""

    def __init__(self, objective: Objective, theta: np.ndarray, guess: Cholesky | None) -> None:
        self.objective, self.theta = objective, theta
        guess = guess if objective.information_is_costly else None
        self.is_fresh = guess is None  # whether `factor` is of the information at `theta`
        self.point = objective(theta, self.is_fresh)
        is_possible = np.isfinite(self.point.value)
        self.factor = guess or factored(
            self.point.information if is_possible else np.eye(len(theta))
        )
        self.values = [float(self.point.value) if is_possible else -np.inf]
        self.corrections: list[tuple[np.ndarray, np.ndarray]] = []
        self.step, self.size, self.gain = np.zeros(len(theta)), np.inf, 0.0
        self.rate = 0.0  # this step's size over the last one's
        self.pace = 1.0  # the same, as far as it tells how good the information still is
        self.stalls = 0  # steps in a row that gained little and did not shrink

    def aim(self) -> None:
        self.step = _corrected_solve(self.factor, self.corrections, self.point.score)
        size = step_size(self.step, self.theta, self.objective.scales)
        self.rate, self.size = size / max(self.size, 1e-300), size
        last_gain, self.gain = self.gain, float(self.step @ self.point.score)
        self.pace = self._shrinkage
        if self.pace > _SLOW and last_gain and not self.is_fresh:
            # One parameter may lag by chance, and the gain speaks for them all.
            self.pace = min(self.pace, math.sqrt(abs(self.gain / last_gain)))
        is_stalled = self.gain < 1 and (self.rate > _STALLED or not self.factor.pivot)
        self.stalls = self.stalls + 1 if is_stalled else 0

    @property
    def gain_after_step(self) -> float:
        # After a wild step the next looks tiny beside it, however much is left to gain.
        return abs(self.gain) * max(self._shrinkage, min(abs(self.gain), 1))

    def is_at_rest(self, tol: float) -> bool:
        is_small = self.size <= tol * self._slack and self.factor.pivot > 0
        return self.is_fresh and (is_small or (self.stalls > 2 and self._is_noise))

    def is_drifting(self, patience: int) -> bool:
        return self.is_fresh and self.stalls >= patience and not self._is_noise

    def wants_information(self, tol: float) -> bool:
        """Whether the next point may be the last, or new information would repay its cost there."""
        is_exact = self.is_fresh and self.objective.information_is_exact
        rate = min(self.pace, self.size / 2) if is_exact else self.pace
        target, size = 0.7 * tol * self._slack, self.size * rate
        if size <= target:
            return True
        if size >= 1 or rate >= 1:
            return False
        # Steps shrink at this rate with the old, and by about `size` with the new.
        passes_saved = math.log(target / size) * (1 / math.log(rate) - 1 / math.log(size))
        dense_columns = len(self.factor.triangle)  # a large factor's diagonal block costs little
        return passes_saved > 1.5 + dense_columns / _PARAMETERS_PER_PASS

    def advance(self, renews: bool) -> bool:
        """Take the step, or as much of it as gains. False if nothing does."""
        objective = self.objective
        is_slow = min(self.rate, self.pace) > _SLOW
        renews = renews or is_slow or not objective.information_is_costly
        found = _line_search(objective, self.theta, self.point, self.step, renews)
        if found is None:
            if self.is_fresh:
                return False
            found, renews = (self.theta, objective(self.theta, True)), True
        moved, change = found[0] - self.theta, self.point.score - found[1].score
        (self.theta, self.point), self.is_fresh = found, renews
        self.values.append(float(self.point.value))
        if moved @ change > 0:
            self.corrections = [*self.corrections, (moved, change)][-_MEMORY:]
        if renews:
            self.factor = factored(self.point.information)
            if objective.information_is_exact:
                self.corrections = []
        return True

    def finish(self) -> Ascent:
        """The last step is too small to need a look at where it lands."""
        self.theta = self.theta + self.step
        self.values[-1] += self.gain / 2
        return self.result("converged")

    def result(self, status: Status) -> Ascent:
        return Ascent(self.theta, self.values, status, self.step, self.factor, "", self.is_fresh)

    @cached_property
    def _slack(self) -> float:
        """Costly information is from just before the last step, which must hardly change it.

        A step's size understates how far it moves the rows of a rare level, whose scale is small.
        """
        if not self.objective.information_is_costly:
            return 1
        least, most = _NEAR_MISSES
        return min(max(4 * most * self.objective.scales.min(initial=1), least), most)

    @property
    def _shrinkage(self) -> float:
        """What the next step is expected to keep of this one."""
        return min(self.rate, 1) if len(self.values) > 1 else 1

    @property
    def _is_noise(self) -> bool:
        if not self.objective.information_is_exact and self.gain < _FAINT_GAIN:
            return True  # a determinant's gradient loses digits to the information's condition
        return self.size < _NOISE and self.factor.pivot > 0


def _line_search(
    objective: Objective, theta: np.ndarray, point: Evaluation, step: np.ndarray, information: bool
) -> tuple[np.ndarray, Evaluation] | None:
    """The first of ever shorter steps that gains a fair part of what its slope promises."""
    scales = objective.scales
    reach = 10 * (1 + np.abs(theta * scales).max(initial=0))
    if np.abs(step * scales).max(initial=0) > _WILD * reach and point.information is not None:
        step = _damped_step(point, scales, reach)
    length = min(1.0, reach / np.abs(step * scales).max(initial=1e-300))
    slope = step @ point.score
    for _ in range(60):
        trial = objective(theta + length * step, information)
        # Where the value cannot show the gain, the slopes at both ends do (Hager and Zhang).
        is_blurred = length * slope < _BLURRED and abs(trial.value - point.value) < _BLURRED
        if is_progress(point.value, trial.value, length * slope) or (
            is_blurred and step @ trial.score > -0.9 * slope
        ):
            return theta + length * step, trial
        shortfall = length * slope - (trial.value - point.value)
        peak = length * slope / (2 * shortfall)  # of the parabola through what is known
        length *= min(max(peak, 0.1), 0.5) if np.isfinite(shortfall) else 0.25
    return None


def _damped_step(point: Evaluation, scales: np.ndarray, reach: float) -> np.ndarray:
    """Levenberg's step, for where the likelihood is a straight line in some direction.

    That direction swamps Newton's step, and shortening it would halt all the others.
    """
    matrix = point.information
    matrix = matrix.product() if isinstance(matrix, Cholesky) else matrix
    damping = np.abs(point.score / scales).max() / reach
    return Cholesky.of(matrix + np.diag(damping * scales**2)).solve(point.score)


def is_progress(old: float, new: float, promised: float) -> bool:
    return bool(np.isfinite(new) and new - old >= 1e-4 * promised - _ROUNDING * (abs(old) + 1))


def _corrected_solve(
    factor: Cholesky, corrections: list[tuple[np.ndarray, np.ndarray]], score: np.ndarray
) -> np.ndarray:
    """The L-BFGS recursion, around a solve with the last information."""
    shares = []
    for moved, change in reversed(corrections):
        shares.append(moved @ score / (moved @ change))
        score = score - shares[-1] * change
    step = factor.solve(score)
    for (moved, change), share in zip(corrections, reversed(shares), strict=True):
        step = step + (share - change @ step / (moved @ change)) * moved
    return step
