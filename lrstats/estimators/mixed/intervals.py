"""Profile intervals for the deviations and the correlations.

Each is a function of L that becomes linear once Z is turned so that its effects come first.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import numpy as np

from lrstats.engine.progress import track
from lrstats.errors import ConvergenceError
from lrstats.estimators.mixed.climbing import LARGEST_DEVIATION
from lrstats.estimators.mixed.components import Component, Components
from lrstats.estimators.mixed.marginal import Marginal
from lrstats.estimators.mixed.pieces import MixedPiece
from lrstats.estimators.mixed.profiled import VALUE
from lrstats.estimators.mixed.search import best
from lrstats.numerics.linalg import selection, solutions

_CLOSE = 1e-5


def component_intervals(
    marginal: Marginal, fixed: np.ndarray, free: np.ndarray, found: Components, drop: float
) -> np.ndarray:
    """(2, components). `free` has the places of the `fixed` parameters that are not pinned."""
    bounds, lowest = [], {}
    for each in track(found.listing(), "components"):
        if each.kind == "sd":
            bounds.append(_Profile(marginal, fixed, free, found, each, drop).deviation())
            lowest[each.effects[0]] = bounds[-1][0]
        elif all(lowest[effect] for effect in each.effects):
            bounds.append(_Profile(marginal, fixed, free, found, each, drop).correlation())
        else:  # with an effect that may not vary, any correlation is as likely as another
            bounds.append((-1.0, 1.0))
    return np.transpose(bounds)


class _Profile:
    def __init__(
        self,
        marginal: Marginal,
        fixed: np.ndarray,
        free: np.ndarray,
        found: Components,
        component: Component,
        drop: float,
    ) -> None:
        (block,) = (each for each in found.blocks if component.effects[0] in each)
        turn, within = np.eye(len(found.effects)), np.ix_(block, block)
        # Effect k is whitening[:, k] times the whitened ones: `shares` has it in the turned ones.
        turn[within], shares = np.linalg.qr(
            found.whitening[np.ix_(block, component.effects)], "complete"
        )
        signs = np.sign(shares.diagonal())
        turn[:, block[: len(signs)]] *= signs
        self.shares = shares[: len(signs)] * signs[:, None]
        root = np.zeros_like(turn)
        for each in found.blocks:
            lower = np.linalg.qr((turn.T @ found.root)[np.ix_(each, each)].T).R.T
            root[np.ix_(each, each)] = lower * np.copysign(1, lower.diagonal())
        self.marginal = replace(
            marginal, pieces=marginal.pieces.map(partial(_turned, turn.T)).cached()
        )
        theta, pairs = np.append(fixed, root[found.entries]), list(zip(*found.entries, strict=True))
        corner = [(a, b) for b in block[: len(signs)] for a in block[: len(signs)] if a >= b]
        self.places = [len(fixed) + pairs.index(pair) for pair in corner]
        self.pinned = np.setdiff1d(np.arange(len(fixed)), free)
        every = selection(np.delete(np.arange(len(theta)), self.pinned), len(theta))
        top = best(self.marginal, every, theta, VALUE)  # few points are not quite alike when turned
        self.theta, self.top, self.drop, self.estimate = theta, top.value, drop, component.estimate
        self.near = theta

    def deviation(self) -> tuple[float, float]:
        scale = self.shares[0, 0]
        excess = cache(lambda value: self._excess(np.ones(1), value))
        start = self.estimate / scale
        lower = 0.0 if not start or excess(0.0) >= 0 else _root(excess, start, 0.0)
        self.near, stride = self.theta, max(start / 2, 0.25)
        while excess(start + stride) > 0:
            start, stride = start + stride, 2 * stride
            if start > LARGEST_DEVIATION:
                return lower * scale, np.inf
        return lower * scale, _root(excess, start, start + stride) * scale

    def correlation(self) -> tuple[float, float]:
        first, second = self.shares[:, 1]

        def excess(angle: float) -> float:
            """The correlation is the sine of the angle."""
            row = np.array([first * np.cos(angle), second * np.cos(angle), -second * np.sin(angle)])
            return self._excess(row, 0.0, angle)

        ends = []
        for end in (-np.pi / 2, np.pi / 2):
            self.near, known, angle = self.theta, cache(excess), float(np.arcsin(self.estimate))
            while angle != end:  # in short steps, or the maximum could jump to the other sign
                step = float(np.clip(end, angle - 0.3, angle + 0.3))
                if known(step) < 0:
                    angle = _root(known, angle, step)
                    break
                angle = step
            ends.append(float(np.sin(angle)))
        return ends[0], ends[1]

    def _excess(self, row: np.ndarray, target: float, angle: float = 0.0) -> float:
        """Positive inside the interval, and nearly a straight line."""
        constraints = np.zeros((1 + len(self.pinned), len(self.theta)))
        constraints[0, self.places] = np.where(np.abs(row) > 1e-12 * np.abs(row).max(), row, 0)
        constraints[np.arange(1, len(constraints)), self.pinned] = 1
        targets = np.append(target, self.theta[self.pinned])
        origin, basis, free = solutions(constraints, targets, self.marginal.scales)
        peak = best(self.marginal, basis, origin + basis @ self.near[free], VALUE)
        if peak.status == "stopped":
            raise ConvergenceError(
                "A model with one variance held fixed did not converge. Leave out interval=."
            )
        if angle:  # the constraint holds for the opposite correlation too
            own, shared, _ = peak.theta[self.places]
            if own * (self.shares[:, 1] @ [own, shared]) * angle < 0:
                return -1.0
        excess = float(np.sqrt(self.drop) - np.sqrt(max(self.top - peak.value, 0)))
        self.near = peak.theta if excess > 0 else self.near
        return excess


def _root(excess: Callable[[float], float], inside: float, outside: float) -> float:
    from scipy.optimize import brentq

    return float(brentq(excess, inside, outside, xtol=_CLOSE))


def _turned(turn: np.ndarray, pieces: list[MixedPiece]) -> list[MixedPiece]:
    return [replace(piece, z=np.dot(turn, piece.z), memory={}) for piece in pieces]
