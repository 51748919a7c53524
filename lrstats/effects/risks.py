"""The risk differences and ratios of `margins`, as effects that tables and plots can show."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from lrstats.effects.comparisons import Effect, Models, Ratio, alone
from lrstats.effects.margins import Pair, mean_changes, pairs_of
from lrstats.effects.subjects import Comparison, Point, Subject, point_of, subjects_of
from lrstats.effects.variables import featured_variables, variable_design, variables
from lrstats.engine.progress import track
from lrstats.inference.pooling import interval_columns
from lrstats.model import Model


def risk_effects(
    models: Models,
    in_logs: bool,
    alpha: float,
    per: Mapping[str, float] | None = None,
    most: int | None = None,
    crude: bool = False,
    only: Collection[str] | None = None,
) -> list[Effect]:
    """As `effects`, but by variable, and for every class if there are more than two."""
    first = models[0]
    first.require("A table of risks", "probabilities", "mean risks", "rows", "estimates")
    outcomes = (None,) if first.family.has_one_prediction else first.outcome.classes
    only = featured_variables(first, is_brief=most is not None) if only is None else only
    names = [name for name in variable_design(first).variables if name in only]
    subjects, found = subjects_of(first), []
    for name in track(names, "variables"):
        every = pairs_of(first, name, in_logs)
        if not (pairs := every[:most]):
            continue
        fits = [alone(model, first, name) for model in models] if crude else models
        step = (per or {}).get(name, 1.0)
        values, errors = mean_changes(fits, pairs, None, {}, in_logs)[None]
        units = np.array([[1.0 if base else step] for _, base in pairs])
        columns = interval_columns(models, values * units, errors * abs(units), alpha)
        levels = _levels(first, name, subjects)
        chosen = [_comparison(first, pair, levels, step) for pair in pairs]
        for k, outcome in enumerate(outcomes):
            numbers = np.transpose([columns[key][:, k] for key in Ratio._fields[1:5]]).tolist()
            by_subject: dict[Subject, list[Ratio]] = {}
            if levels:
                reference = Comparison(levels, levels.reference, ())
                by_subject[levels] = [Ratio(reference, 0.0, 0.0, 0.0, np.nan, False)]
            for each, (estimate, lower, upper, p) in zip(chosen, numbers, strict=True):
                ratio = Ratio(each, estimate, lower, upper, p, False)
                by_subject.setdefault(each.subject, []).append(ratio)
            left_out = len(every) - len(pairs)
            found += [Effect(outcome, *item, left_out, {}) for item in by_subject.items()]
    return sorted(found, key=lambda effect: list(outcomes).index(effect.outcome))


def _levels(model: Model, name: str, subjects: list[Subject]) -> Subject | None:
    """The model's own subject where it has the variable's levels, since those are counted."""
    each = variables(model)[name]
    if each.kind != "factor":
        return None
    points = [point_of(each, level) for level in each.levels]
    for subject in (s for s in subjects if s.name == name and s.shape == "levels"):
        by_text = {point.text: point for point in subject.points}
        if by_text.keys() == {point.text for point in points}:
            return replace(subject, reference=by_text[points[0].text])
    return Subject(name, "levels", [name], points, points[0])


def _comparison(model: Model, pair: Pair, levels: Subject | None, step: float) -> Comparison:
    (name, value, *_), base = pair
    each = variables(model)[name]
    if base is None:
        unit, point = "day" if each.stored == "date" else "unit", Point("1", 1.0)
        line = Subject(name, "line", [name], [point], Point("0", 0.0), step=step, unit=unit)
        return Comparison(line, point, ())
    point, reference = point_of(each, value), point_of(each, base.value)
    if isinstance(value, float) and np.isnan(value):
        point = Point("missing", value)
        return Comparison(Subject(name, "missing", [name], [point], reference), point, ())
    if levels:
        return Comparison(levels, next(p for p in levels.points if p.text == point.text), ())
    return Comparison(Subject(name, "curve", [name], [point], reference), point, ())
