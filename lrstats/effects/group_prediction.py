"""Predictions with random effects: for a row's own groups, a median group, or all groups."""

from dataclasses import dataclass, replace
from typing import get_args

import numpy as np

from lrstats.data.columns import Table
from lrstats.effects.prediction import Prediction
from lrstats.effects.predictor import DesignRows
from lrstats.effects.spread import Spread, beside
from lrstats.errors import DataError, LrstatsError, check_choice, listed
from lrstats.estimators.mixed.groups import GroupEffects
from lrstats.estimators.mixed.structure import RandomStructure
from lrstats.families.base import ordered_intervals, with_ends
from lrstats.formula.design import encode
from lrstats.formula.factors import Factor
from lrstats.formula.tree import Ref
from lrstats.inference.random_effects import effects_by_grouping
from lrstats.literals import RandomPart
from lrstats.model import Model
from lrstats.sample.batch import Batch
from lrstats.variance.base import Uncertainty


def prediction_of(
    model: Model, scale: str, interval: bool, alpha: float, unseen: str, random: str
) -> Prediction:
    """Without random effects, the three choices of `random` are one."""
    check_choice("random", random, get_args(RandomPart))
    plain = Prediction.of(model, scale, interval, alpha, unseen, "mean risks")
    if not model.design.random or random == "zero":
        return plain
    spread = Spread.of(model)
    if random == "average":
        uncertainty = Uncertainty(spread.found.covariance) if interval else None
        return _Averaged(**vars(replace(plain, uncertainty=uncertainty)), spread=spread)
    if interval:
        raise LrstatsError(
            'Predictions for particular groups have no intervals. Pass random="average" or '
            'random="zero"; random_effects() has the error of each group\'s effect.'
        )
    effects = effects_by_grouping(model, "A prediction for particular groups")
    columns = RandomStructure(model.design.random).columns
    return _Fitted(**vars(plain), spread=spread, groupings=list(zip(columns, effects, strict=True)))


@dataclass(frozen=True, eq=False, kw_only=True)
class _WithEffects(Prediction):
    spread: Spread

    @property
    def inputs(self) -> list[str]:
        return list(
            dict.fromkeys([*self.predictor.design.inputs, *self.spread.inputs, *self.identifiers])
        )

    def of_batch(self, batch: Batch) -> np.ndarray:
        return self.of_complete(DesignRows(batch.x, batch.offset), batch.table)


@dataclass(frozen=True, eq=False, kw_only=True)
class _Fitted(_WithEffects):
    groupings: list[tuple[tuple[str, ...], GroupEffects]]

    @property
    def identifiers(self) -> list[str]:
        return [name for names, _ in self.groupings for name in names]

    def of_complete(self, rows: DesignRows, table: Table) -> np.ndarray:
        modes = np.vstack([self._modes(*each, table) for each in self.groupings])
        own = (self.spread.z(table, self.unseen_is_missing) * modes).sum(axis=0)
        own = own if rows.kept is None else own[rows.kept]
        return self.of_rows(rows._replace(offset=own if rows.offset is None else rows.offset + own))

    def _modes(self, names: tuple[str, ...], known: GroupEffects, table: Table) -> np.ndarray:
        """(effects, rows), NaN where the group is missing or unseen."""
        pairs = zip(names, known.levels, strict=True)
        factors = [Factor(name, Ref(name), levels=tuple(levels)) for name, levels in pairs]
        codes = [
            encode(f, table.columns[f.name], unseen_is_missing=True) + np.intp(1) for f in factors
        ]
        shape = [len(levels) + 1 for levels in known.levels]
        keys, wanted = (
            np.ravel_multi_index(tuple(known.codes + 1), shape),
            np.ravel_multi_index(codes, shape),
        )
        places = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
        is_known = keys[places] == wanted
        is_missing = np.any([table.columns[name].missing() for name in names], axis=0)
        if not self.unseen_is_missing and (count := np.count_nonzero(~is_known & ~is_missing)):
            raise DataError(
                f"In {count:,} of the rows, {listed(names)} is a group that the fit never saw. "
                'Pass random="average" to average over all groups, random="zero" for a median '
                'group, or unseen="missing".'
            )
        return np.where(is_known, known.modes[:, places], np.nan)


@dataclass(frozen=True, eq=False, kw_only=True)
class _Averaged(_WithEffects):
    def of_complete(self, rows: DesignRows, table: Table) -> np.ndarray:
        family, link = self.predictor.family, self.predictor.family.link
        z = self.spread.z(table, self.unseen_is_missing)
        deviations, gradients = self.spread.deviations(z if rows.kept is None else z[:, rows.kept])
        median = self.predictor.eta(rows)
        below, above, density, tilt = np.zeros((4, *median.shape))
        for node, weight in self.spread.nodes(deviations):
            moved = median + node * deviations
            below += weight * link.inverse(moved)
            above += weight * link.complement(moved)
            if self.uncertainty:
                steepness = weight * link.density(moved)
                density, tilt = density + steepness, tilt + node * steepness
        eta = link.link(below, above)  # at which the link gives the average
        if self.uncertainty is None:
            return family.predictions(eta) if self.scale == "probability" else eta
        parts = zip(family.equations(rows.x), density, tilt, strict=True)
        curves = [beside(x.scaled(slope), gradients * pull) for x, slope, pull in parts]
        if self.scale == "probability" and not self.has_one:
            return ordered_intervals(family.probabilities(eta), curves, self._half_widths)
        halves = np.array([self._half_widths(each.quadratic) for each in curves])
        found = with_ends(eta, halves / link.density(eta))
        return link.inverse(found) if self.scale == "probability" else found
