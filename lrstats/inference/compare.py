"""Likelihood-ratio tests between models, once they are known to share rows and to be nested."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from lrstats.data.columns import Table
from lrstats.data.labels import keys
from lrstats.errors import LrstatsError
from lrstats.fitting.basis import Basis, condition
from lrstats.fitting.model import Model
from lrstats.inference.distributions import chi_square_test
from lrstats.inference.goodness import Goodness
from lrstats.matrix import Matrix
from lrstats.sample.batch import Batch


def compare(models: Sequence[Model]) -> pd.DataFrame:
    if len(models) < 2:
        raise LrstatsError("compare() takes two or more fits, the smallest first.")
    for model in models:
        model.require("compare()", "rows", "convergence", "likelihood", "unpenalised")
    fits = [Goodness(model) for model in models]
    steps: list[tuple[float, ...]] = [(np.nan,) * 3]
    for pair in itertools.pairwise(fits):
        small, big = sorted(pair, key=lambda each: each.rank)
        check_same_rows(small.model, big.model, "compare()")
        test = chi_square_test(small.deviance - big.deviance, big.rank - small.rank)
        steps.append(
            (test.df, test.statistic, test.p_value)
            if _is_nested(small.model, big.model)
            else steps[0]
        )
    columns = {
        name: [getattr(fit, name) for fit in fits]
        for name in ("df_resid", "deviance", "aic", "bic")
    }
    columns |= dict(
        zip(("df", "statistic", "p_value"), map(list, zip(*steps, strict=True)), strict=True)
    )
    return pd.DataFrame(columns, pd.Index([model.formula for model in models], name="model"))


def check_same_rows(a: Model, b: Model, what: str) -> None:
    if a.options.model != b.options.model or set(a.outcome.classes) != set(b.outcome.classes):
        raise LrstatsError(f"{what} needs fits of one kind of model to the same outcome.")
    shared = sorted(a.sample.held & b.sample.held)
    same = a.tally.nobs == b.tally.nobs and a.options.groups == b.options.groups
    if not (same and _signature(a, shared) == _signature(b, shared) and _same_positions(a, b)):
        raise LrstatsError(
            f"{what} needs fits to the same rows, outcome and weights, and these differ "
            f"({a.tally.nobs:,} and {b.tally.nobs:,} rows). Missing values are the usual cause: fit "
            'the larger model, then get the other by update, as in big.update(". ~ . - age").'
        )


def _signature(model: Model, names: Sequence[str]) -> int:
    """A hash of these columns with the outcome and the counts, whatever the order of the rows."""
    classes = np.argsort(np.argsort(list(map(str, model.outcome.classes))))

    def hashed(batch: Batch) -> int:
        outcome = classes.take(batch.y) if batch.trials is None else batch.y + np.pi * batch.trials
        total = pd.util.hash_array(outcome)
        for name in names:
            column = batch.table.columns[name]
            values = column.floats() if hasattr(column, "floats") else keys(column, name)
            total = pd.util.hash_array(total + pd.util.hash_array(values))
        return int(
            (total if batch.counts is None else total * batch.counts.astype(np.uint64)).sum()
        )

    return model.sample.batches.reduce(hashed) % 2**64


def _same_positions(a: Model, b: Model) -> bool:
    """Where both fits dropped rows from data of one length, whether they dropped the same ones."""
    if not (a.tally.dropped == b.tally.dropped > 0 and a.has("memory") and b.has("memory")):
        return True
    first, second = (model.sample.by_row(lambda batch: batch.y)[1] for model in (a, b))
    return len(first.difference(second)) == 0 or a.sample.rows != b.sample.rows


def _is_nested(small: Model, big: Model) -> bool:
    """Whether an arbitrary log-odds of the small model is one that the big model can give."""
    design, batcher = small.design, big.sample.batcher
    if not set(design.inputs) <= set(big.sample.reader.names):
        return False
    kept, coefficients = small.basis.kept, np.zeros(design.width)
    coefficients[kept] = (
        np.random.default_rng(0).uniform(1, 2, len(kept)) / small.estimate.units[: len(kept)]
    )
    width = big.design.width + 1

    def with_probe(table: Table) -> Batch:
        batch, probe = (
            batcher(table),
            design.matrix(design.values(table), len(table)).dot(coefficients),
        )
        offsets = [
            np.zeros(1) if each is None else each for each in (design.offset(table), batch.offset)
        ]
        column = Matrix.of((probe + (offsets[0] - offsets[1]))[None]).shifted(width - 1, width)
        return replace(batch, x=batch.x.shifted(0, width) + column)

    batches = big.sample.tables_with(design.inputs).map(with_probe).cached()
    return width - 1 in condition(batches, np.arange(width), Basis.identity(width)).basis.relations
