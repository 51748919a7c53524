"""Fits that stand side by side must compare the same values of a number."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace

from lrstats.effects.chosen_values import part_with
from lrstats.effects.comparisons import Models
from lrstats.effects.subjects import subjects_of
from lrstats.effects.variables import quartiles, variables
from lrstats.errors import LrstatsError


def with_shared_quartiles(fits: Sequence[Models], of_lines_too: bool) -> Sequence[Models]:
    """Each takes the quartiles of the first fit that uses them, if its rows cover them."""
    if len(fits) == 1:
        return fits
    first: dict[str, tuple[float, float, float]] = {}
    found = []
    for model, *others in fits:
        taken = {}
        for subject in (s for s in subjects_of(model) if s.shape != "levels" and not s.factor):
            name, each = subject.name, variables(model)[subject.name]
            if of_lines_too or subject.shape == "curve" or len(part_with(model, name).inputs) > 1:
                with contextlib.suppress(LrstatsError):  # a loaded model may lack those of a line
                    shared = first.setdefault(name, quartiles(model, name))
                    if each.low <= shared[0] and shared[2] <= each.high:
                        taken[f"quartiles {name}"] = shared
        own = replace(model, remembered=model.remembered | taken) if taken else model
        found.append([own, *others])
    return found
