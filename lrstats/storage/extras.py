"""The kinds of `Extra` that a saved model may hold."""

from lrstats.estimators.extra import Extra

_KINDS: tuple[type[Extra], ...] = ()
EXTRAS = {each.kind: each for each in _KINDS}
