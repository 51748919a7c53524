"""The errors and the warning that users can catch, and helpers for wording them."""

import difflib
import os
import re
import sys
import warnings
from collections.abc import Iterable, Sequence
from types import FrameType
from typing import Any

_PACKAGE = os.path.dirname(__file__) + os.sep
_FROM_ELSEWHERE = {
    "weights": "It means different things in R, Stata and statsmodels. Use trials= if the outcome "
    "counts successes, freq_weights= if each row stands for several, or sampling_weights= for a "
    "survey's or inverse-probability weights.",
    "class_weight": "Weighting the classes distorts every predicted risk. Fit without it, and "
    "choose a threshold with thresholds() or net_benefit(). If the classes were sampled at "
    "different rates, pass sampling_weights=.",
    "sample_weight": "Name a column, with freq_weights= if each row stands for several, or with "
    "sampling_weights=.",
    "C": "A penalty is set by penalty= and strength=, where a larger strength shrinks more.",
    "fit_intercept": "To leave out the intercept, end the formula with - 1.",
    "family": "The function chooses the model: logit, mlogit, ologit or clogit.",
    "subset": "Filter the data first or, in a survey, name the rows with subpop=.",
    "newdata": "New rows are the first argument of predict.",
    "type": 'predict gives probabilities, or log-odds with scale="log_odds".',
    "se_fit": "predict gives confidence intervals with interval=True.",
}


class LrstatsError(ValueError):
    """Base of every error that lrstats raises for input that it cannot use."""


class FormulaError(LrstatsError):
    """The formula cannot be read, or names something that does not exist."""


class DataError(LrstatsError):
    """The data hold something impossible or ambiguous."""


class SeparationError(LrstatsError):
    """The outcome is predicted perfectly, so no estimate is finite."""


class ConvergenceError(LrstatsError):
    """The fit stopped short of the maximum. `history` has the cost at each iteration."""

    def __init__(self, message: str, history: Any = None) -> None:
        super().__init__(message)
        self.history = history


class LrstatsWarning(UserWarning):
    """The result is right, and has something in it that its reader must know."""


def callers_frame() -> tuple[FrameType, int]:
    """The user's own frame, however deep in the package we are, and its level for a warning."""
    level, frame = 1, sys._getframe(1)
    while frame.f_back and frame.f_code.co_filename.startswith(_PACKAGE):
        level, frame = level + 1, frame.f_back
    return frame, level


def warn(message: str) -> None:
    warnings.warn(message, LrstatsWarning, stacklevel=callers_frame()[1])


def listed(items: Iterable[object], most: int = 8) -> str:
    """'a, b and c', cut short where the list is long."""
    words = [str(item) for item in items]
    if len(words) > most:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return " and ".join([", ".join(words[:-1]), words[-1]]) if len(words) > 1 else "".join(words)


def suggestion(name: object, known: Iterable[object]) -> str:
    """A sentence that offers the nearest known name, or failing that lists them."""
    names = {str(each).casefold(): each for each in known}
    typed = str(name).casefold()
    first_word = [each for each in names if re.split(r"[\W_]", each)[0] == typed]  # Age (years)
    if near := [typed] if typed in names else first_word or difflib.get_close_matches(typed, names):
        return f"Did you mean {names[near[0]]!r}?"
    return f"Choose among {listed(map(repr, names.values()), 12)}." if names else ""


def quoted(name: str) -> str:
    """A column's name as a formula must spell it."""
    if name.isidentifier():
        return name
    return f"`{name}`" if name and "`" not in name else f"Q({name!r})"


def unknown_keyword(name: str, known: Sequence[str]) -> LrstatsError:
    near = difflib.get_close_matches(name, known, n=1, cutoff=0.8)  # slips, not other ideas
    advice = f"Did you mean {near[0]!r}?" if near else f"The keywords are {listed(known, 40)}."
    return LrstatsError(f"There is no keyword {name}=. {_FROM_ELSEWHERE.get(name, advice)}")


def check_choice(keyword: str, value: object, choices: Iterable[object]) -> None:
    """Refuse a keyword's value unless it is one of `choices`."""
    allowed = list(choices)
    if not isinstance(value, str | int | None) or value not in allowed:
        raise LrstatsError(
            f"{keyword}={value!r} is not known. Use one of {', '.join(map(repr, allowed))}."
        )


def missing_extra(purpose: str, extra: str) -> LrstatsError:
    """The error for an optional dependency that is not installed."""
    return LrstatsError(
        f"{purpose} needs the '{extra}' extra. In your copy of lrstats run "
        f'pip install ".[{extra}]", or from anywhere '
        f'pip install "lrstats[{extra}] @ git+<the URL of its repository>".'
    )
