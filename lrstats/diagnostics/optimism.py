"""Harrell's bootstrap estimate of how much better a model looks on its own rows than on others."""

import itertools
import numbers
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from lrstats.diagnostics.auc import areas
from lrstats.diagnostics.calibration_fits import Calibration
from lrstats.diagnostics.ranking import TIED
from lrstats.diagnostics.refits import learns_only_coefficients
from lrstats.diagnostics.resamples import Resamples
from lrstats.diagnostics.scored import Scored
from lrstats.effects.predictor import Predictor
from lrstats.engine.progress import track
from lrstats.engine.threads import in_order
from lrstats.errors import LrstatsError, warn
from lrstats.estimators.likelihood.culprits import remedy
from lrstats.families.links import LOGIT
from lrstats.families.stacked import Stacked
from lrstats.inference.arguments import brief
from lrstats.model import Model
from lrstats.numerics.cholesky import Cholesky
from lrstats.numerics.chunks import CACHED_CELLS
from lrstats.sample.folds import generator
from lrstats.sample.replicates import refuse_resampling

_MEASURES = ["auc", "brier", "calibration_slope"]
_LAST_STEP = 0.01  # in log-odds. It leaves an error of its square, far below the bootstrap's noise.
_MOST_STACKED_COLUMNS = 40


class _Resample(NamedTuple):
    gaps: np.ndarray | None  # each measure on its own rows, less that on the original ones
    trouble: str = ""  # why it has none
    lacks_rows: bool = False  # whether some original rows could not be predicted


_UNFITTED = _Resample(None, "they were separated or lacked a level")


def optimism(model: Model, n: int = 200, seed: int | None = None) -> pd.DataFrame:
    _check(model, n)
    resamples = Resamples(model, generator(seed))
    log_odds = _log_odds(model, resamples, model.estimate.theta)
    refit = _reweighted if learns_only_coefficients(model) else _relearned
    found = list(track(refit(model, resamples, n), "resamples", n))
    _tell_troubles(model, found)
    gaps = pd.DataFrame([each.gaps for each in found if each.gaps is not None])
    excess = gaps.mean().to_numpy()  # a fit that keeps no term has no slope, and is passed over
    weights = resamples.weights[None]
    apparent = _measures(log_odds[None], resamples.y, [weights], 1e-7)[0, :, 0]
    table = pd.DataFrame(
        {"apparent": apparent, "optimism": excess, "corrected": apparent - excess}, _MEASURES
    )
    table.attrs = {"resamples": len(gaps), "failed": n - len(gaps)}
    return table


def _reweighted(model: Model, resamples: Resamples, n: int) -> Iterator[_Resample]:
    """A resample is a set of weights on the rows, so no rows are copied."""
    theta, y, guess = model.estimate.theta, resamples.y, Cholesky.of(model.information)
    start, together, stacked = (
        _log_odds(model, resamples, theta),
        max(CACHED_CELLS // len(y), 1),
        None,
    )
    is_logistic = model.has("odds") and model.has("plain maximum")
    if is_logistic and together > 1 and 0 < len(theta) <= _MOST_STACKED_COLUMNS:
        stacked = Stacked.of(np.hstack([batch.x.toarray() for batch in resamples.batches]), y)

    def judge(weights: np.ndarray) -> list[_Resample]:
        log_odds, is_fitted = np.empty(weights.shape), np.zeros(len(weights), bool)
        if stacked:
            log_odds, _, _, is_fitted = stacked.fit(start[None], weights, None, _LAST_STEP)
        for k in np.flatnonzero(~is_fitted):
            objective = model.objective.on(resamples.weighted(weights[k]))
            if ascent := objective.refit(theta, guess, 1e-5):
                log_odds[k], is_fitted[k] = _log_odds(model, resamples, ascent.theta), True
        gaps = _gaps(log_odds[is_fitted], y, weights[is_fitted], resamples.weights)
        return [*map(_Resample, gaps), *[_UNFITTED] * int((~is_fitted).sum())]

    sizes = (min(together, n - done) for done in range(0, n, together))
    draws = (resamples.weights_of(np.array([resamples.draw() for _ in range(k)])) for k in sizes)
    return itertools.chain.from_iterable(in_order(judge, draws))


def _relearned(model: Model, resamples: Resamples, n: int) -> Iterator[_Resample]:
    for _ in range(n):
        times = resamples.draw()
        try:
            refit = resamples.refit(times)
        except LrstatsError as error:
            yield _Resample(None, f'"{str(error).split(". ")[0]}"')
            continue
        if refit.estimate.limit or not refit.estimate.converged:
            yield _UNFITTED
            continue
        log_odds = _predicted(refit, resamples)
        known = ~np.isnan(log_odds)
        drawn, original = resamples.weights_of(times)[known], resamples.weights[known]
        (gaps,) = _gaps(log_odds[None, known], resamples.y[known], drawn[None], original)
        yield _Resample(gaps, lacks_rows=not known.all())


def _log_odds(model: Model, resamples: Resamples, theta: np.ndarray) -> np.ndarray:
    eta = np.concatenate([batch.eta(theta) for batch in resamples.batches])
    return model.family.link.log_odds(eta)


def _predicted(refit: Model, resamples: Resamples) -> np.ndarray:
    """The original entries' log-odds. NaN for a level that the resample lacked."""
    predictor, found = Predictor.of(refit), []
    for batch in resamples.batches:
        rows, eta = predictor.rows(batch.table, True), np.full(len(batch), np.nan)
        eta[slice(None) if rows.kept is None else rows.kept] = predictor.eta(rows)[0]
        found.append(eta)
    return refit.family.link.log_odds(np.concatenate(found))


def _gaps(
    log_odds: np.ndarray, y: np.ndarray, drawn: np.ndarray, original: np.ndarray
) -> Iterable[np.ndarray]:
    if not len(log_odds):
        return []
    own, other = _measures(log_odds, y, [drawn, original[None]], _LAST_STEP)
    return (own - other).T


def _measures(
    log_odds: np.ndarray, y: np.ndarray, weightings: list[np.ndarray], tol: float
) -> np.ndarray:
    """(weightings, measures, fits), of log-odds that are (fits, entries)."""
    squares = (LOGIT.inverse(log_odds) - y) ** 2
    briers = [np.vecdot(squares, weights) / weights.sum(axis=1) for weights in weightings]
    centred = log_odds - log_odds.mean(axis=1, keepdims=True)
    spread = np.sqrt(np.vecdot(centred, centred) / len(y))
    own = (centred / np.maximum(spread, TIED)[:, None])[:, None]
    stacked, slopes = Stacked(np.ones((1, len(y))), y.astype(float)), []
    for weights in weightings:
        fits = stacked.fit(log_odds, weights, own, tol)
        slopes.append(1 + fits.own[:, 0] / spread)
        for k in np.flatnonzero(~fits.is_sure):
            each = np.broadcast_to(weights, log_odds.shape)[k]
            rows = Scored(log_odds[None, k], y, each, each).take(np.flatnonzero(each))
            slopes[-1][k] = Calibration(rows).slope(0.05)[0]
    return np.stack([areas(log_odds, y, weightings), briers, slopes], axis=1)


def _check(model: Model, n: int) -> None:
    model.require("optimism()", "binary", "predictions", "residuals", "rows", "memory")
    if not model.estimate.converged:
        model.require("optimism()", "errors")
    if not (isinstance(n, numbers.Integral) and n > 0):
        raise LrstatsError(f"n must be a positive whole number of resamples, not {brief(n)}.")
    if model.estimate.limit:
        raise LrstatsError(
            "The data are separated, so no resample has a finite fit. "
            + remedy(model.family, model.roles)
        )
    refuse_resampling(model.roles, "optimism()")
    if len(model.roles.cluster) > 1:
        raise LrstatsError(
            "The bootstrap resamples whole clusters, which cannot be done with two cluster= "
            "columns. Fit with one cluster= column."
        )


def _tell_troubles(model: Model, found: list[_Resample]) -> None:
    if troubles := [each.trouble for each in found if each.trouble]:
        message = (
            f"{len(troubles):,} of {len(found):,} resamples could not be fitted, as "
            f"{max(troubles, key=troubles.count)}. {remedy(model.family, model.roles)}"
        )
        if len(troubles) == len(found):
            raise LrstatsError(message)
        warn(f"{message} They are left out, so the optimism may be understated.")
    if lacking := sum(each.lacks_rows for each in found):
        warn(
            f"{lacking:,} of {len(found):,} resamples lacked a level, so each was judged without "
            "that level's rows. Merge rare levels."
        )
