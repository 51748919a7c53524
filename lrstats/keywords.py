"""The one table of keywords. It gives editors their types, the shell its flags, and the checks."""

import inspect
import numbers
from collections.abc import Callable, Iterable, Mapping, Sequence
from inspect import Parameter
from typing import Annotated, Any, Literal, NamedTuple, TypedDict, TypeVar, get_args, get_origin

import pandas as pd

from lrstats.errors import LrstatsError, check_choice, listed, unknown_keyword

F = TypeVar("F", bound=Callable[..., Any])


class About(NamedTuple):
    help: str
    takes: Literal[
        "", "COLUMN", "COLUMNS", "N", "NUMBER", "NUMBERS", "SETTING", "TERMS", "VALUE", "VALUES"
    ] = ""
    choices: tuple[Any, ...] = ()  # filled in from the type


ColumnName = str | None
LinkName = Literal["logit", "probit", "cloglog"]
Gaps = Literal["drop", "raise"]
CovType = Literal["model", "HC0", "HC1", "HC2", "HC3"]


class Event(TypedDict, total=False):
    """outcome"""

    event: Annotated[Any, About("the outcome's value that counts as 1, if there is doubt", "VALUE")]


class LinkChoice(TypedDict, total=False):
    """logit and ologit"""

    link: Annotated[LinkName, About("the curve of the probability")]
    quadrature: Annotated[
        int | None, About("points for random effects; 1 is Laplace's, and by default enough", "N")
    ]


class LogitAlone(TypedDict, total=False):
    """logit alone"""

    trials: Annotated[ColumnName, About("the trials, when the outcome counts successes", "COLUMN")]
    fractional: Annotated[bool, About("the outcome is a share from 0 to 1")]
    firth: Annotated[bool, About("Firth's penalised likelihood, for separated or small data")]
    correlation: Annotated[
        Literal["exchangeable", "ar1", "unstructured"],
        About("the working correlation within clusters, for estimating equations (GEE)"),
    ]
    time: Annotated[ColumnName, About("each row's time, for ar1 and unstructured", "COLUMN")]


class Unordered(TypedDict, total=False):
    """mlogit alone"""

    reference: Annotated[Any, About("the class that the others are compared with", "VALUE")]


class Ordered(TypedDict, total=False):
    """ologit alone"""

    order: Annotated[Sequence[Any] | None, About("the classes, lowest first", "VALUES")]


class Unequal(TypedDict, total=False):
    """ologit's slopes"""

    unequal: Annotated[
        str | Sequence[str] | None, About("the terms that get a slope at each cutpoint", "TERMS")
    ]


class Matched(TypedDict, total=False):
    """clogit alone"""

    groups: Annotated[ColumnName, About("each row's matched set", "COLUMN")]


class RowRoles(TypedDict, total=False):
    """rows"""

    freq_weights: Annotated[ColumnName, About("how many rows each row stands for", "COLUMN")]
    sampling_weights: Annotated[
        ColumnName, About("a survey's or inverse-probability weights", "COLUMN")
    ]
    offset: Annotated[ColumnName, About("added to the linear predictor", "COLUMN")]
    subpop: Annotated[
        ColumnName, About("a column or an expression, true for the rows to fit", "COLUMN")
    ]
    missing: Annotated[Gaps, About("incomplete rows are dropped, or refused")]


class Errors(TypedDict, total=False):
    """standard errors"""

    cov_type: Annotated[
        CovType,
        About("model-based or robust; with clusters or sampling weights, HC3 (default) or HC0"),
    ]
    cluster: Annotated[
        str | Sequence[str] | None,
        About("a column of independent groups, or two crossed (not nested) ones", "COLUMNS"),
    ]
    strata: Annotated[ColumnName, About("a survey's strata", "COLUMN")]
    fpc: Annotated[
        ColumnName,
        About("the units in the stratum's population, or the fraction sampled", "COLUMN"),
    ]
    replicate_weights: Annotated[
        str | Sequence[str] | pd.Index | None,
        About("their columns, or a regular expression", "COLUMNS"),
    ]
    replicate_scale: Annotated[
        Literal["jackknife", "brr", "sdr", "bootstrap"] | float | Iterable[float] | None,
        About("jackknife, brr, sdr, bootstrap, a number, or numbers with commas", "VALUE"),
    ]
    lonely: Annotated[Literal["raise", "adjust"], About("for a stratum with one sampling unit")]


class Penalties(TypedDict, total=False):
    """penalised fits"""

    penalty: Annotated[
        Literal["lasso", "ridge"] | float | None,
        About("lasso, ridge, or the lasso's share from 0 to 1", "SETTING"),
    ]
    strength: Annotated[
        Literal["min", "1se"] | float | None,
        About("a number, or min (default) or 1se to cross-validate", "SETTING"),
    ]
    folds: Annotated[int | str | None, About("how many (10), or a column of labels", "SETTING")]
    seed: Annotated[int | None, About("for dealing rows into folds (0)", "SETTING")]
    unpenalised: Annotated[str | Sequence[str] | None, About("terms to leave as they are", "TERMS")]


class Solving(TypedDict, total=False):
    """solver"""

    method: Annotated[
        Literal["newton", "irls", "gd"],
        About("Newton's (default), least squares by QR, or gradient descent"),
    ]
    learning_rate: Annotated[float | None, About("gd's fixed step; or it tunes itself", "NUMBER")]
    max_iter: Annotated[int | None, About("the most iterations", "N")]
    tol: Annotated[float | None, About("the relative size of step at which to stop", "NUMBER")]
    start: Annotated[Any, About("the coefficients to start from", "NUMBERS")]
    allow_unconverged: Annotated[bool, About("give the last iterate of a fit that stops short")]


class Reading(TypedDict, total=False):
    """reading a file (worked out unless given)"""

    sheet: Annotated[str | int | None, About("a workbook's sheet, by name or number", "VALUE")]
    separator: Annotated[str | None, About('the character between cells, or "tab"', "VALUE")]
    decimal: Annotated[Literal[".", ","] | None, About("a point or a comma", "VALUE")]
    encoding: Annotated[str | None, About("such as cp1250", "VALUE")]
    header_row: Annotated[int | None, About("the line of the column names, from 1", "N")]
    na_values: Annotated[Any, About("other marks of a missing value", "VALUES")]


class Common(RowRoles, Errors, Penalties, Solving, Reading): ...


class LogitKeywords(Event, LinkChoice, LogitAlone, Common): ...


class MlogitKeywords(Unordered, Common): ...


class OlogitKeywords(Ordered, Unequal, LinkChoice, Common): ...


class ClogitKeywords(Event, Matched, Common): ...


class Cumulative(Unequal, LinkChoice, Common):
    """ologit's, less the one that may be given by position."""


class CaseControl(Event, Common):
    """clogit's, less the one that may be given by position."""


class ImputeKeywords(Event, Unordered, Ordered, Solving, Reading, total=False):
    """impute() obeys these, or they leave its model of the outcome as it is. It refuses others."""

    link: LinkName
    offset: ColumnName
    missing: Gaps
    firth: bool
    cov_type: CovType


GROUPS = (
    Event,
    LinkChoice,
    LogitAlone,
    Unordered,
    Ordered,
    Unequal,
    Matched,
    RowRoles,
    Errors,
    Penalties,
    Solving,
    Reading,
)
BY_MODEL = {
    "logit": LogitKeywords,
    "mlogit": MlogitKeywords,
    "ologit": OlogitKeywords,
    "clogit": ClogitKeywords,
}


def described(group: type) -> dict[str, About]:
    found = {}
    for name, hint in group.__annotations__.items():
        kind, about = get_args(hint)
        choices = get_args(kind) if get_origin(kind) is Literal else ()
        found[name] = about._replace(choices=(False, True) if kind is bool else choices)
    return found


KEYWORDS = {name: about for group in GROUPS for name, about in described(group).items()}


def spelt_out(function: F) -> F:
    """A model's keywords in its docstring and signature, where help() and notebooks look."""
    own, signature = described(BY_MODEL[function.__name__]), inspect.signature(function)
    *named, _ = signature.parameters.values()
    named += [
        Parameter(name, Parameter.KEYWORD_ONLY, default=None)
        for name in own
        if name not in signature.parameters
    ]
    function.__signature__ = signature.replace(parameters=named)  # type: ignore[attr-defined]
    lines = "".join(f"    {name}: {about.help}.\n" for name, about in own.items())
    function.__doc__ = f"{function.__doc__}\n{lines}"
    return function


def checked(model: str, keywords: Mapping[str, Any]) -> dict[str, Any]:
    """Those that say something, each with a value of the right kind."""
    taken, given = BY_MODEL[model].__annotations__, {}
    for name, value in keywords.items():
        if name not in KEYWORDS:
            raise unknown_keyword(name, list(taken))
        if value is None or (value is False and KEYWORDS[name].choices == (False, True)):
            continue
        if name not in taken and (name, value) != ("link", "logit"):
            takers = listed(key for key, each in BY_MODEL.items() if name in each.__annotations__)
            advice = " Give a row for each class, with freq_weights=." if name == "trials" else ""
            raise LrstatsError(f"{model} takes no {name}=, which is for {takers}.{advice}")
        given[name] = _checked_value(name, value)
    return given


def _checked_value(name: str, value: Any) -> Any:
    _, takes, choices = KEYWORDS[name]
    if choices:
        check_choice(name, value, choices)
    elif takes == "TERMS":
        is_several = isinstance(value, Iterable) and not isinstance(value, str)
        terms = tuple(value) if is_several else (value,)
        if not all(isinstance(each, str) for each in terms):
            raise LrstatsError(f"{name}= takes the names of terms, not {value!r:.40}.")
        return tuple(map(str, terms))
    elif takes in ("COLUMN", "COLUMNS"):
        is_several = takes == "COLUMNS" and isinstance(value, list | tuple | pd.Index)
        names = tuple(value) if is_several else (value,)
        for wrong in (each for each in names if not isinstance(each, str)):
            raise LrstatsError(
                f"{name}= takes the name of a column, not a value of the type "
                f"{type(wrong).__name__}. Add the values to the data, and pass their name."
            )
        return names if takes == "COLUMNS" else value
    elif takes in ("N", "NUMBER") and name not in Reading.__annotations__:
        kind, noun = (
            (numbers.Integral, "whole number") if takes == "N" else (numbers.Real, "number")
        )
        if not (isinstance(value, kind) and 0 < float(value) < float("inf")):
            raise LrstatsError(f"{name}= must be a positive {noun}, not {value!r}.")
    return value
