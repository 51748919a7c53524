"""`lrstats fit --impute`."""

from argparse import Namespace
from collections.abc import Mapping
from typing import Any

from lrstats import api
from lrstats.cli.paper import other_columns
from lrstats.engine.progress import track
from lrstats.engine.threads import working
from lrstats.errors import LrstatsError, warn
from lrstats.fitting.notices import warnings_of
from lrstats.inference.compatibility import imputation_of
from lrstats.keywords import Reading
from lrstats.output.words.imputed import notices
from lrstats.pooled import Pooled


def pooled_fit(arguments: Namespace, keywords: Mapping[str, Any]) -> Pooled:
    for flag in ("save", "validate"):
        if getattr(arguments, flag):
            raise LrstatsError(f"--{flag} is for one fit, and --impute pools many. Leave one out.")
    model, formula = arguments.model, arguments.formula
    given = {name: value for name, value in keywords.items() if name != "seed"}
    fitting = {name: value for name, value in given.items() if name not in Reading.__annotations__}
    settings = arguments.impute, arguments.auxiliary or [], arguments.seed
    with working("impute"):
        copies = api.imputed(
            model,
            formula,
            arguments.data,
            given,
            {},
            *settings,
            keeps_unused=bool(other_columns(arguments)),
        )
        models = [
            api.fitted_model(model, formula, copy, fitting, {}) for copy in track(copies, "fits")
        ]
        for notice in dict.fromkeys(notice for each in models for notice in warnings_of(each)):
            warn(notice)
        return Pooled(models)


def imputation_json(pooled: Pooled) -> dict[str, Any]:
    """What a pool has in place of one fit's measures."""
    made = imputation_of(pooled._models[0])
    told = {"imputations": len(pooled._models), "warnings": notices(pooled._models)}
    if made is None:  # nothing was missing
        return told
    return told | {"imputed": made.counts, "auxiliary": made.auxiliary, "seed": made.seed}
