"""The report's figures: plots as pictures with captions, made without pyplot."""

import io
import math
from typing import Any

from lrstats.diagnostics.auc import area
from lrstats.diagnostics.residuals import influence
from lrstats.diagnostics.scored import Scored
from lrstats.effects.comparisons import Effect, Models
from lrstats.effects.subgroups import Breakdown
from lrstats.effects.variables import variable
from lrstats.errors import listed
from lrstats.estimators.penalised.shrinkage import Shrinkage
from lrstats.model import Model
from lrstats.output import document as doc
from lrstats.output.plots import checks, curves, effect, odds_curve, risks
from lrstats.output.plots import forest as forest_plot
from lrstats.output.plots import path as path_plot
from lrstats.output.plots import subgroups as subgroup_plot
from lrstats.output.report.section import ALPHA
from lrstats.output.words import absences
from lrstats.output.words.naming import Naming

_WIDTH = 7.5  # inches
_DOTS_PER_INCH = 170
_MOST_CURVES = 9


def forest(naming: Naming, found: list[Effect]) -> doc.Figure:
    lines = forest_plot.shown_lines(naming, found)
    figure, (ax,) = _panels(1, 1, forest_plot.height(lines))
    scale = naming.scale
    forest_plot.draw(ax, scale, lines, ALPHA)
    alt = f"Forest plot of the {scale.plural} in the table above."
    axis = ", on a log scale" if scale.is_ratio else ""
    intervals = " with 95% confidence intervals" if scale.has_intervals else ""
    return _picture(figure, alt, f"{scale.plural.capitalize()}{intervals}{axis}.")


def path(naming: Naming, found: Shrinkage) -> doc.Figure:
    figure, (top, bottom) = _panels(2, 1, 2.6)
    path_plot.both(top, bottom, naming, found)
    caption = (
        "Above: the deviance along the path of strengths. Below: the standard deviation of each "
        "term's contribution to the linear predictor. The dashed line is this fit's strength."
    )
    return _picture(figure, "Deviance and the terms' sizes against the strength.", caption)


def subgroups(naming: Naming, splits: list[Breakdown], caption: str) -> doc.Figure:
    lines, columns = subgroup_plot.laid_out(naming, splits, ALPHA)
    figure, (ax,) = _panels(1, 1, forest_plot.height(lines) + 0.5)
    subgroup_plot.draw(ax, naming, lines, columns, ALPHA)
    return _picture(figure, "Forest plot of an odds ratio in each subgroup.", caption)


def odds_curves(models: Models, naming: Naming, names: list[str]) -> doc.Figure:
    model, names = naming.model, names[:_MOST_CURVES]
    figure, axes = _panels(len(names), 2, 3.1)
    for ax, name in zip(axes, names, strict=True):
        odds_curve.draw(ax, models, naming, name, by=effect.partner(model, name, {}))
    intervals = ", with 95% confidence bands" if naming.scale.has_intervals else ""
    classes = "a higher class" if model.has("ordered") else "each class"
    caption = (
        f"Odds ratios for {naming.event() if model.family.has_one_prediction else classes} "
        f"by {listed(map(naming, names))}, against the median{intervals}. Circles mark any knots"
        f"{', and ticks the values observed' if model.has('rows') else ''}."
    )
    alt = f"Odds ratio against {', '.join(map(naming, names))}."
    return _picture(figure, alt, caption + _cut_axes(naming, names))


def _cut_axes(naming: Naming, names: list[str]) -> str:
    model = naming.model
    cut = [naming(name) for name in names if curves.is_cut(model, variable(model, name))]
    return f" Far values of {listed(cut)} lie beyond the axis." if cut else ""


def effect_curves(models: Models, naming: Naming, every: list[str]) -> doc.Figure:
    names = every[:_MOST_CURVES]
    has_legends = not naming.model.family.has_one_prediction
    across = 2 if len(names) <= 4 or has_legends else 3
    held = effect.held_values(naming.model, {})
    figure, axes = _panels(len(names), across, 2.6)
    for ax, name in zip(axes, names, strict=True):
        by = effect.partner(naming.model, name, {})
        effect.draw(
            ax, models, naming, name, by, held, ALPHA, legend=not has_legends or ax is axes[0]
        )
    top = max(ax.get_ylim()[1] for ax in axes)
    for place, ax in enumerate(axes):
        ax.set_ylim(0, top)
        ax.set_ylabel("" if place % across else naming.predicted.capitalize())
    outcome = naming(naming.model.outcome.name)
    subject = f"each class of {outcome}" if has_legends else naming.event()
    intervals = ", with 95% confidence intervals" if naming.scale.has_intervals else ""
    caption = f"Predicted {naming.predicted} of {subject}{intervals}."
    if not held:
        caption += " Each is the mean over the fitted rows, or over those of its subgroup."
    elif len(held) > 1:
        caption += (
            " Where a panel does not vary them, numbers are held at their medians and factors at "
            f"their commonest levels: {naming.held(held)}."
        )
    if naming.model.uncertainty.collapsed is not None:
        caption += f" An estimate has no interval where {absences.no_mean_error(naming.model)}."
    if any(map(curves.has_gaps, axes)):
        caption += f" {absences.no_mean(naming.model)}"
    if len(every) > len(names):
        caption += f" The first {len(names)} of {len(every)} variables are shown."
    alt = f"Predicted {naming.predicted} against {', '.join(map(naming, names))}."
    return _picture(figure, alt, caption + _cut_axes(naming, names))


def performance(rows: Scored, with_decisions: bool = True) -> doc.Figure:
    count = 3 if with_decisions else 2
    figure, axes = _panels(count, count, 2.7)
    risks.roc(axes[0], rows)
    risks.calibration(axes[1], rows)
    alt = f"ROC curve with an area of {area(rows.totals):.2f}, and calibration plot."
    caption = (
        f"Left: the ROC curve. {'Middle' if with_decisions else 'Right'}: observed against "
        "predicted risk, in groups and as a smooth curve with its 95% band, above the risks' "
        "histogram."
    )
    if with_decisions:
        risks.decision(axes[2], rows)
        caption += " Right: the net benefit of acting on risks above a threshold."
    return _picture(figure, alt, caption)


def rows(model: Model) -> doc.Figure:
    figure, (left, right) = _panels(2, 2, 2.9)
    checks.residuals(left, model)
    table = influence(model)
    checks.influence(right, table)
    alt = "Scatter plots of residuals against predictions, and Cook's distance against leverage."
    caption = (
        "Left: deviance residuals and, for a 0/1 outcome, their means in bins. Right: each row's "
        "influence on the coefficients. " + checks.row_labels(table.index)
    )
    return _picture(figure, alt, caption)


def cost(model: Model) -> doc.Figure:
    figure, (ax,) = _panels(1, 2, 2.3)
    checks.cost(ax, model)
    costs = model.estimate.costs
    alt = f"The cost goes from {costs[0]:.4f} to {costs[-1]:.4f} in {len(costs) - 1} iterations."
    return _picture(figure, alt, "The cost at the start and after each iteration.")


def _panels(count: int, across: int, height: float) -> tuple[Any, list[Any]]:
    """Each panel has `height` inches, and its share of a row of `across`."""
    from matplotlib.figure import Figure

    down, used = math.ceil(count / across), min(count, across)
    width = _WIDTH if used == across else 0.6 * _WIDTH
    figure = Figure((width, height * down), layout="constrained")
    return figure, [figure.add_subplot(down, used, k + 1) for k in range(count)]


def _picture(figure: Any, alt: str, caption: str) -> doc.Figure:
    from PIL import Image

    full, small = io.BytesIO(), io.BytesIO()
    figure.savefig(full, format="png", dpi=_DOTS_PER_INCH, facecolor="white", transparent=False)
    # A plot has few colours, so a palette makes it a third of the size.
    palette = Image.open(full).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE)
    palette.save(small, "png")
    width, height = (pixels / _DOTS_PER_INCH for pixels in palette.size)
    return doc.Figure(small.getvalue(), (width, height), alt, caption)
