"""`subpop=` as an expression, which becomes a column under the name of its own text."""

from collections.abc import Sequence
from functools import partial

from lrstats.data.columns import Table
from lrstats.data.readers import Reader
from lrstats.engine.parts import Parts
from lrstats.formula.interpreter import OwnFunctions, Teacher, evaluate
from lrstats.formula.mentions import Mention
from lrstats.formula.specification import Specification
from lrstats.formula.tree import Node, columns_of


def read_tables(
    reader: Reader,
    names: Sequence[str],
    together: str | None,
    spec: Specification,
    text: str | None,
) -> tuple[Parts[Table], list[Mention]]:
    """These columns of the data, and the levels that the expression names, to be checked."""
    if text is None or spec.subpop is None or text in reader.names:
        return reader.tables(names, together), []
    wanted = dict.fromkeys([*(name for name in names if name != text), *columns_of(spec.subpop)])
    tables = reader.tables(list(wanted), together)
    teacher = Teacher(tables, lambda _: None, spec.own)
    node = teacher.settle(text, spec.subpop)
    return tables.map(partial(_with_column, text, node, spec.own)).cached(), teacher.mentions


def _with_column(name: str, node: Node, own: OwnFunctions, table: Table) -> Table:
    return Table(table.columns | {name: evaluate(name, node, table, own)}, table.index)
