"""What a fit with random effects finds beside its coefficients. It names no group."""

import itertools
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lrstats.errors import listed
from lrstats.estimators.extra import Extra
from lrstats.estimators.mixed.structure import entries_of, root_of
from lrstats.numerics.linalg import LinearMap
from lrstats.variance.base import variances_of

_NORMAL = 1e4  # degrees of freedom from which t is z to three digits


class Component(NamedTuple):
    group: str
    term: str
    kind: str
    estimate: float
    effects: tuple[int, ...]  # one for a deviation, two for a correlation


@dataclass(frozen=True, eq=False)
class Components(Extra):
    kind = "random effects"

    groups: list[str]
    counts: list[int]
    holds: list[list[bool]]  # [a][b]: whether every group of b lies within one group of a
    effects: list[str]
    owners: list[int]  # each effect's grouping
    blocks: list[list[int]]  # the effects that may be correlated
    whitening: np.ndarray  # from Z to the columns whose covariance is LL'
    values: np.ndarray  # L's parameters
    covariance: np.ndarray  # of the working coefficients and then those
    points: int
    is_open: bool  # whether the number of points was ours to choose
    is_settled: bool
    # For each grouping of few groups: their degrees of freedom, and the part of `covariance` that
    # rests on them.
    between: list[list[Any]]

    @cached_property
    def entries(self) -> tuple[np.ndarray, np.ndarray]:
        return entries_of(self.blocks)

    @cached_property
    def root(self) -> np.ndarray:
        """L."""
        return root_of(self.values, self.entries)

    @cached_property
    def loadings(self) -> np.ndarray:
        """From standard normal values to the effects, in Z's own units."""
        return np.asarray(self.whitening.T @ self.root)

    @cached_property
    def deviations(self) -> np.ndarray:
        return np.asarray(np.linalg.norm(self.loadings, axis=1))

    @property
    def size(self) -> int:
        return len(self.values)

    @property
    def method(self) -> str:
        if self.points == 1:
            return "Laplace's approximation"
        chosen = ", raised until the estimates settled" if self.is_open and self.is_settled else ""
        return f"adaptive quadrature with {self.points} points{chosen}"

    def listing(self) -> list[Component]:
        """By grouping, deviations first."""
        found = []
        for owner, group in enumerate(self.groups):
            own = [block for block in self.blocks if self.owners[block[0]] == owner]
            for k in itertools.chain(*own):
                found.append(Component(group, self.effects[k], "sd", self.deviations[k], (k,)))
            for pair in (pair for block in own for pair in itertools.combinations(block, 2)):
                term = ", ".join(self.effects[k] for k in pair)
                found.append(Component(group, term, "correlation", self._correlation(*pair), pair))
        return found

    def table(self) -> pd.DataFrame:
        return pd.DataFrame([each[:4] for each in self.listing()], columns=Component._fields[:4])

    def facts(self) -> list[tuple[str, str]]:
        counts = (f"{n:,} of {name}" for name, n in zip(self.groups, self.counts, strict=True))
        facts = [("Groups", listed(counts)), ("Integration", self.method)]
        if self.between:
            degrees = listed(sorted({each[0] for each in self.between}))
            told = f"t on {degrees} degrees of freedom, also for a term with a random slope"
            facts.append(("Between groups", told))
        return facts

    def tables(self) -> dict[str, pd.DataFrame]:
        names = [
            f"{each.group}: {'SD' if each.kind == 'sd' else each.kind} of {each.term}"
            for each in self.listing()
        ]
        estimates = {"Estimate": [each.estimate for each in self.listing()]}
        return {"Random effects": pd.DataFrame(estimates, pd.Index(names, name="Component"))}

    def notices(self) -> list[str]:
        found = []
        for block in self.blocks:
            group, names = (
                self.groups[self.owners[block[0]]],
                listed(self.effects[k] for k in block),
            )
            rank = self.root[np.ix_(block, block)].any(axis=0).sum()
            if not rank:
                found.append(
                    f"The variance of {names} between the groups of {group} is estimated as "
                    "exactly 0: they differ no more than chance would make them. The other "
                    "estimates are those of the fit without it."
                )
            elif rank < len(block):
                found.append(
                    f"The random effects of {names} in {group} are perfectly correlated: the "
                    "maximum lies on that boundary, since the data cannot tell them apart. The "
                    "estimates are right, but fewer random effects may do as well."
                )
        if not self.is_settled:
            found.append(
                f"With {self.points} quadrature points, the most that are tried, the estimates "
                "were still moving, so their last digits are not sure. Use fewer random effects."
            )
        return found

    @property
    def least_df(self) -> int | None:
        return min((df for df, _ in self.between), default=None)

    def joint_covariance(self) -> np.ndarray:
        return self.covariance

    def methods(self) -> list[str]:
        counts = (
            f"{n:,} groups of {name}" for name, n in zip(self.groups, self.counts, strict=True)
        )
        parts = [
            f"The model had normal random effects for {listed(counts)}, so its coefficients are "
            f"effects within a group. They were integrated out by {self.method}."
        ]
        if self.between:
            parts.append("Wald tests that rest on differences between groups use t or F.")
        return parts

    def degrees(self, rows: LinearMap) -> np.ndarray | None:
        """Satterthwaite's rule, for the share of each variance that lies between few groups."""
        if not self.between:
            return None
        variances, size = variances_of(rows), rows.shape[-1]
        whole, found = variances(self.covariance[:size, :size]), np.inf
        for df, part in self.between:
            share = np.minimum(variances(part[:size, :size]) / whole, 1.0)
            found = np.fmin(found, np.floor(df / share**2 + 1e-6))
        return np.where(found < _NORMAL, found, np.inf)

    def _correlation(self, a: int, b: int) -> float:
        if not (scale := self.deviations[a] * self.deviations[b]):
            return np.nan
        value = float(self.loadings[a] @ self.loadings[b] / scale)
        return float(np.sign(value)) if abs(value) > 1 - 1e-14 else value
