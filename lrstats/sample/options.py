"""The keywords of a fit, checked for sense before any data are read."""

import numbers
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from lrstats.errors import LrstatsError, check_choice, unknown_keyword

METHODS = {
    "newton": "Newton's method",
    "irls": "iteratively reweighted least squares",
    "gd": "gradient descent",
}
COVARIANCES = ("model", "HC0", "HC1", "HC2", "HC3")
_COLUMN_KEYWORDS = (
    "groups",
    "trials",
    "freq_weights",
    "sampling_weights",
    "offset",
    "strata",
    "subpop",
)


@dataclass(frozen=True)
class Options:
    model: str = "logit"
    event: Any = None
    reference: Any = None
    order: Sequence[Any] | None = None
    groups: str | None = None
    method: str = "newton"
    learning_rate: float | None = None
    max_iter: int | None = None
    tol: float | None = None
    start: Any = None
    allow_unconverged: bool = False
    trials: str | None = None
    freq_weights: str | None = None
    sampling_weights: str | None = None
    offset: str | None = None
    cov_type: str = "model"
    cluster: tuple[str, ...] = ()
    strata: str | None = None
    lonely: str = "raise"
    subpop: str | None = None
    firth: bool = False
    missing: str = "drop"

    @classmethod
    def of(cls, keywords: Mapping[str, Any], also_known: Sequence[str] = ()) -> "Options":
        if "weights" in keywords:
            raise LrstatsError(
                "weights= means different things in R, Stata and statsmodels. Use trials= if the "
                "outcome counts successes, freq_weights= if each row stands for several, or "
                "sampling_weights= for a survey's or inverse-probability weights."
            )
        known = [field.name for field in fields(cls)]
        for name in keywords.keys() - known:
            raise unknown_keyword(name, [*known[1:], *also_known])
        cluster = keywords.get("cluster")
        if not isinstance(cluster, list | tuple):
            cluster = () if cluster is None else (cluster,)
        given = {name: value for name, value in keywords.items() if value is not None}
        given["cluster"] = tuple(cluster)
        options = cls(**given)
        options._check_values()
        options._check_combinations()
        return options

    @property
    def columns(self) -> dict[str, str]:
        """The columns that keywords name, each with its keyword."""
        named = {getattr(self, keyword): keyword for keyword in _COLUMN_KEYWORDS}
        named |= dict.fromkeys(self.cluster, "cluster")
        return {column: keyword for column, keyword in named.items() if column is not None}

    @property
    def order_as_list(self) -> list[Any]:
        """`order` as plain values, whether it came as a list, an array or a Series."""
        return list(np.array(self.order, object).ravel().tolist())

    @property
    def is_survey(self) -> bool:
        """Whether errors and degrees of freedom come from the whole design, unfitted rows too."""
        return bool(self.strata or (self.subpop and (self.cluster or self.sampling_weights)))

    @property
    def is_robust(self) -> bool:
        return bool(
            self.cov_type != "model" or self.cluster or self.strata or self.sampling_weights
        )

    @property
    def units(self) -> tuple[str, ...]:
        """The columns whose groups are independent of one another; none if rows are."""
        return self.cluster or ((self.groups,) if self.groups else ())

    def _check_values(self) -> None:
        check_choice("method", self.method, METHODS)
        check_choice("cov_type", self.cov_type, COVARIANCES)
        check_choice("missing", self.missing, ("drop", "raise"))
        check_choice("lonely", self.lonely, ("raise", "adjust"))
        check_choice("firth", self.firth, (False, True))
        check_choice("allow_unconverged", self.allow_unconverged, (False, True))
        named = [(keyword, getattr(self, keyword)) for keyword in _COLUMN_KEYWORDS]
        for keyword, value in (*named, *(("cluster", each) for each in self.cluster)):
            if not isinstance(value, str | None):
                raise LrstatsError(
                    f"{keyword}= takes the name of a column, not a value of the type "
                    f"{type(value).__name__}. Add the values to the data, and pass their name."
                )
        for keyword in ("learning_rate", "tol", "max_iter"):
            value = getattr(self, keyword)
            kind = numbers.Integral if keyword == "max_iter" else numbers.Real
            if value is not None and not (
                isinstance(value, kind) and 0 < float(value) < float("inf")
            ):
                noun = "whole number" if keyword == "max_iter" else "number"
                raise LrstatsError(f"{keyword}= must be a positive {noun}, not {value!r}.")

    def _check_combinations(self) -> None:
        by_design = self.cluster or self.strata or self.sampling_weights
        conflicts = {
            'learning_rate= is the step of gradient descent. Pass method="gd" too.': (
                self.learning_rate is not None and self.method != "gd"
            ),
            "cluster= takes one column, or a list of two different ones.": (
                len(self.cluster) > 2 or len(set(self.cluster)) < len(self.cluster)
            ),
            "A survey has one kind of sampling unit. Pass only the first stage's as cluster=.": (
                self.is_survey and len(self.cluster) > 1
            ),
            f"cov_type={self.cov_type!r} treats rows as independent and equally likely, while "
            "cluster=, strata= and sampling_weights= bring robust errors of their own. Leave out "
            "one or the other.": self.cov_type != "model" and by_design,
            "Firth's intervals and tests need independent rows and a true likelihood, so "
            "firth=True cannot go with cov_type=, cluster=, strata= or sampling_weights=. Leave "
            "out one or the other.": self.firth and self.is_robust,
            'Firth\'s penalty is not a least-squares problem. Use method="newton".': (
                self.firth and self.method == "irls"
            ),
            'lonely="adjust" is a rule for strata. Pass strata= too.': (
                self.lonely != "raise" and not self.strata
            ),
        }
        for message, applies in conflicts.items():
            if applies:
                raise LrstatsError(message)
