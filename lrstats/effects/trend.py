"""The test for a trend across a factor's levels."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, cast

import numpy as np
import pandas as pd

from lrstats.data.columns import Level, sort_key
from lrstats.data.labels import as_labels, places
from lrstats.effects.chosen_values import part_with
from lrstats.effects.comparisons import Models, outcomes_of
from lrstats.effects.level_order import shown_order
from lrstats.effects.subjects import subject_named
from lrstats.errors import LrstatsError, listed, quoted
from lrstats.formula.factors import Factor
from lrstats.formula.interpreter import evaluate, states_levels
from lrstats.formula.specification import CodedAtom
from lrstats.formula.tree import call
from lrstats.inference.arguments import as_list
from lrstats.inference.distributions import Test
from lrstats.inference.refit import with_terms
from lrstats.inference.wald import pooled_test
from lrstats.model import Model
from lrstats.needs import REFUSALS
from lrstats.sample.screening import Seen


@dataclass(frozen=True, repr=False)
class Trend(Test):
    """`estimate` is the coefficient of the `scores`; a Series if it has one for each class."""

    estimate: float | pd.Series = np.nan
    scores: Mapping[Level, float] = field(default_factory=dict)
    is_log_odds: bool = True

    @property
    def odds_ratio(self) -> float | pd.Series:
        """For each step of 1 in the scores."""
        if not self.is_log_odds:
            raise LrstatsError(f"odds_ratio {REFUSALS['odds'].partition('.')[0]}. Use estimate.")
        return cast(float | pd.Series, np.exp(self.estimate))

    def __repr__(self) -> str:
        scores = listed((f"{level} = {score:g}" for level, score in self.scores.items()), 12)
        return f"{super().__repr__()}, with the scores {scores}"


def trend_test(models: Models, name: str, scores: Any = None) -> Trend:
    first = models[0]
    first.require("trend_test()", "rows", "errors")
    subject = subject_named(first, name)
    if not (subject.shape == "levels" and (factor := subject.factor)):
        raise LrstatsError(
            f"trend_test() replaces a factor by scores, and {subject.name} is not a factor in "
            "this model. For a straight line, the coefficient's own p-value is the test of trend."
        )
    if [term.factors for term in part_with(first, subject.columns[0]).terms] != [(factor.name,)]:
        raise LrstatsError(
            f"{subject.name} is in an interaction, so it has no one trend. Leave that out."
        )
    levels, is_known = _in_order(first, first.design.factors[factor.name])
    if scores is None and not is_known:
        column = quoted(subject.columns[0])
        raise LrstatsError(
            f"A trend needs the order of {subject.name}, but its levels are only sorted by the "
            f"alphabet: {listed(map(repr, levels), 12)}. List them from lowest to highest, with "
            f"C({column}, levels=[...]) in the formula or in an ordered categorical; or give "
            "trend_test() a dict of scores= by level."
        )
    given = _scores(subject.name, levels, scores)
    fits = [_scored(model, factor.name, given) for model in models]
    (term,) = (each for each in fits[0].design.effects if each.factors == (factor.name,))
    if term.start in fits[0].basis.relations:
        raise LrstatsError(f"The other terms determine the scores of {subject.name}. Drop one.")
    rows = [fit.parameters.rows(fit.parameters.of_terms([term])) for fit in fits]
    slopes = np.mean([f.estimate.linear(r) for f, r in zip(fits, rows, strict=True)], axis=0)
    outcomes = outcomes_of(first, subject.columns[0])
    estimate = float(slopes[0]) if outcomes[0] is None else pd.Series(slopes, list(outcomes))
    test = pooled_test(fits, rows)
    return Trend(**vars(test), estimate=estimate, scores=given, is_log_odds=first.has("odds"))


def _in_order(model: Model, factor: Factor) -> tuple[tuple[Level, ...], bool]:
    """The levels, and whether more than the alphabet orders them.

    The factor's own list has a level that relevel() names first.
    """
    own = model.design.own
    seen = model.sample.tables.reduce(
        lambda t: Seen.of(factor.name, as_labels(evaluate(factor.name, factor.expression, t, own)))
    )
    levels, labels = seen.levels, seen.labels
    is_stated = labels.ordered or labels.numbers or states_levels(factor.expression)
    is_text = any(isinstance(level, str) for level in levels)
    if is_stated or not is_text or list(labels.levels) != sorted(labels.levels, key=sort_key):
        return levels, True
    shown = shown_order(levels)
    return shown or levels, shown is not None


def _scores(name: str, levels: tuple[Level, ...], scores: Any) -> dict[Level, float]:
    given = range(1, len(levels) + 1) if scores is None else scores
    if isinstance(given, Mapping):
        values = [*given.values(), np.nan]
        given = [values[at] for at in places(levels, list(given))]
    numbers = pd.to_numeric(pd.Series(as_list(given), dtype=object), errors="coerce").astype(float)
    if len(numbers) != len(levels) or not np.isfinite(numbers).all() or numbers.nunique() < 2:
        raise LrstatsError(
            f"scores= takes {len(levels)} numbers, not all the same, for the levels of {name}: "
            f"{listed(levels, 20)}."
        )
    return dict(zip(levels, numbers.tolist(), strict=True))


def _scored(model: Model, name: str, scores: Mapping[Level, float]) -> Model:
    spec = model.sample.spec
    mapped = call(".map", spec.predictors[name].expression, dict(scores))
    scored = CodedAtom(call("float", mapped))  # as in pandas, a mapped categorical may still be one
    spec = replace(spec, predictors=spec.predictors | {name: scored})
    return with_terms(replace(model, fitted=replace(model.sample, spec=spec)), model.design.effects)
