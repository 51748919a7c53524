import numpy as np
import pytest
from numpy.testing import assert_allclose

import lrstats


@pytest.mark.parametrize("link", ["logit", "probit"])
def test_reading_a_nomogram_gives_the_predicted_risk(link, ax, study):
    fit = lrstats.logit("y ~ x * g + v", study, link=link)
    fit.plot.nomogram(ax=ax)
    names = [label.get_text() for label in ax.get_yticklabels()]
    at = {(names[text.xy[1]], text.get_text()): text.xy[0] for text in ax.texts}
    total = at["x (g = b)", "1"] + at["v", "0"]
    place = total * at["Total points", "100"] / 100
    half, other = (at["Risk of y", risk] for risk in ("0.5", "0.9"))
    eta = {"logit": np.log(9), "probit": 1.2815516}[link] * (place - half) / (other - half)
    assert_allclose(eta, fit.predict({"x": 1, "g": "b", "v": 0}, scale="link"), rtol=1e-6)


def test_the_scale_of_a_logarithm_has_marks_where_the_rows_are(ax):
    rng = np.random.default_rng(0)
    dose = np.append(rng.lognormal(3, 1.5, 400).round(), [0, 4000])
    fit = lrstats.logit(
        "y ~ log1p(dose)", {"dose": dose, "y": np.log1p(dose) + rng.logistic(size=402) > 3}
    )
    fit.plot.nomogram(ax=ax)
    at = {float(text.get_text()): text.xy[0] for text in ax.texts if text.xy[1] == 1}
    assert {0, 1, 10, 100, 1000} <= set(at)
    assert_allclose(list(at.values()), 100 * np.log1p(list(at)) / np.log1p(4000), atol=1e-9)
