import json
import re

import numpy as np
import pandas as pd
import pytest
from imputation.pooling import pooled
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import lrstats
from lrstats.cli import main

FORMULA = "y ~ x + v + g"


@pytest.fixture(scope="module")
def data(simulate, with_gaps):
    return with_gaps(simulate(), "x", "g")


@pytest.fixture(scope="module")
def copies(data):
    return lrstats.impute(FORMULA, data, 3, auxiliary=["w"], seed=42)


def test_the_report_tells_the_pooled_numbers_and_how_the_gaps_were_filled(data, copies, tmp_path):
    found = pooled(FORMULA, copies)
    found.report(tmp_path / "report.md", labels={"x": "Dose"}, crude=True)
    text = (tmp_path / "report.md").read_text(encoding="utf-8").replace("\\", "")
    text = re.sub(r"base64,\S+", "", text)
    ratio, lower, upper, _ = found.odds_ratios().loc["x"]
    for told in (text, " ".join(found.interpret())):
        assert all(f"{each:.2f}" in told for each in (ratio, lower, upper))
    settings = ["3 imputed data sets", "seed 42", "also used w", "Rubin's rules", "D1"]
    for words in (f"Dose ({data['x'].isna().sum()},", *settings):
        assert words in text
    for words in ("complete-case", "AIC", "Deviance", "likelihood-ratio", "AUC", "A dash"):
        assert words not in text


def test_the_effect_plot_draws_the_pooled_probabilities(copies):
    found = pooled(FORMULA, copies)
    ax = found.plot.effect("g", ax=Figure().subplots())
    table = found.adjusted_probabilities("g")
    assert_allclose(ax.lines[0].get_ydata(), table["estimate"])
    assert_allclose(np.array(ax.collections[0].get_segments())[..., 1], table[["lower", "upper"]])
    assert not hasattr(found.plot, "roc")


def test_the_command_line_gives_the_librarys_numbers(data, tmp_path, capsys):
    data.to_csv(path := tmp_path / "study.csv", index=False, sep=";")
    command = ["fit", str(path), FORMULA, "--impute", "3", "--seed", "5", "--separator", ";"]
    files = ["--table", str(tmp_path / "t.md"), "--report", str(tmp_path / "r.md")]
    assert main([*command, "--auxiliary", "w", "--json", *files]) == 0
    result = json.loads(capsys.readouterr().out)
    found = pooled(FORMULA, lrstats.impute(FORMULA, path, 3, ["w"], seed=5))
    assert_allclose([row["std_error"] for row in result["coefficients"]], found.bse)
    assert result["imputed"] == data[["x", "g"]].isna().sum().to_dict()
    assert "3 imputations" in (tmp_path / "t.md").read_text(encoding="utf-8")
    assert "3 imputed data sets" in (tmp_path / "r.md").read_text(encoding="utf-8")
    assert main(command) == 0
    assert "seed 5" in capsys.readouterr().out
    for flags in (["--cluster", "site"], ["--validate"], ["--save", str(tmp_path / "m.json")]):
        assert main([*command, *flags]) == 2
        assert flags[0].lstrip("-") in capsys.readouterr().err


def test_the_papers_additions_are_those_of_pooled_refits(data):
    data = data.assign(
        a=(data["v"] > 0) * 1, b=data["x"].gt(0).astype(float).mask(data["x"].isna())
    )
    copies = lrstats.impute("y ~ a * b + g", data, 3, seed=1)
    plain, crossed = pooled("y ~ a + b + g", copies), pooled("y ~ a * b + g", copies)
    ends = ["odds_ratio", "lower", "upper"]
    split = plain.subgroups("b", by="a")
    assert_allclose(split[ends], crossed.odds_ratios_for("b", by="a")[ends], rtol=1e-6)
    assert_allclose(split["p_interaction"], crossed.anova().loc["a:b", "p_value"], rtol=1e-6)
    product = crossed.interaction("a", "b").loc["multiplicative"]
    assert_allclose(product, crossed.odds_ratios().loc["a:b", ends], rtol=1e-6)
    scored = pooled("y ~ a + b + I((g == 'b') + 2 * (g == 'c'))", copies)
    assert plain.trend_test("g", [1, 2, 3]).p_value == pytest.approx(scored.pvalues.iloc[-1])
    assert f"imputed for b ({data['b'].isna().sum()}," in " ".join(str(plain.describe()).split())
    ratio = plain.margins("b", scale="ratio")["estimate"].item()
    assert f"{ratio:.2f}" in str(lrstats.table(plain, scale="risk_ratio"))
    with pytest.warns(lrstats.LrstatsWarning, match="without b by g"):
        plain.subgroups("b", by="g")


def test_identical_copies_pool_to_the_fit(patients):
    fit = lrstats.logit("y ~ age + smoke * sex + group", patients)
    pooled = lrstats.pool([fit, fit])
    for call in (
        lambda f: f.subgroups("age", "area")["lower"],
        lambda f: f.interaction("smoke", "sex"),
    ):
        np.testing.assert_allclose(call(pooled), call(fit), atol=0.02)
    assert pooled.trend_test("group", [1, 2, 3]).odds_ratio == pytest.approx(
        fit.trend_test("group", [1, 2, 3]).odds_ratio
    )
    pd.testing.assert_frame_equal(pooled.describe().data, fit.describe().data)
