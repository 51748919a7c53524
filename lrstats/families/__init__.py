"""One likelihood a file, and the links that they share."""

from lrstats.families.base import Family
from lrstats.families.binomial import Binomial
from lrstats.families.conditional import Conditional
from lrstats.families.multinomial import Multinomial
from lrstats.families.ordinal import Ordinal

FAMILIES: dict[str, type[Family]] = {
    each.kind: each for each in (Binomial, Multinomial, Ordinal, Conditional)
}
