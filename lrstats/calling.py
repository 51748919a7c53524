"""What every public call does on its way in and out."""

import functools
from collections import ChainMap
from collections.abc import Callable, Mapping
from dataclasses import fields
from typing import Any, ParamSpec, TypeVar

from lrstats.data.files import FileOptions
from lrstats.engine.threads import working
from lrstats.errors import callers_frame, unknown_keyword, warn
from lrstats.fitting.model import Model

P = ParamSpec("P")
R = TypeVar("R")

READING_KEYWORDS = [field.name for field in fields(FileOptions)]


def public(function: Callable[P, R]) -> Callable[P, R]:
    @functools.wraps(function)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> R:
        with working(function.__name__):
            return function(*args, **kwargs)

    return wrapper


def caller_scope() -> Mapping[str, Any]:
    """The names that the user's own code can see, which a formula may use."""
    frame = callers_frame()[0]
    return ChainMap(dict(frame.f_locals), frame.f_globals)


def file_options(keywords: Mapping[str, Any], *also_known: str) -> FileOptions:
    for name in keywords.keys() - READING_KEYWORDS:
        raise unknown_keyword(name, [*also_known, *READING_KEYWORDS])
    return FileOptions(**keywords)


def warned(model: Model) -> Model:
    for notice in model.notices:
        warn(notice)
    return model
