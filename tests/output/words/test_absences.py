"""What output says of t and F, and of an error, interval or test that a fit cannot have."""

import html
import re

import numpy as np
import pytest

import lrstats

pytestmark = pytest.mark.filterwarnings("ignore::lrstats.LrstatsWarning")


def everything(data, formula, folder, **keywords):
    data = data.assign(site=lambda d: d.unit % 6, block=np.arange(400) // 80)
    fit = lrstats.logit(formula, data.assign(copy=data.y), **keywords)
    fit.report(folder / "report.html")
    page = (folder / "report.html").read_text(encoding="utf-8").split("</style>")[-1]
    text = " ".join([html.unescape(re.sub("<[^>]*>", " ", page)), str(fit.summary())])
    assert not re.search(r"(?i)\bnan\b|chi-square|\bz\b|separat", text)
    return " ".join(text.split())


def test_a_term_for_each_cluster(tmp_path, patients):
    text = everything(patients, "y ~ age + C(site)", tmp_path, cluster="site")
    assert "(no interval, as it depends on a single cluster)" in text
    assert "No test for site, as it depends on a single cluster" in text
    assert "more coefficients than the errors have degrees of freedom (5)" in text
    assert re.search(r"age 1, 5 \d", text)


def test_two_way_clusters_with_a_negative_variance(tmp_path, patients):
    text = everything(
        patients, "y ~ rcs(age, 4) + group + smoke", tmp_path, cluster=["site", "block"]
    )
    assert "no interval, as two-way clustering gives it a negative variance" in text
    assert "t on 4 degrees of freedom" in text


def test_a_survey_has_hotellings_degrees_of_freedom(tmp_path, patients):
    text = everything(patients, "y ~ group", tmp_path, strata="stratum", cluster="unit")
    assert "F(2, 35)" in text
    assert "group 2, 35" in text
    assert "Hotelling" in text
