"""The binomial likelihood: one event or none for each row, or successes in trials."""

from collections.abc import Iterator

import numpy as np

from lrstats.families.base import Change, Family, HalfWidths, Piece, curve_sums, with_ends
from lrstats.families.links import LOGIT, RowTerms
from lrstats.numerics.bordered import compact_gram
from lrstats.numerics.matrix import Matrix
from lrstats.numerics.objective import Evaluation
from lrstats.sample.batch import Batch
from lrstats.sample.outcome import two_classes


class Binomial(Family):
    kind, title_form = "logit", "{} regression"
    class_rule = staticmethod(two_classes)
    traits = frozenset({"binary", "binomial", "probabilities"})
    has_one_prediction = True

    def rows(self, batch: Batch, eta: np.ndarray, order: int = 2) -> RowTerms:
        """`eta` is overwritten."""
        if batch.trials is None:
            return self.link.losses(eta, batch.sign, order)
        success, failure = (
            self.link.losses(eta.copy(), 1.0, order),
            self.link.losses(eta, -1.0, order),
        )
        pairs = zip(success[: order + 1], failure, strict=False)
        return RowTerms(*(batch.y * yes + (batch.trials - batch.y) * no for yes, no in pairs))

    def evaluate(self, batch: Batch, theta: np.ndarray, information: bool) -> Evaluation:
        value, score, matrix = self.evaluate_compactly(batch, theta, information)
        return Evaluation(value, score, np.asarray(matrix) if information else None)

    def evaluate_compactly(self, batch: Batch, theta: np.ndarray, information: bool) -> Evaluation:
        terms = self.summed(batch, batch.eta(theta), 2 if information else 1)
        return Evaluation(
            -batch.total(terms.loss),
            batch.x.tdot(batch.weighted(terms.residual)),
            compact_gram(batch.x, batch.weighted(terms.curvature)) if information else None,
        )

    def scores(self, batch: Batch, theta: np.ndarray) -> Matrix:
        return batch.x.scaled(self._derivatives(batch, theta, 1).residual)

    def curvature(self, batch: Batch, theta: np.ndarray) -> list[Piece]:
        return [Piece(batch.x, self._derivatives(batch, theta, 2).curvature)]

    def _derivatives(self, batch: Batch, theta: np.ndarray, order: int) -> RowTerms:
        """The losses are not wanted, so weights need not make them dear."""
        if batch.trials is None:
            return self.link.summed(batch.eta(theta), batch.sign, order)
        return self.rows(batch, batch.eta(theta), order)

    def summed(self, batch: Batch, eta: np.ndarray, order: int) -> RowTerms:
        """As `rows`, but with only the total of the losses right."""
        if batch.trials is None and batch.weights is None:
            return self.link.summed(eta, batch.sign, order)
        return self.rows(batch, eta, order)

    def residuals(self, batch: Batch, eta: np.ndarray) -> np.ndarray:
        """Those of `rows` alone, for any number of fits: (fits, rows). `eta` is overwritten."""
        if self.link != LOGIT:
            return self.rows(batch, eta, 1).residual
        total = np.add(np.exp(np.negative(eta, out=eta), out=eta), 1, out=eta)
        expected = np.divide(1.0 if batch.trials is None else batch.trials, total, out=eta)
        return np.subtract(batch.y.astype(float), expected, out=eta)

    def expected_curvature(self, batch: Batch, theta: np.ndarray) -> np.ndarray:
        """For one copy of each row, whatever its outcome. For the logit it is the observed one."""
        eta, trials = batch.eta(theta), 1 if batch.trials is None else batch.trials
        yes, no = self.link.losses(eta.copy(), 1.0, 1), self.link.losses(eta, -1.0, 1)
        return np.asarray(-trials * yes.residual * no.residual)

    def pearson(self, batch: Batch, eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Observed less expected successes, and their variance."""
        p, q = self.link.inverse(eta), self.link.complement(eta)
        trials = 1 if batch.trials is None else batch.trials
        return batch.y * q - (trials - batch.y) * p, trials * p * q

    def comparisons(self, batch: Batch) -> Iterator[Matrix]:
        if batch.trials is None:
            yield batch.x.scaled(batch.sign)
        else:
            yield batch.x.take(np.flatnonzero(batch.y > 0))
            yield batch.x.take(np.flatnonzero(batch.y < batch.trials)).scaled(-1.0)

    def probabilities(self, eta: np.ndarray) -> np.ndarray:
        return np.vstack([self.link.complement(eta), self.link.inverse(eta)])

    def slopes(self, eta: np.ndarray, change: Change) -> np.ndarray:
        return self.link.density(eta) * change.eta * [[-1], [1]]

    def predictions(self, eta: np.ndarray) -> np.ndarray:
        return self.link.inverse(eta)

    def intervals(self, x: Matrix, eta: np.ndarray, half_widths: HalfWidths) -> np.ndarray:
        return self.link.inverse(with_ends(eta, half_widths(x.quadratic)))

    def sums(
        self, x: Matrix, eta: np.ndarray, weights: np.ndarray, change: Change | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        (event,), _, gradient = curve_sums(self.link, x, eta, weights, change)
        other = -event if change else weights.sum() - event
        return np.array([other, event]), np.vstack([-gradient, gradient])


def as_binomial(family: Family) -> Binomial:
    """For code that has required "binary" or "binomial"."""
    assert isinstance(family, Binomial)
    return family
