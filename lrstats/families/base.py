"""What a model must supply. Everything else in the package is written against this."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from lrstats.data.columns import Labels, Level
from lrstats.families.links import LOGIT, Link
from lrstats.formula.design import Design
from lrstats.formula.factors import Term
from lrstats.needs import FamilyNeed, Need
from lrstats.numerics.linalg import LinearMap
from lrstats.numerics.matrix import Matrix
from lrstats.numerics.objective import Evaluation
from lrstats.sample.batch import Batch
from lrstats.sample.outcome import ClassChoice, Totals

TIE = 1e-9  # a push along a direction of separation that is smaller than this is none

# Of intervals, from their variances as a function of theta's covariance.
HalfWidths = Callable[[Callable[[np.ndarray], np.ndarray]], np.ndarray]


class Change(NamedTuple):
    """The derivative, with respect to a variable, of the matrix and of eta."""

    x: Matrix
    eta: np.ndarray


class Piece(NamedTuple):
    """A part of the information, for one copy of each row: left' right, summed over the rows."""

    left: Matrix
    right: Matrix | np.ndarray  # an array holds multiples of `left`'s own rows


@dataclass(frozen=True)
class Family(ABC):
    """Stateless. `theta` has a parameter for each entry of `columns(x.width)`.

    Eta, the linear predictor, has the shape (equations, rows) and probabilities (classes, rows).
    """

    classes: tuple[Level, ...] = ()  # none until the data are seen
    link: Link = LOGIT

    kind: ClassVar[str]  # the public function's name
    title_form: ClassVar[str]  # with a place for the link's title
    traits: ClassVar[frozenset[FamilyNeed]]
    absorbs_intercept: ClassVar[bool] = False  # cutpoints or sets stand in for it
    has_one_prediction: ClassVar[bool] = False  # and not one for each class
    has_effects_by_class: ClassVar[bool] = False  # a set of coefficients for each but the first
    has_shares: ClassVar[bool] = False  # for its outcome, and not classes
    offset_sign: ClassVar[float] = 1.0
    refusals: ClassVar[Mapping[Need, str]] = {}  # what no estimator can offer with it, and why

    @staticmethod
    @abstractmethod
    def class_rule(
        name: str, labels: Labels, totals: Totals, choice: ClassChoice, /
    ) -> list[Level]:
        """The outcome's classes, in the model's order."""

    @property
    def title(self) -> str:
        return self.title_form.format(self.link.title).capitalize()

    @property
    def offers(self) -> frozenset[FamilyNeed]:
        traits: frozenset[FamilyNeed] = (
            self.traits if self.has_shares else self.traits | {"classes"}
        )
        return traits | {"odds"} if self.link.ratio else traits

    @property
    def keywords(self) -> dict[str, Any]:
        """Those that chose it, beside its kind and link."""
        return {}

    # Parameters

    @property
    def unequal_terms(self) -> tuple[Term, ...]:
        """Those with a slope in each equation, where the others have one for all."""
        return ()

    def check_terms(self, design: Design) -> None:  # noqa: B027
        """That the formula has the terms which its keywords name."""

    def for_columns(self, design: Design, kept: np.ndarray | None = None) -> "Family":
        """For matrices of these columns of the design: by default, all that it uses."""
        return self

    def column_order(self, design: Design) -> np.ndarray:
        """In which columns are made working ones: of two twins, the later is aliased."""
        return design.r_order

    def columns(self, width: int) -> np.ndarray:
        """For each parameter, the column that it multiplies; -1 for a cutpoint."""
        return np.arange(width)

    def equation_of(self, width: int) -> np.ndarray:
        """For each parameter, the one equation that it is in; -1 if it counts for them all."""
        return np.full(len(self.columns(width)), -1)

    def size(self, width: int) -> int:
        """The number of coefficients, for a design of this width."""
        return len(self.columns(width - self.absorbs_intercept))

    def names(self, columns: Sequence[str]) -> pd.Index:
        return pd.Index(columns, dtype=object)

    def reported(self, basis: LinearMap) -> LinearMap:
        """The map to the parameters that users see, from the same map for the columns."""
        return basis[1:] if self.absorbs_intercept else basis

    def start(self, width: int, shares: np.ndarray | None, offset: float) -> np.ndarray:
        """The null model, from the classes' shares (None with no intercept) and the mean offset."""
        theta = np.zeros((len(self.classes) - 1, width))
        if shares is not None:
            both = shares[1:] + shares[0]
            theta[:, 0] = self.link.link(shares[1:] / both, shares[0] / both) - offset
        return theta.ravel()

    def null_value(self, totals: np.ndarray, intercept: bool) -> float | None:
        """The null model's log-likelihood without offsets, if it has a closed form."""
        shares = totals if intercept else np.ones(len(totals))
        return float(totals @ np.log(shares / shares.sum()))

    # Fitting

    @abstractmethod
    def evaluate(self, batch: Batch, theta: np.ndarray, information: bool) -> Evaluation: ...

    def evaluate_compactly(self, batch: Batch, theta: np.ndarray, information: bool) -> Evaluation:
        """The same, for solvers, which can take a `Bordered` information. Others need an array."""
        return self.evaluate(batch, theta, information)

    @abstractmethod
    def scores(self, batch: Batch, theta: np.ndarray) -> Matrix:
        """The score of one copy of each row, without its weight."""

    @abstractmethod
    def curvature(self, batch: Batch, theta: np.ndarray) -> list[Piece]:
        """The information row by row, so that it can be summed within clusters."""

    @abstractmethod
    def comparisons(self, batch: Batch) -> Iterator[Matrix]:
        """Rows a for which the likelihood rises with a'theta. Separation is every a'd >= 0."""

    # Predicting

    def equations(self, x: Matrix) -> list[Matrix]:
        """For each linear predictor, its rows in terms of all the parameters."""
        return [x]

    def equation_names(self) -> list[Level]:
        return list(self.classes[1:])

    def eta(self, x: Matrix, theta: np.ndarray) -> np.ndarray:
        return x.dot(theta)[None]

    def at_limit(self, eta: np.ndarray, pushes: Iterable[np.ndarray]) -> np.ndarray:
        """What `probabilities` needs for the limit under separation. See `limit_of`."""
        return limit_of(eta, pushes)

    def probabilities(self, eta: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def slopes(self, eta: np.ndarray, change: Change) -> np.ndarray:
        """Of each class's probability in a variable: (classes, rows)."""
        raise NotImplementedError

    def predictions(self, eta: np.ndarray) -> np.ndarray:
        """The probabilities of the classes that are reported."""
        return self.probabilities(eta)[self.reported_classes]

    def intervals(self, x: Matrix, eta: np.ndarray, half_widths: HalfWidths) -> np.ndarray:
        """The predictions with their ends, in the order of `with_ends`."""
        raise NotImplementedError

    def sums(
        self, x: Matrix, eta: np.ndarray, weights: np.ndarray, change: Change | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each class's weighted sum of probabilities, or of their slopes, and its gradient."""
        raise NotImplementedError

    @property
    def reported_classes(self) -> slice:
        """The classes whose probabilities users want."""
        return slice(1, 2) if self.has_one_prediction else slice(None)


def with_ends(values: np.ndarray, halves: np.ndarray) -> np.ndarray:
    """Each row of `values`, then its lower and upper ends. What is at its limit has none."""
    found = np.empty((3 * len(values), values.shape[1]))
    if not (is_finite := np.isfinite(values)).all():
        halves = np.where(is_finite, halves, np.nan)
    found[::3] = values
    np.subtract(values, halves, out=found[1::3])
    np.add(values, halves, out=found[2::3])
    return found


def class_intervals(p: np.ndarray, halves: np.ndarray) -> np.ndarray:
    """From all the classes' probabilities and their half-widths, by way of their log-odds."""
    is_sure = p > 0.9  # 1 - p would round to 0 in the end, while the others' sum does not
    rest = np.where(is_sure, p.sum(axis=0, where=~is_sure), 1 - p)
    found = LOGIT.inverse(with_ends(np.log(p / rest), halves / (p * rest)))
    found[::3] = p
    return found


def ordered_intervals(p: np.ndarray, curves: list[Matrix], half_widths: HalfWidths) -> np.ndarray:
    """`curves` are the gradients of the cumulative probabilities."""
    none = Matrix([], curves[0].rows, curves[0].width)
    gradients = (b + a.scaled(-1.0) for a, b in itertools.pairwise([none, *curves, none]))
    return class_intervals(p, np.array([half_widths(each.quadratic) for each in gradients]))


def curve_sums(
    link: Link, x: Matrix, eta: np.ndarray, weights: np.ndarray, change: Change | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each equation, the weighted sum of p or of its slope, with two derivatives of that sum.

    The first is in an intercept, and the second in the coefficients of `x`.
    """
    steepness = link.density(eta) * weights
    if change is None:
        return link.inverse(eta) @ weights, steepness.sum(axis=1), x.tdot(steepness)
    slopes = steepness * change.eta
    bend = slopes * link.bend(eta)
    return slopes.sum(axis=1), bend.sum(axis=1), x.tdot(bend) + change.x.tdot(steepness)


def limit_of(values: np.ndarray, pushes: Iterable[np.ndarray]) -> np.ndarray:
    """Where values end as the parameters run off along any mix of the directions of separation.

    `pushes` has the values' change along each direction. If those disagree in sign, NaN.
    """
    up = down = np.zeros(values.shape, bool)
    for push in pushes:
        up, down = up | (push > TIE), down | (push < -TIE)
    return np.select([up & down | np.isnan(values), up, down], [np.nan, np.inf, -np.inf], values)
