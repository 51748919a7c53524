"""Logistic regression for people who must explain and defend a model.

>>> fit = lrstats.logit("low ~ age + C(race) + smoke", data)
>>> fit.summary()
"""

from typing import TYPE_CHECKING, Any

from lrstats.api import (
    clogit,
    compare,
    compare_auc,
    impute,
    load,
    logit,
    mlogit,
    ologit,
    pool,
    read,
    sample_size,
    screen,
    table,
)
from lrstats.errors import (
    ConvergenceError,
    DataError,
    FormulaError,
    LrstatsError,
    LrstatsWarning,
    SeparationError,
)
from lrstats.fit import Fit
from lrstats.pooled import Pooled
from lrstats.version import __version__

if TYPE_CHECKING:
    from lrstats.classifier import Classifier as Classifier

__all__ = [
    "ConvergenceError",
    "DataError",
    "Fit",
    "FormulaError",
    "LrstatsError",
    "LrstatsWarning",
    "Pooled",
    "SeparationError",
    "__version__",
    "clogit",
    "compare",
    "compare_auc",
    "impute",
    "load",
    "logit",
    "mlogit",
    "ologit",
    "pool",
    "read",
    "sample_size",
    "screen",
    "table",
]


def __getattr__(name: str) -> Any:
    if name != "Classifier":
        raise AttributeError(f"module 'lrstats' has no attribute {name!r}")
    from lrstats.classifier import Classifier  # scikit-learn is optional, and slow to import

    return Classifier
