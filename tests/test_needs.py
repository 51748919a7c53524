import traceback

import pytest
from matplotlib.figure import Figure
from output.kinds_of_fit import CASES, fit_of

import lrstats


def test_what_has_no_answer_is_refused(new_rows, study):
    shares = lrstats.logit("I(successes / n) ~ x + v", study, fractional=True)
    unequal = lrstats.ologit("grade ~ x + v", study, unequal=["v"])
    for call, cause in (
        (shares.cross_validate, "share"),
        (shares.performance, "share"),
        (lambda: shares.recalibrate(new_rows), "share"),
        (lambda: unequal.predict(scale="terms"), "cutpoint"),
        (lrstats.clogit("case ~ x", study, "set").cross_validate, "matched"),
        (lrstats.logit("y ~ x * v", study).plot.nomogram, "interact"),
    ):
        with pytest.raises(lrstats.LrstatsError, match=cause):
            call()


@pytest.mark.parametrize("case", CASES)
def test_every_fit_has_the_paper_or_a_refusal(case, ax, patients):
    fit, answered = fit_of(case, patients), 0
    for call in (
        fit.describe,
        lambda: fit.describe("code"),
        lambda: fit.trend_test("group", [1, 2, 3]),
        lambda: fit.subgroups("group", "smoke"),
        lambda: fit.plot.subgroups("age", "code", ax=ax),
        lambda: fit.plot.effect("age", scale="odds_ratio", ax=Figure().subplots()),
        lambda: lrstats.table(fit, scale="coefficient", tests=True, stars=True),
        lambda: lrstats.table(fit, scale="risk_ratio", crude=True, tests=True),
    ):
        try:
            answered += bool(str(call()))
        except lrstats.LrstatsError:
            continue
    assert answered >= (2 if case in ("unconverged", "intercept only") else 4)


def test_messages_offer_what_can_be_done(patients):
    with pytest.warns(lrstats.LrstatsWarning, match="is ignored"):
        fit = lrstats.logit("y ~ age", patients, cluster="unit", cov_type="model")
    with pytest.raises(lrstats.LrstatsError, match="anova") as caught:
        lrstats.compare(fit, fit)
    assert "=" not in str(caught.value)
    assert len(traceback.extract_tb(caught.tb)) <= 2
    assert "400 observations come from 40 clusters" in lrstats.table(fit).to_latex()
