"""Each group's own effects. Its label may name a person, so these are kept apart from the rest."""

from functools import partial
from typing import NamedTuple

import numpy as np

from lrstats.data.columns import Level, sort_key
from lrstats.data.labels import as_labels
from lrstats.estimators.mixed.components import Components
from lrstats.estimators.mixed.laplace import mode_at
from lrstats.estimators.mixed.marginal import Marginal
from lrstats.estimators.mixed.pieces import MixedPiece


class GroupEffects(NamedTuple):
    """Of one grouping, with the groups in the order of their labels."""

    levels: list[list[Level]]  # of each of its columns
    codes: np.ndarray  # into those: (columns, groups)
    modes: np.ndarray  # (effects, groups)
    errors: np.ndarray  # the deviations around them, with the parameters taken as known

    @property
    def labels(self) -> list[Level]:
        parts = [
            [levels[k] for k in codes]
            for levels, codes in zip(self.levels, self.codes, strict=True)
        ]
        return (
            parts[0]
            if len(parts) == 1
            else [":".join(map(str, p)) for p in zip(*parts, strict=True)]
        )


_Part = tuple[list[list[Level]], np.ndarray, np.ndarray]  # each group's labels, modes and errors


def group_effects(marginal: Marginal, fixed: np.ndarray, found: Components) -> list[GroupEffects]:
    lots = marginal.pieces.collect(partial(_of_pieces, np.append(fixed, found.values), found))
    return [_joined(parts) for parts in zip(*(each for lot in lots for each in lot), strict=True)]


def _of_pieces(theta: np.ndarray, found: Components, pieces: list[MixedPiece]) -> list[list[_Part]]:
    return [_of_piece(theta, found, piece) for piece in pieces]


def _of_piece(theta: np.ndarray, found: Components, piece: MixedPiece) -> list[_Part]:
    mode, parts = mode_at(piece, theta, found.entries), []
    u, covariances = piece.layout.at_rows(mode.u), mode.curvature.covariances()
    for grouping, groups in enumerate(piece.layout.groupings):
        loadings, rows = found.loadings[np.equal(found.owners, grouping)], groups.starts
        variances = np.einsum("ab,bcg,ac->ag", loadings, covariances[:, :, rows], loadings)
        columns = map(as_labels, piece.labels[grouping].columns.values())
        labels = [[each.levels[code] for code in each.codes.tolist()] for each in columns]
        parts.append((labels, loadings @ u[:, rows] + 0.0, np.sqrt(variances)))  # never -0
    return parts


def _joined(parts: tuple[_Part, ...]) -> GroupEffects:
    labels, modes, errors = zip(*parts, strict=True)
    levels, codes = [], []
    for pieces in zip(*labels, strict=True):
        column = [label for piece in pieces for label in piece]
        levels.append(sorted(set(column), key=sort_key))
        place = {level: code for code, level in enumerate(levels[-1])}
        codes.append([place[label] for label in column])
    order = np.lexsort(codes[::-1])
    arrays = (np.array(codes), np.hstack(modes), np.hstack(errors))
    return GroupEffects(levels, *(each[:, order] for each in arrays))
