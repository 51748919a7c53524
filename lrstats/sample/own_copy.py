"""Our own copy of the rows, in a form that is fast to sum over and stays within a memory bound."""

from functools import partial
from typing import NamedTuple

from lrstats.data.columns import Table
from lrstats.data.readers import split
from lrstats.engine.parts import InMemory, Parts
from lrstats.sample.batch import Batch, Batcher
from lrstats.sample.cells import collapsed

_SPARE_BYTES = 20e6  # of the 100 MB allowed beside the columns; the rest is for work in progress
_PILOT_SHARE = 1 / 8


class Kept(NamedTuple):
    tables: Parts[Table]  # the complete rows
    batches: Parts[Batch]
    sums: Parts[Batch]  # the same likelihood as `batches`, perhaps in fewer rows
    is_rebuilt: bool = False  # whether each pass over `sums` builds matrices anew


def keep(
    tables: Parts[Table], batcher: Batcher, columns: int, rows: int, positions: int, is_ours: bool
) -> Kept:
    """`rows` of `positions` are complete. Tables that are ours already need no copy."""
    if cells := collapsed(tables, batcher, rows):
        tables = (tables if is_ours or tables.streamed else tables.map(_copy)).cached()
        return Kept(tables, tables.map(batcher), InMemory([cells]))
    if tables.streamed:
        batches = tables.map(batcher)
        return Kept(tables, batches, batches, is_rebuilt=True)
    is_small = rows * batcher.design.width * 8 < _SPARE_BYTES
    share = 1.0 if is_small else _share_that_fits(batcher, columns, rows)

    def stored(table: Table) -> list[Batch | Table]:
        parts = [table]
        if share < 1:  # each thread will hold a matrix that it has built, so those must be small
            parts = split(table, batcher.together, batcher.design.numbers_per_row)
        return [_piece(batcher, share * positions, is_ours, part) for part in parts]

    pieces: Parts[Batch | Table] = InMemory(tables.reduce(stored))
    batches = pieces.map(partial(_as_batch, batcher))
    return Kept(pieces.map(_as_table), batches, batches, is_rebuilt=share < 1)


def _share_that_fits(batcher: Batcher, columns: int, rows: int) -> float:
    """Of the matrix, within twice the columns as float64. Splines can make it far larger."""
    matrix = batcher.design.numbers_per_row
    room = columns + _SPARE_BYTES / (8 * rows) - matrix * _PILOT_SHARE
    # A plain number's copy is its column of the matrix; the outcome's sign takes one more.
    return min(room / max(matrix + 1 - len(batcher.plain_numbers), 1), 1.0)


def _piece(batcher: Batcher, cached_before: float, is_ours: bool, table: Table) -> Batch | Table:
    if table.index[0] < cached_before:
        return batcher(table) if is_ours else batcher.owned(table)
    return table if is_ours else _copy(table)


def _as_batch(batcher: Batcher, piece: Batch | Table) -> Batch:
    return piece if isinstance(piece, Batch) else batcher(piece)


def _as_table(piece: Batch | Table) -> Table:
    return piece.table if isinstance(piece, Batch) else piece


def _copy(table: Table) -> Table:
    return Table({name: column.copy() for name, column in table.columns.items()}, table.index)
