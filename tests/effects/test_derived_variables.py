"""Margins of what the formula makes from a column."""

import numpy as np
import pandas as pd
import pytest

import lrstats

EDU, COM, SHORT = 'mail.str.endswith(".edu")', 'mail.str.endswith(".com")', 'mail.str.contains("a")'


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    mail = rng.choice(["a.edu", "b.edu", "a.com", "b.com", "a.org"], 300)
    return pd.DataFrame(
        {"y": rng.integers(0, 2, 300), "mail": mail, "k": rng.choice([1, 2, 3, np.nan], 300)}
    )


def test_expressions_that_exclude_each_other_are_not_varied_alone(data):
    fit = lrstats.logit(f"y ~ {EDU} + {COM}", data)
    for call in (fit.margins, lambda: fit.adjusted_probabilities(EDU)):
        with pytest.raises(lrstats.LrstatsError, match="combinations that no row has"):
            call()
    risks = data.groupby(data["mail"].str[-3:])["y"].mean()
    found = fit.margins(EDU, at={COM: False})["estimate"].item()
    assert found == pytest.approx(risks["edu"] - risks["org"])


def test_expressions_that_occur_in_every_combination_are_varied(data):
    assert len(lrstats.logit(f"y ~ {EDU} + {SHORT}", data).margins()) == 2


def test_a_code_for_missing_is_a_level_like_the_others(data):
    fit = lrstats.logit("y ~ C(k.fillna(-9))", data)
    risks = data.groupby(data["k"].fillna(-9))["y"].mean().to_numpy()
    assert fit.adjusted_probabilities("k")["estimate"].to_numpy() == pytest.approx(risks)
    margins = fit.margins()
    assert list(margins["contrast"]) == ["1 - (-9)", "2 - (-9)", "3 - (-9)"]
    assert margins["estimate"].to_numpy() == pytest.approx(risks[1:] - risks[0])
    assert len(fit.predict(data)) == len(data)
