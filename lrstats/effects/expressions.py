"""Expressions that stand in for a column of text, so that its values need never be kept.

Effects are told of `email.str.endswith(".edu")`, and not of each address. Such an expression is a
variable of its own, and the design is rewritten to read it from a column of its name.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from lrstats.data.columns import Table
from lrstats.formula.design import Design
from lrstats.formula.interpreter import evaluate
from lrstats.formula.products import SUM_OF_PRODUCTS
from lrstats.formula.tree import Call, Constant, Node, Ref, calls_in, columns_of

Expressions = Mapping[str, Node]  # by name
_LOOK_UPS = ("==", "!=", "in", "not in", ".isin", ".eq", ".ne", ".map")


def without_coding(node: Node) -> Node:
    """The x of C(x)."""
    while isinstance(node, Call) and node.function in ("C", "as.factor") and not node.own:
        node = node.args[0]
    return node


def is_summed(design: Design) -> bool:
    """Whether it is a recalibration, whose one variable is another model's linear predictor."""
    roots = _roots(design).values() if len(design.factors) <= 1 else ()
    return any(isinstance(root, Call) and root.function == SUM_OF_PRODUCTS for root in roots)


def named_values(design: Design, name: str) -> set[str] | None:
    """The words that the formula looks this column up in, if it does nothing else with it."""
    words: list[object] = []
    for call in calls_in(*_roots(design).values()):
        if Ref(name) not in call.arguments:
            continue
        others = [each for each in call.arguments if each != Ref(name)]
        if call.own or call.function not in _LOOK_UPS:
            return None
        for each in others:
            value = each.value if isinstance(each, Constant) else None
            words += value if isinstance(value, list | tuple | set | dict) else [value]
    return set(map(str, words)) if words and all(isinstance(w, str) for w in words) else None


def expressions_of(design: Design, texts: Collection[str]) -> dict[str, Node]:
    """The largest expressions of one column's width that these columns enter the model by."""

    def outermost(node: Node, is_wide: bool) -> Iterator[Node]:
        if not isinstance(node, Call) or not (used := set(columns_of(node))).intersection(texts):
            return
        reads_text = any(isinstance(each, Ref) and each.name in texts for each in node.arguments)
        is_wide = is_wide or node.function.endswith(" basis")
        if not is_wide and (reads_text or used.issubset(texts)):
            yield node
        else:
            for each in node.arguments:
                yield from outermost(each, False)

    roots = {name: without_coding(node) for name, node in _roots(design).items()}
    names = {repr(node): name for name, node in roots.items()}
    wide = {name for name, factor in design.factors.items() if factor.width > 1}
    found = (node for name, root in roots.items() for node in outermost(root, name in wide))
    return {names.get(repr(node)) or _spelt(node): node for node in found}


def reading(design: Design, expressions: Expressions) -> Design:
    """The design that reads each of these expressions from a column of its name."""
    if not expressions:
        return design
    names = {repr(node): name for name, node in expressions.items()}

    def rewritten(node: Node) -> Node:
        if not isinstance(node, Call):
            return node
        if name := names.get(repr(node)):
            return Ref(name)
        kwargs = {key: rewritten(each) for key, each in node.kwargs.items()}
        return replace(node, args=tuple(map(rewritten, node.args)), kwargs=kwargs)

    factors = {k: replace(f, expression=rewritten(f.expression)) for k, f in design.factors.items()}
    offsets = {name: rewritten(node) for name, node in design.offsets.items()}
    return replace(design, factors=factors, offsets=offsets)


def with_columns_for(expressions: Expressions, design: Design, table: Table) -> Table:
    found = {name: evaluate(name, node, table, design.own) for name, node in expressions.items()}
    return Table(table.columns | found, table.index)


def _roots(design: Design) -> dict[str, Node]:
    return design.offsets | {name: factor.expression for name, factor in design.factors.items()}


def _spelt(node: Node) -> str:
    if not isinstance(node, Call):
        return node.name if isinstance(node, Ref) else repr(node.value)
    first, *rest = map(_spelt, node.arguments)
    if node.function.startswith("."):
        return f"{first}{node.function}({', '.join(rest)})"
    if len(rest) == 1 and not node.function[0].isalpha():
        return f"({first} {node.function} {rest[0]})"
    return f"{node.function}({', '.join([first, *rest])})"
