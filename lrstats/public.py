"""What every public call does on its way in and out."""

import functools
from collections import ChainMap
from collections.abc import Callable, Mapping
from typing import Any, ParamSpec, TypeVar

from lrstats.engine.threads import working
from lrstats.errors import LrstatsError, callers_frame, warn
from lrstats.fitting.notices import warnings_of
from lrstats.model import Model

P = ParamSpec("P")
R = TypeVar("R")


def public(function: Callable[P, R]) -> Callable[P, R]:
    @functools.wraps(function)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> R:
        try:
            with working(function.__name__):
                return function(*args, **kwargs)
        except LrstatsError as error:  # its message says it all, and our frames would bury that
            error.__traceback__ = None
            raise

    return wrapper


def caller_scope() -> Mapping[str, Any]:
    """The names that the user's own code can see, which a formula may use."""
    frame = callers_frame()[0]
    return ChainMap(dict(frame.f_locals), frame.f_globals)


def warned(model: Model) -> Model:
    for notice in warnings_of(model):
        warn(notice)
    return model
