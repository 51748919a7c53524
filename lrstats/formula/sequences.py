"""The functions of a formula that list numbers."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from lrstats import limits


def numpy_sequence(function: Callable[..., np.ndarray]) -> Callable[..., list[Any]]:
    def apply(*args: Any, **kwargs: Any) -> list[Any]:
        if function is np.linspace:
            count = kwargs.get("num", args[2] if len(args) > 2 else 50)
        elif kwargs:
            raise TypeError("it takes its start, stop and step by position")
        else:
            start, stop, step = (0, *args, 1) if len(args) == 1 else (*args, 1)[:3]
            count = (stop - start) / step
        _check_length(count)
        return list(function(*args, **kwargs).tolist())

    return apply


def seq(*args: Any, **kwargs: Any) -> list[Any]:
    """R's, which includes its end."""
    names = ("from", "to", "by", "length_out")
    if "length" in kwargs:
        kwargs["length_out"] = kwargs.pop("length")
    given = dict(zip((name for name in names if name not in kwargs), args, strict=False)) | kwargs
    are_numbers = all(isinstance(each, int | float) for each in given.values())
    if not are_numbers or given.keys() - names or not 0 < len(args) + len(kwargs) < 4:
        raise TypeError("a sequence takes up to three single numbers: from, to, by or length.out")
    if given.keys() == {"from"}:
        given = {"to": given["from"]}
    start, stop = given.get("from", 1), given.get("to")
    step, count = given.get("by"), given.get("length_out")
    if count is None:
        stop = 1 if stop is None else stop
        step = (1 if stop >= start else -1) if step is None else step
        if not step or (stop - start) / step < 0:
            raise ValueError("by= must lead from the start of the sequence to its end")
        _check_length((stop - start) / step)
        values = [start + i * step for i in range(int((stop - start) / step + 1e-10) + 1)]
        return [min(each, stop) if step > 0 else max(each, stop) for each in values]
    _check_length(count)
    count = math.ceil(count)
    if "from" in given and stop is not None:
        return list(np.linspace(start, stop, count).tolist())
    step = 1 if step is None else step
    start = start if stop is None else stop - (count - 1) * step
    return [start + i * step for i in range(count)]


def colon(start: Any, stop: Any) -> list[Any]:
    if not (isinstance(start, int | float) and isinstance(stop, int | float)):
        raise TypeError(
            "inside a function, a:b lists the numbers from a to b; to cross factors, write "
            "interaction(a, b)"
        )
    return seq(start, stop)


def _check_length(count: float) -> None:
    if count > limits.SEQUENCE_LENGTH:
        raise ValueError(f"it may list at most {limits.SEQUENCE_LENGTH:,} values")
