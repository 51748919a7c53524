"""Rows that count other people than the data say: those of a fold, or of a resample."""

from dataclasses import replace

import numpy as np

from lrstats.data.columns import Numbers, Table
from lrstats.formula.functions import numeric
from lrstats.formula.specification import Specification
from lrstats.formula.tree import Ref
from lrstats.sample.batch import Batch
from lrstats.sample.outcome import Outcome
from lrstats.sample.roles import Roles
from lrstats.sample.sample import Sample

# Added columns, under names that no data have. The data's own may be predictors too.
_PEOPLE, _SUCCESSES = "\0people", "\0successes"
# A resample's rows also say how many different people they were drawn from, and their successes.
DRAWN_FROM = ("\0different people", "\0different successes")


def recounted(table: Table, people: np.ndarray, successes: np.ndarray) -> Table:
    """Without the rows that count nobody. `successes` are read only if the outcome is a count."""
    added = {_PEOPLE: Numbers(people), _SUCCESSES: Numbers(successes)}
    return Table(table.columns | added, table.index).take(np.flatnonzero(people))


def people_in(table: Table) -> np.ndarray:
    """What each row of a `recounted` table counts."""
    return numeric(table.columns[_PEOPLE])


def reading_recounted(sample: Sample) -> tuple[Roles, Specification, Outcome]:
    """The sample's own, changed to read `recounted` tables."""
    roles, spec, outcome = sample.roles, sample.spec, sample.batcher.outcome
    if not outcome.response.is_count:
        return replace(roles, freq_weights=_PEOPLE), spec, outcome
    response = replace(outcome.response, expression=Ref(_SUCCESSES), failures=None, trials=_PEOPLE)
    return (
        replace(roles, trials=_PEOPLE, freq_weights=None),
        replace(spec, response=response.expression, failures=None),
        replace(outcome, response=response),
    )


def one_trial_each(batch: Batch) -> tuple[Batch, np.ndarray]:
    """The batch with failures and successes in rows of their own, and where each came from."""
    if batch.trials is None:
        return batch, np.arange(len(batch))
    counts = np.append(batch.trials - batch.y, batch.y)
    y, rows = np.divmod(np.flatnonzero(counts), len(batch))
    split, counts = batch.take(rows), counts[counts > 0]
    copies = counts if split.counts is None else counts * split.counts
    weights, table = split.weighted(counts), batch.table.take(rows)
    return replace(split, y=y, trials=None, weights=weights, counts=copies, table=table), rows
