import io

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from design_data import people, reloaded
from numpy.testing import assert_allclose

import lrstats
from lrstats import cli

pytestmark = pytest.mark.filterwarnings("ignore:.*matched sets:lrstats.LrstatsWarning")
DATA = people()


def test_a_share_has_statsmodels_estimates_and_residuals(tmp_path):
    fit = lrstats.logit("share ~ x + g", DATA, fractional=True)
    theirs = smf.glm("share ~ x + g", DATA, family=sm.families.Binomial()).fit(cov_type="HC0")
    assert_allclose(fit.params, theirs.params)
    assert_allclose(fit.bse, theirs.bse * np.sqrt(600 / 599), rtol=1e-6)
    assert_allclose([fit.deviance, fit.null_deviance], [theirs.deviance, theirs.null_deviance])
    assert_allclose(fit.residuals(), theirs.resid_deviance, atol=1e-7)
    assert fit.validate().passed
    assert (
        lrstats.logit("share ~ x", DATA, fractional=True, link="probit", freq_weights="copies")
        .validate()
        .passed
    )
    assert str(reloaded(fit, tmp_path).summary()) == str(fit.summary())
    fit.report(tmp_path / "report.md")
    report = (tmp_path / "report.md").read_text(encoding="utf-8")
    assert "Residuals and influence" in report and "(AUC)" not in report
    table = lrstats.table(fit, crude=True).to_frame()
    assert "Events" not in " ".join(table.columns)
    assert table.loc["b", "N"] == str((DATA.g == "b").sum())


def test_many_shares_with_only_factors_are_not_taken_for_classes():
    data = people(6000)
    fit = lrstats.logit("share ~ g", data, fractional=True)
    assert_allclose(fit.predict(), data.groupby("g")["share"].transform("mean"))


def test_what_needs_events_or_a_likelihood_is_refused():
    fit = lrstats.logit("share ~ x", DATA, fractional=True)
    for name in (
        "performance",
        "classify",
        "confusion",
        "hosmer_lemeshow",
        "optimism",
        "cross_validate",
    ):
        with pytest.raises(lrstats.LrstatsError, match="this one is a share"):
            getattr(fit, name)()
    for name in ("aic", "pseudo_r2", "llr_pvalue"):
        with pytest.raises(lrstats.LrstatsError, match="true likelihood"):
            getattr(fit, name)
    for keywords in ({"trials": "tries"}, {"firth": True}, {"cov_type": "model"}, {"penalty": 1}):
        with pytest.raises(lrstats.LrstatsError, match=next(iter(keywords))):
            lrstats.logit("share ~ x", DATA, fractional=True, **keywords)


def test_a_share_must_vary():
    with pytest.raises(lrstats.DataError, match=r"share is 0\.3 in every row"):
        lrstats.logit("share ~ x", DATA.assign(share=0.3), fractional=True)


@pytest.mark.parametrize("rows", [40, 6000])
def test_the_refusal_of_a_share_names_the_keyword(rows):
    data = people(rows).eval("share = (x + 1) / 2")
    with pytest.raises(lrstats.DataError, match="fractional=True"):
        lrstats.logit("share ~ z", data)


def test_each_rows_chance_within_its_set(tmp_path, capsysbinary):
    fit = lrstats.clogit("y ~ strata(set) + x + g", DATA)
    assert fit.formula == "y ~ strata(set) + x + g"
    assert_allclose(fit.params, lrstats.clogit("y ~ x + g", DATA, "set").params)
    new = DATA.sample(frac=1, random_state=1).reset_index(drop=True)
    new.loc[0, "x"] = np.nan
    odds = np.exp(fit.predict(new, scale="log_odds"))
    want = odds / odds.groupby(new.set).transform(lambda each: each.sum(skipna=False))
    assert want.isna().sum() == 4
    assert_allclose(fit.predict(new, scale="choice"), want)
    assert_allclose(fit.predict(dd.from_pandas(new, npartitions=3), scale="choice").compute(), want)
    fit.save(model := tmp_path / "model.json")
    new.to_csv(path := tmp_path / "new.csv", index=False)
    assert cli.main(["predict", str(model), str(path), "--scale", "choice", "--keep", "set"]) == 0
    assert_allclose(pd.read_csv(io.BytesIO(capsysbinary.readouterr().out))["choice"], want)


def test_a_rows_copies_are_among_its_rivals():
    fit = lrstats.clogit("y ~ x + strata(set)", DATA, freq_weights="copies")
    chances = fit.update("y ~ z + strata(set)").predict(scale="choice")
    assert_allclose((chances * DATA.copies).dropna().groupby(DATA.set).sum(), 1)


@pytest.mark.parametrize("right", ["x * strata(set)", "x + strata(set, g)", "x - strata(set)"])
def test_strata_stands_alone(right):
    with pytest.raises(lrstats.FormulaError, match=r"\+ strata\(set\)"):
        lrstats.clogit(f"y ~ {right}", DATA)
