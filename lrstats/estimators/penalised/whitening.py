"""Each fit's own coordinates, in which a term's standard deviation is the length of its vector.

A term's columns, less their regression on the terms that it contains, are made orthonormal in the
fit's rows. That is done on all the rows first, and then in each fit by a pseudo-inverse, so a
level that a fold lacks cannot make the reference level matter.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lrstats.estimators.penalised.moments import FoldMoments, Moments, Stack, TermColumns
from lrstats.families.base import Family
from lrstats.numerics.linalg import LinearMap, linear_map

# Variances, as shares of a mean square.
_WEAK = 1e-6  # half of the digits are lost
_NOTHING = 1e-12
_NOTHING_IN_A_FOLD = 1e-8  # after the first whitening, which may have been of weak columns
_ROUNDING = 1e-14  # of a column's mean


@dataclass(frozen=True, eq=False)
class Coordinates:
    held: int  # the fold that the fit leaves out
    weight: float  # of its rows
    to_working: LinearMap  # its transpose, `back`, takes a score the other way
    back: LinearMap
    ranks: np.ndarray  # of the design's terms
    null: np.ndarray  # the fit with no term; with offsets, roughly


@dataclass(frozen=True, eq=False)
class Whitening:
    family: Family
    terms: TermColumns
    moments: FoldMoments
    origins: np.ndarray

    def weak(self) -> list[Stack]:
        """The terms with a column that the others nearly or wholly determine."""
        found = []
        for stack, (scales, correlations) in zip(self.terms.stacks, self._scaled, strict=True):
            correlations = correlations + (scales == 0)[:, None] * np.eye(scales.shape[1])
            least = np.linalg.eigvalsh(_remainder(correlations, stack.inner, _NOTHING)[2])[:, 0]
            is_constant = scales[:, stack.inner :] == 0
            has_empty_cell = is_constant.any(axis=1) & ~is_constant.all(axis=1) & (stack.inner > 0)
            if (is_weak := (least < _WEAK) | has_empty_cell).any():
                found.append(stack._replace(columns=stack.columns[is_weak]))
        return found

    def coordinates(self, held: int) -> Coordinates:
        moments, family, terms = self.moments.without(held), self.family, self.terms
        means, variances = self._spread(moments)
        singles = terms.singles[variances[terms.singles] > 0]
        entries = [(singles, singles, variances[singles] ** -0.5)]
        for at, (columns, inner) in enumerate(terms.stacks):
            first = self._first[at]
            covariances = first.swapaxes(1, 2) @ self._covariances(moments, at) @ first
            blocks = first @ _whitener(covariances, inner, _NOTHING_IN_A_FOLD)[:, :, inner:]
            term, row, column = blocks.nonzero()
            values = blocks[term, row, column]
            entries.append((columns[term, row], columns[term, inner + column], values))
        rows, places, values = map(np.concatenate, zip(*entries, strict=True))

        width, skipped = len(means), int(family.absorbs_intercept)
        intercept = -np.bincount(places, means[rows] * values, width).astype(float)
        intercept[0] = 1
        mapping = linear_map(
            np.append(np.zeros(width - skipped, np.intp), rows),
            np.append(np.arange(skipped, width), places) - skipped,
            np.append(intercept[skipped:], values),
            (width, width - skipped),
        )
        mapping = family.reported(mapping)
        if family.has_effects_by_class:
            mapping = mapping @ self._from_class_means
        back = mapping.T if isinstance(mapping, np.ndarray) else mapping.T.tocsr()
        ranks = np.bincount(terms.owners[np.unique(places)], minlength=terms.owners[-1] + 1)
        null = family.start(width - skipped, moments.classes, moments.offset / moments.weight)
        return Coordinates(held, moments.weight, back.T, back, ranks, null)

    def _spread(self, moments: Moments) -> tuple[np.ndarray, np.ndarray]:
        """Means, and variances that are exactly 0 for constant columns."""
        means = moments.sums / moments.weight
        variances = moments.squares / moments.weight - means**2
        noise = _NOTHING * self.moments.whole.squares / moments.weight
        return means, np.where(variances > noise + (_ROUNDING * self.origins) ** 2, variances, 0)

    def _covariances(self, moments: Moments, stack: int) -> np.ndarray:
        means = moments.sums[self.terms.stacks[stack].columns] / moments.weight
        return np.asarray(moments.products[stack] / moments.weight - _outer(means))

    @cached_property
    def _scaled(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """By stack, in all the rows: the columns' inverse sizes, and covariances on that scale."""
        whole = self.moments.whole
        squares = np.where(self._spread(whole)[1] > 0, whole.squares / whole.weight, np.inf)
        scales = [squares[stack.columns] ** -0.5 for stack in self.terms.stacks]
        return [(s, self._covariances(whole, at) * _outer(s)) for at, s in enumerate(scales)]

    @cached_property
    def _first(self) -> list[np.ndarray]:
        return [
            scales[:, :, None] * _whitener(correlations, stack.inner, _NOTHING)
            for stack, (scales, correlations) in zip(self.terms.stacks, self._scaled, strict=True)
        ]

    @cached_property
    def _from_class_means(self) -> LinearMap:
        """To coefficients against the reference, from ones as long as those against the mean."""
        count, width = len(self.family.classes) - 1, len(self.origins)
        a, b, column = np.indices((count, count, width)).reshape(3, -1)
        values = (a == b) + np.where(column > 0, (np.sqrt(count + 1) - 1) / count, 0)
        return linear_map(a * width + column, b * width + column, values, (count * width,) * 2)


def _outer(vectors: np.ndarray) -> np.ndarray:
    return np.asarray(vectors[:, :, None] * vectors[:, None, :])


def _whitener(covariances: np.ndarray, inner: int, floor: float) -> np.ndarray:
    """Block-triangular maps from orthonormal columns. A direction that is lacking maps to 0."""
    root, shares, left = _remainder(covariances, inner, floor)
    found, own = np.zeros_like(covariances), _inverse_root(left, floor)
    found[:, :inner, :inner], found[:, inner:, inner:] = root, own
    found[:, :inner, inner:] = -root @ shares @ own
    return found


def _remainder(covariances: np.ndarray, inner: int, floor: float) -> tuple[np.ndarray, ...]:
    """The inner columns' whitener, the others' regression on those, and what is left of them."""
    root = _inverse_root(covariances[:, :inner, :inner], floor)
    shares = root.swapaxes(1, 2) @ covariances[:, :inner, inner:]
    return root, shares, covariances[:, inner:, inner:] - shares.swapaxes(1, 2) @ shares


def _inverse_root(covariances: np.ndarray, floor: float) -> np.ndarray:
    values, vectors = np.linalg.eigh(covariances)
    return np.asarray(vectors * np.where(values > floor, values, np.inf)[:, None, :] ** -0.5)
