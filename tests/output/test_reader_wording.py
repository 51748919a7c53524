"""Plots and text say what they rest on, in a reader's terms."""

import re

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from output_cases import study

import lrstats
from lrstats.output.words.spoken import spoken

ROWS = np.arange(400)
DATA = study().assign(
    site=np.where(ROWS < 30, "a", "b"), treated=(ROWS % 5 > 0) * 1, sex=1 + ROWS % 2
)


@pytest.fixture
def ax():
    return Figure(layout="constrained").subplots()


@pytest.fixture
def reported(tmp_path):
    def text(fit):
        fit.report(tmp_path / "r.html")
        page = (tmp_path / "r.html").read_text(encoding="utf-8").split("<main")[1]
        return re.sub("<[^>]*>", " ", page).replace("&#x27;", "'")

    return text


@pytest.mark.parametrize("site", ["site", "C(site, Sum)", "I(site == 'b')"])
def test_curves_hold_the_commonest_levels_also_when_loaded(site, ax, tmp_path):
    fit = lrstats.logit(f"y ~ age + {site} + treated + sex", DATA)
    fit.save(tmp_path / "m.json")
    (line,) = lrstats.load(tmp_path / "m.json").plot.effect("age", ax=ax).lines
    new = pd.DataFrame({"age": line.get_xdata(), "site": "b", "treated": 1, "sex": 1})
    assert np.allclose(line.get_ydata(), fit.predict(new))
    assert ax.texts[0].get_text().startswith("Held at site = b, treated = 1 and sex = 1.")


def test_at_holds_even_a_partner(ax):
    fit = lrstats.logit("y ~ age * site + dose", DATA)
    (line,) = fit.plot.effect("age", at={"site": "a", "dose": 2}, ax=ax).lines
    new = pd.DataFrame({"age": line.get_xdata(), "site": "a", "dose": 2})
    assert np.allclose(line.get_ydata(), fit.predict(new))
    for at, message in [({"age": 1}, "varies age"), ({"site": "z"}, "not a value"), (3, "dict")]:
        with pytest.raises(lrstats.LrstatsError, match=message):
            fit.plot.effect("age", at=at, ax=ax)


def test_captions_say_what_is_averaged_and_how_rows_count(reported, ax):
    fit = lrstats.logit("y ~ site + treated", DATA)
    text = reported(fit)
    assert "mean over the fitted rows" in text and "count from 0" in text
    named = lrstats.logit("y ~ age", DATA.rename_axis("id")).plot.influence(ax=ax)
    assert named.texts[-1].get_text().endswith("index labels.")


def test_a_number_with_two_codes(ax):
    fit = lrstats.logit("y ~ sex", DATA)
    assert "C(sex)" in str(fit.summary())
    assert fit.interpret()[0].startswith("Having sex = 2 rather than 1 ")
    (line,) = fit.plot.effect("sex", ax=ax).lines
    assert list(line.get_xdata()) == list(ax.get_xticks()) == [1, 2]
    assert np.allclose(line.get_ydata(), DATA.groupby("sex").y.mean())


def test_a_separated_level_is_told_with_its_rows():
    data = DATA.assign(site=DATA.site.mask(DATA.y[30:].idxmax() == ROWS, "c"))
    with pytest.warns(lrstats.LrstatsWarning):
        told = lrstats.logit("y ~ site", data).interpret()[1]
    assert "not an estimate of size" in told and "associated" not in told
    assert "level c has 1 row and level a has 30 rows" in told


@pytest.mark.parametrize(
    ("term", "shown"),
    [
        ("I(`a (b)` / (c + 1))", "a (b) / (c + 1)"),
        ("np.log(Q('a b'))", "logarithm of a b"),
        ("sqrt(x + 1)", "square root of (Dose + 1)"),
        ("I(x ** 2)", "Dose squared"),
        ("rcs(log(x), 4)", "spline of logarithm of Dose"),
        ("x.fillna(0).isna()", "Dose missing"),
        ("email.str.endswith('.edu')", "email ends with .edu"),
        ("site != 'H' & x >= 30", "site is not H and Dose >= 30"),
        ("mine(x, 2)", "mine(Dose, 2)"),
    ],
)
def test_terms_lose_their_code(term, shown):
    assert spoken(term, lambda name: {"x": "Dose"}.get(name, name)) == shown


def test_a_paper_shows_no_code(reported):
    data = DATA.assign(code=DATA.code * 1.0, **{"a dose": DATA.dose})
    formula = "y ~ log(`a dose`) + I(age / weight) + C(code) * smoke + rcs(shift, 3) + rare"
    with pytest.warns(lrstats.LrstatsWarning, match="firth=True"):
        fit = lrstats.logit(formula, data)
    text = reported(fit) + str(lrstats.table(fit)) + str(lrstats.table(fit, scale="coefficient"))
    for words in ("age / weight", "a dose on a logarithmic scale", "code = 2 by smoke"):
        assert words in text
    assert re.findall(r"`|\w+\(|\w+=|\[", text) == ["class=", "square("]  # HTML, and chi-square


@pytest.mark.parametrize("spread", [0, 4])
def test_an_ordinal_report_gives_brants_result(spread, reported):
    noise = np.random.default_rng(1).logistic(size=400) * (1 + spread * DATA.smoke)
    fit = lrstats.ologit("grade ~ smoke", DATA.assign(grade=np.digitize(noise, [-1, 1])))
    text = reported(fit)
    top, methods = text.split("Rows used")[0], text.split("Methods")[1]
    p = fit.proportional_odds_test()["p_value"].iloc[0]
    result = "rejected proportional odds (p < 0.001)" if spread else f"odds (p = {p:.3f})"
    assert result in methods.replace("&lt;", "<")
    assert ("Warning" in top) == bool(spread) == (p < 0.05)


def test_alignment_outweighs_jupyters_two_classes_and_an_element():
    fragment = lrstats.logit("y ~ site", DATA).summary()._repr_html_()
    selectors = re.findall(r"(.*)\{ text-align", fragment)
    assert len(selectors) == 3 and all(each.count(".") > 2 for each in selectors)


def test_calling_plot_draws_the_forest(ax):
    assert lrstats.logit("y ~ age", DATA).plot(ax=ax).get_xlabel() == "Odds ratio (95% CI)"
