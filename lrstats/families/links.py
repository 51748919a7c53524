"""The curves that turn a linear predictor, eta, into a probability: right in both far tails."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from scipy import special

from lrstats.numerics.logs import log_of_product

_UNASKED = np.empty(0)
OVERFLOW = 700.0  # the exponential of much more is infinite
_MANY = 1000  # rows, from which a logarithm costs more than a call
_FOLD = 16


class RowTerms(NamedTuple):
    """For one copy of each row: minus its log-likelihood, and derivatives in eta."""

    loss: np.ndarray
    residual: np.ndarray  # of the log-likelihood; for the logit, observed less expected
    curvature: np.ndarray = _UNASKED  # the loss's second derivative, at order 2


@dataclass(frozen=True)
class Link(ABC):
    name: ClassVar[str]
    title: ClassVar[str]  # completes "... regression"
    scale: ClassVar[str]  # what eta is called
    ratio: ClassVar[str | None] = None  # what exp(coefficient) is called, if we report it
    is_symmetric: ClassVar[bool] = True  # so swapping the classes only changes signs
    variance: ClassVar[float]  # of the latent error whose distribution the curve is

    @abstractmethod
    def link(self, p: np.ndarray, q: np.ndarray) -> np.ndarray:
        """Eta, from the probability and its complement."""

    @abstractmethod
    def inverse(self, eta: np.ndarray) -> np.ndarray:
        """The probability."""

    @abstractmethod
    def density(self, eta: np.ndarray) -> np.ndarray:
        """The probability's slope."""

    @abstractmethod
    def bend(self, eta: np.ndarray) -> np.ndarray:
        """The slope of the density's logarithm. It is finite everywhere."""

    @abstractmethod
    def bend_slopes(self, eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The bend's first two derivatives, from which the losses' third and fourth follow."""

    @abstractmethod
    def losses(self, eta: np.ndarray, sign: np.ndarray | float, order: int) -> RowTerms:
        """Of an event where `sign` is 1, and of none where it is -1. `eta` is overwritten."""

    def summed(self, eta: np.ndarray, sign: np.ndarray, order: int) -> RowTerms:
        """As `losses`, where only their total is wanted: `loss` may hold fewer numbers."""
        return self.losses(eta, sign, order)

    def complement(self, eta: np.ndarray) -> np.ndarray:
        """One less the probability, with its digits when that is near 1."""
        return self.inverse(-eta)

    def log_odds(self, eta: np.ndarray) -> np.ndarray:
        found = self.losses(eta.copy(), -1.0, 1).loss - self.losses(eta.copy(), 1.0, 1).loss
        return np.where(np.isfinite(eta), found, eta)


class Logit(Link):
    name, title, scale, ratio = "logit", "logistic", "log-odds", "odds ratio"
    variance = np.pi**2 / 3

    def link(self, p: np.ndarray, q: np.ndarray) -> np.ndarray:
        return np.log(p / q)

    def inverse(self, eta: np.ndarray) -> np.ndarray:
        odds = np.asarray(np.negative(eta, dtype=float))
        with np.errstate(over="ignore"):  # SciPy's expit takes half as long again
            np.exp(odds, out=odds)
        return np.divide(1, np.add(odds, 1, out=odds), out=odds)

    def density(self, eta: np.ndarray) -> np.ndarray:
        odds = np.exp(-np.abs(eta))
        return odds / (1 + odds) ** 2

    def bend(self, eta: np.ndarray) -> np.ndarray:
        return np.tanh(eta / -2)

    def bend_slopes(self, eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        slope = -2 * self.density(eta)
        return slope, slope * self.bend(eta)

    def log_odds(self, eta: np.ndarray) -> np.ndarray:
        return eta

    def losses(self, eta: np.ndarray, sign: np.ndarray | float, order: int) -> RowTerms:
        loss, against, curvature = self.of_margins(np.multiply(eta, sign, out=eta), order)
        return RowTerms(loss, np.multiply(against, sign, out=against), curvature)

    def summed(self, eta: np.ndarray, sign: np.ndarray, order: int) -> RowTerms:
        loss, against, curvature = self.of_margins(np.multiply(eta, sign, out=eta), order, True)
        return RowTerms(loss, np.multiply(against, sign, out=against), curvature)

    def of_margins(self, margin: np.ndarray, order: int, is_summed: bool = False) -> RowTerms:
        """For the log-odds of what happened, which are overwritten.

        All comes from the odds against, so no probability is ever subtracted from 1 or logged.
        """
        lowest, beyond = margin.min(initial=0), None
        if lowest < -OVERFLOW:  # from here on the loss is a straight line
            beyond = np.maximum(-OVERFLOW - margin, 0)
            np.maximum(margin, -OVERFLOW, out=margin)
        odds = np.exp(np.negative(margin, out=margin), out=margin)
        terms = self.of_odds(odds, order, -lowest if is_summed else np.inf)
        return terms if beyond is None else terms._replace(loss=terms.loss + beyond)

    def of_odds(self, odds: np.ndarray, order: int, reach: float = np.inf) -> RowTerms:
        """For the odds against what happened, which are overwritten.

        If only the losses' total is wanted, `reach` is a bound on the odds' logarithms.
        """
        total = odds + 1
        if odds.size < _MANY:
            loss = np.log1p(odds)
        elif reach * _FOLD < OVERFLOW:  # one logarithm serves several rows
            loss = log_of_product(total.T, _FOLD)[..., None]
        else:  # log1p, in half of its time
            loss = np.log(total) + (odds - (total - 1)) / total
        against = np.divide(odds, total, out=odds)
        if order < 2:
            return RowTerms(loss, against)
        return RowTerms(loss, against, np.divide(against, total, out=total))


class Probit(Link):
    name, title, scale = "probit", "probit", "probit"
    variance = 1.0

    def link(self, p: np.ndarray, q: np.ndarray) -> np.ndarray:
        return np.where(p < q, 1, -1) * special.ndtri(np.minimum(p, q))

    def inverse(self, eta: np.ndarray) -> np.ndarray:
        return special.ndtr(eta)

    def density(self, eta: np.ndarray) -> np.ndarray:
        return np.exp(eta * eta / -2) / np.sqrt(2 * np.pi)

    def bend(self, eta: np.ndarray) -> np.ndarray:
        return -np.clip(eta, -OVERFLOW, OVERFLOW)

    def bend_slopes(self, eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.full_like(eta, -1.0), np.zeros_like(eta)

    def losses(self, eta: np.ndarray, sign: np.ndarray | float, order: int) -> RowTerms:
        margin = np.multiply(eta, sign, out=eta)
        p = self.inverse(margin)
        loss, mills = -np.log(p), self.density(margin) / p
        if (far := p < 1e-200).any():  # the two would underflow together
            loss[far] = -special.log_ndtr(margin[far])
            mills[far] = np.sqrt(2 / np.pi) / special.erfcx(margin[far] / -np.sqrt(2))
        return RowTerms(loss, mills * sign, mills * (mills + margin) if order > 1 else _UNASKED)


class Cloglog(Link):
    name, title, scale = "cloglog", "complementary log-log", "complementary log-log"
    is_symmetric, variance = False, np.pi**2 / 6

    def link(self, p: np.ndarray, q: np.ndarray) -> np.ndarray:
        return np.log(-np.where(p < q, np.log1p(-p), np.log(q)))

    def inverse(self, eta: np.ndarray) -> np.ndarray:
        return -np.expm1(-np.exp(eta))

    def complement(self, eta: np.ndarray) -> np.ndarray:
        return np.exp(-np.exp(eta))

    def density(self, eta: np.ndarray) -> np.ndarray:
        return np.exp(np.minimum(eta, OVERFLOW) - np.exp(eta))

    def bend(self, eta: np.ndarray) -> np.ndarray:
        return -np.expm1(np.minimum(eta, OVERFLOW))

    def bend_slopes(self, eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        slope = -np.exp(np.minimum(eta, OVERFLOW))
        return slope, slope

    def losses(self, eta: np.ndarray, sign: np.ndarray | float, order: int) -> RowTerms:
        hazard, is_event = np.exp(np.clip(eta, -OVERFLOW, OVERFLOW)), np.greater(sign, 0)
        p = -np.expm1(-hazard)
        pull = hazard * np.exp(-hazard) / p
        loss = np.where(is_event, np.maximum(-OVERFLOW - eta, 0) - np.log(p), hazard)
        excess = np.where(hazard < 1e-8, hazard / 2, hazard / p - 1)  # or it would round to 0
        curvature = np.where(is_event, pull * excess, hazard)
        return RowTerms(loss, np.where(is_event, pull, -hazard), curvature)


LOGIT = Logit()
LINKS: dict[str, Link] = {link.name: link for link in (LOGIT, Probit(), Cloglog())}
