"""When every predictor is discrete, identical rows collapse into one row with a count."""

import math
from typing import NamedTuple

import numpy as np

from lrstats.data.columns import Numbers, Table
from lrstats.engine.parts import Parts
from lrstats.formula.design import Design
from lrstats.formula.interpreter import evaluate
from lrstats.sample.batch import Batch, Batcher
from lrstats.sample.weights import RowWeights

_FEWEST_ROWS = 4_000
_MOST_CELLS = 200_000


class _Range(NamedTuple):
    low: float
    high: float


def collapsed(tables: Parts[Table], batcher: Batcher, rows: int) -> Batch | None:
    """One batch with the same likelihood as all the tables, if it would be much smaller."""
    design, outcome = batcher.design, batcher.outcome
    has_groups = batcher.roles.groups or batcher.grouping.columns
    has_trials = outcome.response.is_count or outcome.response.is_share
    if rows < _FEWEST_ROWS or design.offsets or has_trials or has_groups:
        return None
    most = min(rows // 3, _MOST_CELLS)
    # A number takes at least two values, which may rule this out before its range is sought.
    sizes = {name: len(f.levels) if f.levels else 2 for name, f in design.factors.items()}
    lows = dict.fromkeys(sizes, 0)
    if math.prod(sizes.values()) * len(outcome.classes) > most:
        return None
    for name, factor in design.factors.items():
        if factor.levels is None:
            low, high = _whole_range(tables, design, name)
            if not high - low < most:
                return None
            lows[name], sizes[name] = int(low), int(high - low) + 1
    shape = (len(outcome.classes), *sizes.values())
    if (cells := math.prod(shape)) > most:
        return None

    def count(table: Table) -> np.ndarray:
        code = outcome.encode(table)[0].astype(np.int32)
        for name, values in design.values(table).items():
            code *= sizes[name]
            np.add(code, values - lows[name] if lows[name] else values, out=code, casting="unsafe")
        return np.bincount(code, RowWeights.of(table, batcher.roles).total, cells)

    weights = tables.reduce(count) * batcher.weight_scale
    occupied = np.flatnonzero(weights)
    y, *codes = np.unravel_index(occupied, shape)
    values = {name: code + lows[name] for name, code in zip(sizes, codes, strict=True)}
    return Batch(design.matrix(values, len(y)), y, weights=weights[occupied])


def _whole_range(tables: Parts[Table], design: Design, name: str) -> _Range:
    """The range of a number if it takes only small whole values; otherwise an endless one."""
    expression, endless = design.factors[name].expression, _Range(-np.inf, np.inf)

    def extent(table: Table) -> _Range:
        for rows in (slice(32), slice(None)):  # most measurements show themselves at once
            column = evaluate(name, expression, table.take(rows), design.own)
            assert isinstance(column, Numbers)
            values = column.values
            if values.ndim > 1 or (values.dtype.kind == "f" and (values != np.floor(values)).any()):
                return endless
        low, high = float(values.min()), float(values.max())
        ceiling = 64 if values.itemsize == 1 else 2**14  # so that subtracting `low` cannot wrap
        return _Range(low, high) if low >= -64 and high < ceiling else endless

    def widest(a: _Range, b: _Range) -> _Range:
        return _Range(min(a.low, b.low), max(a.high, b.high))

    if tables.streamed:  # a pass to find out would cost as much as it could save
        return endless
    return tables.reduce(extent, widest)
