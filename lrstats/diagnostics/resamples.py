"""Bootstrap resamples of a fit's rows: as weights, and as rows that can be fitted anew."""

from dataclasses import replace

import numpy as np
import pandas as pd

from lrstats.data.columns import Column, Numbers, Table
from lrstats.diagnostics.refits import relearned
from lrstats.engine.parts import InMemory
from lrstats.model import Model
from lrstats.sample.batch import Batch
from lrstats.sample.recounting import DRAWN_FROM, one_trial_each, reading_recounted, recounted
from lrstats.sample.survey import stratum_keys, unit_keys

# Columns that a resample adds, under names that no data have.
_CLUSTER, _WEIGHT = "\0cluster", "\0weight"


class Resamples:
    """What is drawn is a whole cluster if there are any, or else one trial; within strata.

    An entry is a row or, with trials, its successes or its failures.
    """

    def __init__(self, model: Model, rng: np.random.Generator) -> None:
        self._model, self._rng, roles = model, rng, model.roles
        self._tables = model.sample.batches.collect(lambda batch: batch.table)
        self.batches, self._rows = zip(*model.sample.batches.collect(one_trial_each), strict=True)
        self.y = np.concatenate([batch.y for batch in self.batches])
        self.weights = np.concatenate([b.weighted(np.ones(len(b))) for b in self.batches])
        self._ends = np.cumsum(list(map(len, self.batches)))[:-1]
        strata = np.concatenate([stratum_keys(batch.table, roles) for batch in self.batches])
        if roles.cluster:
            units = np.concatenate([unit_keys(batch.table, roles) for batch in self.batches])
            _, first, self._unit_of = np.unique(units, return_index=True, return_inverse=True)
            strata, self._sizes = strata[first], np.ones(len(first))
        else:
            self._unit_of = np.arange(len(strata))
            copies = (np.ones(len(b)) if b.counts is None else b.counts for b in self.batches)
            self._sizes = np.concatenate(list(copies))
        # Drawing n of n units understates the variance by (n - 1)/n: by half, with two a stratum.
        # Rao and Wu draw one fewer, and scale up. Plain rows are many, and keep Harrell's draw.
        spared = int(bool(roles.cluster or roles.strata))
        self._strata, self._factors = [], np.empty(len(strata))
        for members in pd.Series(strata).groupby(strata).indices.values():
            total = int(self._sizes[members].sum())
            self._strata.append((members, total, count := max(total - spared, 1)))
            self._factors[members] = total / count
        self._weight_of_one = self.weights * (self._factors / self._sizes).take(self._unit_of)

    def draw(self) -> np.ndarray:
        """How many times each entry is drawn."""
        times = np.empty(len(self._sizes), np.intp)
        for members, total, count in self._strata:
            if total == len(members):
                times[members] = np.bincount(self._rng.integers(total, size=count), None, total)
            else:
                times[members] = self._rng.multinomial(count, self._sizes[members] / total)
        return times.take(self._unit_of)

    def weights_of(self, times: np.ndarray) -> np.ndarray:
        return times * self._weight_of_one

    def weighted(self, weights: np.ndarray) -> InMemory[Batch]:
        pairs = zip(self.batches, np.split(weights, self._ends), strict=True)
        return InMemory([replace(batch, weights=each) for batch, each in pairs])

    def refit(self, times: np.ndarray) -> Model:
        """The rows say whose copies they are, so no inner cross-validation parts those."""
        model, roles, spec = self._model, self._model.roles, self._model.sample.spec
        by_batch = (np.split(each, self._ends) for each in (times, self._unit_of))
        tables = map(self._drawn, self._tables, self.batches, self._rows, *by_batch)
        if roles.cluster:
            roles = replace(roles, cluster=(_CLUSTER,))
        else:
            roles, spec, _ = reading_recounted(model.sample)
        if roles.strata:
            roles = replace(roles, sampling_weights=_WEIGHT)
        return relearned(model, InMemory([table for table in tables if len(table)]), roles, spec)

    def _drawn(
        self, table: Table, entries: Batch, rows: np.ndarray, times: np.ndarray, units: np.ndarray
    ) -> Table:
        roles, size = self._model.roles, len(table)
        unit, drawn = np.empty(size, np.intp), np.bincount(rows, times, size)
        unit[rows] = units
        added: dict[str, Column] = {}
        if roles.strata:
            own, weight = entries.per_copy(), np.empty(size)
            weight[rows] = self._factors[units] * (1 if own is None else own)
            added[_WEIGHT] = Numbers(weight)
        if not roles.cluster:
            for name, each in zip(DRAWN_FROM, (1, entries.y), strict=True):
                added[name] = Numbers(np.bincount(rows, self._sizes[units] * each, size))
            successes = np.bincount(rows, times * entries.y, size)
            return recounted(Table(table.columns | added, table.index), drawn, successes)
        repeats = np.empty(size, np.intp)
        repeats[rows] = times
        chosen = np.repeat(np.arange(size), repeats)
        copy = np.arange(len(chosen)) - np.repeat(np.cumsum(repeats) - repeats, repeats)
        table = Table(table.columns | added, table.index).take(chosen)
        table.columns[_CLUSTER] = Numbers(copy * len(self._sizes) + unit[chosen], "whole")
        return table
