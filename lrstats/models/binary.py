"""The binomial likelihood: one event or none for each row, or successes in trials."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from lrstats.matrix import Matrix
from lrstats.models.base import Change, Evaluation, Likelihood
from lrstats.models.logistic import curve_sums, losses
from lrstats.sample.batch import Batch
from lrstats.sample.outcome import two_classes


class RowTerms(NamedTuple):
    """For one copy of each row: minus its log-likelihood, and two derivatives in the log-odds."""

    loss: np.ndarray
    residual: np.ndarray  # observed less expected successes
    variance: np.ndarray


class Binary(Likelihood):
    title = "Logistic regression"
    class_rule = staticmethod(two_classes)
    keywords = frozenset({"event", "trials", "firth"})
    traits = frozenset({"binary", "odds", "probabilities"})
    has_one_prediction = True

    def rows(self, batch: Batch, theta: np.ndarray, curvature: bool = True) -> RowTerms:
        return row_terms(batch, batch.log_odds(theta), curvature)

    def evaluate(self, batch: Batch, theta: np.ndarray, information: bool) -> Evaluation:
        loss, residual, variance = self.rows(batch, theta, information)
        return Evaluation(
            -batch.total(loss),
            batch.x.tdot(batch.weighted(residual)),
            batch.x.gram(batch.weighted(variance)) if information else None,
        )

    def scores(self, batch: Batch, theta: np.ndarray) -> Matrix:
        return batch.x.scaled(self.rows(batch, theta, curvature=False).residual)

    def comparisons(self, batch: Batch) -> Iterator[Matrix]:
        if batch.trials is None:
            yield batch.x.scaled(batch.sign)
        else:
            yield batch.x.take(np.flatnonzero(batch.y > 0))
            yield batch.x.take(np.flatnonzero(batch.y < batch.trials)).scaled(-1.0)

    def probabilities(self, log_odds: np.ndarray) -> np.ndarray:
        return np.asarray(expit(np.vstack([-log_odds, log_odds])))

    def class_log_odds(
        self, x: Matrix, log_odds: np.ndarray, covariance: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        return log_odds, np.sqrt(x.quadratic(covariance))[None]

    def sums(
        self, x: Matrix, log_odds: np.ndarray, weights: np.ndarray, change: Change | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        (event,), _, gradient = curve_sums(x, log_odds, weights, change)
        other = -event if change else weights.sum() - event
        return np.array([other, event]), np.vstack([-gradient, gradient])


def row_terms(batch: Batch, log_odds: np.ndarray, curvature: bool = True) -> RowTerms:
    """`log_odds` is overwritten."""
    if batch.trials is None:
        loss, against, variance = losses(np.multiply(log_odds, batch.sign, out=log_odds), curvature)
        return RowTerms(loss, np.multiply(against, batch.sign, out=against), variance)
    failures = batch.trials - batch.y
    loss_of_failure, p, _ = losses(-log_odds, curvature=False)
    loss_of_success, q, _ = losses(log_odds, curvature=False)
    loss = batch.y * loss_of_success + failures * loss_of_failure
    return RowTerms(loss, batch.y * q - failures * p, batch.trials * p * q)
