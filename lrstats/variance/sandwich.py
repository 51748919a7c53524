"""Robust, clustered and survey covariances, from any model's scores and inverse information."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from lrstats.data.keyed import KeyedSums
from lrstats.data.labels import joint_keys, keys
from lrstats.engine.parts import Parts
from lrstats.errors import DataError, listed
from lrstats.estimators.base import Found
from lrstats.families.binomial import as_binomial
from lrstats.numerics.matrix import Matrix, row_chunks
from lrstats.sample.batch import Batch
from lrstats.sample.roles import Roles
from lrstats.sample.survey import Survey, stratum_keys, unit_keys
from lrstats.variance.base import Uncertainty, Variance


class Covariance(NamedTuple):
    matrix: np.ndarray
    clusters: tuple[int, ...] = ()  # how many, for each column of cluster=


@dataclass(frozen=True, eq=False)
class Scores:
    """Sums of the rows' scores, a few rows at a time so that no rows-by-parameters array exists."""

    of: Callable[[Batch], Matrix]  # for one copy of each row, without its weight
    size: int

    def products(self, batch: Batch, scale: np.ndarray | None = None) -> np.ndarray:
        """The sum over every copy of each row of scale * s s', where s has its sampling weight."""
        weights = batch.weighted(np.ones(len(batch)) if scale is None else scale)
        sampling = batch.per_copy()
        weights = weights if sampling is None else weights * sampling
        return np.asarray(sum(rows.gram(weights[at]) for at, rows in self._chunks(batch)))

    def totals(self, batch: Batch, key: np.ndarray, scale: np.ndarray | None = None) -> KeyedSums:
        weights = batch.weights if scale is None else batch.weighted(scale)
        pieces = []
        for at, rows in self._chunks(batch):
            codes, groups = pd.factorize(key[at])
            sums = rows.group_sums(codes, len(groups), None if weights is None else weights[at])
            pieces.append((groups, sums))
        return KeyedSums(tuple(pieces))

    def _chunks(self, batch: Batch) -> Iterator[tuple[slice, Matrix]]:
        if self.size <= batch.x.width:
            yield slice(None), self.of(batch)
        else:
            for rows in row_chunks(len(batch), self.size, cells=1 << 21):
                yield rows, self.of(batch.take(rows))


@dataclass(frozen=True)
class Sandwich(Variance):
    kind = "sandwich"
    cov_type: str = "HC0"

    def estimate(self, found: Found) -> Uncertainty:
        sample, family, estimate = found.sample, found.parameters.family, found.estimate
        theta, bread = estimate.point, estimate.bread
        scores = Scores(partial(family.scores, theta=theta), len(theta))
        meat = between_units(sample.batches, sample.roles, sample.survey, scores)
        meat = meat or Covariance(_between_rows(found, scores, self.cov_type))
        matrix, df = bread @ meat.matrix @ bread, sample.survey.df if sample.survey else None
        return Uncertainty((matrix + matrix.T) / 2, df, meat.clusters)

    def wording(self, roles: Roles, uncertainty: Uncertainty) -> str:
        if roles.cluster:
            counts = listed(f"{count:,}" for count in uncertainty.clusters)
            return f"robust to clustering by {listed(roles.cluster)} ({counts} clusters)"
        if roles.sampling_weights:
            return "robust (sandwich), for the sampling weights"
        return f"robust (sandwich, {self.cov_type})"


@dataclass(frozen=True)
class Linearised(Sandwich):
    kind = "survey"
    lonely: str = "raise"

    def estimate(self, found: Found) -> Uncertainty:
        survey, strata = found.sample.survey, found.sample.roles.strata
        if survey and survey.lonely and self.lonely != "adjust":
            raise DataError(
                f"A stratum with only one sampling unit has no variance, and in {strata} that is "
                f"so for {listed(map(repr, survey.lonely))}. Merge such strata with others, or "
                'pass lonely="adjust".'
            )
        return super().estimate(found)

    def wording(self, roles: Roles, uncertainty: Uncertainty) -> str:
        parts = [f"strata {roles.strata}"] if roles.strata else []
        parts += [f"sampling units {listed(roles.cluster)}"] if roles.cluster else []
        parts += ["lonely units centred at the grand mean"] if self.lonely == "adjust" else []
        return "design-based, by linearisation" + (f" ({', '.join(parts)})" if parts else "")


def between_units(
    batches: Parts[Batch], roles: Roles, survey: Survey | None, scores: Scores
) -> Covariance | None:
    """The covariance of the scores' total under a survey's design or clusters, if there are any."""
    if survey:
        return Covariance(_survey_meat(batches, roles, survey, scores))
    return _cluster_meat(batches, roles.cluster, scores) if roles.cluster else None


def _between_rows(found: Found, scores: Scores, cov_type: str) -> np.ndarray:
    sample, family, roles = found.sample, found.parameters.family, found.sample.roles
    theta, bread = found.estimate.point, found.estimate.bread
    power = {"HC2": 1, "HC3": 2}.get(cov_type, 0)

    def inflation(batch: Batch) -> np.ndarray | None:
        if not power:
            return None
        room = 1 - as_binomial(family).leverage(batch, theta, bread)
        if (room < 1e-9).any():
            raise DataError(
                f"{cov_type} is undefined here: a row alone determines a coefficient, so "
                'its leverage is 1. Merge rare levels, or use cov_type="HC1".'
            )
        return np.asarray(room**-power)

    if roles.groups:  # a matched set is one observation
        (meat,), (count,) = _group_products(sample.batches, [[roles.groups]], scores)
    else:
        count = sample.tally.nobs
        meat = sample.batches.reduce(lambda batch: scores.products(batch, inflation(batch)))
    return corrected(meat, count, len(theta), roles, cov_type)


def corrected(meat: np.ndarray, count: int, size: int, roles: Roles, cov_type: str) -> np.ndarray:
    """The small-sample factor, for `count` independent observations and `size` coefficients."""
    lost = size if cov_type == "HC1" else 0
    if roles.sampling_weights:
        lost = 1
    if count <= lost:
        raise DataError("Robust errors need more rows than coefficients. Use fewer terms.")
    return np.asarray(meat * count / (count - lost))


def _cluster_meat(batches: Parts[Batch], names: Sequence[str], scores: Scores) -> Covariance:
    """With two columns: each one's meat, less that of their intersection."""
    groupings = [[name] for name in names] + ([list(names)] if len(names) > 1 else [])
    meats, counts = _group_products(batches, groupings, scores)
    if min(counts) < 2:
        raise DataError(
            f"Every row used is in one cluster of {listed(names)}, so there is no variance between "
            "clusters to estimate. Leave out cluster=."
        )
    terms = zip((1, 1, -1), meats, counts, strict=False)
    total = np.sum([sign * meat * n / (n - 1) for sign, meat, n in terms], axis=0)
    return Covariance(total, tuple(counts[:2]))


def _group_products(
    batches: Parts[Batch], groupings: Sequence[Sequence[str]], scores: Scores
) -> tuple[list[np.ndarray], list[int]]:
    """For each way of grouping: the sum of t t' over the groups' totals t, and their number."""

    def totals(batch: Batch, names: Sequence[str]) -> KeyedSums:
        each = [keys(batch.table.columns[name], name) for name in names]
        return scores.totals(batch, joint_keys(*each) if len(each) > 1 else each[0])

    found = batches.reduce(lambda batch: tuple(totals(batch, names) for names in groupings))
    merged = [each.merged()[1] for each in found]
    return [each.T @ each for each in merged], list(map(len, merged))


def _survey_meat(batches: Parts[Batch], roles: Roles, survey: Survey, scores: Scores) -> np.ndarray:
    """The sum over strata of n/(n - 1) times the scatter of their n units' totals.

    A lonely unit is measured from the grand mean, which is zero at the maximum.
    """
    factors = survey.units / np.maximum(survey.units - 1, 1)

    def totals(batch: Batch) -> tuple[KeyedSums, KeyedSums | np.ndarray]:
        strata = stratum_keys(batch.table, roles)
        factor = factors.take(survey.strata.get_indexer(strata))
        by_stratum = scores.totals(batch, strata, np.sqrt(factor))
        if roles.unit_columns:
            return by_stratum, scores.totals(batch, unit_keys(batch.table, roles), np.sqrt(factor))
        return by_stratum, scores.products(batch, factor)

    by_stratum, by_unit = batches.reduce(totals)
    if isinstance(by_unit, KeyedSums):
        _, unit_sums = by_unit.merged()
        by_unit = unit_sums.T @ unit_sums
    strata, sums = by_stratum.merged()
    sizes = survey.units[survey.strata.get_indexer(strata)]
    return np.asarray(by_unit - (sums.T * (sizes > 1) / sizes) @ sums)
