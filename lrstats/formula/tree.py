"""An expression as a tree of plain values, which can be saved and run without `eval`."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Ref:
    """A column of the data."""

    name: str


@dataclass(frozen=True, eq=False)
class Constant:
    value: Any


@dataclass(frozen=True, eq=False)
class Call:
    """One of our functions or, if `own`, one that the caller supplies under this name."""

    function: str
    args: tuple["Node", ...]
    kwargs: dict[str, "Node"] = field(default_factory=dict)
    own: bool = False

    @property
    def arguments(self) -> tuple["Node", ...]:
        return (*self.args, *self.kwargs.values())


Node = Ref | Constant | Call


def call(function: str, *args: Any, **kwargs: Any) -> Call:
    """A call in which whatever is not a node is a constant."""

    def node(value: Any) -> Node:
        return value if isinstance(value, Node) else Constant(value)

    return Call(function, tuple(map(node, args)), {k: node(v) for k, v in kwargs.items()})


def walk(node: Node) -> Iterator[Node]:
    stack = [node]
    while stack:
        yield (node := stack.pop())
        if isinstance(node, Call):
            stack += reversed(node.arguments)


def calls_in(*nodes: Node) -> list[Call]:
    return [each for node in nodes for each in walk(node) if isinstance(each, Call)]


def columns_of(*nodes: Node) -> list[str]:
    """The columns that these expressions use, in order of appearance."""
    if len(nodes) == 1 and isinstance(nodes[0], Ref):
        return [nodes[0].name]
    refs = (each for node in nodes for each in walk(node) if isinstance(each, Ref))
    return list(dict.fromkeys(ref.name for ref in refs))
