"""Probit and cloglog fits, with every kind of output and the features that they meet."""

import json
import re

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from output.kinds_of_fit import CASES, PLAIN
from scipy import stats

import lrstats
from lrstats.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::lrstats.LrstatsWarning")
each_link = pytest.mark.parametrize("link", ["probit", "cloglog"])
ODDS = re.compile(r"(?i:odds|logit P)|\bOR\b|\bnan\b")
LINKED = [case for case in CASES if case not in ("firth", "mlogit", "clogit")]


def report_text(fit, folder, **keywords):
    fit.report(folder / "report.md", **keywords)
    return re.sub(r"data:image\S*", "", (folder / "report.md").read_text(encoding="utf-8"))


@pytest.mark.parametrize("case", LINKED)
@each_link
def test_nothing_speaks_of_odds(link, case, tmp_path, patients):
    model, formula, keywords = CASES[case]
    fit = getattr(lrstats, model)(formula, patients, link=link, **keywords)
    fit.save(tmp_path / "fit.json")
    texts = [str(fit.summary())]
    assert str(lrstats.load(tmp_path / "fit.json").summary()) == texts[0]
    if fit.converged:
        texts += [str(lrstats.table(fit, crude=True)), *fit.interpret()]
    assert not ODDS.search(" ".join(texts))


@pytest.mark.parametrize(("link", "case"), [("probit", "separated"), ("cloglog", "ologit")])
def test_a_report_has_margins_and_no_odds(link, case, tmp_path, patients):
    model, formula, keywords = CASES[case]
    fit = getattr(lrstats, model)(formula, patients, link=link, **keywords)
    text = report_text(fit, tmp_path)
    assert not ODDS.search(text)
    assert f"{fit.margins()['estimate'].iloc[-1]:.3f}" in text.split("marginal effects")[2]


def test_coefficients_are_shown_as_they_are(patients):
    fit = lrstats.logit(PLAIN, patients, link="probit")
    row = fit.tidy().loc["group[T.b]"]
    estimate, lower, upper = (f"{row[name]:.3f}" for name in ("estimate", "lower", "upper"))
    assert f"{estimate} ({lower}, {upper})" in str(lrstats.table(fit))
    assert f"{estimate} in the probit of y (95% CI {lower} to {upper}" in fit.interpret()[1]
    ax = fit.plot.forest(ax=Figure().add_subplot())
    assert (ax.get_xscale(), ax.get_xlabel()) == ("linear", "Probit coefficient (95% CI)")
    assert ax.get_xlim()[0] < row["lower"] < 0


def test_links_are_never_mixed_silently(patients):
    data = patients
    logit, probit = lrstats.logit("y ~ age", data), lrstats.logit(PLAIN, data, link="probit")
    table = lrstats.table(logit, probit)
    assert "different scales" in str(table)
    assert {"Model 1: OR (95% CI)", "Model 2: Probit coefficient (95% CI)"} < {*table.to_frame()}
    compared = lrstats.compare(logit, probit)
    assert list(compared["aic"]) == [logit.aic, probit.aic]
    assert compared["p_value"].isna().all()
    with pytest.raises(lrstats.LrstatsError, match="link"):
        lrstats.pool([lrstats.logit(PLAIN, data), probit])


@pytest.mark.parametrize(("link", "is_tested"), [("probit", True), ("cloglog", False)])
def test_swapping_the_event_nests_only_a_symmetric_link(link, is_tested, patients):
    small = lrstats.logit("y ~ age", patients, link=link, event=0)
    compared = lrstats.compare(small, lrstats.logit(PLAIN, patients, link=link))
    assert compared["p_value"].notna().iloc[1] == is_tested


# From other_links.R: the second row's influence, and the slope's profile interval.
R = {
    "probit": ([0.0491397839, 0.0320182919, 1.44580967, 1.11315539], [0.366378, 0.971754]),
    "cloglog": ([0.0543723596, 0.0346645946, 1.42965472, 1.09806753], [0.416948, 1.129939]),
}


@each_link
def test_influence_and_profile_intervals_are_rs(link):
    i = np.arange(1, 61)
    x, n = np.sin(i), 1 + i % 4
    k = np.floor((n + 1) * np.clip(0.5 + 0.25 * x + 0.4 * np.cos(7 * i), 0, 0.99))
    fit = lrstats.logit("k ~ x", pd.DataFrame({"x": x, "n": n, "k": k}), trials="n", link=link)
    np.testing.assert_allclose(fit.influence().iloc[1], R[link][0], rtol=1e-6)
    np.testing.assert_allclose(fit.conf_int(method="profile").loc["x"], R[link][1], atol=5e-5)


@pytest.mark.parametrize("case", ["trials", "frequencies", "aliased", "ologit"])
@each_link
def test_statsmodels_agrees(link, case, patients):
    model, formula, keywords = CASES[case]
    assert getattr(lrstats, model)(formula, patients, link=link, **keywords).validate().passed


@each_link
def test_every_way_of_fitting_gives_the_same(link, patients):
    data = patients
    fit = lrstats.logit(PLAIN, data, link=link, cluster="unit")
    for rows, method in ((data, "irls"), (data, "gd"), (dd.from_pandas(data, 3), "newton")):
        other = lrstats.logit(PLAIN, rows, link=link, cluster="unit", method=method)
        np.testing.assert_allclose(other.tidy(), fit.tidy(), rtol=1e-4, atol=1e-6)


@each_link
def test_checks_are_of_the_links_own_risks(link, patients):
    data = patients
    fit = lrstats.logit(PLAIN, data, link=link)
    risk, found = fit.predict(), fit.performance()
    again = lrstats.logit("y ~ score", data.assign(score=np.log(risk / (1 - risk))))
    assert found["calibration_slope"] == pytest.approx(again.params["score"])
    assert found["brier"] == pytest.approx(((risk - data["y"]) ** 2).mean())
    assert fit.hosmer_lemeshow().table["expected"].sum() == pytest.approx(risk.sum())
    assert fit.optimism(5, seed=0).loc["brier", "apparent"] == pytest.approx(found["brier"])


@pytest.mark.parametrize(("link", "noise"), [("probit", stats.norm), ("cloglog", stats.gumbel_l)])
def test_brants_statistic_is_chi_square_under_the_true_link(link, noise):
    random, found = np.random.default_rng(0), []
    for _ in range(60):
        x = random.normal(size=500)
        grade = np.digitize(0.6 * x + noise.rvs(size=500, random_state=random), [-1, -0.2, 0.6])
        fit = lrstats.ologit("grade ~ x", pd.DataFrame({"grade": grade, "x": x}), link=link)
        found.append(fit.proportional_odds_test().loc["Omnibus", "p_value"])
    assert stats.kstest(found, "uniform").pvalue > 0.01


@each_link
def test_the_command_line(link, tmp_path, capsys, patients):
    patients.to_csv(path := tmp_path / "study.csv", index=False)
    assert main(["fit", str(path), PLAIN, "--link", link, "--json", "--validate"]) == 0
    text = capsys.readouterr().out
    assert json.loads(text)["link"] == link
    assert not ODDS.search(text)
