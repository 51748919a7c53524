"""Values from R, as reference.R computes them."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import lrstats

HERE = Path(__file__).parent
DATA = pd.read_csv(HERE / "reference.csv")
EXPECTED = json.loads((HERE / "reference.json").read_text())
TERMS, EFFECT, ENDS = "g + x + z", ["estimate", "std_error"], ["lower", "upper"]


def full():
    return lrstats.logit("y ~ x * g + z + b", DATA)


def additive(**keywords):
    return lrstats.logit(f"y ~ {TERMS}", DATA.assign(inside=DATA.b == 1), **keywords)


def survey(**keywords):
    return additive(sampling_weights="w", cluster="unit", strata="stratum", **keywords)


def ordinal():
    return lrstats.ologit(f"o ~ {TERMS}", DATA)


def nonlinearity():
    found = lrstats.logit("y ~ rcs(z, 4) * b + x", DATA).nonlinearity_test("z")
    return found.statistic, found.df


OURS = {
    "type1_lr": lambda: full().anova(1).statistic,
    "type1_score": lambda: full().anova(1, "score").statistic,
    "type2_lr": lambda: full().anova().statistic,
    "type2_wald": lambda: full().anova(test="wald").statistic,
    "type3_lr": lambda: full().anova(3).statistic,
    "profile": lambda: additive().conf_int(method="profile"),
    "vif": lambda: full().vif().gvif,
    "influence": lambda: full().influence().head(),
    "nonlinearity": nonlinearity,
    "margins": lambda: full().margins(["b", "g", "x"])[EFFECT],
    "survey_margins": lambda: survey().margins("x")[EFFECT],
    "survey_errors": lambda: survey(subpop="inside").bse,
    "survey_test": lambda: survey(subpop="inside").anova().p_value["g"],
    "firth": lambda: additive(firth=True).tidy()[[*ENDS, "p_value"]],
    "auc": lambda: full().performance()[["auc", "auc_lower", "auc_upper"]],
    "auc_test": lambda: lrstats.compare_auc(full(), additive()).statistic,
    "ordinal_anova": lambda: ordinal().anova().statistic,
    "ordinal_profile": lambda: ordinal().conf_int(method="profile").head(4),
    "ordinal_vif": lambda: ordinal().vif().gvif,
    "classes_anova": lambda: lrstats.mlogit(f"o ~ {TERMS}", DATA).anova().statistic,
    "matched_anova": lambda: lrstats.clogit(f"y ~ {TERMS}", DATA, "matched").anova(1).statistic,
}


@pytest.mark.filterwarnings("ignore:.*matched sets", "ignore:.*are nested")
@pytest.mark.parametrize("name", EXPECTED)
def test_equals_r(name):
    np.testing.assert_allclose(np.ravel(OURS[name]()), EXPECTED[name], rtol=1e-4, atol=1e-5)
