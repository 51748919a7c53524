"""`lrstats fit` and `lrstats demo`."""

import json
import math
from argparse import Namespace
from typing import Any

import numpy as np
import pandas as pd

from lrstats import api, storage
from lrstats.cli import paper
from lrstats.cli.demo import FORMULA, INTRODUCTION, demo_data
from lrstats.cli.imputing import imputation_json, pooled_fit
from lrstats.cli.outputs import check_outputs
from lrstats.cli.quoting import check_no_gap
from lrstats.diagnostics.validation import Validation
from lrstats.engine.threads import working
from lrstats.errors import LrstatsError
from lrstats.estimators.mixed.components import Components
from lrstats.estimators.penalised.shrinkage import Shrinkage
from lrstats.fit import Fit
from lrstats.keywords import KEYWORDS
from lrstats.model import Model
from lrstats.pooled import Pooled
from lrstats.public import warned

_NUMBERS = (
    "nobs n_dropped df_model df_resid df_design deviance null_deviance llf llnull aic bic llr "
    "llr_pvalue cost converged event classes"
)
_SHARED = (  # by the fits of a pool
    "model link formula nobs n_dropped df_model df_resid df_design converged event classes "
    "aliased separated groups df_between"
)


def run_fit(arguments: Namespace) -> int:
    check_no_gap(arguments.formula)
    _check_outputs(arguments, arguments.data)
    names = [*KEYWORDS, "weights"]
    keywords = {name: value for name in names if (value := getattr(arguments, name)) is not None}
    if len(keywords.get("order", ())) == 1:
        keywords["order"] = [each.strip() for each in keywords["order"][0].split(",")]
    if arguments.impute is not None:
        return _deliver(pooled_fit(arguments, keywords), arguments)
    if arguments.auxiliary:
        raise LrstatsError("--auxiliary names columns for imputation. Add --impute.")
    with working("fit"):
        model = api.fitted_model(arguments.model, arguments.formula, arguments.data, keywords, {})
    return _deliver(Fit(warned(model)), arguments)


def run_demo(arguments: Namespace) -> int:
    _check_outputs(arguments)
    if not arguments.json:
        print(INTRODUCTION)
    return _deliver(api.logit(FORMULA, demo_data()), arguments)


def _check_outputs(arguments: Namespace, *inputs: str) -> None:
    """Before the fit, so that a slip costs no wait."""
    check_outputs(paper.checked_paths(arguments) | {"--save": arguments.save}, inputs)
    if arguments.save:
        storage.check_ending(arguments.save)


def _deliver(result: Fit | Pooled, arguments: Namespace) -> int:
    fit = result.fits[0] if isinstance(result, Pooled) else result
    labels = paper.checked_labels(fit._model, arguments)
    validation = fit.validate() if arguments.validate else None
    if arguments.json:
        found = _pooled_json(result) if isinstance(result, Pooled) else _as_json(fit, validation)
        text = json.dumps(_strict(found), indent=2, allow_nan=False)
    else:
        text = str(result.summary()) + (f"\n\n{validation.reason}" if validation else "")
    # Files first: a reader that closes the pipe, as head does, ends the program.
    if arguments.save:
        fit.save(arguments.save, arguments.save_groups)
    models = result._models if isinstance(result, Pooled) else [fit._model]
    paper.write_files(models, labels, arguments)
    print(text)
    return int(validation is not None and validation.passed is False)


def _as_json(fit: Fit, validation: Validation | None) -> dict[str, Any]:
    if fit.converged:
        table = fit.tidy()
    else:
        table = fit.params.to_frame().assign(std_error=None, p_value=None)
    result = {
        "model": fit._model.family.kind,
        "link": fit._model.family.link.name,
        "formula": fit.formula,
        **{name: _unless_refused(fit, name) for name in _NUMBERS.split()},
        "pseudo_r2": fit.pseudo_r2.to_dict() if fit._model.has("pseudo r2") else None,
        "coefficients": _records(fit._model, table),
        "aliased": fit.aliased,
        "separated": fit.separated,
        "warnings": [notice.text for notice in fit._model.notices],
    }
    if isinstance(found := fit._model.estimate.extra, Shrinkage):
        result |= {"penalty": found.share, "strength": found.strength, "selected": found.selected}
        result["path"] = found.path and fit.path().to_dict("records")
    if isinstance(found, Components):
        result["groups"] = dict(zip(found.groups, found.counts, strict=True))
        result["variance_components"] = found.table().to_dict("records")
        result["df_between"] = found.least_df
    if validation:
        result["validation"] = {"passed": validation.passed, "reason": validation.reason}
    return result


def _pooled_json(pooled: Pooled) -> dict[str, Any]:
    """The keys of one fit's, with null for what Rubin's rules do not pool."""
    fit = pooled.fits[0]
    result = {k: v if k in _SHARED.split() else None for k, v in _as_json(fit, None).items()}
    if "variance_components" in result:
        result["variance_components"] = pooled.variance_components().to_dict("records")
    return result | {"coefficients": _records(fit._model, pooled.tidy())} | imputation_json(pooled)


def _records(model: Model, table: pd.DataFrame) -> Any:
    if model.has("odds"):
        table["odds_ratio"] = np.exp(table["estimate"])
    keys = pd.DataFrame(index=table.index)
    if model.family.has_effects_by_class:
        keys["outcome"] = table.index.get_level_values(0)
    keys["name"] = table.index.get_level_values(-1)
    return pd.concat([keys, table], axis=1).to_dict("records")


def _unless_refused(fit: Fit, name: str) -> Any:
    try:
        return getattr(fit, name)
    except LrstatsError:
        return None


def _strict(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, dict):
        return {key: _strict(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_strict, value))
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(float(value))
    return value
