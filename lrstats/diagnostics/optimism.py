"""Harrell's bootstrap estimate of how much better a model looks on its own rows than on others."""

import numbers
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from lrstats.diagnostics.auc import area
from lrstats.diagnostics.calibration import recalibration
from lrstats.diagnostics.performance import brier
from lrstats.diagnostics.scored import Ranking
from lrstats.engine.parts import InMemory
from lrstats.engine.progress import track
from lrstats.errors import LrstatsError, warn
from lrstats.estimators.likelihood.culprits import remedy
from lrstats.inference.arguments import brief
from lrstats.model import Model
from lrstats.numerics.linalg import Cholesky
from lrstats.sample.batch import Batch
from lrstats.sample.roles import Roles
from lrstats.sample.survey import stratum_keys, unit_keys

_MEASURES = ["auc", "brier", "calibration_slope"]


def optimism(model: Model, n: int = 200, seed: int | None = None) -> pd.DataFrame:
    """A resample is a set of weights on the rows, so no rows are copied. Knots stay as fitted."""
    _check(model, n, seed)
    batches = model.sample.batches.collect(_one_trial_a_row)
    y = np.concatenate([batch.y for batch in batches])
    weights = np.concatenate([batch.weighted(np.ones(len(batch))) for batch in batches])
    ends, theta = np.cumsum(list(map(len, batches)))[:-1], model.estimate.theta
    draw = _resampler(batches, model.roles, np.random.default_rng(seed))
    guess, link = Cholesky.of(model.information), model.family.link

    def measures(coefficients: np.ndarray, *samples: np.ndarray) -> np.ndarray:
        log_odds = link.log_odds(np.concatenate([batch.eta(coefficients) for batch in batches]))
        ranking, found = Ranking.of(log_odds), []
        for each in samples:
            slope = recalibration(log_odds, y, each, slope=True)
            found.append([area(ranking.totals(y, each)), brier(log_odds, y, each), slope])
        return np.array(found)

    gaps = []
    for _ in track(range(n), "resamples"):
        drawn = weights * draw()
        parts = [replace(b, weights=w) for b, w in zip(batches, np.split(drawn, ends), strict=True)]
        if ascent := model.objective.on(InMemory(parts)).refit(theta, guess, 1e-5):
            own, original = measures(ascent.theta, drawn, weights)
            gaps.append(own - original)
    _tell_failures(model, n - len(gaps), n)
    (apparent,), excess = measures(theta, weights), np.mean(gaps, axis=0)
    table = pd.DataFrame(
        {"apparent": apparent, "optimism": excess, "corrected": apparent - excess}, _MEASURES
    )
    table.attrs = {"resamples": len(gaps), "failed": n - len(gaps)}
    return table


def _check(model: Model, n: int, seed: int | None) -> None:
    model.require("optimism()", "binary", "row by row", "rows", "memory", "errors")
    if not (isinstance(n, numbers.Integral) and n > 0):
        raise LrstatsError(f"n must be a positive whole number of resamples, not {brief(n)}.")
    if not (seed is None or (isinstance(seed, numbers.Integral) and seed >= 0)):
        raise LrstatsError(f"seed must be a whole number from 0 up, not {brief(seed)}.")
    if model.estimate.limit:
        raise LrstatsError(
            "The data are separated, so no resample has a finite fit. "
            + remedy(model.family, model.roles)
        )
    if len(model.roles.cluster) > 1:
        raise LrstatsError(
            "A bootstrap draws whole clusters of one kind. Fit with one cluster= column."
        )


def _tell_failures(model: Model, failed: int, n: int) -> None:
    message = (
        f"{failed:,} of {n:,} resamples could not be fitted, as they were separated or lacked a "
        f"level. {remedy(model.family, model.roles)}"
    )
    if failed == n:
        raise LrstatsError(message)
    if failed:
        warn(f"{message} They are left out, so the optimism may be understated.")


def _one_trial_a_row(batch: Batch) -> Batch:
    """Successes and failures as rows of their own, so that trials are what is drawn."""
    if batch.trials is None:
        return batch
    counts = np.append(batch.trials - batch.y, batch.y)
    y, rows = np.divmod(np.flatnonzero(counts), len(batch))
    split, counts = batch.take(rows), counts[counts > 0]
    copies = counts if split.counts is None else counts * split.counts
    return replace(
        split,
        y=y,
        trials=None,
        weights=split.weighted(counts),
        counts=copies,
        table=batch.table.take(rows),
    )


def _resampler(
    batches: list[Batch], roles: Roles, rng: np.random.Generator
) -> Callable[[], np.ndarray]:
    """Draws a multiplier for each row's weight: whole clusters if there are any, within strata."""
    strata = np.concatenate([stratum_keys(batch.table, roles) for batch in batches])
    if roles.cluster:
        units = np.concatenate([unit_keys(batch.table, roles) for batch in batches])
        _, first, unit_of = np.unique(units, return_index=True, return_inverse=True)
        strata, sizes = strata[first], np.ones(len(first))
    else:
        unit_of = np.arange(len(strata))
        sizes = np.concatenate([np.ones(len(b)) if b.counts is None else b.counts for b in batches])
    members = list(pd.Series(strata).groupby(strata).indices.values())

    # Drawing n of n units understates the variance by (n - 1)/n: by half, with two a stratum. Rao
    # and Wu draw one fewer, and scale up. Plain rows are many, and keep Harrell's usual draw.
    spared = int(bool(roles.cluster or roles.strata))

    def draw() -> np.ndarray:
        times = np.empty(len(sizes))
        for each in members:
            total = int(sizes[each].sum())
            count = max(total - spared, 1)
            if total == len(each):
                drawn = np.bincount(rng.integers(total, size=count), minlength=total)
            else:
                drawn = rng.multinomial(count, sizes[each] / total)
            times[each] = drawn * (total / count) / sizes[each]
        return times.take(unit_of)

    return draw
