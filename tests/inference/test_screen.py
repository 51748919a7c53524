import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import false_discovery_control

import lrstats


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("base", ["y ~ x + offset(noise)", "cbind(successes, n - successes) ~ x"])
def test_a_screen_is_a_pair_of_fits_for_each_candidate(base, seed, simulate):
    data = simulate(seed=seed)
    data = data.assign(
        x=data["x"].mask(data.index % 29 == 0),
        gaps=data["v"].mask(data.index % 5 == 0),
        g=data["g"].mask(data.index % 7 == 0),
        big=data["w"] + 1e8,
        many=(data.index % 12).astype("category"),
        flag=data["v"] > 0,
    )
    found = lrstats.screen(base, data, ["v", "gaps", "g", "big", "many", "flag", "day"])
    for name, row in found.iterrows():
        large = lrstats.logit(f"{base} + {name}", data)
        assert_allclose(row["p_value"], large.anova().loc[name, "p_value"], rtol=1e-5)
        assert (row["n"], row["note"]) == (large.nobs, "")
        if row["df"] == 1:
            ratios = large.odds_ratios().drop(["Intercept", "x"], errors="ignore")
            assert_allclose(row["upper"], ratios["upper"].item(), rtol=1e-5)
    assert_allclose(found["q_value"], false_discovery_control(found["p_value"]))


def test_hopeless_candidates_are_noted(study):
    data = study[["y", "x"]].eval("leak = -y").eval("twin = 2 * x").assign(empty=np.nan)
    found = lrstats.screen("y ~ x", data.assign(name=[f"p{k}" for k in data.index]))
    assert found["note"][:3].tolist() == ["separated", "aliased", "constant"]
    assert found.loc["leak", "odds_ratio"] == 0
    assert "identifier" in found.loc["name", "note"]
