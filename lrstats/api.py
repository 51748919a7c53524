"""The functions that users call."""

import contextlib
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack

import pandas as pd

from lrstats import keywords, storage
from lrstats.conflicts import with_sets
from lrstats.data.files import FileOptions, file_options
from lrstats.data.opening import as_frame, open_reader, read_frame
from lrstats.data.readers import MemoryReader
from lrstats.diagnostics import auc
from lrstats.diagnostics.entries import new_rows
from lrstats.errors import DataError, FormulaError, LrstatsError, suggestion
from lrstats.fit import Fit
from lrstats.fitting import fit, suited
from lrstats.formula.specification import specify, with_subpop
from lrstats.formula.strata import without_strata
from lrstats.formula.terms import group_columns
from lrstats.formula.tokens import words
from lrstats.imputation import imputed_copies, refusals
from lrstats.inference import compare as comparison
from lrstats.inference import sample_size as riley
from lrstats.inference import screen as screening
from lrstats.inference.arguments import as_list
from lrstats.literals import (
    ImputedModel,
    TableScale,
)
from lrstats.model import Model
from lrstats.output.tables.grids import PaperTable
from lrstats.output.tables.paper import TableOptions, table_for
from lrstats.output.words.naming import UserLabels
from lrstats.planning import filled, plan_of
from lrstats.pooled import Pooled
from lrstats.public import caller_scope, public, warned
from lrstats.result import Predicted
from lrstats.sample.replicates import with_replicates_named


@public
@keywords.spelt_out
def logit(formula: str, data: Any, **given: Unpack[keywords.LogitKeywords]) -> Fit[pd.Series]:
    """Fit a logistic regression, as in `logit("low ~ age + C(race) + smoke", data)`.

    `data` is a pandas, Polars or Dask frame, an Arrow table, a dict of columns, or the path of a
    file or of a folder of Parquet files. A keyword that takes a column takes its name.
    """
    return _fitted("logit", formula, data, given)


@public
@keywords.spelt_out
def mlogit(
    formula: str, data: Any, reference: Any = None, **given: Unpack[keywords.Common]
) -> Fit[pd.DataFrame]:
    """Fit unordered classes, each against `reference` (the first). `data` is as for `logit`."""
    return _fitted("mlogit", formula, data, {"reference": reference, **given})


@public
@keywords.spelt_out
def ologit(
    formula: str,
    data: Any,
    order: Sequence[Any] | None = None,
    **given: Unpack[keywords.Cumulative],
) -> Fit[pd.DataFrame]:
    """Fit ordered classes by proportional odds: logit P(Y <= j) = cutpoint_j - x'b.

    Numbers and ordered categoricals need no `order`. `data` is as for `logit`.
    """
    return _fitted("ologit", formula, data, {"order": order, **given})


@public
@keywords.spelt_out
def clogit(
    formula: str, data: Any, groups: str | None = None, **given: Unpack[keywords.CaseControl]
) -> Fit[pd.Series]:
    """Fit matched sets, named by `groups` or by strata(set), by the exact conditional likelihood.

    A set may have any number of cases. `data` is as for `logit`.
    """
    return _fitted("clogit", formula, data, {"groups": groups, **given})


@public
def compare(*fits: Fit) -> pd.DataFrame:
    """A row for each fit, with the likelihood-ratio test against the one before, if nested."""
    return comparison.compare(models_of(fits, "compare"))


@public
def compare_auc(
    a: Fit, b: Fit, new: Any = None, **reading: Unpack[keywords.Reading]
) -> auc.AucComparison:
    """DeLong's paired test of two fits' AUC, on their own rows or on `new`."""
    first, second = models_of([a, b], "compare_auc")
    return auc.compare_auc(first, second, new_rows(new, reading))


@public
def sample_size(
    parameters: int, prevalence: float, auc: float | None = None, r2: float | None = None
) -> pd.Series:
    """The rows that a prediction model needs by each of Riley's criteria, and in all, `n`.

    `parameters` counts candidate coefficients. Give the expected `auc`, or Cox and Snell's `r2`.
    """
    return riley.sample_size(parameters, prevalence, auc, r2)


@public
def screen(
    formula: str,
    data: Any,
    candidates: str | Sequence[str] | None = None,
    event: Any = None,
    **reading: Unpack[keywords.Reading],
) -> pd.DataFrame:
    """A `logit` fit for each candidate column, added to the formula, on its own complete rows.

    By default every other column is one. `p_value` is the likelihood ratio's, and `q_value`
    Benjamini and Hochberg's. `note` says what was wrong with a candidate.
    """
    file_options(reading, "candidates", "event")
    base = fitted_model("logit", formula, data, {"event": event, **reading}, caller_scope())
    return screening.screen(warned(base), candidates)


@public
def impute(
    formula: str,
    data: Any,
    n: int = 20,
    auxiliary: str | Sequence[str] = (),
    seed: int | None = None,
    model: ImputedModel = "logit",
    **given: Unpack[keywords.ImputeKeywords],
) -> list[pd.DataFrame]:
    """`n` copies of the data, with the gaps in the predictors filled in ways that suit the formula.

    Fit each copy and `pool` the fits. `auxiliary` columns help to predict the missing values.
    `model` is "logit", "mlogit" or "ologit"; `event`, `order`, `link`, `offset` and the keywords
    for reading a file are as for that model.
    """
    return imputed(model, formula, data, given, caller_scope(), n, auxiliary, seed)


@public
def pool(fits: Iterable[Fit[Predicted]]) -> Pooled[Predicted]:
    """Combine fits to imputed copies of the data by Rubin's rules."""
    return Pooled(models_of(list(fits) if isinstance(fits, Iterable) else [fits], "pool"))


@public
def table(
    *fits: Fit | Pooled,
    names: Sequence[str] | None = None,
    crude: bool = False,
    labels: UserLabels = None,
    per: Mapping[str, float] | None = None,
    alpha: float = 0.05,
    scale: TableScale = None,
    variables: str | Sequence[str] | None = None,
    tests: bool = False,
    stars: bool = False,
) -> PaperTable:
    """The paper's table: n, events and odds ratios, with fits side by side under their `names`.

    crude: also give each variable's odds ratio when it is fitted alone, on the same rows.
    labels: what to call variables, as in {"lwt": "Mother's weight (lb)"}, or their levels, as in
        {"smoke": {0: "No", 1: "Yes"}}.
    per: the units of a number that an odds ratio is for, as in {"lwt": 10}.
    scale: "odds_ratio" (the default, for the logit link), "coefficient", "risk_ratio" or
        "risk_difference".
    variables: show only these, and say in a footnote what each fit adjusts for.
    tests: add each variable's overall p-value.
    stars: mark p-values below 0.05, 0.01 and 0.001.
    """
    models = [f._models if isinstance(f, Pooled) else models_of([f], "table") for f in fits]
    options = TableOptions(crude, labels, per, alpha, scale, variables, tests, stars)
    return table_for(models, names, options)


@public
def read(
    path: str | os.PathLike[str],
    columns: Sequence[str] | None = None,
    **reading: Unpack[keywords.Reading],
) -> pd.DataFrame:
    """A file as a pandas frame, read as a fit reads it, with the same keywords.

    Labelled columns are categoricals in code order, and `attrs["labels"]` has the variable labels.
    """
    return read_frame(path, columns, file_options(reading, "columns"))


@public
def load(
    path: str | os.PathLike[str], functions: Mapping[str, Callable[..., Any]] | None = None
) -> Fit[pd.Series | pd.DataFrame]:
    """Open a model that `Fit.save` wrote. `functions` are your own that it calls, by name."""
    return Fit(storage.load(path, functions))


def fitted_model(
    model: str, formula: str, data: Any, given: Mapping[str, Any], scope: Mapping[str, Any]
) -> Model:
    given = keywords.checked(model, given)
    terms, sets = without_strata(formula) if model == "clogit" else (formula, None)
    given = with_sets(given, sets)
    plan, files, used = plan_of(model, given), filled(FileOptions, given), words(formula)
    identifiers = [*plan.roles.identifiers, *group_columns(formula)]
    hints, subpop = {*used, *plan.roles.columns}, plan.roles.subpop or ""
    with contextlib.suppress(FormulaError):  # a column's name need not read as an expression
        hints |= words(subpop)
    reader = open_reader(data, hints, files, identifiers)
    is_expression = subpop.strip() and subpop not in reader.names and not subpop.isidentifier()
    plan = replace(plan, roles=with_replicates_named(plan.roles, reader.names, used))
    columns = plan.roles.columns
    for name, keyword in columns.items():
        if name not in reader.names and not (is_expression and keyword == "subpop"):
            raise DataError(
                f"{keyword}={name!r} is not a column of the data. {suggestion(name, reader.names)}"
            )
    most = plan.estimator.most_coefficients
    spec = specify(terms, reader.names, scope, columns, plan.roles.offset, most=most)
    spec = with_subpop(spec, subpop, reader.names, scope) if is_expression else spec
    plan = suited(plan, spec, given.get("quadrature"))
    return replace(fit(spec, plan, reader), formula=formula)


def imputed(
    model: str,
    formula: str,
    data: Any,
    given: Mapping[str, Any],
    scope: Mapping[str, Any],
    count: int,
    auxiliary: str | Sequence[str],
    seed: int | None,
    keeps_unused: bool = True,
) -> list[pd.DataFrame]:
    refusals.check_model(model, formula)
    given = keywords.checked(model, given)
    refusals.refuse_keywords(given.keys() - keywords.ImputeKeywords.__annotations__)
    plan = plan_of(model, given)
    extra = [] if auxiliary is None else list(map(str, as_list(auxiliary)))
    columns = plan.roles.columns
    reader = open_reader(data, {*words(formula), *columns, *extra}, filled(FileOptions, given))
    spec = specify(formula, reader.names, scope, columns, plan.roles.offset)
    if not isinstance(reader, MemoryReader):
        raise DataError("impute() needs the data in memory. Pass a pandas frame or one file.")
    if not isinstance(data, pd.DataFrame):
        used = list(dict.fromkeys([*spec.columns, *extra]))
        data = as_frame(reader.source, reader.names if keeps_unused else used)
    return imputed_copies(spec, plan, data, scope, count, extra, seed)


def models_of(fits: Sequence[Any], name: str) -> list[Model]:
    for each in fits:
        if not isinstance(each, Fit):
            raise LrstatsError(
                f"{name}() takes fits, not a value of the type {type(each).__name__}."
            )
    return [each._model for each in fits]


def _fitted(model: str, formula: str, data: Any, given: Mapping[str, Any]) -> Fit:
    return Fit(warned(fitted_model(model, formula, data, given, caller_scope())))
