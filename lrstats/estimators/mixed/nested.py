"""Adaptive quadrature over two nested intercepts.

At each outer node the inner groups are independent, so their integrals are those of one grouping.
The outer nodes follow the outer effect's own posterior, whose mean is not at the joint mode.
"""

from dataclasses import replace

import numpy as np
from scipy.special import logsumexp

from lrstats.estimators.mixed.integral import Integral, RootEntries
from lrstats.estimators.mixed.laplace import mode_at
from lrstats.estimators.mixed.layout import EffectLayout
from lrstats.estimators.mixed.modes import Mode, find_mode
from lrstats.estimators.mixed.pieces import MixedPiece
from lrstats.estimators.mixed.quadrature import Posterior
from lrstats.estimators.mixed.rules import Rule
from lrstats.numerics.matrix import Matrix

_ONE_ENTRY = (np.zeros(1, np.intp), np.zeros(1, np.intp))
_SETTLED = 1e-3  # of the outer nodes' spread
_NEGLIGIBLE = 1e-14  # of a posterior weight


def nested(
    piece: MixedPiece, theta: np.ndarray, entries: RootEntries, rule: Rule, information: bool
) -> Integral:
    joint = mode_at(piece, theta, entries)
    given = _Given(piece, theta, rule, joint)
    centre, spread = given.posterior_moments(joint)
    (standard,), holders = rule.nodes, given.holders
    nodes = centre + spread * standard[:, None]  # (nodes, outer groups)
    logs = np.array([holders.total(given.at(each).log_values()) for each in nodes])
    logs += rule.log_weights[:, None] - nodes**2 / 2
    values = logsumexp(logs, axis=0)
    weights = np.exp(logs - values)

    size = len(theta)
    score, matrix, slack = np.zeros(size), np.zeros((size, size)), 0.0
    means, tilts = np.zeros((size, len(centre))), np.zeros((2, len(centre)))
    for k in np.flatnonzero(weights.max(axis=1) > _NEGLIGIBLE)[::-1]:
        posterior = given.at(nodes[k], holders.spread(weights[k]))
        inner = posterior.integral(information)
        score, slack = score + inner.score, slack + inner.slack
        slopes = given.slopes(posterior, nodes[k]) * spread * weights[k]
        tilts += [slopes, slopes * standard[k]]
        if information:
            scores = holders.total(posterior.scores)
            means += scores * weights[k]
            matrix += inner.information - np.dot(scores * weights[k], scores.T)
    matrix += np.dot(means, means.T)
    # The score leaves out the outer nodes' moving, which matters only as much as this.
    misses = np.abs(tilts[0]) + np.abs(tilts[1] + 1)
    groups, order = len(holders.codes), given.order
    slack += groups * float(np.mean(misses / spread**2))
    return Integral(
        float((values + np.log(spread)).sum()),
        score[order],
        matrix[np.ix_(order, order)] if information else None,
        groups,
        slack,
        float(misses.sum()),
    )


class _Given:
    """The inner groups, given the outer effects. Its parameters end: outer sd, inner sd."""

    def __init__(self, piece: MixedPiece, theta: np.ndarray, rule: Rule, joint: Mode) -> None:
        layout, width = piece.layout, piece.x.width
        (inner,), (self.effect,) = layout.inner, layout.outer
        if "inner" not in piece.memory:
            alone = EffectLayout([layout.runs], [0], 0)
            piece.memory["inner"] = replace(piece, z=piece.z[[inner]], layout=alone, memory={})
        self.whole, self.piece, self.rule = piece, piece.memory["inner"], rule
        self.outer, self.holders = layout.groups[self.effect], layout.crossing.by_column
        self.fixed, self.start = piece.eta(theta[:width]), joint.u[: layout.inner_size]
        self.deviation, self.root = theta[width + self.effect], theta[None, [width + inner]]
        self.order = [*range(width), width + self.effect, width + inner]

    def at(self, outer: np.ndarray, shares: np.ndarray | None = None) -> Posterior:
        piece, column = self.piece, self.outer.spread(outer)
        mode = find_mode(piece, self.fixed + self.deviation * column, self.root, self.start)
        self.start = mode.u
        if shares is not None:  # the outer deviation is the coefficient of this column
            width = piece.x.width + 1
            x = piece.x.shifted(0, width) + Matrix.of(column[None]).shifted(width - 1, width)
            piece = replace(piece, x=x)
        return Posterior(piece, mode, self.root, _ONE_ENTRY, self.rule, shares)

    def slopes(self, posterior: Posterior, outer: np.ndarray) -> np.ndarray:
        """Of each outer effect's log-posterior."""
        return np.asarray(self.deviation * self.holders.total(posterior.pulls[0]) - outer)

    def posterior_moments(self, joint: Mode) -> tuple[np.ndarray, np.ndarray]:
        """Those of the normal density that has the posterior's slopes a deviation to each side."""
        centre = joint.u[self.whole.layout.inner_size :]
        variances = joint.curvature.covariances()[self.effect, self.effect]
        spread, longest = np.sqrt(variances[self.outer.starts]), 2 / (abs(self.deviation) + 1e-9)
        for _ in range(12):
            below, above = self._slopes_at(centre - spread), self._slopes_at(centre + spread)
            curvature = np.maximum((below - above) / (2 * spread), 1.0)
            step = np.clip((below + above) / (2 * curvature), -longest, longest)
            change = (np.abs(step) + np.abs(curvature**-0.5 - spread)) / spread
            centre, spread = centre + step, curvature**-0.5
            if change.max() < _SETTLED:
                break
        return centre, spread

    def _slopes_at(self, outer: np.ndarray) -> np.ndarray:
        posterior = self.at(outer)
        posterior.integral(information=False)
        return self.slopes(posterior, outer)
