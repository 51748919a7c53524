"""Keeping the matched sets that carry information, and telling of the rest."""

from dataclasses import replace

import numpy as np

from lrstats.data.columns import Table
from lrstats.engine.parts import Parts
from lrstats.errors import DataError
from lrstats.sample.batch import Batcher
from lrstats.sample.sample import Tally
from lrstats.sample.sets import Sets
from lrstats.sample.weights import RowWeights


def informative_sets(
    tables: Parts[Table], batcher: Batcher, tally: Tally
) -> tuple[Parts[Table], Tally, list[str]]:
    roles, outcome, name = batcher.roles, batcher.outcome, str(batcher.roles.groups)

    def judge(table: Table) -> tuple[Table, np.ndarray | None, np.ndarray]:
        copies = RowWeights.of(table, roles).counts
        sets = Sets.of(table, name, outcome.encode(table)[0], copies)
        sets.check_whole(table, roles)
        kept = sets.informative
        counts = [
            len(sets),
            (sets.cases == 0).sum(),
            kept.sum(),
            sets.sizes @ kept,
            sets.cases @ kept,
            0 if copies is None else np.count_nonzero(copies > 1),
            0 if copies is None else np.count_nonzero(sets.from_first(copies)),
        ]
        return table, None if kept.all() else np.flatnonzero(sets.spread(kept)), np.array(counts)

    def informative(judged: tuple[Table, np.ndarray | None, np.ndarray]) -> Table | None:
        table, rows, _ = judged
        return table if rows is None else table.take(rows) if len(rows) else None

    judged = tables.map(judge).cached()
    sums = map(int, judged.reduce(lambda each: each[2]))
    total, caseless, kept, nobs, cases, repeated, uneven = sums
    if not kept:
        raise DataError(
            f"No set in {name} has both a case and a control, so there is nothing to compare. "
            "Check that groups= names the matched sets."
        )
    notices = []
    if kept < total:
        notices.append(
            f"{total - kept:,} of {total:,} matched sets ({tally.nobs - nobs:,} rows) carry no "
            f"information and are left out: {caseless:,} have no case and "
            f"{total - kept - caseless:,} have no control."
        )
    if repeated and not uneven:
        notices.append(
            f"{roles.freq_weights} is the same in all the rows of each set, as a count of sets "
            "would be. But frequency weights repeat rows within their set: a pair with the weight "
            "30 is one set of 30 cases and 30 controls. For 30 pairs, repeat the pair's rows with "
            "a new set number each time, and leave out freq_weights=."
        )
    tally = replace(tally, nobs=nobs, sets=kept, class_totals=(nobs - cases, cases))
    return judged.map(informative), tally, notices
