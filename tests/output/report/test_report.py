import re

import numpy as np
import pytest
from output.kinds_of_fit import fit_of

import lrstats


@pytest.mark.parametrize(
    ("case", "present", "absent"),
    [
        ("survey", ["type II Wald", "design-based", "AUC"], ["AIC"]),
        ("firth", ["penalised likelihood-ratio", "natural cubic spline with knots at"], []),
        ("separated", ["Warning", "no finite estimate for rare"], []),
        ("unconverged", ["no inference is reported"], ["Odds ratios", "AUC"]),
        ("intercept only", ["no predictors"], ["Odds ratios"]),
        ("mlogit", ["interaction of age by smoke", "Predicted probability"], ["AUC"]),
        ("ologit", ["Brant"], ["AUC"]),
        ("clogit", ["conditional likelihood"], ["AUC", "Predicted probability"]),
    ],
)
def test_a_report_has_the_sections_that_apply(case, present, absent, tmp_path, patients):
    fit_of(case, patients).report(tmp_path / "report.md")
    text = (tmp_path / "report.md").read_text(encoding="utf-8").split(": data:image")[0]
    assert [each for each in [*present, "## Methods"] if each not in text] == []
    assert [each for each in absent if each in text] == []


def test_a_loaded_model_reports_what_needs_no_rows(tmp_path, patients):
    fit_of("trials", patients).save(tmp_path / "model.json")
    lrstats.load(tmp_path / "model.json").report(tmp_path / "report.html", title="Mine")
    text = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "<h1>Mine</h1>" in text and "Predicted probability" in text and "Wald tests" in text
    assert "Brier score" not in text


def test_dask_data_have_the_checks_of_a_frame(tmp_path, patients):
    dd = pytest.importorskip("dask.dataframe")
    streamed = dd.from_pandas(patients[["y", "age"]], npartitions=2)
    lrstats.logit("y ~ age", streamed).report(tmp_path / "report.html")
    auc = lrstats.logit("y ~ age", patients).performance()["auc"]
    assert f"{auc:.3f} (95% CI" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.fixture
def reported(tmp_path):
    def text(fit):
        fit.report(tmp_path / "r.html")
        page = (tmp_path / "r.html").read_text(encoding="utf-8").split("<main")[1]
        return re.sub("<[^>]*>", " ", page).replace("&#x27;", "'")

    return text


def test_captions_say_what_is_averaged_and_how_rows_count(reported, ax, patients):
    fit = lrstats.logit("y ~ site + treated", patients)
    text = reported(fit)
    assert "mean over the fitted rows" in text and "count from 0" in text
    named = lrstats.logit("y ~ age", patients.rename_axis("id")).plot.influence(ax=ax)
    assert named.texts[-1].get_text().endswith("index labels.")


def test_a_paper_shows_no_code(reported, patients):
    data = patients.assign(code=patients.code * 1.0, **{"a dose": patients.dose})
    formula = "y ~ log(`a dose`) + I(age / weight) + C(code) * smoke + rcs(shift, 3) + rare"
    with pytest.warns(lrstats.LrstatsWarning, match="firth=True"):
        fit = lrstats.logit(formula, data)
    text = reported(fit) + str(lrstats.table(fit)) + str(lrstats.table(fit, scale="coefficient"))
    for words in ("age / weight", "a dose on a logarithmic scale", "code = 2 by smoke"):
        assert words in text
    assert re.findall(r"`|\w+\(|\w+=|\[", text) == ["class=", "square("]  # HTML, and chi-square


@pytest.mark.parametrize("spread", [0, 4])
def test_an_ordinal_report_gives_brants_result(spread, reported, patients):
    noise = np.random.default_rng(1).logistic(size=400) * (1 + spread * patients.smoke)
    fit = lrstats.ologit("grade ~ smoke", patients.assign(grade=np.digitize(noise, [-1, 1])))
    text = reported(fit)
    top, methods = text.split("Rows used")[0], text.split("Methods")[1]
    p = fit.proportional_odds_test()["p_value"].iloc[0]
    result = "rejected proportional odds (p < 0.001)" if spread else f"odds (p = {p:.3f})"
    assert result in methods.replace("&lt;", "<")
    assert ("Warning" in top) == bool(spread) == (p < 0.05)
