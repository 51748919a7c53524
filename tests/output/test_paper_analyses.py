"""Table 1, subgroups, interactions, trends and the table's options, against independent sums."""

import re
import traceback

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from matplotlib.figure import Figure
from output_cases import CASES, fitted, study
from scipy.stats import chi2

import lrstats
from lrstats.cli import main
from lrstats.output import rounding

pytestmark = pytest.mark.filterwarnings("ignore::lrstats.LrstatsWarning")
DATA = study().assign(sex=np.arange(400) // 3 % 2, area=lambda d: d.code.mask(d.index < 9))
REPEATED = DATA.loc[DATA.index.repeat(DATA.copies)]


@pytest.fixture
def ax():
    return Figure(layout="constrained").subplots()


def statistic(table, *key):
    return table.data.set_index(["variable", "level", "group", "statistic"])["value"].to_dict()[key]


def test_table_one_has_the_numbers_of_pandas():
    table = lrstats.logit("y ~ gappy + group + smoke", DATA).describe()
    groups = DATA.dropna(subset="gappy").groupby("y")
    assert statistic(table, "gappy", "", 1, "q3") == pytest.approx(groups.gappy.quantile(0.75)[1])
    assert statistic(table, "smoke", 1, 0, "percent") == pytest.approx(100 * groups.smoke.mean()[0])
    smd = np.ptp(groups.gappy.mean()) / np.sqrt(groups.gappy.var().mean())
    assert statistic(table, "gappy", "", "Overall", "smd") == pytest.approx(smd)
    assert statistic(table, "gappy", "", "Overall", "missing") == 7
    assert "7 of 400 observations were excluded" in str(table)


@pytest.mark.parametrize("form", ["frequencies", "trials", "dask"])
def test_other_forms_of_the_same_rows_give_the_same_paper(form):
    terms = "age + smoke * sex + group"
    plain = lrstats.logit(f"y ~ {terms}", REPEATED)
    if form == "frequencies":
        other = lrstats.logit(f"y ~ {terms}", DATA, freq_weights="copies")
    elif form == "trials":
        other = lrstats.logit(f"k ~ {terms}", DATA.eval("k = y * copies"), trials="copies")
    else:
        frame = pytest.importorskip("dask.dataframe").from_pandas(REPEATED, npartitions=2)
        other = lrstats.logit(f"y ~ {terms}", frame)
    for call in (
        lambda fit: fit.describe().data,
        lambda fit: fit.subgroups("age", by="area"),
        lambda fit: fit.interaction("smoke", "sex"),
    ):
        pd.testing.assert_frame_equal(call(other), call(plain), rtol=1e-6)
    assert other.trend_test("group").statistic == pytest.approx(plain.trend_test("group").statistic)


@pytest.mark.parametrize("has", ["", "+ area", "+ C(area)"])
def test_subgroups_are_those_of_the_crossed_fit(has):
    data = DATA.assign(area=DATA.area.fillna(1)) if has else DATA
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
def test_refits_keep_the_fits_design(keywords, random):
    fit, crossed, scored = (
        lrstats.logit(f"y ~ {terms}{random}", DATA, **keywords)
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


@pytest.mark.parametrize("keywords", [{}, {"sampling_weights": "weight"}])
def test_a_saturated_interaction_is_that_of_its_four_risks(keywords):
    found = lrstats.logit("y ~ smoke * sex", DATA, **keywords).interaction("smoke", "sex")
    weights = DATA.weight if keywords else np.ones(400)
    risks = smf.wls("y ~ smoke * sex", DATA, weights=weights).fit(cov_type="HC0")
    row = found.loc["risk_difference"]
    assert row["estimate"] == pytest.approx(risks.params["smoke:sex"])
    assert row["upper"] - row["lower"] == pytest.approx(3.92 * risks.bse["smoke:sex"], rel=0.02)
    a, b, both = found["estimate"][:3]
    assert found["estimate"]["reri"] == pytest.approx(both - a - b + 1)


def test_a_threshold_interacts_as_its_column_would():
    made = lrstats.logit("y ~ young * smoke", DATA.eval("young = age < 50"))
    inline = lrstats.logit("y ~ I(age < 50) * smoke", DATA)
    pd.testing.assert_frame_equal(
        inline.interaction("age", "smoke"), made.interaction("young", "smoke")
    )


def test_a_trend_follows_the_levels_and_not_the_reference():
    test = lrstats.logit("y ~ relevel(group, 'b')", DATA).trend_test("group")
    assert test.scores == {"a": 1, "b": 2, "c": 3}
    peer = smf.logit("y ~ s", DATA.assign(s=DATA.group.map(test.scores))).fit(disp=False)
    assert test.odds_ratio == pytest.approx(np.exp(peer.params["s"]))


def test_identical_copies_pool_to_the_fit():
    fit = lrstats.logit("y ~ age + smoke * sex + group", DATA)
    pooled = lrstats.pool([fit, fit])
    for call in (
        lambda f: f.subgroups("age", "area")["lower"],
        lambda f: f.interaction("smoke", "sex"),
    ):
        np.testing.assert_allclose(call(pooled), call(fit), atol=0.02)
    assert pooled.trend_test("group").odds_ratio == pytest.approx(
        fit.trend_test("group").odds_ratio
    )
    pd.testing.assert_frame_equal(pooled.describe().data, fit.describe().data)


@pytest.mark.parametrize("case", CASES)
def test_every_fit_has_the_paper_or_a_refusal(case, ax):
    fit, answered = fitted(case), 0
    for call in (
        fit.describe,
        lambda: fit.describe("code"),
        lambda: fit.trend_test("group"),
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


def test_risk_tables_have_the_numbers_of_margins():
    fit = lrstats.ologit("grade ~ age + smoke", DATA)
    cells = lrstats.table(fit, scale="risk_difference", per={"age": 10}).to_frame()
    margins = fit.margins("age").set_index("outcome")["estimate"]
    shown = cells.loc["age (per 10 units)", "RD (95% CI)"].str.split().str[0].astype(float)
    np.testing.assert_allclose(shown, 10 * margins, atol=6e-4)


def test_a_curve_keeps_one_row_where_samples_differ():
    fits = [lrstats.logit("y ~ rcs(age, 3) + smoke", rows) for rows in (DATA, DATA[100:])]
    index = lrstats.table(*fits).to_frame().index
    assert [name[:5] for name in index] == ["age (", "p for", "p for", "smoke"]


@pytest.mark.parametrize("seed", range(20))
def test_a_ratio_and_its_bounds_have_the_same_decimals(seed):
    estimate, half = np.random.default_rng(seed).uniform([-3, 0.001], [3, 3])
    texts = rounding.ratios(estimate, estimate - half, estimate + half)
    assert len({len(text.partition(".")[2]) for text in texts}) == 1
    assert 0 < float(texts[1]) < float(texts[0]) < float(texts[2])


def test_labels_are_saved_but_only_the_models_own(tmp_path):
    data = DATA.copy()
    data.attrs["labels"] = {"age": "Age <b>", "dose": "Secret"}
    lrstats.logit("y ~ age + group", data).save(path := tmp_path / "m.json")
    assert "Secret" not in path.read_text(encoding="utf-8")
    table = lrstats.table(lrstats.load(path), labels={"group": ("Ward", {"b": "East"})})
    assert list(table.to_frame().index) == ["Age <b>", "Ward", "a", "East", "c"]


def test_curves_on_one_axes_differ_and_leave_out_far_values(ax):
    data = DATA.assign(dose=DATA.dose.mask(DATA.index == 0, 500))
    for rows in (data, data[:300]):
        lrstats.logit("y ~ rcs(dose, 3)", rows).plot.effect("dose", ax=ax)
    assert len({line.get_color() for line in ax.lines}) == 2 and ax.get_xlim()[1] < 20


def test_an_effect_plot_refuses_impossible_words(ax, tmp_path):
    fit = lrstats.logit("y ~ group.str.endswith('a') + group.str.endswith('b') + age", DATA)
    with pytest.raises(lrstats.LrstatsError, match="same text"):
        fit.plot.effect(fit.params.index[1].removesuffix("[T.True]"), ax=ax)
    fit.report(tmp_path / "report.md")


def test_subpop_takes_an_expression():
    least = 45  # noqa: F841
    fit = lrstats.logit("y ~ age", DATA, subpop="age >= least & (gappy.isna() | group != 'a')")
    rows = DATA[(DATA.age >= 45) & (DATA.gappy.isna() | (DATA.group != "a"))]
    np.testing.assert_allclose(fit.params, lrstats.logit("y ~ age", rows).params)
    assert fit.update(". ~ . + dose").nobs == len(rows)
    with pytest.warns(lrstats.LrstatsWarning, match="All the new rows"):
        fit.performance(DATA)
    with pytest.raises(lrstats.LrstatsError, match="agee"):
        lrstats.logit("y ~ age", DATA, subpop="agee > 4")


def test_messages_offer_what_can_be_done():
    with pytest.warns(lrstats.LrstatsWarning, match="is ignored"):
        fit = lrstats.logit("y ~ age", DATA, cluster="unit", cov_type="model")
    with pytest.raises(lrstats.LrstatsError, match="anova") as caught:
        lrstats.compare(fit, fit)
    assert "=" not in str(caught.value)
    assert len(traceback.extract_tb(caught.tb)) <= 2
    assert "400 observations come from 40 clusters" in lrstats.table(fit).to_latex()


def test_a_notebook_shows_the_summary_and_whole_counts():
    fit = lrstats.logit("y ~ age", DATA)
    assert fit._repr_html_() == fit.summary()._repr_html_()
    assert re.match(r"tp +\d+\n", repr(fit.confusion()))


def test_the_shell_makes_the_whole_paper(tmp_path):
    DATA[:100].to_csv(data := tmp_path / "d.csv", index=False)
    paths = {flag: tmp_path / f"{flag[2:]}.md" for flag in ("--report", "--table", "--describe")}
    flags = "--subgroups smoke sex --describe-by smoke --trend group --pairwise group --tests"
    flags += " --label sex=Sex --level group b East --scale risk_ratio --variables group"
    files = [str(each) for pair in paths.items() for each in pair]
    assert main(["fit", str(data), "y ~ smoke + group + age * dose", *files, *flags.split()]) == 0
    report, table, one = (path.read_text(encoding="utf-8") for path in paths.values())
    for words in ("interaction with Sex", "for trend", "East vs a", "Risk ratios", "Caution"):
        assert words in report
    assert "Convergence" not in report and "Overall p" in table and "East" in one
