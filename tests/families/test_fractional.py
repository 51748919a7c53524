import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

import lrstats


def test_a_share_has_statsmodels_estimates_and_residuals(tmp_path, reloaded, study):
    fit = lrstats.logit("share ~ x + g", study, fractional=True)
    theirs = smf.glm("share ~ x + g", study, family=sm.families.Binomial()).fit(cov_type="HC0")
    assert_allclose(fit.params, theirs.params)
    assert_allclose(fit.bse, theirs.bse * np.sqrt(300 / 299), rtol=1e-6)
    assert_allclose([fit.deviance, fit.null_deviance], [theirs.deviance, theirs.null_deviance])
    assert_allclose(fit.residuals(), theirs.resid_deviance, atol=1e-7)
    assert fit.validate().passed
    assert (
        lrstats.logit("share ~ x", study, fractional=True, link="probit", freq_weights="copies")
        .validate()
        .passed
    )
    assert str(reloaded(fit).summary()) == str(fit.summary())
    fit.report(tmp_path / "report.md")
    report = (tmp_path / "report.md").read_text(encoding="utf-8")
    assert "Residuals and influence" in report and "(AUC)" not in report
    table = lrstats.table(fit, crude=True).to_frame()
    assert "Events" not in " ".join(table.columns)
    assert table.loc["b", "N"] == str((study.g == "b").sum())


def test_many_shares_with_only_factors_are_not_taken_for_classes(simulate):
    data = simulate(6000)
    fit = lrstats.logit("share ~ g", data, fractional=True)
    assert_allclose(fit.predict(), data.groupby("g")["share"].transform("mean"))


def test_what_needs_events_or_a_likelihood_is_refused(study):
    fit = lrstats.logit("share ~ x", study, fractional=True)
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
    for keywords in ({"trials": "n"}, {"firth": True}, {"cov_type": "model"}, {"penalty": 1}):
        with pytest.raises(lrstats.LrstatsError, match=next(iter(keywords))):
            lrstats.logit("share ~ x", study, fractional=True, **keywords)


def test_a_share_must_vary(study):
    with pytest.raises(lrstats.DataError, match=r"share is 0\.3 in every row"):
        lrstats.logit("share ~ x", study.assign(share=0.3), fractional=True)


@pytest.mark.parametrize("rows", [40, 6000])
def test_the_refusal_of_a_share_names_the_keyword(rows, simulate):
    data = simulate(rows).eval("share = z / 5")
    with pytest.raises(lrstats.DataError, match="fractional=True"):
        lrstats.logit("share ~ z", data)
