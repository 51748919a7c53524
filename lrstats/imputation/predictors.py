"""The model of one incomplete column given the other predictors, `z`. It offers the candidates."""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import ndtr, ndtri

from lrstats.families.binomial import Binomial
from lrstats.families.multinomial import Multinomial
from lrstats.imputation.regression import RIDGE, Regression
from lrstats.numerics.cholesky import Cholesky
from lrstats.numerics.matrix import Matrix
from lrstats.sample.batch import Batch

Offer = tuple[np.ndarray, np.ndarray | float]  # (candidates, rows): places, and their weights

_COMMON = 0.01  # a value with this share of the rows spans a stretch of the latent scale
_GRID = 4096  # steps of the latent scale, since looking one up is quicker than a search


@dataclass(frozen=True, eq=False)
class Categories:
    """A logistic or multinomial model. Every level is a candidate, so the draw is exact."""

    regression: Regression

    @classmethod
    def of(cls, z: np.ndarray, places: np.ndarray, levels: int) -> "Categories":
        family = (Binomial if levels == 2 else Multinomial)(tuple(range(levels)))
        return cls(Regression.of(family, z, places))

    def drawn(self, z: np.ndarray, places: np.ndarray, rng: np.random.Generator) -> "Categories":
        return Categories(self.regression.drawn(Batch(Matrix.of(z), places), rng))

    def offer(self, z: np.ndarray, held: np.ndarray, _: int, rng: np.random.Generator) -> Offer:
        """The first candidate is the value held."""
        family = self.regression.family
        levels = len(family.classes)
        places = (held + np.arange(levels)[:, None]) % levels
        chances = family.probabilities(family.eta(Matrix.of(z), self.regression.theta))
        return places, np.take_along_axis(chances, places, 0)


@dataclass(frozen=True, eq=False)
class Ranks:
    """Some rising function of the number is normal, with a linear mean and a variance of 1.

    The function is estimated too, so the number may be skewed, bounded, a count or mostly zero.
    """

    slopes: np.ndarray
    lowest: float = 0.0  # the grid's start, and its step
    step: float = 1.0
    places: np.ndarray = field(default_factory=lambda: np.zeros(1, np.intp))  # along the grid

    def drawn(self, z: np.ndarray, places: np.ndarray, rng: np.random.Generator) -> "Ranks":
        latent, cuts = _latent(np.dot(self.slopes, z), places, rng)
        width, rows = z.shape
        gram, moments = Cholesky.of(np.dot(z, z.T) + RIDGE * np.eye(width)), np.dot(z, latent)
        left = latent - np.dot(gram.solve(moments), z)
        spread = np.sqrt(np.dot(left, left) / rng.chisquare(rows - width))
        noise = np.tril(gram.lower) @ rng.standard_normal(width) / gram.scale
        cuts /= spread
        step = (cuts[-1] - cuts[0]) / (_GRID - 2)
        middles = cuts[0] + step * (np.arange(_GRID) - 0.5)
        slopes = gram.solve(moments / spread + noise)
        return Ranks(slopes, cuts[0] - step, step, np.searchsorted(cuts, middles))

    def offer(self, z: np.ndarray, held: np.ndarray, count: int, rng: np.random.Generator) -> Offer:
        """The value held comes first. With it among them, any number of draws is without bias."""
        latent = rng.standard_normal((count, len(held)))
        latent += np.dot(self.slopes, z) - self.lowest
        latent /= self.step
        return np.vstack([held, self.places.take(latent.astype(np.intp), mode="clip")]), 1.0


def _latent(
    means: np.ndarray, places: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's latent value, and the cuts between the column's values.

    A sample from the model is sorted, and dealt to the rows in the order of their values.
    """
    ladder = np.sort(means + rng.standard_normal(len(means)))
    counts = np.bincount(places)
    ends = counts.cumsum()
    cuts = (ladder[ends[:-1] - 1] + ladder[ends[:-1]]) / 2
    latent = ladder[ends - 1 - counts // 2][places]
    if (is_common := counts > max(_COMMON * len(places), 1)).any():
        rows = np.flatnonzero(is_common[places])
        edges = np.concatenate([[-np.inf], cuts, [np.inf]])
        low, high, mean = edges[places[rows]], edges[places[rows] + 1], means[rows]
        below, above = ndtr(low - mean), ndtr(high - mean)
        shares = (below + rng.random(len(rows)) * (above - below)).clip(1e-15, 1 - 1e-15)
        latent[rows] = (mean + ndtri(shares)).clip(low, high)
    return latent, cuts
