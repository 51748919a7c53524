"""Logistic regression for people who must explain and defend a model.

>>> fit = lrstats.logit("low ~ age + C(race) + smoke", data)
>>> fit.summary()
"""

from lrstats.api import clogit, compare, compare_auc, load, logit, mlogit, ologit, pool, read, table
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
    "load",
    "logit",
    "mlogit",
    "ologit",
    "pool",
    "read",
    "table",
]
