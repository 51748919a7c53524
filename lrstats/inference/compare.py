"""Likelihood-ratio tests between models, once they are known to share rows and to be nested."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from lrstats.data.columns import Numbers, Table
from lrstats.data.labels import keys
from lrstats.engine.parts import Parts
from lrstats.errors import LrstatsError, listed
from lrstats.estimators.basis import Basis, condition
from lrstats.families.base import Family
from lrstats.formula.design import Design
from lrstats.inference.goodness import Goodness
from lrstats.inference.random_effects import check_same_integration, has_random_terms_of, ratio_test
from lrstats.model import Model
from lrstats.numerics.matrix import Matrix
from lrstats.sample.batch import Batch
from lrstats.sample.weights import RowWeights

_NO_TEST = (np.nan, np.nan, np.nan)


def compare(models: Sequence[Model]) -> pd.DataFrame:
    if len(models) < 2:
        raise LrstatsError("compare() takes two or more fits, the smallest first.")
    for model in models:
        if "likelihood" in model.estimator.offers and not model.has("likelihood"):
            raise LrstatsError(
                "compare() rests on the likelihood, which takes no account of robust errors, "
                "clusters, strata or sampling weights. Test the larger fit's extra terms with its "
                "anova() or wald_test()."
            )
        model.require("compare()", "rows", "errors", "likelihood", "plain maximum")
    fits = [Goodness(model) for model in models]
    steps = [_NO_TEST, *itertools.starmap(_step, itertools.pairwise(fits))]
    rows = [
        (fit.df_resid, fit.deviance, fit.aic, fit.bic, *step)
        for fit, step in zip(fits, steps, strict=True)
    ]
    columns = ["df_resid", "deviance", "aic", "bic", "df", "statistic", "p_value"]
    return pd.DataFrame(rows, pd.Index(_names(models), name="model"), columns)


def _step(a: Goodness, b: Goodness) -> tuple[float, float, float]:
    """The degrees of freedom, statistic and p-value, if one model is nested in the other."""
    if a.rank > b.rank:
        a, b = b, a
    small, big = a.model, b.model
    check_same_rows(small, big, "compare()")
    if small.family.kind != big.family.kind:
        return _NO_TEST
    _check_same_coding(small, big)
    check_same_integration(small, big)
    if not (_share_curve(small, big) and is_nested(small, big) and has_random_terms_of(big, small)):
        return _NO_TEST
    test = ratio_test(small, big, a.deviance - b.deviance, b.rank - a.rank)
    return test.df, test.statistic, test.p_value


def _names(models: Sequence[Model]) -> list[str]:
    """Each formula, with whatever else tells the fits apart."""

    def marks(family: Family) -> list[str]:
        unequal = listed(term.name for term in family.unequal_terms)
        return [family.kind, family.link.name, unequal and f"unequal {unequal}"]

    every = [marks(model.family) for model in models]
    differ = [len(set(each)) > 1 for each in zip(*every, strict=True)]
    told = (", ".join(filter(None, itertools.compress(each, differ))) for each in every)
    return [
        f"{m.formula} ({text})" if text else m.formula for m, text in zip(models, told, strict=True)
    ]


def _share_curve(a: Model, b: Model) -> bool:
    """Otherwise neither is a special case of the other, whatever their terms."""
    link = a.family.link
    return link == b.family.link and (link.is_symmetric or a.outcome.classes == b.outcome.classes)


def check_same_rows(a: Model, b: Model, what: str) -> None:
    have_many_classes = not (a.family.has_one_prediction or b.family.has_one_prediction)
    is_one_kind = a.family.kind == b.family.kind or have_many_classes
    if not is_one_kind or set(a.outcome.classes) != set(b.outcome.classes):
        raise LrstatsError(f"{what} needs fits of one kind of model to the same outcome.")
    shared = sorted(a.sample.held & b.sample.held)
    same = a.tally.nobs == b.tally.nobs and a.roles.groups == b.roles.groups
    if not (same and _signature(a, shared) == _signature(b, shared) and _same_positions(a, b)):
        found = (
            f"these have {a.tally.nobs:,} and {b.tally.nobs:,} rows"
            if a.tally.nobs != b.tally.nobs
            else f"though these both have {a.tally.nobs:,} rows, their values differ"
        )
        raise LrstatsError(
            f"{what} needs fits to the same rows, outcome and weights, and {found}. Missing values "
            "are the usual cause: fit the larger model, then get the other by update, as in "
            'big.update(". ~ . - age").'
        )


def _check_same_coding(a: Model, b: Model) -> None:
    """Which class comes first changes the model only if classes are ordered or have an offset."""
    first, second = a.outcome.classes, b.outcome.classes
    has_offsets = a.design.offsets or b.design.offsets
    is_equivalent = not has_offsets and (not a.has("ordered") or first == second[::-1])
    if first != second and not is_equivalent:
        raise LrstatsError(
            "compare() needs fits that code the outcome alike. Give both the same event=, "
            "reference= or order=."
        )


def fingerprints(table: Table, name: str) -> np.ndarray:
    """A hash of each value of a column."""
    column = table.columns[name]
    values = column.floats() if isinstance(column, Numbers) else keys(column, name)
    return np.asarray(pd.util.hash_array(values))


def _signature(model: Model, names: Sequence[str]) -> int:
    """A hash of these columns with the outcome and the counts, whatever the order of the rows."""
    outcome, roles = model.outcome, model.roles
    classes = np.argsort(np.argsort(list(map(str, outcome.classes))))

    def hashed(table: Table) -> int:
        (y, trials), counts = outcome.encode(table), RowWeights.of(table, roles).counts
        total = pd.util.hash_array(classes.take(y) if trials is None else y + np.pi * trials)
        for name in names:
            total = pd.util.hash_array(total + fingerprints(table, name))
        return int((total if counts is None else total * counts.astype(np.uint64)).sum())

    return model.sample.tables_with(names).reduce(hashed) % 2**64


def _same_positions(a: Model, b: Model) -> bool:
    """Where both fits dropped rows from data of one length, whether they dropped the same ones."""
    if not (a.tally.dropped == b.tally.dropped > 0 and a.has("memory") and b.has("memory")):
        return True
    first, second = a.sample.row_labels(), b.sample.row_labels()
    return len(first.difference(second)) == 0 or a.sample.rows != b.sample.rows


def is_nested(small: Model, big: Model) -> bool:
    """Whether an arbitrary log-odds of the small model is one that the big model can give."""
    if (tables := _joint_tables(small, big)) is None:
        return False
    if unequal := small.family.unequal_terms:  # and the same for the gap between two cutpoints
        room = big.design.only([big.design.terms[0], *big.family.unequal_terms])
        if not _spans(small, small.design.only(unequal), big, room, tables):
            return False
    return _spans(small, small.design, big, big.design, tables)


def _spans(small: Model, design: Design, big: Model, room: Design, tables: Parts[Table]) -> bool:
    """For some terms of each model: `design` of the small one, and `room` of the big one."""
    batcher, kept = replace(big.sample.batcher, design=room), small.basis.kept
    scales, coefficients = np.empty(len(kept) + 1), np.zeros(design.width)
    columns = small.family.columns(len(kept))
    scales[columns] = small.estimate.scales[: len(columns)]
    coefficients[kept] = np.random.default_rng(0).uniform(1, 2, len(kept)) / scales[:-1]
    width = big.design.width + 1

    def with_probe(table: Table) -> Batch:
        batch = batcher(table)
        probe = design.matrix(design.values(table), len(table)).dot(coefficients)
        if (offset := design.offset(table)) is not None:
            probe = probe + offset
        if batch.offset is not None:
            probe = probe - batch.offset
        column = Matrix.of(probe[None]).shifted(width - 1, width)
        return replace(batch, x=batch.x.shifted(0, width) + column)

    batches = tables.map(with_probe).cached()
    return width - 1 in condition(batches, np.arange(width), Basis.identity(width)).basis.relations


def _joint_tables(a: Model, b: Model) -> Parts[Table] | None:
    """The rows with the columns of both fits, if either's data hold the other's very values."""
    for host, guest in ((b, a), (a, b)):
        needed = [*guest.sample.spec.columns, *guest.roles.columns]
        if guest is a:  # only its log-odds are wanted
            needed = guest.design.inputs
        if set(needed) <= host.sample.held:  # check_same_rows has compared these
            return host.sample.tables
        is_offered = set(needed) <= set(host.sample.reader.names)
        if is_offered and _signature(host, needed) == _signature(guest, needed):
            return host.sample.tables_with(needed)
    return None
