"""The kinds of `Extra` that a saved model may hold."""

from lrstats.estimators.extra import Extra
from lrstats.estimators.gee.correlation import WorkingCorrelation
from lrstats.estimators.mixed.components import Components
from lrstats.estimators.penalised.shrinkage import Shrinkage

_KINDS: tuple[type[Extra], ...] = (Components, Shrinkage, WorkingCorrelation)
EXTRAS = {each.kind: each for each in _KINDS}
