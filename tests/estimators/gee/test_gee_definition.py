"""Estimating equations against their definition, with a dense matrix for each cluster."""

import itertools

import numpy as np
import pandas as pd
import pytest
from estimators.gee.gee_fits import STRUCTURES, gee
from numpy.testing import assert_allclose
from scipy import optimize, stats

import lrstats
from lrstats.data import readers

CURVES = {"logit": stats.logistic, "probit": stats.norm, "cloglog": stats.gumbel_l}


def correlation_of(pairs, structure):
    """A function of two arrays of times."""
    if structure == "exchangeable":
        return lambda s, t: np.where(s == t, 1, pairs.z.mean())
    if structure == "unstructured":
        table = pairs.pivot_table("z", "s", "t")
        return np.vectorize(lambda s, t: 1.0 if s == t else table.loc[s, t])
    z, gap = pairs.z.to_numpy(), np.abs(pairs.s - pairs.t).to_numpy()
    grid = np.geomspace(1e-20, 1, 400) if (gap % 1).any() else np.linspace(-1, 1, 400)
    best = np.argmin([((z - a**gap) ** 2).sum() for a in grid])
    if best == 0:
        return np.equal
    alpha = optimize.brentq(
        lambda a: (z - a**gap) @ (gap * a ** (gap - 1)), grid[best - 1], grid[best + 1], xtol=1e-30
    )
    return lambda s, t: alpha ** np.abs(s - t)


def check(fit, data, x, structure, link="logit", y="y", trials=1, offset=0):
    """The fit solves the equations, and has their jackknife and their QIC."""
    x, times = np.column_stack([np.ones(len(data)), x]).astype(float), data.visit.to_numpy()
    eta = x @ fit.params.to_numpy() + offset
    p = CURVES[link].cdf(eta)
    deviation = np.asarray(np.sqrt(trials * p * (1 - p)))
    e = np.asarray((data[y] - trials * p) / deviation)
    d = x * np.asarray(trials * CURVES[link].pdf(eta) / deviation)[:, None]
    clusters = data.groupby("id").indices.values()
    i, j = np.array([pair for rows in clusters for pair in itertools.permutations(rows, 2)]).T
    pairs = pd.DataFrame({"s": times[i], "t": times[j], "z": e[i] * e[j] / np.mean(e**2)})
    between = correlation_of(pairs, structure)
    lefts = [d[k].T @ np.linalg.inv(between(times[k, None], times[k])) for k in clusters]
    own = np.array([left @ d[k] for left, k in zip(lefts, clusters, strict=True)])
    scores = np.array([left @ e[k] for left, k in zip(lefts, clusters, strict=True)])
    assert_allclose(np.linalg.solve(own.sum(axis=0), scores.sum(axis=0)), 0, atol=1e-8)
    moves = np.linalg.solve(own.sum(axis=0) - own, scores[..., None])[..., 0]
    assert_allclose(fit.cov_params(), moves.T @ moves, rtol=1e-6, atol=1e-10)
    assert_allclose(fit.llf, stats.binom.logpmf(data[y], trials, p).sum())
    assert_allclose(fit.qic, fit.deviance + 2 * np.trace(d.T @ d @ moves.T @ moves))


@pytest.mark.parametrize("structure", STRUCTURES)
@pytest.mark.parametrize(("seed", "link"), list(enumerate([*CURVES, *CURVES])))
def test_random_designs(structure, seed, link, monkeypatch, simulate_panel):
    monkeypatch.setattr(readers, "batch_bounds", lambda table, _: [0, 50, 170, len(table)])
    data = simulate_panel(seed, visits=[(0, 1, 2, 4), (0, 0.5, 1.75), range(8)][seed // 2])
    y, trials = ("events", "n") if seed % 2 else ("y", None)
    fit = gee(f"{y} ~ f + x + arm", data, structure, link=link, trials=trials, offset="shift")
    x = np.column_stack([data.f == "b", data.f == "c", data.x, data.arm])
    check(fit, data, x, structure, link, y, data.n if trials else 1, data["shift"])


@pytest.mark.parametrize("structure", ["exchangeable", "ar1"])
def test_few_long_clusters(structure, simulate_panel):
    data = simulate_panel(3, people=6, visits=range(40))
    check(gee("y ~ x + arm", data, structure), data, data[["x", "arm"]], structure)


def test_an_outcome_that_alternates_has_a_negative_ar1(simulate_panel):
    data = simulate_panel(1)
    data["y"] = np.where(data.visit % 2, 1 - data.y, data.y)
    fit = gee("y ~ arm", data, "ar1")
    assert fit.working_correlation() < 0
    check(fit, data, data.arm, "ar1")


@pytest.mark.parametrize("unit", [1e-4, 365, 1e6])
def test_ar1_does_not_depend_on_the_unit_of_time(unit, simulate_panel):
    data = simulate_panel()
    fit, scaled = (
        gee("y ~ x", each, "ar1") for each in (data, data.assign(visit=data.visit * unit))
    )
    assert_allclose(scaled.tidy(), fit.tidy(), rtol=1e-6)


def test_times_may_be_dates_or_labels(simulate_panel):
    data = simulate_panel()
    dates = data.assign(visit=pd.Timestamp("2020-03-01") + pd.to_timedelta(data.visit, "D"))
    for structure in ("ar1", "unstructured"):
        assert_allclose(*(gee("y ~ x", each, structure).bse for each in (data, dates)))
    names = ["start", "week", "month", "year"]
    words = data.assign(visit=pd.Categorical(data.visit).rename_categories(names))
    found = gee("y ~ x", words, "unstructured").working_correlation()
    assert list(found) == names
    assert_allclose(found, gee("y ~ x", data, "unstructured").working_correlation())
    with pytest.raises(lrstats.DataError, match="holds text"):
        gee("y ~ x", words, "ar1")


def test_times_that_no_cluster_shares_have_no_correlation(simulate_panel):
    data = simulate_panel().query("visit != 4 * (id % 2)")
    fit = gee("y ~ x", data, "unstructured")
    assert np.isnan(fit.working_correlation().loc[0, 4])
    assert np.isfinite(fit.bse).all()


@pytest.mark.parametrize("structure", STRUCTURES)
def test_separated_rows_and_aliased_columns_change_nothing_else(structure, simulate_panel):
    data = simulate_panel().eval("twice = 2 * x")
    data["rare"] = ((data.y == 1) & (data.index % 9 == 0)).astype(int)
    with pytest.warns(lrstats.LrstatsWarning):
        fit = gee("y ~ x + twice + rare", data, structure)
    assert (fit.aliased, fit.separated) == (["twice"], ["rare"])
    rest = gee("y ~ x", data[data.rare == 0], structure)
    assert_allclose(fit.tidy().iloc[:2], rest.tidy(), rtol=1e-6)
    assert_allclose(fit.qic, rest.qic)


def test_a_cluster_of_100_000_rows(simulate_panel):
    """With equal clusters and no predictor within them, the correlation changes nothing."""
    data = simulate_panel(people=4, visits=range(100_000), kept=1)
    fit, plain = gee("y ~ arm", data), lrstats.logit("y ~ arm", data, cluster="id")
    assert_allclose(fit.tidy(), plain.tidy(), rtol=1e-6)


@pytest.mark.filterwarnings("ignore::lrstats.LrstatsWarning")
@pytest.mark.parametrize("structure", STRUCTURES)
def test_small_data_give_a_fit_or_a_named_error(structure, simulate_panel):
    fitted = 0
    for seed in range(40):
        try:
            fit = gee("y ~ x + arm", simulate_panel(seed, people=2 + seed // 2), structure)
        except lrstats.LrstatsError:
            continue
        fitted += fit.converged and not np.isnan(fit.deviance)
    assert fitted >= 15
