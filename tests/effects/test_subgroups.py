import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy.stats import chi2

import lrstats


@pytest.mark.parametrize("form", ["frequencies", "trials", "dask"])
def test_other_forms_of_the_same_rows_give_the_same_paper(form, patients):
    terms, repeated = (
        "age + smoke * sex + group",
        patients.loc[patients.index.repeat(patients.copies)],
    )
    plain = lrstats.logit(f"y ~ {terms}", repeated)
    if form == "frequencies":
        other = lrstats.logit(f"y ~ {terms}", patients, freq_weights="copies")
    elif form == "trials":
        other = lrstats.logit(f"k ~ {terms}", patients.eval("k = y * copies"), trials="copies")
    else:
        frame = pytest.importorskip("dask.dataframe").from_pandas(repeated, npartitions=2)
        other = lrstats.logit(f"y ~ {terms}", frame)
    for call in (
        lambda fit: fit.describe().data,
        lambda fit: fit.subgroups("age", by="area"),
        lambda fit: fit.interaction("smoke", "sex"),
    ):
        pd.testing.assert_frame_equal(call(other), call(plain), rtol=1e-6)
    assert other.trend_test("group", [1, 2, 3]).statistic == pytest.approx(
        plain.trend_test("group", [1, 2, 3]).statistic
    )


@pytest.mark.parametrize("has", ["", "+ area", "+ C(area)"])
def test_subgroups_are_those_of_the_crossed_fit(has, patients):
    data = patients.assign(area=patients.area.fillna(1)) if has else patients
    table = lrstats.logit(f"y ~ smoke + age {has}", data).subgroups("smoke", by="area")
    big = smf.logit("y ~ age + C(area) + C(area):smoke", data).fit(disp=False)
    small = smf.logit("y ~ age + C(area) + smoke", data).fit(disp=False)
    np.testing.assert_allclose(
        table["lower"], np.exp(big.conf_int().filter(like="smoke", axis=0)[0])
    )
    np.testing.assert_allclose(table["p_interaction"], chi2.sf(2 * (big.llf - small.llf), 2))
    assert table["events"].tolist() == data.groupby("area").y.sum().tolist()


@pytest.mark.parametrize(
    ("keywords", "random"),
    [
        ({"cluster": "unit"}, ""),
        ({"strata": "stratum", "cluster": "unit", "sampling_weights": "weight"}, ""),
        ({"cluster": "unit", "correlation": "exchangeable"}, ""),
        ({"firth": True}, ""),
        ({"subpop": "age > 45"}, " + (1 | unit)"),
    ],
)
@pytest.mark.filterwarnings("ignore:The variance of Intercept")
def test_refits_keep_the_fits_design(keywords, random, patients):
    fit, crossed, scored = (
        lrstats.logit(f"y ~ {terms}{random}", patients, **keywords)
        for terms in ("smoke + C(code)", "smoke * C(code)", "smoke + code")
    )
    table = fit.subgroups("smoke", by="code")
    np.testing.assert_allclose(
        table["upper"], crossed.odds_ratios_for("smoke", by="code")["upper"], 1e-4
    )
    assert table["p_interaction"][0] == pytest.approx(crossed.anova()["p_value"].iloc[-1], 1e-4)
    assert fit.trend_test("code").p_value == pytest.approx(
        scored.wald_test("code = 0").p_value, 1e-4
    )


def test_subgroups_do_not_force_equal_slopes_on_an_unequal_effect(study):
    with pytest.raises(lrstats.LrstatsError, match="a slope at each cutpoint"):
        lrstats.ologit("grade ~ x", study, unequal=["x"]).subgroups("x", by="b")
