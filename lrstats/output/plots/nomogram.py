"""A nomogram: points for each variable, and the risk that their total gives."""

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lrstats.data.columns import Table
from lrstats.effects.subjects import point_of
from lrstats.effects.term_parts import require_parts
from lrstats.effects.variables import Variable, variable_design, variables
from lrstats.errors import LrstatsError, listed
from lrstats.formula.factors import Term
from lrstats.inference.estimability import binding_relations, breaks
from lrstats.model import Model
from lrstats.output.plots import style
from lrstats.output.plots.style import Axes, Look
from lrstats.output.words.naming import Naming

_WHAT = "plot.nomogram()"
_MOST_SCALES = 40
_GRID = 201
_WIDEST_GAP = 0.3  # between the even ticks of a number, as a share of its scale
_LETTER = 1.15  # a letter's width, in points of the nomogram
_RISKS = (0.5, 0.1, 0.9, 0.01, 0.99, 0.3, 0.7, 0.05, 0.95, 0.2, 0.8, 0.4, 0.6, 0.001, 0.999, 0.02)

_Mark = tuple[float, str]


class _Ruler(NamedTuple):
    name: str
    marks: list[_Mark]  # in order of importance
    is_of_levels: bool = False  # so that no mark may be left out


def draw(ax: Axes | None, naming: Naming) -> Axes:
    model = naming.model
    model.require(_WHAT, "binary")
    require_parts(model, _WHAT)
    if model.design.offsets:
        raise LrstatsError(f"{_WHAT} has no scale for an offset. Enter it as a term.")
    groups = [list(_scales(naming, *each)) for each in _additive_groups(model)]
    spots = [[at for scale in group for at, _ in scale.marks] for group in groups]
    if not (unit := max(map(np.ptp, spots), default=0) / 100):
        raise LrstatsError(f"{_WHAT} needs a predictor whose coefficient is not 0.")
    scales = [_Ruler("Points", [(at, str(at)) for at in range(0, 101, 10)])]
    for group, every in zip(groups, spots, strict=True):
        for scale in group if np.ptp(every) else ():
            marks = [((at - min(every)) / unit, text) for at, text in scale.marks]
            scales += _laid_out(scale._replace(marks=marks))
    if len(scales) > _MOST_SCALES:
        raise LrstatsError(
            f"The nomogram would have {len(scales):,} scales; the limit is {_MOST_SCALES}. Merge "
            "levels, or use fewer terms."
        )
    intercept = model.coefficients[0] if model.design.has_intercept else 0.0
    scales += _totals(naming, intercept + sum(map(min, spots)), unit, sum(map(np.ptp, spots)))
    ax = style.axes(ax, (7.5, 0.4 + 0.5 * len(scales)))
    for row, scale in enumerate(scales):
        _draw_scale(ax, row, scale)
    names = [style.literal(scale.name, 26, 3) for scale in scales]
    ax.set_yticks(range(len(scales)), names, fontsize=style.FONT_SIZE - 1)
    ax.set(xlim=(-9, 109), ylim=(len(scales) - 0.5, -0.6), xticks=[])
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    return ax


def _additive_groups(model: Model) -> list[tuple[list[str], list[Term]]]:
    """Variables that share terms, with those terms."""
    design = variable_design(model)
    groups: list[tuple[list[str], list[Term]]] = []
    for term in design.effects:
        names, terms = design.variables_of(term), [term]
        for other in [group for group in groups if set(group[0]).intersection(names)]:
            groups.remove(other)
            names, terms = list(dict.fromkeys([*other[0], *names])), [*other[1], *terms]
        groups.append((names, terms))
    return sorted(groups, key=lambda group: min(term.rank for term in group[1]))


def _scales(naming: Naming, names: list[str], terms: list[Term]) -> Iterator[_Ruler]:
    """Of one variable, at each combination of the factors that it interacts with."""
    model, known = naming.model, variables(naming.model)
    *others, main = sorted((known[name] for name in names), key=lambda v: v.kind != "factor")
    if any(not each.levels for each in others):
        raise LrstatsError(
            f"{_WHAT} cannot show numeric variables that interact, as {listed(names)} do. Use "
            "plot.effect(variable, by=)."
        )
    values: Any = main.levels or _ticks(main.low, main.high)
    fine = values
    if not main.levels:
        fine = np.union1d([*values, *_log_ticks(main)], np.linspace(main.low, main.high, _GRID))
    for levels in itertools.islice(itertools.product(*(v.levels for v in others)), _MOST_SCALES):
        held = {each.name: level for each, level in zip(others, levels, strict=True)}
        parts, name = _parts(model, terms, held, main, fine), naming(main.name)
        name += f" ({naming.held(held)})" if held else ""
        is_known = ~np.isnan(parts)
        if not main.levels:
            yield from _runs(name, main, fine[is_known], parts[is_known], values)
        elif is_known.any():
            marks = zip(parts, (point_of(main, level).text for level in values), strict=True)
            yield _Ruler(name, list(itertools.compress(marks, is_known)), is_of_levels=True)


def _parts(
    model: Model, terms: list[Term], held: dict[str, Any], main: Variable, values: Any
) -> np.ndarray:
    """NaN where the fit predicts nothing, as in an empty cell."""
    known, design = variables(model), variable_design(model).only(terms)
    columns = {name: known[name].column([level], len(values)) for name, level in held.items()}
    table = Table(columns | {main.name: main.column(values)}, pd.RangeIndex(len(values)))
    x = design.matrix(design.values(table, True), len(values))
    own = {column for term in terms for column in term.columns}
    relations = [each for column, each in binding_relations(model).items() if column in own]
    return np.where(breaks(relations, x), np.nan, x.dot(np.nan_to_num(model.coefficients)))


def _runs(
    name: str, number: Variable, values: np.ndarray, parts: np.ndarray, ticks: np.ndarray
) -> Iterator[_Ruler]:
    """A curve that turns back goes on along another scale."""
    steps = np.sign(np.diff(parts))
    moving = np.flatnonzero(steps)
    turns = moving[1:][np.diff(steps[moving]) != 0]
    digits = 2 - int(np.floor(np.log10(number.high - number.low or 1)))
    for first, last in itertools.pairwise([0, *turns, len(values) - 1]) if len(values) else ():
        inner = [k for k in range(first + 1, last) if values[k] in ticks]
        marks = [(k, round(float(values[k]), digits)) for k in (*inner, first, last)]
        for start, stop in itertools.pairwise([first, *inner, last]):
            if abs(parts[stop] - parts[start]) > _WIDEST_GAP * np.ptp(parts):
                extra = (at for at in _log_ticks(number) if values[start] < at < values[stop])
                marks += [(int(np.searchsorted(values, at)), at) for at in extra]
        yield _Ruler(name, [(parts[k], point_of(number, at).text) for k, at in marks])


def _totals(naming: Naming, lowest: float, unit: float, span: float) -> list[_Ruler]:
    total, risks = span / unit, np.array(_RISKS)
    points = [(100 * at / total, f"{at:g}") for at in _ticks(0, total)]
    spots = 100 * (naming.model.family.link.link(risks, 1 - risks) - lowest) / span
    marks = [(at, f"{risk:g}") for at, risk in zip(spots, risks, strict=True) if 0 <= at <= 100]
    ends = naming.model.family.link.inverse(np.array([lowest, lowest + span]))
    marks += [
        (at, f"{p:.2g}" if 0.001 < p < 0.99 else "") for at, p in zip((0, 100), ends, strict=True)
    ]
    return [
        _Ruler("Total points", [*points, (100, "")]),
        _Ruler(f"Risk of {naming.event()}", marks),
    ]


def _ticks(low: float, high: float) -> np.ndarray:
    from matplotlib.ticker import MaxNLocator

    ticks = np.asarray(MaxNLocator(10, steps=[1, 2, 5, 10]).tick_values(low, high))
    return ticks[(low <= ticks) & (ticks <= high)]


def _log_ticks(number: Variable) -> list[float]:
    """For the stretch that a logarithm draws out, where most rows of a skewed number lie."""
    top = int(np.log10(number.high)) if number.high > 0 else 0
    ticks = (float(f"{lead}e{top - power}") for lead in (1, 5, 2) for power in range(7))
    return [at for at in ticks if number.low < at < number.high]


def _laid_out(scale: _Ruler) -> list[_Ruler]:
    """Levels go above and below the line, and onto further lines if there is no room."""
    if not scale.is_of_levels:
        return [scale]
    lanes: list[list[_Mark]] = []
    for at, text in scale.marks:
        mark = (at, style.literal(text, 18))
        if (lane := next((each for each in lanes if _has_room(each, mark)), None)) is None:
            lanes.append(lane := [])
        lane.append(mark)
    pairs = (itertools.chain(*lanes[k : k + 2]) for k in range(0, len(lanes), 2))
    return [scale._replace(marks=list(pair)) for pair in pairs]


def _has_room(lane: list[_Mark], mark: _Mark) -> bool:
    return all(abs(at - mark[0]) > _LETTER * (len(text + mark[1]) / 2 + 0.7) for at, text in lane)


def _draw_scale(ax: Axes, row: int, scale: _Ruler) -> None:
    spots = [at for at, _ in scale.marks]
    ax.hlines(row, min(spots), max(spots), color="black", linewidth=0.8)
    above: list[_Mark] = []
    for mark in (mark for mark in scale.marks if mark[1]):
        if is_above := _has_room(above, mark):
            above.append(mark)
        elif not scale.is_of_levels:
            continue
        side = 1 if is_above else -1
        ax.plot(mark[0], row, marker=2 if is_above else 3, color="black", markersize=3)
        look: Look = {
            "ha": "center",
            "va": "bottom" if is_above else "top",
            "size": style.FONT_SIZE - 2,
        }
        ax.annotate(mark[1], (mark[0], row), (0, 4 * side), textcoords="offset points", **look)
