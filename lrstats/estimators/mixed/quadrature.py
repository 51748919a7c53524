"""Adaptive quadrature over the effects of one grouping.

The nodes are u + T'ζ, around each group's mode. The score is the posterior mean of the rows'
scores, plus what the nodes' moving adds. The information holds the nodes still: it is the mean
information less the variance of the scores.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from lrstats.estimators.mixed.curvature import times
from lrstats.estimators.mixed.integral import Integral, RootEntries
from lrstats.estimators.mixed.laplace import mode_at
from lrstats.estimators.mixed.modes import Mode, Movement
from lrstats.estimators.mixed.pieces import MixedPiece
from lrstats.estimators.mixed.rows import AtNodes, stiffness_information
from lrstats.estimators.mixed.rules import Rule
from lrstats.estimators.mixed.structure import root_of

_BLOCK_CELLS = 80_000  # rows times groups times nodes, which stay in the cache
_SPARE_CELLS = 16_000  # of padding, which cost as much as starting another block
_CERTAIN = 100.0  # the margin of a row that only pads


class PaddedGroups(NamedTuple):
    """Groups of like size, padded to the largest."""

    groups: np.ndarray
    rows: np.ndarray  # (rows, groups), with real rows in the padding
    padded: np.ndarray  # the same, with one past the last row in the padding


def quadrature(
    piece: MixedPiece, theta: np.ndarray, entries: RootEntries, rule: Rule, information: bool
) -> Integral:
    root = root_of(theta[piece.x.width :], entries)
    return Posterior(piece, mode_at(piece, theta, entries), root, entries, rule).integral(
        information
    )


class Posterior:
    """Each group's posterior, at the nodes. `shares` weigh the groups in the derivatives."""

    def __init__(
        self,
        piece: MixedPiece,
        mode: Mode,
        root: np.ndarray,
        entries: RootEntries,
        rule: Rule,
        shares: np.ndarray | None = None,
    ) -> None:
        self.piece, self.mode, self.root, self.entries, self.rule = piece, mode, root, entries, rule
        self.shares, self.spreads = shares, mode.curvature.root
        effects, count = len(root), len(piece.layout.runs.starts)
        self.centres = mode.u.reshape(effects, count)
        self.powers = np.vstack([np.ones(len(rule.log_weights)), rule.nodes])
        # A row's margins at the nodes are its line here times the powers.
        self.lines = np.zeros((len(mode.eta) + 1, 1 + effects))
        self.lines[:-1, 0], self.lines[-1, 0] = mode.eta * piece.rows.sign, _CERTAIN
        self.lines[:-1, 1:] = (
            times(piece.layout.runs.spread(self.spreads), mode.v) * piece.rows.sign
        ).T
        self.values = np.log(self.spreads.diagonal()).sum(axis=1)  # by group, once it is summed
        self.scores = np.empty((piece.x.width + len(entries[0]), count))  # with the nodes still
        self.pulls = np.empty((effects, count))  # the mean of Z'r
        self._tilts = np.empty(
            (effects, count, 1 + effects)
        )  # means of powers times the slope in u

    def log_values(self) -> np.ndarray:
        """Each group's log-likelihood, and no derivative."""
        for block in _blocks(self.piece, self.rule):
            self._weigh(block)
        return np.asarray(self.values)

    def integral(self, information: bool) -> Integral:
        piece, effects, size = self.piece, len(self.root), len(self.scores)
        signed = np.append(piece.rows.weighted(piece.rows.sign), 0.0)
        squares = np.zeros((size, size))
        pairs = _pairs(1 + effects)
        # For each row, the means of its curvature times 1, u and uu', and of its stiffness.
        bends, stiffness = np.zeros((len(signed), len(pairs[0]))), None
        for block in _blocks(piece, self.rule):
            found, u, posterior = self._weigh(block)
            scores = self._scores(block, signed, found, u, posterior)
            if not information:
                continue
            if self.shares is not None:
                posterior *= self.shares[block.groups, None]
            scores *= np.sqrt(posterior)
            flat = scores.reshape(size, -1)
            squares += np.dot(flat, flat.T)
            firsts = [posterior, *(posterior * u)]
            moments = np.array(
                [firsts[b] * u[a - 1] if a else firsts[b] for a, b in np.transpose(pairs)]
            )
            bends[block.padded.T] = found.curvature.swapaxes(0, 1) @ moments.transpose(1, 2, 0)
            if found.stiffness is not None:
                stiffness = np.zeros(len(signed)) if stiffness is None else stiffness
                stiffness[block.padded[::2]] = np.einsum("igk,gk->ig", found.stiffness, posterior)
        shared = self.scores if self.shares is None else self.scores * self.shares
        moved, slack = self._movement()
        matrix = None
        if information:
            matrix = (
                self._mean_information(bends, stiffness) - squares + np.dot(shared, self.scores.T)
            )
        return Integral(
            self.values.sum(), shared.sum(axis=1) + moved, matrix, len(self.values), slack
        )

    def _weigh(self, block: PaddedGroups) -> tuple[AtNodes, np.ndarray, np.ndarray]:
        """The rows' terms, the nodes, (effects, groups, nodes), and their posterior weights."""
        groups = block.groups
        margins = np.dot(self.lines.take(block.padded.ravel(), axis=0), self.powers)
        found = self.piece.rows.at_nodes(margins.reshape(*block.rows.shape, -1), block.rows)
        lines = np.concatenate([self.centres[None, :, groups], self.spreads[:, :, groups]])
        u = np.dot(lines.reshape(len(lines), -1).T, self.powers).reshape(-1, *found.loss.shape)
        logs = self.rule.log_weights - found.loss
        logs -= np.einsum("agk,agk->gk", u, u) / 2
        # The middle node is at the mode, or beside it, so no other is far higher.
        top = logs[:, logs.shape[1] // 2].copy() if self.rule.points % 2 else logs.max(axis=1)
        logs -= top[:, None]
        posterior = np.exp(logs, out=logs)
        total = np.dot(posterior, self.powers[0])
        posterior /= total[:, None]
        self.values[groups] += top + np.log(total)
        return found, u, posterior

    def _scores(
        self,
        block: PaddedGroups,
        signed: np.ndarray,
        found: AtNodes,
        u: np.ndarray,
        posterior: np.ndarray,
    ) -> np.ndarray:
        """At each node, (parameters, groups, nodes). Their means are recorded."""
        piece, groups, rows = self.piece, block.groups, block.rows.T.ravel()
        width, effects = piece.x.width, len(u)
        columns = np.vstack([piece.x.take(rows).toarray(), piece.z.take(rows, axis=1)])
        columns *= signed.take(block.padded.T.ravel())
        columns = columns.reshape(len(columns), len(groups), -1).swapaxes(0, 1)
        scores = np.empty((len(self.scores), *posterior.shape))
        np.matmul(
            columns, found.against.swapaxes(0, 1), out=scores[: width + effects].swapaxes(0, 1)
        )
        pulls = scores[width : width + effects].copy()
        np.multiply(pulls[self.entries[0]], u[self.entries[1]], out=scores[width:])
        self.scores[:, groups] = np.einsum("pgk,gk->pg", scores, posterior)
        self.pulls[:, groups] = np.einsum("agk,gk->ag", pulls, posterior)
        slopes = np.einsum("ab,agk->bgk", self.root, pulls)
        slopes -= u
        slopes *= posterior
        tilts = np.dot(slopes.reshape(-1, slopes.shape[-1]), self.powers.T)
        self._tilts[:, groups] = tilts.reshape(effects, len(groups), -1)
        return scores

    def _movement(self) -> tuple[np.ndarray, float]:
        """By Stein's identity an exact rule has no pull on the mode, and no `excess` of spread."""
        piece, mode, spreads, effects = self.piece, self.mode, self.spreads, len(self.root)
        tilts = self._tilts.transpose(2, 0, 1)
        pull, whitened = tilts[0], times(spreads, tilts)
        excess = whitened[1:] + np.eye(effects)[:, :, None]
        is_lower = np.tri(effects, dtype=bool)[:, :, None]  # since T is triangular
        excess = np.where(is_lower, excess, excess.swapaxes(0, 1))
        if self.shares is not None:
            pull, whitened, excess = (each * self.shares for each in (pull, whitened, excess))
        # The information is a difference, whose terms exceed it as the curvature exceeds 1.
        sizes = np.abs(whitened[0]).sum(axis=0) + np.abs(excess).sum(axis=(0, 1))
        slack = np.dot(sizes, mode.curvature.blocks.trace()) / effects**2
        covariances = np.einsum("cag,cdg,dbg->abg", spreads, excess, spreads)
        movement = Movement.of(piece, mode, piece.layout.runs.spread(covariances), pull.ravel())
        by_effect = movement.residual * piece.layout.at_rows(mode.u) + movement.by_effect
        in_root = np.dot(piece.z, by_effect.T)[self.entries]
        return np.append(piece.x.tdot(movement.residual), in_root), float(slack)

    def _mean_information(self, bends: np.ndarray, stiffness: np.ndarray | None) -> np.ndarray:
        x, rows, z = self.piece.x, self.piece.rows, self.piece.z[self.entries[0]]
        bends, effects = rows.weighted(np.ascontiguousarray(bends[:-1].T)), self.entries[1] + 1
        place = np.zeros((1 + len(self.root),) * 2, np.intp)
        pairs = _pairs(len(place))
        place[pairs] = place.T[pairs] = np.arange(len(bends))
        matrix, width = np.empty((len(self.scores),) * 2), x.width
        matrix[:width, :width] = x.gram(bends[0])
        if stiffness is not None:
            matrix[:width, :width] += stiffness_information(x, rows.weighted(stiffness[:-1])[::2])
        matrix[width:, :width] = x.tdot(z * bends[effects])
        matrix[:width, width:] = matrix[width:, :width].T
        for k, effect in enumerate(effects):
            matrix[width + k, width:] = np.dot(z * bends[place[effect, effects]], z[k])
        return matrix


@cache
def _pairs(size: int) -> tuple[np.ndarray, ...]:
    return np.triu_indices(size)


def _blocks(piece: MixedPiece, rule: Rule) -> list[PaddedGroups]:
    nodes = len(rule.log_weights)
    known, blocks = piece.memory.get("blocks", (0, []))
    if known == nodes:
        return list(blocks)
    runs, blocks, start = piece.layout.runs, [], 0
    order = np.argsort(-runs.sizes, kind="stable")
    sizes = runs.sizes[order]
    while start < len(order):
        most = _BLOCK_CELLS // (nodes * max(sizes[start], piece.x.width // 3))
        padding = np.cumsum(sizes[start] - sizes[start : start + most]) * nodes
        groups = order[start : start + max(int(np.searchsorted(padding, _SPARE_CELLS)), 1)]
        steps = np.arange(sizes[start])[:, None]
        is_real, rows = steps < runs.sizes[groups], runs.starts[groups] + steps
        padded = np.where(is_real, rows, len(runs.codes))
        blocks.append(PaddedGroups(groups, np.where(is_real, rows, 0), padded))
        start += len(groups)
    piece.memory["blocks"] = (nodes, blocks)
    return blocks
