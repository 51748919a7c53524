"""`fit.plot`."""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack, get_args

from lrstats.diagnostics.entries import new_rows
from lrstats.diagnostics.residuals import influence
from lrstats.diagnostics.scored import Scored, scored
from lrstats.effects.comparisons import Models, effects
from lrstats.effects.subgroups import splits, unsplit
from lrstats.effects.subjects import subjects_named
from lrstats.errors import LrstatsError, check_choice
from lrstats.inference.penalty import with_path
from lrstats.keywords import Reading
from lrstats.literals import CurveScale, ResidualKind
from lrstats.model import Model
from lrstats.output.plots import (
    boundary,
    checks,
    effect,
    forest,
    nomogram,
    odds_curve,
    path,
    risks,
    style,
    subgroups,
)
from lrstats.output.plots.groups import draw as draw_groups
from lrstats.output.plots.style import Axes
from lrstats.output.words.naming import Naming, UserLabels, check_wording
from lrstats.public import public


class EffectPlots:
    """Each plot draws on `ax`, or on a new pyplot figure, and returns the matplotlib Axes."""

    def __init__(self, models: Models) -> None:
        self._models = models

    def __call__(self, variables: str | Sequence[str] | None = None, **options: Any) -> Axes:
        """`fit.plot()` is `fit.plot.forest()`."""
        return self.forest(variables, **options)

    @public
    def forest(
        self,
        variables: str | Sequence[str] | None = None,
        *,
        labels: UserLabels = None,
        per: Mapping[str, float] | None = None,
        alpha: float = 0.05,
        ax: Axes | None = None,
    ) -> Axes:
        """Odds ratios, or another link's coefficients. `labels` and `per` are as in `table`."""
        model = self._models[0]
        check_wording([model], labels, per)
        if not model.design.effects:
            raise LrstatsError("plot.forest() needs at least one predictor.")
        names = (
            None if variables is None else [s.name for s in subjects_named([model], variables)[0]]
        )
        if not (found := effects(self._models, alpha, per, forest.MOST_LEVELS, only=names)):
            raise LrstatsError("The penalty left out every term, so there is nothing to draw.")
        naming = Naming(model, labels)
        lines = forest.shown_lines(naming, found)
        return forest.draw(style.axes(ax, (7.5, forest.height(lines))), naming.scale, lines, alpha)

    @public
    def subgroups(
        self,
        variable: str,
        by: str | Sequence[str],
        *,
        labels: UserLabels = None,
        per: Mapping[str, float] | None = None,
        alpha: float = 0.05,
        ax: Axes | None = None,
    ) -> Axes:
        """The forest plot of `subgroups`, with the events and n of each arm."""
        check_wording(self._models[:1], labels, per)
        naming = Naming(self._models[0], labels)
        found = splits(self._models, variable, by, alpha, per)
        whole = unsplit(self._models, variable, alpha, per)
        lines, columns = subgroups.laid_out(naming, [*whole, *found], alpha)
        ax = style.axes(ax, (8.5, forest.height(lines) + 0.5))
        return subgroups.draw(ax, naming, lines, columns, alpha)

    @public
    def effect(
        self,
        variable: str,
        by: str | None = None,
        *,
        at: Mapping[str, Any] | None = None,
        scale: CurveScale = "probability",
        reference: Any = None,
        labels: UserLabels = None,
        label: str | None = None,
        alpha: float = 0.05,
        ax: Axes | None = None,
    ) -> Axes:
        """The `adjusted_probabilities` of a variable: means over the fitted rows.

        `scale="odds_ratio"` draws odds ratios against `reference` (the median), with knots and a
        rug. `at` sets other variables. A loaded model holds the rest at values that the plot names.
        There is a curve for each value of `by`: by default, a variable that it interacts with.
        `label` names this fit in the legend.
        """
        check_choice("scale", scale, get_args(CurveScale))
        check_wording(self._models[:1], labels, None)
        models, naming = self._models, Naming(self._models[0], labels)
        if scale == "odds_ratio":
            name, by, held = effect.checked(naming.model, variable, by, at)
            return odds_curve.draw(ax, models, naming, name, reference, by, held, alpha, label)
        if reference is not None:
            raise LrstatsError(
                'reference= is only for a plot of odds ratios. Add scale="odds_ratio".'
            )
        return effect.alone(ax, models, naming, variable, by, at, alpha, label)


class Plots(EffectPlots):
    """A single fit has these too, which Rubin's rules do not pool."""

    def __init__(self, model: Model) -> None:
        super().__init__([model])
        self._model = model

    @public
    def roc(
        self,
        new: Any = None,
        *,
        label: str | None = None,
        ax: Axes | None = None,
        **reading: Unpack[Reading],
    ) -> Axes:
        """The ROC curve, on the fitted rows or on `new`. `label` names it in the legend."""
        return risks.roc(ax, self._scored("roc", new, reading), label)

    @public
    def precision_recall(
        self,
        new: Any = None,
        *,
        label: str | None = None,
        ax: Axes | None = None,
        **reading: Unpack[Reading],
    ) -> Axes:
        """The share of events among the rows above each threshold, against sensitivity."""
        return risks.precision_recall(ax, self._scored("precision_recall", new, reading), label)

    @public
    def calibration(
        self,
        new: Any = None,
        groups: int = 10,
        *,
        label: str | None = None,
        ax: Axes | None = None,
        **reading: Unpack[Reading],
    ) -> Axes:
        """Observed against predicted risk: a smooth curve with its band, groups and a histogram."""
        return risks.calibration(ax, self._scored("calibration", new, reading), groups, label)

    @public
    def decision(
        self,
        new: Any = None,
        *,
        label: str | None = None,
        ax: Axes | None = None,
        **reading: Unpack[Reading],
    ) -> Axes:
        """The net benefit of the model, of treating all and of treating none, by threshold."""
        return risks.decision(ax, self._scored("decision", new, reading), label)

    @public
    def nomogram(self, *, labels: UserLabels = None, ax: Axes | None = None) -> Axes:
        """Points for each variable, and the risk that their total gives."""
        check_wording([self._model], labels, None)
        return nomogram.draw(ax, Naming(self._model, labels))

    @public
    def boundary(
        self, x: str, y: str, *, labels: UserLabels = None, ax: Axes | None = None
    ) -> Axes:
        """The rows by two numbers, and the line where the risk is a half, other things typical."""
        check_wording([self._model], labels, None)
        return boundary.draw(ax, Naming(self._model, labels), x, y)

    @public
    def residuals(self, kind: ResidualKind = "deviance", *, ax: Axes | None = None) -> Axes:
        """Residuals against predicted risk, with binned means. Of many rows, a sample is drawn."""
        return checks.residuals(ax, self._model, kind)

    @public
    def influence(self, *, ax: Axes | None = None) -> Axes:
        """Cook's distance against leverage, with the most influential rows named."""
        table = influence(self._model)
        ax = checks.influence(ax, table)
        style.note(ax, checks.row_labels(table.index))
        return ax

    @public
    def path(self, *, labels: UserLabels = None, ax: Axes | None = None) -> Axes:
        """A penalty's cross-validated deviance by strength; without `ax`, the terms' sizes too."""
        check_wording([self._model], labels, None)
        return path.draw(ax, Naming(self._model, labels), with_path(self._model, "plot.path()"))

    @public
    def random_effects(
        self,
        group: str | None = None,
        term: str | None = None,
        *,
        alpha: float = 0.05,
        ax: Axes | None = None,
    ) -> Axes:
        """The groups' effects in order, with intervals: by default the first grouping's first."""
        return draw_groups(ax, self._model, group, term, alpha)

    @public
    def cost(self, *, label: str | None = None, ax: Axes | None = None) -> Axes:
        """The cost at the start and after each iteration. Fits on one `ax` get a legend."""
        return checks.cost(ax, self._model, label)

    def _scored(self, plot: str, new: Any, reading: Mapping[str, Any]) -> Scored:
        return scored(self._model, new_rows(new, reading, "label", "ax"), f"plot.{plot}()")
