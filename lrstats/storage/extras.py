"""The kinds of `Extra` that a saved model may hold."""

from lrstats.estimators.extra import Extra
from lrstats.estimators.gee.correlation import WorkingCorrelation

_KINDS: tuple[type[Extra], ...] = (WorkingCorrelation,)
EXTRAS = {each.kind: each for each in _KINDS}
