"""Firth's penalty: half the log-determinant of the information (Jeffreys' prior)."""

from dataclasses import dataclass

import numpy as np

from lrstats.fitting.objective import Total
from lrstats.linalg import Cholesky
from lrstats.models.base import Evaluation
from lrstats.models.logistic import density
from lrstats.sample.batch import Batch


@dataclass(frozen=True, eq=False)
class Firth(Total):
    """Its information leaves out the penalty's curvature, which the solver's corrections learn."""

    information_is_exact = False

    def __call__(self, theta: np.ndarray, information: bool) -> Evaluation:
        value, score, fisher = super().__call__(theta, True)
        factor = Cholesky.of(fisher)
        if not factor.pivot:
            return Evaluation(-np.inf, score, fisher)
        inverse = factor.inverse()

        def pull(batch: Batch) -> np.ndarray:
            """The penalty's gradient: X' leverage (1/2 - p)."""
            log_odds = batch.log_odds(theta)
            leverage = batch.weighted(density(log_odds) * batch.x.quadratic(inverse))
            if batch.trials is not None:
                leverage *= batch.trials
            return batch.x.tdot(leverage * np.tanh(log_odds / -2)) / 2

        return Evaluation(
            value + factor.log_determinant() / 2, score + self.batches.reduce(pull), fisher
        )
