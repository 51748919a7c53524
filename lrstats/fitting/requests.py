"""Checks of what the user asked for against what the chosen model offers."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from lrstats import limits
from lrstats.errors import FormulaError, LrstatsError, listed
from lrstats.fitting.parameters import Parameters
from lrstats.formula.specification import Specification
from lrstats.models import LIKELIHOODS
from lrstats.models.base import Likelihood
from lrstats.sample.options import Options


def check_size(likelihood: Likelihood, size: int) -> None:
    if size > limits.COEFFICIENTS:
        raise FormulaError(
            f"With {len(likelihood.classes)} classes the model has {size:,} coefficients; the "
            f"limit is {limits.COEFFICIENTS:,}. Merge classes or levels."
        )


def check_offered(kind: type[Likelihood], options: Options, spec: Specification) -> None:
    special = {name for each in LIKELIHOODS.values() for name in each.keywords}
    for keyword in sorted(special - kind.keywords):
        if getattr(options, keyword) is not getattr(Options, keyword):
            takers = listed(name for name, each in LIKELIHOODS.items() if keyword in each.keywords)
            advice = (
                " Give a row for each class, with freq_weights=." if keyword == "trials" else ""
            )
            raise LrstatsError(
                f"{options.model} takes no {keyword}=, which is for {takers}.{advice}"
            )
    is_binary = "binary" in kind.traits
    conflicts = {
        "clogit needs groups=, the column that names each row's matched set.": (
            "groups" in kind.keywords and not options.groups
        ),
        "cbind() is for logit. Give a row for each class, with freq_weights=.": spec.failures
        and not is_binary,
        "cbind() already gives the trials. Leave out trials=.": spec.failures and options.trials,
        "With counts, the successes are the event. Leave out event=.": (
            (spec.failures or options.trials) and options.event is not None
        ),
        'IRLS is for logit. Use method="newton" or "gd".': options.method == "irls"
        and not is_binary,
        f'{options.cov_type} needs leverages, which only logit has. Use "HC0" or "HC1".': (
            options.cov_type in ("HC2", "HC3") and not is_binary
        ),
    }
    for message, applies in conflicts.items():
        if applies:
            raise LrstatsError(message)


def start_values(start: Any, parameters: Parameters) -> np.ndarray:
    """The user's start for the coefficients that are not aliased. Those not named start at 0."""
    names = parameters.names
    try:
        if isinstance(start, Mapping | pd.Series):
            given = dict(start.items())
            values = np.array([given.pop(name, 0.0) for name in names], float)
        else:
            given, values = {}, np.array(start, float)
        values = values.reshape(len(names))[~parameters.is_aliased]
        if given or not np.isfinite(values).all():
            raise ValueError
    except (TypeError, ValueError):
        raise LrstatsError(
            f"start= needs a finite number for each coefficient, in a list or by name: "
            f"{listed(parameters.labels)}."
        ) from None
    return values
