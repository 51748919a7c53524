import numpy as np
import pytest
from numpy.testing import assert_allclose
from prediction_data import patients
from scipy.stats import false_discovery_control

import lrstats


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("base", ["y ~ a + offset(c)", "cbind(successes, n - successes) ~ a"])
def test_a_screen_is_a_pair_of_fits_for_each_candidate(base, seed):
    data = patients(seed)
    data = data.assign(
        a=data["a"].mask(data.index % 29 == 0),
        gaps=data["b"].mask(data.index % 5 == 0),
        g=data["g"].mask(data.index % 7 == 0),
        big=data["w"] + 1e8,
        many=(data.index % 12).astype("category"),
        flag=data["b"] > 0,
    )
    found = lrstats.screen(base, data, ["b", "gaps", "g", "big", "many", "flag", "day"])
    for name, row in found.iterrows():
        large = lrstats.logit(f"{base} + {name}", data)
        assert_allclose(row["p_value"], large.anova().loc[name, "p_value"], rtol=1e-5)
        assert (row["n"], row["note"]) == (large.nobs, "")
        if row["df"] == 1:
            ratios = large.odds_ratios().drop(["Intercept", "a"], errors="ignore")
            assert_allclose(row["upper"], ratios["upper"].item(), rtol=1e-5)
    assert_allclose(found["q_value"], false_discovery_control(found["p_value"]))


def test_hopeless_candidates_are_noted():
    data = patients()[["y", "a"]].eval("leak = -y").eval("twin = 2 * a").assign(empty=np.nan)
    found = lrstats.screen("y ~ a", data.assign(name=[f"p{k}" for k in data.index]))
    assert found["note"][:3].tolist() == ["separated", "aliased", "constant"]
    assert found.loc["leak", "odds_ratio"] == 0
    assert "identifier" in found.loc["name", "note"]


def test_the_sample_size_of_an_auc_is_that_of_its_simulated_r2():
    rng = np.random.default_rng(0)
    y = np.arange(100_000) % 5 == 0
    fit = lrstats.logit("y ~ x", {"y": y, "x": rng.normal(size=len(y)) + y})
    by_auc = lrstats.sample_size(20, 0.2, auc=fit.performance()["auc"])
    assert_allclose(by_auc, lrstats.sample_size(20, 0.2, r2=fit.pseudo_r2["cox_snell"]), rtol=0.02)
    assert lrstats.sample_size(24, 0.174, r2=0.288)["n"] == 662  # Riley et al. (2019)
