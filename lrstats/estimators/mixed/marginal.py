"""The marginal log-likelihood of all the rows, as a function of the fixed effects and of L."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from lrstats.engine.parts import add, fold
from lrstats.estimators.mixed.integral import Integral, RootEntries
from lrstats.estimators.mixed.laplace import laplace
from lrstats.estimators.mixed.modes import NoMode
from lrstats.estimators.mixed.nested import nested
from lrstats.estimators.mixed.pieces import MixedPiece, MixedPieces
from lrstats.estimators.mixed.quadrature import quadrature
from lrstats.estimators.mixed.rules import rule_of

_SMOOTH = 1e-3  # a roughness below which the nodes' moving changes no error's third digit
_PILOT_CORRECTION = 0.02  # of the information: the most that is taken from a pilot
_DIFFERENCE = 1e-3  # of a standard error, and at most of eta


@dataclass(frozen=True)
class Method:
    points: int  # in each dimension; 1 is Laplace's approximation
    is_open: bool = False  # whether the rule is ours to choose
    is_exact: bool = False  # whether the information is right whatever it costs


@dataclass(frozen=True, eq=False)
class Marginal:
    pieces: MixedPieces
    entries: RootEntries
    cuts: int  # how many of the fixed parameters, the last, are cutpoints
    scales: np.ndarray  # how much one unit of each parameter typically moves eta
    method: Method
    pilot: MixedPieces | None = None

    @property
    def width(self) -> int:
        """The number of fixed parameters."""
        return len(self.scales) - len(self.entries[0])

    def using(self, **changes: int) -> "Marginal":
        return replace(self, method=replace(self.method, **changes))  # type: ignore[arg-type]

    def on_pilot(self) -> "Marginal | None":
        return replace(self, pieces=self.pilot, pilot=None) if self.pilot else None

    def __call__(self, theta: np.ndarray, information: bool = True) -> Integral:
        found = self._summed(theta, information)
        if information and self.method.is_exact and found.roughness > _SMOOTH:
            return found._replace(information=self._by_differences(theta, found))
        return found

    def exact_information(self, theta: np.ndarray, found: Integral) -> np.ndarray:
        """With the part that comes from the nodes' moving. A small one is measured on the pilot."""
        if self.method.is_exact or found.roughness <= _SMOOTH:
            return np.asarray(found.information)
        if pilot := self.on_pilot():
            part = pilot(theta)
            missed = pilot._by_differences(theta, part) - part.information
            missed *= found.groups / part.groups
            shares = np.linalg.lstsq(self._scaled(found.information), self._scaled(missed))[0]
            if np.abs(np.linalg.eigvals(shares)).max() < _PILOT_CORRECTION:
                return np.asarray(found.information + missed)
        return self._by_differences(theta, found)

    def _summed(self, theta: np.ndarray, information: bool) -> Integral:
        impossible = Integral(-np.inf, np.zeros(len(theta)))
        if (np.diff(theta[self.width - self.cuts : self.width]) <= 0).any():
            return impossible
        try:
            found = self.pieces.reduce(
                partial(_total, self.method, self.entries, theta, information)
            )
        except NoMode:
            return impossible
        parts = (found.value, found.score, found.information if information else 0.0)
        return found if all(np.isfinite(each).all() for each in parts) else impossible

    def _scaled(self, information: np.ndarray) -> np.ndarray:
        return np.asarray(information / self.scales / self.scales[:, None])

    def _by_differences(self, theta: np.ndarray, found: Integral) -> np.ndarray:
        """Of the score, along the information's own axes, so that collinearity costs no digits."""
        sizes, axes = np.linalg.eigh(self._scaled(found.information))
        lengths = _DIFFERENCE / np.sqrt(np.maximum(np.abs(sizes), 1))
        changes = [
            (found.score - self._summed(theta + length * axis / self.scales, False).score) / length
            for length, axis in zip(lengths, axes.T, strict=True)
        ]
        matrix = (axes * self.scales[:, None]) @ np.array(changes)
        return np.asarray((matrix + matrix.T) / 2)


def _total(
    method: Method,
    entries: RootEntries,
    theta: np.ndarray,
    information: bool,
    pieces: list[MixedPiece],
) -> Integral:
    found: Integral = fold((_of_piece(method, entries, theta, information, p) for p in pieces), add)
    return found


def _of_piece(
    method: Method, entries: RootEntries, theta: np.ndarray, information: bool, piece: MixedPiece
) -> Integral:
    if method.points == 1:
        found = laplace(piece, theta, entries, information, method.is_exact)
    else:
        rule = rule_of(method.points, len(piece.layout.inner), method.is_open)
        integrate = nested if piece.layout.outer else quadrature
        found = integrate(piece, theta, entries, rule, information)
    return found if piece.middle_totals is None else _with_gaps(found, piece, theta)


def _with_gaps(found: Integral, piece: MixedPiece, theta: np.ndarray) -> Integral:
    """With the ordered logit's factor that holds only the gaps between cutpoints."""
    totals, end = piece.middle_totals, piece.x.width
    assert totals is not None
    cuts = slice(end - len(totals) - 1, end)
    differences = np.diff(np.eye(len(totals) + 1), axis=0)
    gaps = differences @ theta[cuts]
    widen = 1 / np.expm1(gaps)
    found.score[cuts] += (totals * widen) @ differences
    if found.information is not None:
        found.information[cuts, cuts] += (
            differences.T * (totals * widen * (1 + widen)) @ differences
        )
    return found._replace(value=found.value + totals @ np.log(-np.expm1(-gaps)))
