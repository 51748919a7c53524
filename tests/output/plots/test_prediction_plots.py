import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from prediction_data import patients

import lrstats

DATA = patients()


@pytest.fixture
def ax():
    return Figure().subplots()


@pytest.mark.parametrize("name", ["roc", "precision_recall", "calibration", "decision", "cost"])
def test_models_on_one_plot_are_told_apart(name, ax):
    for terms in ("a + b", "g"):
        getattr(lrstats.logit(f"y ~ {terms}", DATA).plot, name)(label=f"With {terms}", ax=ax)
    assert len({line.get_color() for line in ax.lines if "With" in line.get_label()}) == 2
    assert sum("With" in text.get_text() for text in ax.get_legend().get_texts()) == 2


@pytest.mark.parametrize("link", ["logit", "probit"])
def test_reading_a_nomogram_gives_the_predicted_risk(link, ax):
    fit = lrstats.logit("y ~ a * g + b", DATA, link=link)
    fit.plot.nomogram(ax=ax)
    names = [label.get_text() for label in ax.get_yticklabels()]
    at = {(names[text.xy[1]], text.get_text()): text.xy[0] for text in ax.texts}
    total = at["a (g = q)", "1"] + at["b", "0"]
    place = total * at["Total points", "100"] / 100
    half, other = (at["Risk of y", risk] for risk in ("0.5", "0.9"))
    eta = {"logit": np.log(9), "probit": 1.2815516}[link] * (place - half) / (other - half)
    assert_allclose(eta, fit.predict({"a": 1, "g": "q", "b": 0}, scale="link"), rtol=1e-6)


def test_the_boundary_has_a_risk_of_a_half(ax):
    fit = lrstats.logit("y ~ a + b + I(b**2)", DATA)
    a, b = fit.plot.boundary("a", "b", ax=ax).collections[-1].get_paths()[0].vertices.T
    assert_allclose(fit.predict({"a": a, "b": b}), 0.5, atol=1e-3)


def test_binned_residuals_leave_their_band_only_if_the_model_is_wrong():
    from lrstats.diagnostics.residuals import binned_residuals

    data = patients(rows=4000)
    right, wrong = (
        binned_residuals(lrstats.logit(formula, data)._model, "deviance")
        .eval("abs(mean - centre) > 1.96 * spread")
        .mean()
        for formula in ("y ~ a + b", "y ~ exp(a)")
    )
    assert right < 0.13 < 0.2 < wrong
