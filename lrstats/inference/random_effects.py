"""What a fit with random effects says of its groups, and how two such fits compare."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from lrstats.errors import LrstatsError, check_choice
from lrstats.estimators.mixed.components import Components
from lrstats.estimators.mixed.groups import GroupEffects, group_effects
from lrstats.estimators.mixed.intervals import component_intervals
from lrstats.estimators.mixed.marginal import Marginal
from lrstats.estimators.mixed.profiled import Profiled
from lrstats.inference.distributions import Test, chi_square_test, critical
from lrstats.model import Model

GROUP_EFFECTS = "group effects"  # what a model remembers them as


def components_of(model: Model, what: str) -> Components:
    if not isinstance(found := model.estimate.extra, Components):
        raise LrstatsError(f"{what} is for random effects. Add a term such as (1 | site).")
    return found


def variance_components(model: Model, interval: bool, alpha: float) -> pd.DataFrame:
    check_choice(
        "interval", bool(interval) if isinstance(interval, np.bool_) else interval, (False, True)
    )
    found, drop = components_of(model, "variance_components()"), float(critical(alpha)) ** 2 / 2

    def compute() -> np.ndarray:
        model.require("A variance's interval", "rows", "errors")
        estimate = model.estimate
        return component_intervals(_marginal(model), estimate.point, estimate.free, found, drop)

    if not interval:
        return found.table()
    lower, upper = model.remember(f"profile of the variances {alpha:.12g}", compute)
    return found.table().assign(lower=lower, upper=upper)


def effects_by_grouping(model: Model, what: str) -> list[GroupEffects]:
    found = components_of(model, what)
    if GROUP_EFFECTS not in model.remembered and not model.has("rows"):
        raise LrstatsError(
            f"{what} needs each group's own effect, and this model was saved without its groups. "
            'Predict with random="average" or random="zero", or save it again with '
            "save(path, groups=True) or, in the shell, --save-groups."
        )
    kept = model.remember(
        GROUP_EFFECTS, lambda: group_effects(_marginal(model), model.estimate.point, found)
    )
    return [GroupEffects(*each) for each in kept]


def random_effects(model: Model) -> pd.DataFrame:
    found, tables = components_of(model, "random_effects()"), []
    for grouping, each in enumerate(effects_by_grouping(model, "random_effects()")):
        terms = np.array(found.effects, object)[np.equal(found.owners, grouping)]
        labels = np.array(each.labels, object)
        columns: dict[str, Any] = {"group": found.groups[grouping]}
        columns |= {"level": labels.repeat(len(terms)), "term": np.tile(terms, len(labels))}
        columns |= {"estimate": each.modes.T.ravel(), "std_error": each.errors.T.ravel()}
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True).infer_objects()


def icc(model: Model) -> pd.DataFrame:
    found = components_of(model, "icc()")
    if any(term.design.effects for term in model.design.random):
        raise LrstatsError(
            "icc() is for random intercepts: with a random slope the correlation changes from row "
            "to row. Use variance_components()."
        )
    variances = found.deviations**2
    columns = {
        "icc": variances @ np.array(found.holds) / (variances.sum() + model.family.link.variance)
    }
    if model.has("odds"):
        columns["median_odds_ratio"] = np.exp(np.sqrt(2 * variances) * ndtri(0.75))
    return pd.DataFrame(columns, pd.Index(found.groups, name="group"))


def check_same_integration(a: Model, b: Model) -> None:
    """The difference between two approximations could pass for one between the models."""
    if not (a.design.random and b.design.random):
        return
    first, second = (components_of(each, "compare()") for each in (a, b))
    if first.is_open != second.is_open or (not first.is_open and first.points != second.points):
        raise LrstatsError(
            "compare() needs likelihoods that were integrated alike, and these used "
            f"{first.method} and {second.method}. Give both the same quadrature=, which must be 1 "
            "if either has crossed effects."
        )


def has_random_terms_of(big: Model, small: Model) -> bool:
    return all(any(block <= other for other in _blocks(big)) for block in _blocks(small))


def ratio_test(small: Model, big: Model, statistic: float, df: int) -> Test:
    """One more effect puts its variance on the boundary: a mixture of two chi-squares holds."""
    test = chi_square_test(statistic, df)
    if sum(map(len, _blocks(big))) != sum(map(len, _blocks(small))) + 1:
        return test
    fewer = chi_square_test(statistic, df - 1).p_value if df > 1 else float(statistic < 1e-6)
    return Test(test.statistic, df, (test.p_value + fewer) / 2)


def _blocks(model: Model) -> list[set[tuple[frozenset[str], str]]]:
    """The effects that may be correlated, each with its grouping's columns."""
    blocks = []
    for term in model.design.random:
        effects = [(frozenset(term.groups), name) for name in term.design.names]
        blocks += [set(effects)] if term.is_correlated else [{each} for each in effects]
    return blocks


def _marginal(model: Model) -> Marginal:
    objective = model.objective
    assert isinstance(objective, Profiled)
    return objective.marginal
