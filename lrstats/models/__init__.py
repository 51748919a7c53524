"""One likelihood a file."""

from lrstats.models.base import Likelihood
from lrstats.models.binary import Binary
from lrstats.models.conditional import Conditional
from lrstats.models.multinomial import Multinomial
from lrstats.models.ordinal import Ordinal

LIKELIHOODS: dict[str, type[Likelihood]] = {
    "logit": Binary,
    "mlogit": Multinomial,
    "ologit": Ordinal,
    "clogit": Conditional,
}
