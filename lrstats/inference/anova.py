"""A test for each term: likelihood ratio, Wald or score."""

import functools
from collections.abc import Mapping, Sequence
from typing import get_args

import numpy as np
import pandas as pd
from scipy.linalg import qr

from lrstats.engine.progress import track
from lrstats.errors import check_choice, listed, warn
from lrstats.formula.factors import Term
from lrstats.inference.distributions import Test, chi_square_test, table_of_tests, wald_result
from lrstats.inference.estimability import testable
from lrstats.inference.held import held_at_zero
from lrstats.inference.wald import pooled_test, wald_statistic
from lrstats.literals import AnovaTest, AnovaType
from lrstats.model import Model
from lrstats.numerics.cholesky import Cholesky
from lrstats.numerics.linalg import solutions
from lrstats.numerics.objective import Restricted
from lrstats.numerics.restriction import Supremum

Terms = frozenset[Term]


def default_test(model: Model) -> str:
    return "lr" if model.has("likelihood") else "wald"


def anova(model: Model, type: int = 2, test: str | None = None) -> pd.DataFrame:
    """Each term is tested against the model that lacks it, with some others absent from both."""
    check_choice("type", type, get_args(AnovaType))
    check_choice("test", test, get_args(AnovaTest))
    test = test or default_test(model)
    model.require("anova()", "errors")
    if test != "wald":
        model.require(f'anova(test="{test}")', "likelihood", "rows")
    if test == "score":
        model.require("The score test", "plain maximum")
    statistics, results = _Statistics(model), {}
    statistic = {"lr": statistics.lr, "wald": statistics.wald, "score": statistics.score}[test]
    comparisons = _comparisons(model, type)
    if test == "lr":  # between two refits, a small difference must not drown in a large drop
        absent = [terms for _, few, more in comparisons for terms in (few, more)]
        statistics.refit(absent, is_relative=not any(few for _, few, _ in comparisons))
    elif test == "score":
        statistics.refit([more for _, _, more in comparisons], is_relative=False)
    for term, few, more in track(comparisons, "terms"):
        df = len(statistics.rows(more)) - len(statistics.rows(few))
        value = statistic(few, more) if df else np.nan
        own = model.parameters.rows(model.parameters.of_terms([term]))
        uncertainty = model.uncertainty_of(own) if test == "wald" else model.uncertainty
        results[term.name] = wald_result(value, df, uncertainty)
    return _table(results)


def tests_by_likelihood(models: Sequence[Model]) -> bool:
    return len(models) == 1 and models[0].has("likelihood") and models[0].has("rows")


def p_without(models: Sequence[Model], terms: Sequence[Term]) -> float:
    """Of these terms together, by the test that `anova` would choose."""
    each, tested = list(map(_Statistics, models)), frozenset(terms)
    if not len((rows := [statistics.rows(tested) for statistics in each])[0]):
        return np.nan
    if tests_by_likelihood(models):
        each[0].refit([frozenset(), tested], is_relative=True)
        return chi_square_test(each[0].lr(frozenset(), tested), len(rows[0])).p_value
    return pooled_test(models, rows).p_value


def pooled_anova(models: Sequence[Model], type: int = 2) -> pd.DataFrame:
    """D1 of each term, as each fit would estimate it without the terms that are absent."""
    check_choice("type", type, get_args(AnovaType))
    first, results = models[0], {}
    for term, few, more in track(_comparisons(first, type), "terms"):
        absent, tested = testable(first, list(few)), testable(first, list(more))
        if len(absent):
            tested = tested[_beyond(tested, absent)]
        results[term.name] = pooled_test(models, [_given(m, tested, absent) for m in models])
    return _table(results)


def _beyond(more: np.ndarray, few: np.ndarray) -> np.ndarray:
    """The places of the rows of `more` that, with those of `few`, span it."""
    left = more - more @ np.linalg.pinv(few) @ few
    order = qr(left.T, mode="r", pivoting=True)[1]
    return np.sort(order[: len(more) - len(few)])


def _given(model: Model, tested: np.ndarray, absent: np.ndarray) -> np.ndarray:
    """Weights on the design's columns as functions of theta, less their regression on others."""
    rows, others = (model.parameters.in_every_equation(w) for w in (tested, absent))
    if not (len(rows) and len(others)):
        return rows
    shared = others @ model.uncertainty.matrix
    return np.asarray(rows - Cholesky.of(shared @ others.T).solve(rows @ shared.T) @ others)


def _comparisons(model: Model, type: int) -> list[tuple[Term, Terms, Terms]]:
    """Each term, with those absent from both of the models compared, and the same with it."""
    terms, found = model.design.effects, []
    for place, term in enumerate(terms):
        absent = terms[place + 1 :] if type == 1 else []
        if type == 2:
            absent = [other for other in terms if other.contains(term)]
        found.append((term, frozenset(absent), frozenset([*absent, term])))
    return found


def _table(results: Mapping[str, Test]) -> pd.DataFrame:
    undefined = [name for name, each in results.items() if each.df and np.isnan(each.statistic)]
    if undefined:
        warn(
            f"There is no Wald test for {listed(undefined)}: a coefficient has no standard error, "
            "or there are fewer clusters than coefficients to test."
        )
    return table_of_tests(results).rename_axis("term")


class _Statistics:
    """Each compares the model without the terms `few` with the one without the terms `more`."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.best: dict[Terms, Supremum] = {}  # by the terms that are absent
        self.rows = functools.cache(self._rows)

    def refit(self, absent: Sequence[Terms], is_relative: bool) -> None:
        model = self.model
        self.best = dict.fromkeys(absent, Supremum(model.maximum, model.estimate.point))
        smaller = [terms for terms in self.best if len(self.rows(terms))]
        fits = held_at_zero(model, [self.rows(terms) for terms in smaller], is_relative)
        self.best.update(zip(smaller, fits, strict=True))

    def lr(self, few: Terms, more: Terms) -> float:
        return 2 * (self.best[few].value - self.best[more].value)

    def wald(self, few: Terms, more: Terms) -> float:
        less, greater = (wald_statistic(self.model, self.rows(terms)) for terms in (few, more))
        return greater - less

    def score(self, few: Terms, more: Terms) -> float:
        objective, rows = self.model.objective, self.rows(few)
        origin, plane, free = solutions(rows, np.zeros(len(rows)), objective.scales)
        restricted = Restricted(objective, origin, plane)
        _, score, information = restricted(self.best[more].theta[free], True)
        return float(score @ Cholesky.of(information).solve(score))

    def _rows(self, terms: Terms) -> np.ndarray:
        parameters = self.model.parameters
        if not self.model.basis.relations:
            return parameters.rows(parameters.of_terms(terms))
        return parameters.in_every_equation(testable(self.model, list(terms)))
