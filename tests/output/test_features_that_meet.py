"""Words that are true of one kind of fit must not be said of another."""

import json

import numpy as np
import pandas as pd
import pytest

import lrstats
from lrstats import cli

rng = np.random.default_rng(5)
ROWS = pd.DataFrame({name: rng.integers(2, size=600) for name in ("x", "sex")})
ROWS["site"] = np.arange(600) % 15
latent = ROWS.x + rng.normal(size=15)[ROWS.site] + rng.logistic(size=600)
ROWS = ROWS.assign(y=latent > 0, grade=np.digitize(latent, [0, 1]), share=rng.random(600))
MIXED = "y ~ x + (1 | site)"


def test_subgroups_do_not_force_equal_slopes_on_an_unequal_effect():
    with pytest.raises(lrstats.LrstatsError, match="a slope at each cutpoint"):
        lrstats.ologit("grade ~ x", ROWS, unequal=["x"]).subgroups("x", by="sex")


def test_risks_under_random_effects_are_said_to_be_the_populations():
    fit = lrstats.logit(MIXED, ROWS)
    risks = str(lrstats.table(fit, scale="risk_difference"))
    assert "averaged over the random effects" in risks
    assert "within a group" not in risks
    assert "within a group" in str(lrstats.table(fit))


def test_json_has_the_random_effects(tmp_path, capsys):
    ROWS.to_csv(path := tmp_path / "rows.csv", index=False)
    assert cli.main(["fit", str(path), MIXED, "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    wanted = lrstats.logit(MIXED, ROWS).variance_components()["estimate"].iloc[0]
    assert (found["groups"], found["df_between"]) == ({"site": 15}, 14)
    assert found["variance_components"][0]["estimate"] == pytest.approx(wanted)


def test_a_pool_points_to_its_fits_for_what_it_lacks():
    pooled = lrstats.pool([lrstats.logit("y ~ x", ROWS)] * 2)
    with pytest.raises(lrstats.LrstatsError, match=r"\.fits"):
        pooled.save("pool.json")


def test_a_share_cannot_head_the_columns_of_table_one():
    with pytest.raises(lrstats.LrstatsError, match="has no classes"):
        lrstats.logit("share ~ x", ROWS, fractional=True).describe(by="share")
