"""One penalised problem: its rows, its terms, and the fits that can be asked of it."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from lrstats.errors import DataError, SeparationError, listed
from lrstats.estimators.penalised.columns import WorkingColumns
from lrstats.estimators.penalised.following import converged
from lrstats.estimators.penalised.moments import FoldMoments, TermColumns
from lrstats.estimators.penalised.penalty import TOTAL
from lrstats.estimators.penalised.rows import NO_FOLD
from lrstats.estimators.penalised.solver import Precision, ProximalNewton
from lrstats.estimators.penalised.team import Team
from lrstats.estimators.penalised.whitening import Coordinates, Whitening
from lrstats.families.base import Family
from lrstats.sample.folds import AnyFolds
from lrstats.sample.sample import Sample

# Under separation Newton's steps never shrink, and the score takes longer than this to vanish.
_UNPENALISED = Precision(1e-7, 1e-6, iterations=28, floor=1e-15)
_INTERCEPTS = Precision(1e-7, 1e-6, iterations=200)


class PenalisedProblem:
    def __init__(
        self, sample: Sample, family: Family, is_free: np.ndarray, folds: AnyFolds | None
    ) -> None:
        """`is_free` says which of the design's terms are not penalised. The intercept is one."""
        self.sample, self.family, self.is_free, self.folds = sample, family, is_free, folds
        self.design = sample.batcher.design
        self._terms = TermColumns.of(self.design)
        self._prepare(WorkingColumns.of(sample, family))
        if weak := self._whitening.weak():
            self._prepare(self.columns.conditioned(sample, weak))
        columns = family.columns(self.rows.width) + family.absorbs_intercept
        self.terms = self._terms.owners[columns]  # each parameter's; a cutpoint's is the intercept

    def _prepare(self, columns: WorkingColumns) -> None:
        self.columns, self.rows = columns, columns.rows(self.sample, self.folds)
        self.moments = FoldMoments.of(self.rows, self._terms)
        self._whitening = Whitening(self.family, self._terms, self.moments, columns.origins)

    @cached_property
    def _whole(self) -> Coordinates:
        return self._whitening.coordinates(NO_FOLD)

    def team(self, held: Sequence[int] = (NO_FOLD,)) -> Team:
        fits = [self._whole if fold == NO_FOLD else self._of_fold(fold) for fold in held]
        return Team(self.rows, fits, self.terms, self.is_free)

    def _of_fold(self, fold: int) -> Coordinates:
        left = self.moments.without(fold).classes
        if len(lost := np.flatnonzero(left <= 1e-12 * self.moments.whole.classes)):
            outcome = self.sample.batcher.outcome
            raise DataError(
                f"{self._without(fold)} no row has {outcome.name} = {outcome.classes[lost[0]]!r}, "
                "so cross-validation cannot choose the penalty's strength. Give strength= as a "
                "number, or merge rare classes."
            )
        return self._whitening.coordinates(fold)

    def started(self, team: Team) -> ProximalNewton:
        """A solver that stands at the fit of the terms that are not penalised."""
        solver = ProximalNewton(team, team.null)
        if self.is_free[1:].any():
            found, is_done = solver.minimum(TOTAL, _UNPENALISED)
            if not is_done.all():
                fit = int(is_done.argmin())
                raise self._separation(team.held[fit], solver.step[fit])
        else:
            found = converged(solver, TOTAL, _INTERCEPTS)
        if solver.step.any():
            solver.here = team.at(found)
        return solver

    def null_value(self) -> float:
        """The log-likelihood with only the intercepts and offsets."""
        whole = self.moments.whole
        value = None if self.design.offsets else self.family.null_value(whole.classes, True)
        if value is not None:
            return value
        team = Team(self.rows, [self._whole], self.terms, np.arange(len(self.is_free)) == 0)
        solver = ProximalNewton(team, team.null)
        converged(solver, TOTAL, _INTERCEPTS)
        return float(-solver.here.cost[0] * whole.weight)

    def sizes(self, values: np.ndarray) -> np.ndarray:
        """The length of each term's part in one fit's coordinates or coefficients."""
        return np.sqrt(np.bincount(self.terms, values * values, len(self.is_free)))

    def is_selected(self, coefficients: np.ndarray) -> np.ndarray:
        """For each term after the intercept."""
        return np.bincount(self.terms, coefficients != 0, len(self.is_free))[1:] > 0

    def _separation(self, fold: int, step: np.ndarray) -> SeparationError:
        sizes = self.sizes(step)[1:]
        names = [self.design.terms[1 + at].name for at in np.flatnonzero(sizes > sizes.max() / 10)]
        where = "In these data" if fold == NO_FOLD else self._without(fold)
        advice = "" if fold == NO_FOLD else ", or give strength= as a number"
        return SeparationError(
            f"{where} {self.sample.batcher.outcome.name} is predicted perfectly, in some rows or "
            f"all, by {listed(names)}. Without a penalty that has no finite estimate: leave it out "
            f"of unpenalised={advice}."
        )

    def _without(self, fold: int) -> str:
        assert self.folds is not None
        return f"Without fold {self.folds.labels[fold]!r},"
