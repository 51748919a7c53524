"""H = I + V'WV, the curvature in the effects, factorised.

In blocks H is [A C; C' D], inner effects first. A has a small block for each inner group, whose
inverse Cholesky factor is T. With K = TC, what is left of D is the complement S = D - K'K.
"""

import itertools
from collections.abc import Callable
from functools import cached_property

import numpy as np

from lrstats.engine.threads import in_order
from lrstats.estimators.mixed.layout import Crossing, EffectLayout
from lrstats.numerics.cholesky import Cholesky
from lrstats.numerics.linalg import dense

Entry = Callable[[int, int], np.ndarray]  # for two effects, each row's part in a matrix like H

_CHEAP_CELLS = 1_000_000  # cells times outer effects, up to which the exact trace costs little


def factorised(layout: EffectLayout, v: np.ndarray, curvature: np.ndarray) -> "Blocks":
    weighted = v * curvature
    return (Coupled if layout.outer else Blocks)(layout, lambda j, k: weighted[j] * v[k])


def is_costly(layout: EffectLayout) -> bool:
    if not layout.outer or layout.crossing.is_nested:
        return False
    return len(layout.crossing.by_group.codes) * layout.crossing.width > _CHEAP_CELLS


class Blocks:
    """With one grouping, H is A."""

    def __init__(self, layout: EffectLayout, entry: Entry) -> None:
        self.layout, self.blocks = layout, self._inner_sums(layout, entry)
        for effect in range(len(self.blocks)):
            self.blocks[effect, effect] += 1
        self.root = _inverse_root(self.blocks)  # T: (effects, effects, groups)

    @cached_property
    def log_determinant(self) -> float:
        return -2 * float(np.log(self.root.diagonal()).sum())

    def solve(self, right: np.ndarray) -> np.ndarray:
        """(..., size) -> (..., size)."""
        return self._unwhitened(self._whitened(right))

    def covariances(self) -> np.ndarray:
        """The part of the inverse among each row's own effects: (effects, effects, rows)."""
        return self.layout.runs.spread(np.einsum("cag,cbg->abg", self.root, self.root))

    def trace(self, changes: Entry, is_exact: bool) -> np.ndarray:
        """tr(H⁻¹ dH H⁻¹ dH') for each pair of some changes in H, whose entries are stacked."""
        return _gram(self._inner_changes(changes))

    def _whitened(self, right: np.ndarray) -> np.ndarray:
        inner = right[..., : self.layout.inner_size].reshape(*right.shape[:-1], len(self.root), -1)
        return times(self.root, inner)

    def _unwhitened(self, inner: np.ndarray) -> np.ndarray:
        return times(self.root.swapaxes(0, 1), inner).reshape(*inner.shape[:-2], -1)

    def _inner_changes(self, changes: Entry) -> np.ndarray:
        half = times(self.root, self._inner_sums(self.layout, changes))
        return times(self.root, half.swapaxes(-2, -3))

    @staticmethod
    def _inner_sums(layout: EffectLayout, entry: Entry) -> np.ndarray:
        """(..., effects, effects, groups)."""
        inner = layout.inner
        if len(inner) == 1:
            return layout.runs.total(entry(inner[0], inner[0]))[..., None, None, :]
        pairs = itertools.combinations_with_replacement(inner, 2)
        sums = {pair: layout.runs.total(entry(*pair)) for pair in pairs}
        rows = [np.stack([sums[min(j, k), max(j, k)] for k in inner], axis=-2) for j in inner]
        return np.stack(rows, axis=-3)


class Coupled(Blocks):
    def __init__(self, layout: EffectLayout, entry: Entry) -> None:
        super().__init__(layout, entry)
        self.crossing = crossing = layout.crossing
        self._root_at_cells = crossing.by_group.spread(self.root)
        self.coupling = self._coupling(entry)  # K: (inner effects, cells)
        if crossing.is_nested:  # S is diagonal
            own = (self.coupling**2).sum(axis=0)
            complement = 1 + self._outer_diagonal(entry) - crossing.by_column.total(own)
            self.inverse = 1 / complement
            self.log_determinant += float(np.log(complement).sum())
            return
        complement = np.eye(crossing.width) + _outer_matrix(crossing, self._outer_entries(entry))
        for each in map(crossing.matrix, self.coupling):
            complement -= dense(each.T @ each)
        factor = Cholesky.of(complement)
        self.inverse = factor.inverse()
        self.log_determinant += factor.log_determinant()

    def solve(self, right: np.ndarray) -> np.ndarray:
        by_group, by_column = self.crossing.by_group, self.crossing.by_column
        inner = self._whitened(right)
        carried = by_column.total((self.coupling * by_group.spread(inner)).sum(axis=-2))
        outer = right[..., self.layout.inner_size :] - carried
        outer = outer * self.inverse if self.crossing.is_nested else np.dot(outer, self.inverse)
        inner -= by_group.total(self.coupling * by_column.spread(outer)[..., None, :])
        return np.concatenate([self._unwhitened(inner), outer], axis=-1)

    def covariances(self) -> np.ndarray:
        layout, crossing, root = self.layout, self.crossing, self.root
        reach = self._times_inverse(self.coupling, self.inverse)
        within = crossing.by_group.total(reach[:, None] * self.coupling)
        within += np.eye(len(root))[:, :, None]
        across = -times(self._root_at_cells.swapaxes(0, 1), reach)
        found = np.empty((len(layout.groups), len(layout.groups), len(layout.runs.codes)))
        inner = np.einsum("cag,cdg,dbg->abg", root, within, root)
        found[np.ix_(layout.inner, layout.inner)] = layout.runs.spread(inner)
        for at, effect in enumerate(layout.outer):
            shared = crossing.cells[at].spread(across[:, crossing.places[at]])
            found[layout.inner, effect] = found[effect, layout.inner] = shared
            for other, column in zip(layout.outer, crossing.columns, strict=True):
                where = column if crossing.is_nested else (crossing.columns[at], column)
                found[effect, other] = self.inverse[where]
        return found

    def trace(self, changes: Entry, is_exact: bool) -> np.ndarray:
        """Unless `is_exact`, a costly S⁻¹ counts by its diagonal, which is enough to steer by."""
        crossing, inverse = self.crossing, self.inverse
        inner = self._inner_changes(changes)
        carried = (crossing.by_group.spread(inner) * self.coupling).sum(axis=-2)
        rest = self._coupling(changes) - carried
        half = rest + carried / 2  # dS = dD - K'half - half'K
        if crossing.is_nested or (is_costly(self.layout) and not is_exact):
            inverse = inverse if crossing.is_nested else inverse.diagonal()
            moved = crossing.by_column.total((self.coupling * half).sum(axis=-2))
            outer = _gram((self._outer_diagonal(changes) - 2 * moved) * inverse)
            return _gram(inner) + 2 * _gram(rest, rest * crossing.by_column.spread(inverse)) + outer
        # Single precision halves the time and the memory of what is only a part of the curvature.
        inverse, entries = inverse.astype(np.float32), self._outer_entries(changes)
        couplings = list(map(crossing.matrix, self.coupling.astype(np.float32)))
        reach, outer = np.empty_like(rest), np.empty((len(rest), *inverse.shape), np.float32)

        def fill(k: int) -> None:
            reach[k] = self._times_inverse(rest[k].astype(np.float32), inverse)
            change = _outer_matrix(crossing, {pair: each[k] for pair, each in entries.items()})
            for coupling, each in zip(couplings, half[k].astype(np.float32), strict=True):
                moved = dense(coupling.T @ crossing.matrix(each))
                change -= moved + moved.T
            outer[k] = np.dot(inverse, change.astype(np.float32))

        list((in_order if is_costly(self.layout) else map)(fill, range(len(rest))))
        flat = outer.reshape(len(outer), -1)
        squares = np.array([np.dot(flat, each.T.ravel()) for each in outer])
        return np.asarray(_gram(inner) + 2 * _gram(rest, reach) + squares)

    def _coupling(self, entry: Entry) -> np.ndarray:
        outer = list(zip(self.layout.outer, self.crossing.cells, strict=True))
        sums = [
            np.concatenate([cells.total(entry(j, k)) for k, cells in outer], axis=-1)
            for j in self.layout.inner
        ]
        return times(self._root_at_cells, np.stack(sums, axis=-2))

    def _times_inverse(self, by_cell: np.ndarray, inverse: np.ndarray) -> np.ndarray:
        if self.crossing.is_nested:
            return np.asarray(by_cell * self.crossing.by_column.spread(inverse))
        return np.array([self.crossing.product(each, inverse) for each in by_cell])

    def _outer_diagonal(self, entry: Entry) -> np.ndarray:
        groups = self.layout.groups
        return np.concatenate([groups[k].total(entry(k, k)) for k in self.layout.outer], axis=-1)

    def _outer_entries(self, entry: Entry) -> dict[tuple[int, int], np.ndarray]:
        outer = self.layout.outer
        pairs = itertools.combinations_with_replacement(range(len(outer)), 2)
        return {(a, b): entry(outer[a], outer[b]) for a, b in pairs}


def times(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Each group's matrix, (a, b, groups), times its vectors, (..., b, groups)."""
    if len(matrices) == 1:
        return np.asarray(matrices[0] * vectors)
    return np.asarray(np.einsum("abg,...bg->...ag", matrices, vectors))


def _inverse_root(blocks: np.ndarray) -> np.ndarray:
    """The lower triangular T with TAT' = I, by Gram and Schmidt's method on all groups at once."""
    root = np.zeros(blocks.shape)
    root[0, 0] = 1 / np.sqrt(blocks[0, 0])
    for j in range(1, len(blocks)):
        shares = (root[:j, :j] * blocks[j, :j]).sum(axis=1)
        root[j, j] = 1 / np.sqrt(blocks[j, j] - (shares**2).sum(axis=0))
        root[j, :j] = -(shares[:, None] * root[:j, :j]).sum(axis=0) * root[j, j]
    return root


def _outer_matrix(crossing: Crossing, entries: dict[tuple[int, int], np.ndarray]) -> np.ndarray:
    width, columns = crossing.width, crossing.columns
    half = np.zeros(width * width)
    for (a, b), by_row in entries.items():
        np.add.at(half, columns[a] * width + columns[b], by_row / 2 if a == b else by_row)
    square = half.reshape(width, width)
    return np.asarray(square + square.T)


def _gram(left: np.ndarray, right: np.ndarray | None = None) -> np.ndarray:
    flat = left.reshape(len(left), -1)
    return np.asarray(np.dot(flat, (flat if right is None else right.reshape(flat.shape)).T))
