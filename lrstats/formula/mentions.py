"""The levels that a formula names, as in race == "black". One that does not exist is an error."""

from dataclasses import dataclass
from typing import Any

from lrstats.data.columns import Column, Labels
from lrstats.data.labels import places_in
from lrstats.errors import FormulaError, listed
from lrstats.formula.tree import Call, Constant, Node, Ref, columns_of

_EQUALITIES = {"==", "!=", ".eq", ".ne"}
_MEMBERSHIPS = {"in", "not in", ".isin", "np.isin"}
_LOOKUPS = {".map", ".replace"}
_SHOWN = 12


@dataclass(frozen=True)
class Sighting:
    """What some rows show of a mention."""

    found: frozenset[int]  # places among its values
    levels: tuple[str, ...]  # the first few, for a message
    has_unnamed_levels: bool

    def __add__(self, other: "Sighting") -> "Sighting":
        levels = tuple(dict.fromkeys(self.levels + other.levels))[: _SHOWN + 1]
        unnamed = self.has_unnamed_levels or other.has_unnamed_levels
        return Sighting(self.found | other.found, levels, unnamed)


@dataclass(frozen=True)
class Mention:
    term: str
    function: str
    operand: Node
    values: list[Any]

    @classmethod
    def of(cls, term: str, node: Call) -> "Mention | None":
        if node.own or node.function not in _EQUALITIES | _MEMBERSHIPS | _LOOKUPS:
            return None
        match node.arguments:
            case [Ref() | Call() as operand, Constant(value), *_]:
                pass
            case [Constant(value), Ref() | Call() as operand] if node.function in _EQUALITIES:
                pass
            case _:
                return None
        if callable(value):
            return None
        is_several = hasattr(value, "__iter__") and not isinstance(value, str)
        if is_several and node.function in _EQUALITIES:
            raise ValueError("it compares with one value; for several, use %in%")
        values = list(value) if is_several else [value]
        if node.function in _LOOKUPS:
            values = [each for each in values if each == each]
        elif any(each is None or each != each for each in values):
            raise ValueError("nothing is equal to a missing value; find those with is.na()")
        return cls(term, node.function, operand, values)

    def sighting(self, column: Column) -> Sighting | None:
        if not isinstance(column, Labels):
            return None
        where = places_in(self.values, column)
        shown = [repr(level) for level in column.levels[: _SHOWN + 1]]
        if column.numbers:
            shown = [f"{a} ({b:g})" for a, b in zip(shown, column.numbers, strict=False)]
        found = frozenset(place for place, at in enumerate(where) if at >= 0)
        return Sighting(found, tuple(shown), len(set(where) - {-1}) < len(column.levels))

    def check(self, seen: Sighting) -> None:
        if self.function == ".map" and not seen.has_unnamed_levels:
            return  # spare keys do no harm where every level has one
        if strays := [repr(v) for place, v in enumerate(self.values) if place not in seen.found]:
            levels = [*seen.levels[:_SHOWN], *(["others"] if seen.levels[_SHOWN:] else [])]
            raise FormulaError(
                f"In {self.term}, {listed(strays)} cannot be found among the levels from "
                f"{listed(columns_of(self.operand))}, which are {listed(levels, _SHOWN + 1)}. "
                "Correct the spelling, or leave it out."
            )
