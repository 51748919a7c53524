"""How an effect on the linear scale is shown. Every table, sentence and plot asks a `Scale`."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from lrstats.effects.comparisons import Ratio
from lrstats.model import Model
from lrstats.output import rounding


@dataclass(frozen=True)
class Scale:
    name: str  # in a sentence
    is_ratio: bool  # shown as its exponential, and drawn on a log axis
    abbreviation: str = ""  # for the columns of a paper's table
    has_intervals: bool = True
    is_marginal: bool = False  # a contrast of mean probabilities, as those of margins

    @property
    def plural(self) -> str:
        return f"{self.name}s"

    @property
    def one(self) -> str:
        return f"{'an' if self.name[0] in 'aeiou' else 'a'} {self.name}"

    @property
    def null(self) -> int:
        """What is shown where there is no effect."""
        return 1 if self.is_ratio else 0

    def shown(self, linear: Any) -> Any:
        return np.exp(linear) if self.is_ratio else linear

    def heading(self, alpha: float, is_short: bool = False) -> str:
        name = (is_short and self.abbreviation) or self.name.capitalize()
        return f"{name} ({rounding.confidence(alpha)} CI)" if self.has_intervals else name

    def with_p(self, cell: str, p: str) -> list[str]:
        """A table's columns for one effect."""
        return [cell, p] if self.has_intervals else [cell]

    def numbers(self, *linear: float) -> list[str]:
        """An estimate and its bounds."""
        return rounding.ratios(*linear) if self.is_ratio else rounding.differences(*linear)

    def limit(self, linear: float) -> str:
        """A separated estimate, in a sentence."""
        if linear > 0:
            return "infinity"
        return "0" if self.is_ratio else "minus infinity"

    def cell(self, ratio: Ratio) -> str:
        if ratio.comparison.is_reference:
            return "Reference"
        if math.isnan(ratio.estimate):
            return "not estimable"
        if math.isinf(ratio.estimate):
            return f"{'infinite' if ratio.estimate > 0 else self.limit(ratio.estimate)} (separated)"
        if ratio.estimate == 0 and not self.has_intervals:
            return f"{self.null} (left out)"
        return self.with_interval(ratio.estimate, ratio.lower, ratio.upper)

    def with_interval(self, estimate: float, lower: float, upper: float) -> str:
        text, *ends = self.numbers(estimate, lower, upper)
        if not self.has_intervals:
            return text
        return f"{text} ({rounding.MISSING if np.isnan([lower, upper]).all() else ', '.join(ends)})"


def risk_scale(model: Model, is_ratio: bool) -> Scale:
    noun = "mean" if model.family.has_shares else "risk"
    kind = "ratio" if is_ratio else "difference"
    initials = f"{noun[0]}{kind[0]}".upper()
    return Scale(f"{noun} {kind}", is_ratio, initials, model.has("errors"), is_marginal=True)


def scale_of(model: Model) -> Scale:
    """The one that is usual for its link."""
    link = model.family.link
    if link.ratio:
        initials = "".join(word[0] for word in link.ratio.split()).upper()
        return Scale(link.ratio, True, initials, model.has("errors"))
    return Scale(f"{link.name} coefficient", False, has_intervals=model.has("errors"))
