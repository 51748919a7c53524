"""Brant's test: do binary fits at each cutpoint of an ordered outcome share their slopes?"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.linalg import block_diag

from lrstats import limits
from lrstats.engine.progress import track
from lrstats.errors import LrstatsError
from lrstats.families.base import Piece
from lrstats.families.binomial import Binomial
from lrstats.families.total import Total
from lrstats.inference.distributions import Test, table_of_tests, wald_result
from lrstats.inference.wald import is_collapsed, squared_distance
from lrstats.model import Model
from lrstats.numerics.chunks import row_chunks
from lrstats.numerics.linalg import dense, sandwich
from lrstats.numerics.matrix import Matrix
from lrstats.numerics.pairs import grams
from lrstats.sample.batch import Batch
from lrstats.variance.base import Uncertainty
from lrstats.variance.equations import Equations, Observations
from lrstats.variance.refits import Refits

_PAIR_CELLS = 1 << 20  # rows times pairs of cutpoints, at a time


def proportional_odds_test(model: Model) -> pd.DataFrame:
    """Of the equal slopes. With robust errors, the binary fits' covariance is of the same kind."""
    model.require("proportional_odds_test()", "ordered", "row by row", "rows", "errors")
    cuts, width = len(model.outcome.classes) - 1, len(model.basis.kept)
    unequal = [column for term in model.family.unequal_terms for column in term.columns]
    is_tested = ~np.isin(model.basis.kept, unequal)
    if cuts < 2:
        raise LrstatsError("Brant's test compares cutpoints, and two classes have only one.")
    if not is_tested.any():
        raise LrstatsError("Brant's test is of terms with equal slopes, and this model has none.")
    if (size := cuts * (width + 1)) > limits.COEFFICIENTS:
        raise LrstatsError(
            f"Brant's test would have {size:,} coefficients over all cutpoints; the limit is "
            f"{limits.COEFFICIENTS:,}. Merge classes or levels."
        )
    family = Binomial((0, 1), model.family.link)
    found = [_binary_fit(model, family, cut) for cut in track(range(cuts), "cutpoints")]
    thetas, breads = zip(*found, strict=True)
    fits, bread = _BinaryFits(family, np.array(thetas)), block_diag(*breads)
    if replicated := model.uncertainty.replicated:
        moves = [_moves(model, family, cut, *each) for cut, each in enumerate(found)]
        uncertainty = replicated._replace(moves=np.hstack(moves)).uncertainty()
    elif model.variance.is_robust:
        equations = Equations(fits.scores, bread, fits.curvature, fits.information)
        uncertainty = model.variance.estimate(Observations.of(model.sample), equations)
    else:
        uncertainty = Uncertainty(sandwich(bread, model.sample.sums.reduce(fits.expected)))

    def test(slopes: np.ndarray) -> Test:
        rows = np.kron(np.diff(np.eye(cuts), axis=0), np.pad(slopes, ((0, 0), (0, 1))))
        statistic = squared_distance(rows @ fits.thetas.ravel(), sandwich(rows, uncertainty.matrix))
        return wald_result(
            np.nan if is_collapsed(uncertainty, rows) else statistic, len(rows), uncertainty
        )

    tests = {"Omnibus": test(np.eye(width)[is_tested])}
    tested = model.basis.kept[is_tested]
    tests |= {model.design.names[c]: test(dense(model.basis.map[[c]])) for c in tested}
    return table_of_tests(tests)


def _at_cut(batch: Batch, cut: int) -> Batch:
    """As a binary model of P(Y <= cut), with the cutpoint as its last column."""
    width = batch.x.width + 1
    ones = Matrix.of(np.ones((1, len(batch)))).shifted(width - 1, width)
    offset = None if batch.offset is None else -batch.offset
    return replace(batch, x=batch.x.shifted(0, width) + ones, y=batch.y <= cut, offset=offset)


def _binary_fit(model: Model, family: Binomial, cut: int) -> tuple[np.ndarray, np.ndarray]:
    width, estimate = len(model.basis.kept), model.estimate
    columns, equations = model.family.columns(width), model.family.equation_of(width)
    slopes = np.flatnonzero((columns >= 0) & np.isin(equations, (-1, cut)))
    start = np.append(-estimate.theta[slopes], estimate.theta[columns < 0][cut])
    batches = model.sample.sums.map(lambda batch: _at_cut(batch, cut)).cached()
    total = Total(family, batches, np.append(estimate.scales[slopes], 1.0))
    if not (ascent := total.refit(start)):
        raise LrstatsError(
            f"The binary fit at {model.family.equation_names()[cut]} is separated, so Brant's "
            "test is undefined. Merge rare classes or levels."
        )
    return ascent.theta, ascent.factor.inverse()


def _moves(
    model: Model, family: Binomial, cut: int, theta: np.ndarray, bread: np.ndarray
) -> np.ndarray:
    """Of one binary fit, in each of a survey's replicates."""
    observations = Observations.of(model.sample.through(lambda batch: _at_cut(batch, cut)))
    return Refits(observations, Equations.of(family, theta, bread)).moves()


@dataclass(frozen=True, eq=False)
class _BinaryFits:
    """The binary fits' equations, side by side."""

    family: Binomial
    thetas: np.ndarray

    def scores(self, batch: Batch) -> Matrix:
        parts = self._parts(batch)
        residuals = [self.family.rows(part, part.eta(theta), 1).residual for part, theta in parts]
        return parts[0][0].x.kronecker(np.array(residuals))

    def curvature(self, batch: Batch) -> list[Piece]:
        pieces = (self.family.curvature(*each)[0] for each in self._parts(batch))
        size = self.thetas.size
        return [Piece(x.shifted(k * x.width, size), bend) for k, (x, bend) in enumerate(pieces)]

    def information(self, batch: Batch) -> np.ndarray:
        return block_diag(*(self.family.evaluate(*e, True).information for e in self._parts(batch)))

    def expected(self, batch: Batch) -> np.ndarray:
        """The scores' covariance under the model."""
        whole, link, (cuts, width) = _at_cut(batch, 0), self.family.link, self.thetas.shape
        blocks = np.zeros((cuts, cuts, width, width))
        low, high = np.triu_indices(cuts)
        sums = np.zeros((len(low), width, width))
        for rows in row_chunks(len(batch), len(low), _PAIR_CELLS):
            part = whole.take(rows)
            eta = part.eta(self.thetas)
            # Each is the density over the chance of that side of the cut.
            below = part.weighted(link.losses(eta.copy(), 1.0, 1).residual)
            above = -link.losses(eta, -1.0, 1).residual
            sums += grams(part.x, above[low] * below[high])
        blocks[low, high] = blocks[high, low] = sums
        return blocks.transpose(0, 2, 1, 3).reshape(self.thetas.size, -1)

    def _parts(self, batch: Batch) -> list[tuple[Batch, np.ndarray]]:
        return [(_at_cut(batch, cut), theta) for cut, theta in enumerate(self.thetas)]
