"""The forest plot of one variable in subgroups, with each arm's counts."""

from collections.abc import Sequence

from lrstats.effects.comparisons import Effect, Ratio
from lrstats.effects.subgroups import Breakdown
from lrstats.effects.subjects import Subject
from lrstats.output import rounding
from lrstats.output.plots import forest, style
from lrstats.output.words.naming import Line, Naming

_NO_KEY = ("", "", "")


def laid_out(
    naming: Naming, splits: Sequence[Breakdown], alpha: float
) -> tuple[list[Line], list[forest.TextColumn]]:
    subject, scale = splits[0].effects[0].subject, naming.scale
    arms = _arm_names(naming, subject)
    lines: list[Line] = []
    cells: list[dict[int, str]] = [{} for _ in range(len(arms) + 2)]
    *counts, estimates, tests = cells
    for split in splits:
        if split.by:
            tests[len(lines)] = rounding.p_value(split.p_interaction)
            lines.append(Line(_NO_KEY, naming.subject(split.by), "group"))
        for effect, ratio in ((each, r) for each in split.effects for r in each.ratios):
            for column, text in zip(counts, _arms(naming, split, effect, ratio), strict=True):
                column[len(lines)] = text
            estimates[len(lines)] = scale.cell(ratio)
            text = _row_name(naming, split, effect, ratio)
            lines.append(Line(_NO_KEY, text, "level" if split.by else "group", ratio))
    unit = "events / n" if _has_events(naming) else "n"
    headers = [f"{arm}\n{unit}".strip() for arm in arms]
    headers += [scale.heading(alpha, is_short=True), "p for\ninteraction"]
    return lines, [forest.TextColumn(*pair) for pair in zip(headers, cells, strict=True)]


def draw(
    ax: style.Axes,
    naming: Naming,
    lines: Sequence[Line],
    columns: Sequence[forest.TextColumn],
    alpha: float,
) -> style.Axes:
    forest.draw(ax, naming.scale, lines, alpha, columns)
    ratio = next(line.ratio for line in lines if line.ratio)
    subject = ratio.comparison.subject
    name = (
        naming.subject(subject) if len(subject.points) > 2 else naming.with_change(ratio.comparison)
    )
    ax.set_xlabel(style.literal(f"{naming.scale.name.capitalize()} for {name}", 32, 3))
    return ax


def _has_events(naming: Naming) -> bool:
    return not (naming.model.has("ordered") or naming.model.family.has_shares)


def _arm_names(naming: Naming, subject: Subject) -> list[str]:
    if subject.shape != "levels":
        return [""]
    if naming.is_flag(subject):
        return ["Exposed", "Unexposed"]
    others = [naming.point(subject, at) for at in subject.points if at != subject.reference]
    names = others[0] if len(others) == 1 else "Compared", naming.point(subject, subject.reference)
    return [style.literal(name, 14, 2) for name in names]


def _arms(naming: Naming, split: Breakdown, effect: Effect, ratio: Ratio) -> list[str]:
    subject, counts = effect.subject, split.counts[split.place(ratio)]
    if subject.shape == "levels":
        counts = counts[
            [subject.points.index(at) for at in (ratio.comparison.point, subject.reference)]
        ]
    if not _has_events(naming):
        return [f"{arm.sum():,}" for arm in counts]
    event = 1 if effect.outcome is None else naming.model.outcome.classes.index(effect.outcome)
    return [f"{arm[event]:,} / {arm.sum():,}" for arm in counts]


def _row_name(naming: Naming, split: Breakdown, effect: Effect, ratio: Ratio) -> str:
    comparison = ratio.comparison
    parts = [naming.point(*comparison.subgroup[0]) if split.by else "Overall"]
    if len(effect.subject.points) > 2:
        parts.append(naming.change(comparison))
    if effect.outcome is not None:
        parts.append(naming.event(effect.outcome))
    return ", ".join(parts)
