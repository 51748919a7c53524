"""The grid of strengths, and the cross-validated deviance along it."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from lrstats.engine import progress
from lrstats.estimators.penalised.following import Follower
from lrstats.estimators.penalised.problem import PenalisedProblem
from lrstats.estimators.penalised.rows import NO_FOLD
from lrstats.estimators.penalised.solver import Precision, ProximalNewton
from lrstats.estimators.penalised.team import WIDEST_MATRIX
from lrstats.numerics.chunks import row_chunks, slices
from lrstats.sample.folds import SharedFolds

STRENGTHS = 100
_LEAST_SHARE = 1e-3  # no strength leaves a ridge without terms, so its grid starts as this one's
_LEAST_TOP = 1e-8  # for data in which no term has any pull
_MOST_FITS = 16  # that move together
_TEAM_CELLS = 45_000_000  # of their curvatures
_BLOCK_CELLS = 1 << 22  # coefficients that wait to be tested


class Path(NamedTuple):
    table: dict[str, np.ndarray]  # the columns of Fit.path()
    points: np.ndarray  # the fit to all the rows: (strengths, coordinates)

    def chosen(self, rule: str) -> int:
        deviance = self.table["cv_deviance"]
        best = int(deviance.argmin())
        if rule == "min":
            return best
        return int((deviance <= deviance[best] + self.table["cv_std_error"][best]).argmax())


def top_strength(solver: ProximalNewton) -> float:
    """The least at which a lasso keeps no penalised term in the first fit, from where it starts."""
    groups = solver.team.groups
    is_counted = groups.is_penalised & (groups.fits == 0)
    pulls = groups.lengths(solver.here.score.ravel())[is_counted] / groups.roots[is_counted]
    return float(pulls.max(initial=_LEAST_TOP))


def cross_validated(problem: PenalisedProblem, share: float, iterations: int) -> Path:
    assert problem.folds is not None
    precision, span = Precision(1e-3, 5e-3, iterations), 1e4
    if problem.design.width - 1 > round(sum(problem.sample.tally.class_totals)):
        precision, span = Precision(5e-3, 2e-2, iterations), 1e2
    teams = list(_teams([NO_FOLD, *range(len(problem.folds))], len(problem.terms)))
    solver = problem.started(problem.team(teams[0]))
    top, to_working = top_strength(solver), solver.team.fits[0].to_working
    grid = np.geomspace(top / max(share, _LEAST_SHARE), top / span, STRENGTHS)
    with progress.counting("strengths", STRENGTHS * len(teams)) as advance:
        first, points = _followed(solver, share, precision, grid, advance)
        others = (problem.started(problem.team(held)) for held in teams[1:])
        rest = [_followed(each, share, precision, grid, advance)[0] for each in others]
    values = np.concatenate([first, *rest])

    whole, folds = (
        problem.moments.whole,
        [each for _, each in sorted(problem.moments.folds.items())],
    )
    weights = np.array([fold.weight for fold in folds])
    deviances = 2 * (np.array([[fold.saturated] for fold in folds]) - values[1:])
    gaps = deviances / weights[:, None] - deviances.sum(axis=0) / whole.weight
    coefficients = (problem.columns.coefficients(to_working @ point) for point in points)
    # Trials that were dealt one by one still have their deviance from the rows' saturated model.
    is_shared = isinstance(problem.folds, SharedFolds)
    saturated = problem.sample.tally.saturated if is_shared else whole.saturated
    table = {
        "strength": grid,
        "terms": np.array([problem.is_selected(each).sum() for each in coefficients]),
        "deviance": 2 * (saturated - values[0]),
        "cv_deviance": deviances.sum(axis=0) + 2 * (saturated - whole.saturated),
        "cv_std_error": np.sqrt(weights @ gaps**2 * whole.weight / (len(folds) - 1)),
    }
    return Path(table, points)


def _teams(held: list[int], parameters: int) -> Iterator[Sequence[int]]:
    size = min(_TEAM_CELLS // max(min(parameters, WIDEST_MATRIX), 1) ** 2, _MOST_FITS)
    return (held[some] for some in slices(len(held), size))


def _followed(
    solver: ProximalNewton,
    share: float,
    precision: Precision,
    grid: np.ndarray,
    advance: Callable[[], None],
) -> tuple[np.ndarray, np.ndarray]:
    """Each fit's tested log-likelihood at each strength, and the first fit's optima."""
    team, follower = solver.team, Follower(solver, share, precision)
    values, points = [], []
    for block in row_chunks(len(grid), team.null.size, _BLOCK_CELLS, fewest=1):
        thetas = []
        for strength in grid[block].tolist():
            found = follower.optimum(strength)
            thetas.append(team.thetas(found))
            points.append(found[0].copy())
            advance()
        values.append(team.rows.tested(team.held, np.stack(thetas, axis=1)))
    return np.hstack(values), np.array(points)
