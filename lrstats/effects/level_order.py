"""The order that labels such as "<40", "40-79" and "80+", or "Q1" and "Q2", show by themselves."""

import itertools
import re
from collections.abc import Sequence

from lrstats.data.columns import Level
from lrstats.sample.outcome import truth_of

# A hyphen is a sign only where it follows no number or word. In "[1,100)" the comma parts two ends.
_SIGN = r"(?:(?:^|(?<=[(\[,<>=≤≥])|(?<=to))\s*-)?"
_NUMBER = re.compile(rf"({_SIGN}(?:\d*\.?\d+(?:e[-+]\d+)?|\binf\b))(?:st|nd|rd|th)?")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
_BELOW = {"<", "≤", "under", "below", "less", "fewer", "younger", "up", "minus"}
_ABOVE = {">", "≥", "+", "over", "above", "more", "older", "plus"}
_JOINING = {"to", "and", "or", "than"}
_MULTIPLES = {"k", "m", "thousand", "million"}


def shown_order(levels: Sequence[Level]) -> tuple[Level, ...] | None:
    """Lowest first. None unless the labels leave no doubt."""
    if len(levels) == 2 and set(map(truth_of, levels)) == {False, True}:
        return tuple(sorted(levels, key=lambda level: bool(truth_of(level))))
    ends, units = {}, set()
    for level in levels:
        text = str(level).strip().casefold().replace("\N{MINUS SIGN}", "-")
        text = text if text.startswith(("(", "[")) else _THOUSANDS.sub("", text)
        numbers = [float("".join(each.split())) for each in _NUMBER.findall(text)]
        words = set(re.findall(r"[^\W\d_]+|[<>≤≥+]", _NUMBER.sub(" ", text)))
        if not numbers:
            return None
        side = bool(words & _ABOVE) - bool(words & _BELOW)
        ends[level] = (numbers, side)
        units.add(frozenset(word.removesuffix("s") for word in words - _BELOW - _ABOVE - _JOINING))
    named = units - {frozenset[str]()}  # often only the first label says the unit
    if len(named) > 1 or (len(units) > 1 and _MULTIPLES.intersection(*named)):
        return None
    order = sorted(
        levels, key=lambda level: (ends[level][0][0], ends[level][0][-1], ends[level][1])
    )
    # "2 below" may be a distance and not a bound, unless nothing lies beyond it. "2+" is a grade.
    for place, level in enumerate(order):
        numbers, side = ends[level]
        is_bound = len(numbers) == 1 and side and not str(level).endswith("+")
        if is_bound and place != (0 if side < 0 else len(order) - 1):
            return None
    every = [number for level in order for number in ends[level][0]]
    are_apart = all(ends[a] != ends[b] for a, b in itertools.pairwise(order))
    return tuple(order) if are_apart and every == sorted(every) else None
