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
) -> tuple[Parts[Table], Node | None, list[Mention]]:
    """These columns of the data, the settled expression, and the levels in it, to be checked."""
    if text is None or spec.subpop is None or text in reader.names:
        return reader.tables(names, together), None, []
    tables = reader.tables(inputs(names, text, spec.subpop), together)
    teacher = Teacher(tables, lambda _: None, spec.own)
    node = teacher.settle(text, spec.subpop)
    return with_subpop_column(tables, text, node, spec.own), node, teacher.mentions


def inputs(names: Sequence[str], text: str, node: Node) -> list[str]:
    """These names, with the expression's columns in place of its text."""
    return list(dict.fromkeys([*(name for name in names if name != text), *columns_of(node)]))


def with_subpop_column(
    tables: Parts[Table], text: str, node: Node, own: OwnFunctions
) -> Parts[Table]:
    return tables.map(partial(_with_column, text, node, own)).cached()


def _with_column(name: str, node: Node, own: OwnFunctions, table: Table) -> Table:
    return Table(table.columns | {name: evaluate(name, node, table, own)}, table.index)
