"""Residuals and influence by row. With frequency weights, each is that of one copy of the row."""

from dataclasses import replace
from typing import get_args

import numpy as np
import pandas as pd
from scipy.special import xlogy

from lrstats.errors import check_choice
from lrstats.families.binomial import Binomial, as_binomial
from lrstats.families.links import LOGIT
from lrstats.literals import ResidualKind
from lrstats.model import Model
from lrstats.numerics.cholesky import inverse_within
from lrstats.sample.batch import Batch

KINDS = get_args(ResidualKind)


def residuals(model: Model, kind: str = "deviance") -> pd.Series:
    check_choice("kind", kind, KINDS)
    model.require("residuals()", "binomial", "residuals", "rows")
    family, theta = as_binomial(model.family), model.estimate.point
    values, index = model.sample.by_row(
        lambda batch: _residuals(family, batch, theta)[KINDS.index(kind)]
    )
    return pd.Series(values, index, name=kind)


def binned_residuals(model: Model, kind: str) -> pd.DataFrame:
    """For 0/1 outcomes, in bins of risk: the mean residual, and its `centre` and `spread` if the
    model is right and the rows are independent. A deviance residual's centre is not 0.
    """
    family, theta, place = as_binomial(model.family), model.estimate.point, KINDS.index(kind)

    def moments(batch: Batch) -> np.ndarray:
        ones, p = np.ones(len(batch)), family.link.inverse(batch.eta(theta))
        no, yes = (_residuals(family, replace(batch, y=y * ones), theta)[place] for y in (0, 1))
        centre, variance = np.nan_to_num([p * yes + (1 - p) * no, p * (1 - p) * (yes - no) ** 2])
        counts = ones if batch.counts is None else batch.counts
        return np.array([counts, p, np.where(batch.y, yes, no), centre, variance])

    values = np.hstack(model.sample.batches.collect(moments))
    counts, risks = values[:2]
    _, distinct = np.unique(risks, return_inverse=True)  # equal risks stay together
    sizes = np.bincount(distinct, counts)
    bins = np.floor((np.cumsum(sizes) - sizes) / counts.sum() * min(counts.sum() ** 0.5, 40))
    codes = np.unique(bins, return_inverse=True)[1][distinct]
    n = np.bincount(codes, counts)
    risk, mean, centre, variance = (np.bincount(codes, counts * each) / n for each in values[1:])
    return pd.DataFrame(
        {"risk": risk, "mean": mean, "centre": centre, "spread": (variance / n) ** 0.5}
    )


def influence(model: Model) -> pd.DataFrame:
    model.require("influence()", "binomial", "row by row", "rows", "errors")
    family, theta, bread = as_binomial(model.family), model.estimate.point, model.estimate.bread
    if family.link != LOGIT:  # as in R, a row's leverage must not depend on its outcome
        expected = model.sample.batches.reduce(
            lambda batch: batch.x.gram(batch.weighted(family.expected_curvature(batch, theta)))
        )
        bread = inverse_within(expected, model.estimate.free)

    def measures(batch: Batch) -> np.ndarray:
        (deviance, pearson, _), sampling = _residuals(family, batch, theta), batch.per_copy()
        hat = batch.x.quadratic(bread) * family.expected_curvature(batch, theta)
        hat = hat if sampling is None else hat * sampling
        room = np.where(hat < 1 - 1e-9, 1 - hat, np.nan)
        cook = (pearson / room) ** 2 * hat / len(theta)
        return np.array([hat, cook, deviance / np.sqrt(room), pearson / np.sqrt(room)])

    values, index = model.sample.by_row(measures)
    return pd.DataFrame(
        values.T, index, ["leverage", "cooks_distance", "std_deviance", "std_pearson"]
    )


def _residuals(
    family: Binomial, batch: Batch, theta: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    eta = batch.eta(theta)
    (residual, variance), loss = family.pearson(batch, eta), family.rows(batch, eta, 1).loss
    response, sampling = residual, batch.per_copy()
    if batch.trials is not None:
        yes, no = batch.y, batch.trials - batch.y
        loss = np.maximum(loss + xlogy(yes, yes / batch.trials) + xlogy(no, no / batch.trials), 0)
        response = residual / batch.trials
    root = 1.0 if sampling is None else np.sqrt(sampling)
    pearson = np.where(residual == 0, 0.0, residual / np.sqrt(variance))
    return root * np.copysign(np.sqrt(2 * loss), residual), root * pearson, response
