import itertools

import numpy as np
import pandas as pd
import pytest
from diagnostics.designs import DESIGNS, GEE
from diagnostics.measures_oracle import measures
from numpy.testing import assert_allclose

import lrstats
from lrstats.diagnostics import optimism


@pytest.mark.parametrize(("outcome", "keywords"), DESIGNS)
def test_resampling_rows_is_reweighting_them(outcome, keywords, monkeypatch, study):
    fit = lrstats.logit(f"{outcome} ~ x + v + g", study, **keywords)
    cheap = fit.optimism(4, seed=1)
    monkeypatch.setattr(optimism, "learns_only_coefficients", lambda model: False)
    assert_allclose(fit.optimism(4, seed=1), cheap, atol=2e-4)
    assert_allclose(cheap["apparent"], fit.performance()[cheap.index], rtol=1e-6)


def test_optimism_learns_knots_anew_and_serves_estimating_equations(study):
    knots = study["x"].quantile([0.1, 0.5, 0.9]).tolist()
    fixed, learned = (
        lrstats.logit(f"y ~ rcs(x, {given})", study).optimism(4, seed=1) for given in (knots, 3)
    )
    assert_allclose(fixed["apparent"], learned["apparent"])
    assert not np.allclose(fixed["optimism"], learned["optimism"])
    plain, gee = (
        lrstats.logit("y ~ x + v", study, **keywords).optimism(4, seed=1)
        for keywords in ({"cluster": "set"}, GEE[1])
    )
    assert_allclose(gee, plain, atol=0.03)


def gaps(formula, drawn, original, **keywords):
    """How much better a fit to the drawn rows does on them than on the original ones."""
    refit = lrstats.logit(formula, drawn, **keywords)
    own, other = (
        measures(refit.predict(rows).to_numpy(), rows.y.to_numpy(), np.ones(len(rows)))
        for rows in (drawn, original)
    )
    return own - other


def test_a_resample_is_a_refit_to_whole_clusters(study):
    """Three clusters allow six resamples of two, so each result must be one of six."""
    formula, clusters = "y ~ x + v", [rows for _, rows in study.groupby("code")]
    pairs = itertools.combinations_with_replacement(clusters, 2)
    possible = np.array([gaps(formula, pd.concat(pair), study) for pair in pairs])
    fit, met = lrstats.logit(formula, study, cluster="code"), set()
    for seed in range(12):
        distances = abs(possible - fit.optimism(1, seed=seed).optimism.to_numpy()).max(axis=1)
        assert distances.min() < 2e-4
        met.add(distances.argmin())
    assert len(met) > 2


@pytest.mark.parametrize("firth", [False, True])
def test_optimism_is_that_of_a_plain_bootstrap(firth, simulate_wide):
    data, rng = simulate_wide(150, 12), np.random.default_rng(3)
    drawn = (data.sample(frac=1, replace=True, random_state=rng) for _ in range(50))
    plain = np.array([gaps("y ~ .", rows, data, firth=firth) for rows in drawn])
    found = lrstats.logit("y ~ .", data, firth=firth).optimism(100, seed=0).optimism
    error = plain.std(axis=0) * np.sqrt(1 / 50 + 1 / 100)
    np.testing.assert_array_less(abs(found - plain.mean(axis=0)), 3.5 * error)


def test_resamples_must_be_a_whole_number(fitted):
    with pytest.raises(lrstats.LrstatsError, match="whole number"):
        fitted("logit", "x + v").optimism(2.5)


def test_optimism_is_the_same_with_two_units_in_each_stratum(simulate_wide):
    data = simulate_wide(400, 8).eval("unit = index // 2").eval("stratum = unit // 2")
    formula = "y ~ " + " + ".join(f"x{k}" for k in range(8))
    plain, survey = (
        lrstats.logit(formula, data, **design).optimism(300, seed=1).loc["brier", "optimism"]
        for design in ({}, {"cluster": "unit", "strata": "stratum"})
    )
    assert survey == pytest.approx(plain, rel=0.25)
