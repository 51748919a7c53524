"""Brant's test: do binary fits at each cutpoint of an ordered outcome share their slopes?"""

import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit

from lrstats import limits
from lrstats.engine.progress import track
from lrstats.errors import LrstatsError
from lrstats.families.binomial import Binomial
from lrstats.families.total import Total
from lrstats.inference.distributions import Test, chi_square_test, table_of_tests
from lrstats.inference.wald import squared_distance
from lrstats.model import Model
from lrstats.numerics.linalg import dense
from lrstats.numerics.matrix import Matrix
from lrstats.sample.batch import Batch
from lrstats.variance.sandwich import Scores, between_units, corrected


def proportional_odds_test(model: Model) -> pd.DataFrame:
    """With robust errors, the binary fits' joint covariance is the sandwich of the same kind."""
    model.require("proportional_odds_test()", "ordered", "row by row", "rows", "errors")
    cuts, width = len(model.outcome.classes) - 1, len(model.basis.kept)
    if cuts < 2 or not width or cuts * (width + 1) > limits.COEFFICIENTS:
        raise LrstatsError(
            "Brant's test needs a predictor and at least three classes, and at most "
            f"{limits.COEFFICIENTS:,} coefficients over all cutpoints."
        )
    fits = [_binary_fit(model, cut) for cut in track(range(cuts), "cutpoints")]
    thetas, breads = np.array([theta for theta, _ in fits]), np.array([bread for _, bread in fits])
    meat = _meat(model, thetas).reshape(cuts, width + 1, cuts, width + 1).transpose(0, 2, 1, 3)
    slopes = breads[:, :width]
    joint = slopes[:, None] @ meat @ slopes.transpose(0, 2, 1)  # (cut, cut, slope, slope)
    gaps, variance = np.diff(thetas[:, :width], axis=0), np.diff(np.diff(joint, axis=0), axis=1)

    def test(rows: np.ndarray) -> Test:
        gap = (gaps @ rows.T).ravel()
        covariance = (rows @ variance @ rows.T).transpose(0, 2, 1, 3).reshape(len(gap), -1)
        statistic = squared_distance(gap, covariance)
        return chi_square_test(statistic, len(gap), model.uncertainty.df)

    rows = {"Omnibus": test(np.eye(width))}
    rows |= {model.design.names[c]: test(dense(model.basis.map[[c]])) for c in model.basis.kept}
    return table_of_tests(rows)


def _with_intercept(x: Matrix) -> Matrix:
    return x.shifted(0, x.width + 1) + Matrix.of(np.ones((1, x.rows))).shifted(x.width, x.width + 1)


def _binary_fit(model: Model, cut: int) -> tuple[np.ndarray, np.ndarray]:
    width, theta = len(model.basis.kept), model.estimate.theta
    batches = model.sample.sums.map(
        lambda b: replace(b, x=_with_intercept(b.x), y=b.y > cut)
    ).cached()
    total = Total(Binomial((0, 1)), batches, np.append(model.estimate.scales[:width], 1.0))
    if not (ascent := total.refit(np.append(theta[:width], -theta[width + cut]))):
        raise LrstatsError(
            f"The binary fit at {model.family.equation_names()[cut]} is separated, so Brant's "
            "test is undefined. Merge rare classes or levels."
        )
    return ascent.theta, ascent.factor.inverse()


def _meat(model: Model, thetas: np.ndarray) -> np.ndarray:
    """The joint covariance of the binary fits' scores."""
    sample, cuts = model.sample, np.arange(len(thetas))[:, None]

    def scores(batch: Batch) -> Matrix:
        x = _with_intercept(batch.x)
        return x.kronecker((batch.y > cuts) - expit(replace(batch, x=x).eta(thetas)))

    def expected(batch: Batch) -> np.ndarray:
        x = _with_intercept(batch.x)
        p = expit(replace(batch, x=x).eta(thetas))
        blocks = np.empty((len(p), x.width, len(p), x.width))
        for low, high in itertools.combinations_with_replacement(range(len(p)), 2):
            blocks[low, :, high] = blocks[high, :, low] = x.gram(
                batch.weighted(p[high] * (1 - p[low]))
            )
        return blocks

    if model.has("likelihood"):
        return sample.sums.reduce(expected)
    observed = Scores(scores, thetas.size)
    if design := between_units(sample.batches, model.roles, sample.survey, observed):
        return design.matrix
    meat = sample.batches.reduce(observed.products)
    return corrected(
        meat,
        sample.tally.nobs,
        thetas.shape[1],
        model.roles,
        getattr(model.variance, "cov_type", ""),
    )
