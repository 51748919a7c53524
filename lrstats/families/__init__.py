"""One likelihood a file, the links that they share, and the ways to sum them over the rows."""

from collections.abc import Mapping
from typing import Any

from lrstats.families.base import Family
from lrstats.families.binomial import Binomial
from lrstats.families.conditional import Conditional
from lrstats.families.fractional import Fractional
from lrstats.families.links import LINKS
from lrstats.families.multinomial import Multinomial
from lrstats.families.ordinal import Ordinal
from lrstats.families.partial_odds import PartialOdds

FAMILIES: dict[str, type[Family]] = {
    each.kind: each for each in (Binomial, Multinomial, Ordinal, Conditional)
}


def family_of(kind: str, given: Mapping[str, Any]) -> Family:
    """From a call's keywords, or from those that a model was saved with."""
    link = LINKS[given.get("link", "logit")]
    if given.get("unequal"):
        return PartialOdds(link=link, unequal=tuple(given["unequal"]))
    return (Fractional if given.get("fractional") else FAMILIES[kind])(link=link)
