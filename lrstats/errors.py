"""The errors and the warning that users can catch, and helpers for wording them."""

import difflib
import os
import sys
import warnings
from collections.abc import Iterable
from types import FrameType
from typing import Any

_PACKAGE = os.path.dirname(__file__) + os.sep


class LrstatsError(ValueError):
    """Base of every error that lrstats raises for input that it cannot use."""


class FormulaError(LrstatsError):
    """The formula cannot be read, or names something that does not exist."""


class DataError(LrstatsError):
    """The data hold something impossible or ambiguous."""


class SeparationError(LrstatsError):
    """The predictors tell the outcome perfectly, so no estimate is finite."""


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
    if near := difflib.get_close_matches(str(name).casefold(), names, n=1):
        return f"Did you mean {names[near[0]]!r}?"
    return f"Choose among {listed(map(repr, names.values()), 12)}." if names else ""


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
