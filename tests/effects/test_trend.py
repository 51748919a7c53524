import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import lrstats


def test_a_trend_follows_the_levels_and_not_the_reference(patients):
    data = patients.assign(group=pd.Categorical(patients.group, ordered=True))
    test = lrstats.logit("y ~ relevel(group, 'b')", data).trend_test("group")
    assert test.scores == {"a": 1, "b": 2, "c": 3}
    peer = smf.logit("y ~ s", patients.assign(s=patients.group.map(test.scores))).fit(disp=False)
    assert test.odds_ratio == pytest.approx(np.exp(peer.params["s"]))


@pytest.mark.parametrize(
    "labels",
    [
        ["0-39g/day", "40-79", "120+"],
        ["Q2", "Q9", "Q10"],
        ["<40", "40 - 79", ">79"],
        ["under 5", "5", "over 5"],
        ["(-inf, -2.5]", "(-2.5,100]", "(100, inf]"],
        ["-10 to -6", "-5 to 0", "1 or more"],
        ["$500-999", "$1,000-4,999", "$5,000+"],
        ["1 year", "2 years", "10 years"],
        ["1st", "2nd", "10th"],
    ],
)
def test_labels_go_by_their_numbers(patients, labels):
    data = patients.assign(group=patients.group.map(dict(zip("abc", labels, strict=True))))
    fit = lrstats.logit("y ~ group", data)
    assert fit.trend_test("group").scores == dict(zip(labels, [1, 2, 3], strict=True))
    assert fit.trend_test("group", [0, 1, 5]).scores == dict(zip(labels, [0, 1, 5], strict=True))


@pytest.mark.parametrize("kind", [str, "category"])
@pytest.mark.parametrize(
    "labels",
    [
        ["low", "medium", "high"],
        ["none", "1-5", "6+"],
        ["2 weeks", "1 month", "3 years"],
        ["500", "1k", "2k"],
        ["Q4 2019", "Q1 2020", "Q2 2020"],
    ],
)
def test_the_alphabet_is_no_order(patients, labels, kind, tmp_path):
    names = dict(zip("abc", labels, strict=True))
    data = patients.assign(group=patients.group.map(names).astype(kind))
    fit, scores = lrstats.logit("y ~ group", data), dict(zip(labels, [1, 2, 3], strict=True))
    with pytest.raises(lrstats.LrstatsError, match="alphabet"):
        fit.trend_test("group")
    with pytest.raises(lrstats.LrstatsError, match="alphabet"):
        fit.report(tmp_path / "report.md", trend=["group"])
    assert fit.trend_test("group", scores).scores == scores
    stated = lrstats.logit(f"y ~ C(group, levels={labels})", data)
    assert stated.trend_test("group").scores == scores


@pytest.mark.parametrize("term", ["cut(age, [0, 45, 55, 200])", "C(band)", "band", "ordered(k)"])
def test_an_ordered_factor_becomes_one_slope(patients, term):
    band = pd.cut(patients.age, [0, 45, 55, 200], labels=["young", "middle", "old"])
    data = patients.assign(band=band, k=band.cat.codes)
    test = lrstats.logit(f"y ~ {term}", data).trend_test(term)
    assert test.df == 1
    assert test.estimate == pytest.approx(lrstats.logit("y ~ k", data).params["k"])


@pytest.mark.parametrize(
    "labels", [["2 SD below", "1 SD below", "1 SD above"], ["minus 1", "0", "plus 1"]]
)
def test_distances_are_not_taken_for_bounds(patients, labels):
    data = patients.assign(group=patients.group.map(dict(zip("abc", labels, strict=True))))
    with pytest.raises(lrstats.LrstatsError, match="alphabet"):
        lrstats.logit("y ~ group", data).trend_test("group")


@pytest.mark.parametrize("term", ["grade.str.upper()", "C(grade.str.strip())"])
def test_a_factor_computed_from_text_has_a_trend(patients, term):
    data = patients.assign(grade=patients.group.map({"a": "1+", "b": "2+", "c": "3+"}))
    data["score"] = data.grade.str[0].astype(int)
    found = lrstats.logit(f"y ~ {term}", data).trend_test(term).estimate
    assert found == pytest.approx(lrstats.logit("y ~ score", data).params["score"])
