"""The functions that users call."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypedDict, Unpack

import pandas as pd

from lrstats import storage
from lrstats.calling import caller_scope, public, warned
from lrstats.data.opening import open_reader, read_frame
from lrstats.diagnostics import auc
from lrstats.diagnostics.scored import new_rows
from lrstats.errors import DataError, LrstatsError, suggestion
from lrstats.fitting.fit import fit
from lrstats.fitting.model import Model
from lrstats.formula.specification import specify
from lrstats.formula.tokens import words
from lrstats.inference import compare as comparison
from lrstats.inference.arguments import READING_KEYWORDS, file_options
from lrstats.output.table import PaperTable, table_for
from lrstats.pooled import Pooled
from lrstats.result import Fit
from lrstats.sample.options import Options


class Keywords(TypedDict, total=False):
    """The keywords that the models share. `logit` describes them."""

    method: str
    learning_rate: float | None
    max_iter: int | None
    tol: float | None
    start: Any
    allow_unconverged: bool
    freq_weights: str | None
    sampling_weights: str | None
    offset: str | None
    cov_type: str
    cluster: str | Sequence[str] | None
    strata: str | None
    lonely: str
    subpop: str | None
    missing: str
    sheet: str | int | None
    separator: str | None
    decimal: str | None
    encoding: str | None
    header_row: int | None
    na_values: Any


@public
def logit(
    formula: str,
    data: Any,
    *,
    event: Any = None,
    trials: str | None = None,
    firth: bool = False,
    **keywords: Unpack[Keywords],
) -> Fit:
    """Fit a logistic regression, as in `logit("low ~ age + C(race) + smoke", data)`.

    `data` is a pandas, Polars or Dask frame, an Arrow table, a dict of columns, or the path of a
    file or of a folder of Parquet files. A keyword that takes a column takes its name.

    event: the outcome's value that counts as 1; needed unless it is 0/1, yes/no or the like.
    trials: the column of trials, when the outcome counts successes.
    firth: use Firth's penalised likelihood, which has finite estimates under separation.
    method: "newton" (default), "irls" or "gd" (gradient descent).
    learning_rate: with "gd", the textbook's fixed step. Left out, the step tunes itself.
    max_iter, tol, start: the most iterations, the largest relative step at which to stop, and the
        coefficients to start from.
    allow_unconverged: return the last iterate of a fit that did not converge.
    freq_weights: the column that says how many rows each row stands for.
    sampling_weights: the column of a survey's or inverse-probability weights.
    offset: a column that is added to the log-odds.
    cov_type: "model" (default), "HC0", "HC1", "HC2" or "HC3".
    cluster: one column, or a list of two, whose groups are independent of one another.
    strata, subpop, lonely: a survey's strata, the boolean column of the rows to fit, and "adjust"
        to allow a stratum with one sampling unit.
    missing: "drop" (default) or "raise".
    sheet, separator, decimal, encoding, header_row, na_values: how to read a file, where that
        cannot be worked out.
    """
    return _fitted(
        "logit", formula, data, {"event": event, "trials": trials, "firth": firth, **keywords}
    )


@public
def mlogit(formula: str, data: Any, reference: Any = None, **keywords: Unpack[Keywords]) -> Fit:
    """Fit unordered classes, each against `reference` (the first). Keywords are as for `logit`."""
    return _fitted("mlogit", formula, data, {"reference": reference, **keywords})


@public
def ologit(
    formula: str, data: Any, order: Sequence[Any] | None = None, **keywords: Unpack[Keywords]
) -> Fit:
    """Fit ordered classes by proportional odds: logit P(Y <= j) = cutpoint_j - x'b.

    `order` lists the classes from lowest to highest; numbers and ordered categoricals need none.
    Keywords are as for `logit`.
    """
    return _fitted("ologit", formula, data, {"order": order, **keywords})


@public
def clogit(
    formula: str,
    data: Any,
    groups: str | None = None,
    *,
    event: Any = None,
    **keywords: Unpack[Keywords],
) -> Fit:
    """Fit matched sets, named by the column `groups`, by the exact conditional likelihood.

    A set may have any number of cases. Keywords are as for `logit`.
    """
    return _fitted("clogit", formula, data, {"groups": groups, "event": event, **keywords})


@public
def compare(*fits: Fit) -> pd.DataFrame:
    """A row for each fit, with the likelihood-ratio test against the one before, if nested."""
    return comparison.compare(models_of(fits, "compare"))


@public
def compare_auc(a: Fit, b: Fit, new: Any = None, **reading: Any) -> auc.AucComparison:
    """DeLong's paired test of two fits' AUC, on their own rows or on `new`."""
    first, second = models_of([a, b], "compare_auc")
    return auc.compare_auc(first, second, new_rows(new, reading))


@public
def pool(fits: Iterable[Fit]) -> Pooled:
    """Combine fits to imputed copies of the data by Rubin's rules."""
    return Pooled(models_of(list(fits) if isinstance(fits, Iterable) else [fits], "pool"))


@public
def table(
    *fits: Fit | Pooled,
    names: Sequence[str] | None = None,
    crude: bool = False,
    labels: Mapping[str, str] | None = None,
    per: Mapping[str, float] | None = None,
    alpha: float = 0.05,
) -> PaperTable:
    """The paper's table: n, events and odds ratios, with fits side by side under their `names`.

    crude: also give each variable's odds ratio when it is fitted alone, on the same rows.
    labels: what to call variables, as in {"lwt": "Mother's weight (lb)"}.
    per: the units of a number that an odds ratio is for, as in {"lwt": 10}.
    """
    models = [f._models if isinstance(f, Pooled) else models_of([f], "table") for f in fits]
    return table_for(models, names, crude, labels, per, alpha)


@public
def read(
    path: str | os.PathLike[str], columns: Sequence[str] | None = None, **reading: Any
) -> pd.DataFrame:
    """A file as a pandas frame, read as a fit reads it, with the same keywords.

    Labelled columns are categoricals in code order, and `attrs["labels"]` has the variable labels.
    """
    return read_frame(path, columns, file_options(reading, "columns"))


@public
def load(
    path: str | os.PathLike[str], functions: Mapping[str, Callable[..., Any]] | None = None
) -> Fit:
    """Open a model that `Fit.save` wrote. `functions` are your own that it calls, by name."""
    return Fit(storage.load(path, functions))


def fitted_model(
    model: str, formula: str, data: Any, keywords: Mapping[str, Any], scope: Mapping[str, Any]
) -> Model:
    reading = {name: value for name, value in keywords.items() if name in READING_KEYWORDS}
    rest = {name: value for name, value in keywords.items() if name not in reading}
    options = Options.of({**rest, "model": model}, READING_KEYWORDS)
    hints, identifiers = {*words(formula), *options.columns}, [*options.units, options.strata or ""]
    reader = open_reader(data, hints, file_options(reading), identifiers)
    for name, keyword in options.columns.items():
        if name not in reader.names:
            raise DataError(
                f"{keyword}={name!r} is not a column of the data. {suggestion(name, reader.names)}"
            )
    return fit(
        specify(formula, reader.names, scope, options.columns, options.offset), options, reader
    )


def models_of(fits: Sequence[Any], name: str) -> list[Model]:
    for each in fits:
        if not isinstance(each, Fit):
            raise LrstatsError(
                f"{name}() takes fits, not a value of the type {type(each).__name__}."
            )
    return [each._model for each in fits]


def _fitted(model: str, formula: str, data: Any, keywords: Mapping[str, Any]) -> Fit:
    return Fit(warned(fitted_model(model, formula, data, keywords, caller_scope())))
