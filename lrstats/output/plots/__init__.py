"""`fit.plot`."""

from collections.abc import Mapping, Sequence
from typing import Any

from lrstats.diagnostics.entries import new_rows
from lrstats.diagnostics.residuals import influence
from lrstats.diagnostics.scored import Scored, scored
from lrstats.effects.comparisons import effects
from lrstats.effects.subjects import subjects_of
from lrstats.engine.threads import working
from lrstats.errors import LrstatsError, suggestion
from lrstats.inference.arguments import as_list
from lrstats.inference.penalty import with_path
from lrstats.model import Model
from lrstats.output.naming import Labels, Naming, check_wording
from lrstats.output.plots import boundary, checks, effect, forest, nomogram, path, risks, style
from lrstats.output.plots.style import Axes


class Plots:
    """Each plot draws on `ax`, or on a new pyplot figure, and returns the matplotlib Axes."""

    def __init__(self, model: Model) -> None:
        self._model = model

    def __call__(self, variables: str | Sequence[str] | None = None, **options: Any) -> Axes:
        """`fit.plot()` is `fit.plot.forest()`."""
        return self.forest(variables, **options)

    @working("forest")
    def forest(
        self,
        variables: str | Sequence[str] | None = None,
        *,
        labels: Labels = None,
        per: Mapping[str, float] | None = None,
        alpha: float = 0.05,
        ax: Axes | None = None,
    ) -> Axes:
        """Odds ratios, or another link's coefficients. `labels` and `per` are as in `table`."""
        model = self._model
        check_wording([model], labels, per)
        known = [each.name for each in subjects_of(model)]
        names = known if variables is None else as_list(variables)
        for name in set(names).difference(known):
            raise LrstatsError(
                f"{name!r} is not a variable of the model. {suggestion(name, known)}"
            )
        if not names:
            raise LrstatsError("plot.forest() needs at least one predictor.")
        found = effects([model], alpha, per, forest.MOST_LEVELS, only=names if variables else None)
        chosen = [each for each in found if each.subject.name in names]
        if not chosen:
            raise LrstatsError("The penalty left out every term, so there is nothing to draw.")
        naming = Naming(model, labels)
        lines = forest.shown_lines(naming, chosen)
        return forest.draw(style.axes(ax, (7.5, forest.height(lines))), naming.scale, lines, alpha)

    @working("effect")
    def effect(
        self,
        variable: str,
        by: str | None = None,
        *,
        at: Mapping[str, Any] | None = None,
        labels: Labels = None,
        alpha: float = 0.05,
        ax: Axes | None = None,
    ) -> Axes:
        """The `adjusted_probabilities` of a variable: means over the fitted rows.

        `at` sets other variables. A loaded model holds the rest at values that the plot names.
        There is a curve for each value of `by`: by default, a variable that it interacts with.
        """
        check_wording([self._model], labels, None)
        return effect.alone(ax, Naming(self._model, labels), variable, by, at, alpha)

    @working("roc")
    def roc(
        self, new: Any = None, *, label: str | None = None, ax: Axes | None = None, **reading: Any
    ) -> Axes:
        """The ROC curve, on the fitted rows or on `new`. `label` names it in the legend."""
        return risks.roc(ax, self._scored("roc", new, reading), label)

    @working("precision_recall")
    def precision_recall(
        self, new: Any = None, *, label: str | None = None, ax: Axes | None = None, **reading: Any
    ) -> Axes:
        """The share of events among the rows above each threshold, against sensitivity."""
        return risks.precision_recall(ax, self._scored("precision_recall", new, reading), label)

    @working("calibration")
    def calibration(
        self,
        new: Any = None,
        groups: int = 10,
        *,
        label: str | None = None,
        ax: Axes | None = None,
        **reading: Any,
    ) -> Axes:
        """Observed against predicted risk: a smooth curve with its band, groups and a histogram."""
        return risks.calibration(ax, self._scored("calibration", new, reading), groups, label)

    @working("decision")
    def decision(
        self, new: Any = None, *, label: str | None = None, ax: Axes | None = None, **reading: Any
    ) -> Axes:
        """The net benefit of the model, of treating all and of treating none, by threshold."""
        return risks.decision(ax, self._scored("decision", new, reading), label)

    @working("nomogram")
    def nomogram(self, *, labels: Labels = None, ax: Axes | None = None) -> Axes:
        """Points for each variable, and the risk that their total gives."""
        check_wording([self._model], labels, None)
        return nomogram.draw(ax, Naming(self._model, labels))

    @working("boundary")
    def boundary(self, x: str, y: str, *, labels: Labels = None, ax: Axes | None = None) -> Axes:
        """The rows by two numbers, and the line where the risk is a half, other things typical."""
        check_wording([self._model], labels, None)
        return boundary.draw(ax, Naming(self._model, labels), x, y)

    @working("residuals")
    def residuals(self, kind: str = "deviance", *, ax: Axes | None = None) -> Axes:
        """Residuals against predicted risk, with binned means. Of many rows, a sample is drawn."""
        return checks.residuals(ax, self._model, kind)

    @working("influence")
    def influence(self, *, ax: Axes | None = None) -> Axes:
        """Cook's distance against leverage, with the most influential rows named."""
        table = influence(self._model)
        ax = checks.influence(ax, table)
        style.note(ax, checks.row_labels(table.index))
        return ax

    @working("path")
    def path(self, *, labels: Labels = None, ax: Axes | None = None) -> Axes:
        """A penalty's cross-validated deviance by strength; without `ax`, the terms' sizes too."""
        check_wording([self._model], labels, None)
        return path.draw(ax, Naming(self._model, labels), with_path(self._model, "plot.path()"))

    @working("cost")
    def cost(self, *, label: str | None = None, ax: Axes | None = None) -> Axes:
        """The cost at the start and after each iteration. Fits on one `ax` get a legend."""
        return checks.cost(ax, self._model, label)

    def _scored(self, plot: str, new: Any, reading: Mapping[str, Any]) -> Scored:
        return scored(self._model, new_rows(new, reading, "label", "ax"), f"plot.{plot}()")
