"""Slow, plain fits that share no code with lrstats: dense rows, one linear programme, Newton."""

import itertools
from typing import NamedTuple

import mpmath
import numpy as np
import patsy
from scipy.optimize import linprog


class Rivals(NamedTuple):
    """One observation: `rows @ theta + offsets` are its log-odds against each other outcome."""

    rows: np.ndarray
    offsets: np.ndarray
    weight: float


def observations(model, x, data):
    """From a matrix of full rank and the columns y, and perhaps n (trials), w, o and s (set)."""
    y, ones = data["y"].to_numpy(), np.ones(len(x), int)
    trials, weights, offsets = (np.asarray(data.get(k, ones * (k != "o"))) for k in "nwo")
    classes = np.unique(y)
    if model == "clogit":
        for members in data.groupby("s").indices.values():
            members = np.repeat(members, weights[members])
            cases = members[y[members] == 1]
            others = [list(each) for each in itertools.combinations(members, len(cases))]
            others.remove(list(cases))
            if others:
                both = np.column_stack([x, offsets])
                gaps = np.array([both[cases].sum(0) - both[each].sum(0) for each in others])
                yield Rivals(gaps[:, :-1], gaps[:, -1], 1)
        return
    for row, outcome, n, weight, offset in zip(x, y, trials, weights, offsets, strict=True):
        own = np.searchsorted(classes, outcome)
        if model == "logit":
            for sign, count in ((1, outcome), (-1, n - outcome)):
                if count:
                    yield Rivals(sign * row[None], np.array([sign * offset]), weight * count)
        elif model == "mlogit":
            unit = np.eye(len(classes), dtype=int)[:, 1:]
            gaps = unit[own] - np.delete(unit, own, axis=0)
            yield Rivals(np.kron(gaps, row), gaps.sum(1) * offset, weight)
        else:
            cuts = np.eye(len(classes) - 1, dtype=int)
            sides = [(s, c) for s, c in ((1, own), (-1, own - 1)) if 0 <= c < len(cuts)]
            rows = np.array([s * np.append(-row, cuts[c]) for s, c in sides])
            yield Rivals(rows, np.array([-s * offset for s, _ in sides]), weight)


def derivatives(model, seen, theta, exp=np.exp, log=np.log):
    """The log-likelihood, its score and its information."""
    value, score, information = 0, 0 * theta, np.outer(theta, theta) * 0
    for rows, offsets, weight in seen:
        odds = exp(-(rows @ theta + offsets))
        if model == "ologit" and len(rows) == 2:
            below = 1 / (1 + odds)
            chance, density = below.sum() - 1, below * (1 - below)
            slope = density @ rows / chance
            bend = np.outer(slope, slope) - (rows.T * density * (1 - 2 * below)) @ rows / chance
        else:
            chance = 1 / (1 + odds.sum())
            slope = odds @ rows * chance
            bend = (rows.T * odds) @ rows * chance - np.outer(slope, slope)
        value, score = value + weight * log(chance), score + weight * slope
        information = information + weight * bend
    return value, score, information


def independent_columns(x):
    kept = []
    for k in range(x.shape[1]):
        if np.linalg.matrix_rank(x[:, [*kept, k]], tol=1e-8) > len(kept):
            kept.append(k)
    return kept


def separated_rows(rows):
    """Maximise the sum of t, where 0 <= t <= 1 and t <= rows @ d."""
    count, size = rows.shape
    goal, bounds = np.repeat([0, -1], [size, count]), [(None, None)] * size + [(0, 1)] * count
    found = linprog(goal, np.hstack([-rows, np.eye(count)]), np.zeros(count), bounds=bounds)
    return found.x[size:] > 0.5


def limit(rows, function, value):
    """Where a linear function ends, over every direction in which the likelihood rises."""
    up, down = (
        linprog(sign * function, -rows, np.zeros(len(rows)), bounds=(-1, 1)).fun < -1e-7
        for sign in (-1, 1)
    )
    return np.nan if up and down else np.inf if up else -np.inf if down else value


class Answer(NamedTuple):
    verdict: str
    aliased: list = ()
    params: np.ndarray = None  # without the aliased ones
    bse: np.ndarray = None
    llf: float = 0.0
    chances: np.ndarray = None  # of what was observed


def plain_fit(model, formula, data):
    design = patsy.dmatrix(formula.split("~")[1], data, return_type="dataframe")
    judged = design
    if model == "clogit":
        informative = data.groupby("s")["y"].transform("nunique") > 1
        judged = (design - design.groupby(data["s"]).transform("mean"))[informative]
    kept = list(design.columns[independent_columns(judged.to_numpy())])
    if model in ("ologit", "clogit"):
        design, kept = design.iloc[:, 1:], [name for name in kept if name != "Intercept"]
    aliased = [name for name in design if name not in kept]
    seen = list(observations(model, design[kept].to_numpy(), data))
    rows = np.vstack([each.rows for each in seen])
    gone = separated_rows(rows)
    if gone.all():
        return Answer("complete")
    theta = np.zeros(rows.shape[1])
    if model == "ologit":
        theta[len(kept) :] = np.arange(len(theta) - len(kept))
    stays = np.split(~gone, np.cumsum([len(each.rows) for each in seen])[:-1])
    seen = [Rivals(r[k], o[k], w) for (r, o, w), k in zip(seen, stays, strict=True)]
    for _ in range(200):
        value, score, information = derivatives(model, seen, theta)
        covariance = np.linalg.pinv(information, rcond=1e-12, hermitian=True)
        step = covariance @ score
        if np.abs(step).max(initial=0) < 1e-9:
            break
        step /= max(1, np.abs(rows @ step).max() / 3)
        with np.errstate(all="ignore"):
            while not derivatives(model, seen, theta + step)[0] >= value - 1e-10:
                step /= 2
        theta = theta + step
    unit, rank = np.eye(len(theta)), np.linalg.matrix_rank(rows[~gone])
    params = theta.copy()
    for k in range(len(theta)):
        if np.linalg.matrix_rank(np.vstack([rows[~gone], unit[k]])) > rank:
            params[k] = limit(rows, unit[k], theta[k])
    bse = np.where(np.isfinite(params), np.sqrt(np.abs(covariance.diagonal())), np.nan)
    chances = np.exp([derivatives(model, [o._replace(weight=1)], theta)[0] for o in seen])
    return Answer("quasi" if gone.any() else "none", aliased, params, bse, value, chances)


def exact_fit(model, x, data, start):
    """Estimates and errors by Newton's method in 80 digits."""
    exact, exp = np.frompyfunc(mpmath.mpf, 1, 1), np.frompyfunc(mpmath.exp, 1, 1)
    with mpmath.workdps(80):
        seen, theta = list(observations(model, exact(x), data)), exact(np.asarray(start))
        for _ in range(2):
            _, score, information = derivatives(model, seen, theta, exp, mpmath.log)
            covariance = np.array((mpmath.matrix(information.tolist()) ** -1).tolist())
            theta = theta + covariance @ score
    return theta.astype(float), np.sqrt(covariance.diagonal().astype(float))
