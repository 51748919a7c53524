"""The parts of a design: factors, and the terms that are their products."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lrstats.data.columns import Level
from lrstats.formula.tree import Node, Ref, columns_of


@dataclass(frozen=True, eq=False)
class Factor:
    """As in patsy, any variable of a formula: numbers in `width` columns, or `levels`."""

    name: str
    expression: Node
    width: int = 1
    levels: tuple[Level, ...] | None = None
    reference: int = 0  # of treatment coding, which needs no matrix
    contrasts: tuple[np.ndarray, np.ndarray] | None = None  # any other coding: reduced, and full

    @cached_property
    def variables(self) -> list[str]:
        return columns_of(self.expression)

    @property
    def is_plain_number(self) -> bool:
        return self.levels is None and isinstance(self.expression, Ref)

    def columns(self, full: bool) -> int:
        """How many columns it brings to a term; `full` is the coding that spans the intercept."""
        if self.levels is None:
            return self.width
        return self.contrasts[full].shape[1] if self.contrasts else len(self.levels) - (not full)


Subterm = tuple[tuple[str, bool], ...]  # factors, each with whether its coding is full


@dataclass(frozen=True)
class Term:
    """Its columns are those of each subterm in turn, with the first factor varying fastest."""

    factors: tuple[str, ...]
    subterms: tuple[Subterm, ...]
    start: int
    stop: int
    rank: int  # its place in R's order

    @property
    def name(self) -> str:
        return ":".join(self.factors) or "Intercept"

    @property
    def columns(self) -> range:
        return range(self.start, self.stop)

    def contains(self, other: "Term") -> bool:
        return set(other.factors) < set(self.factors)
