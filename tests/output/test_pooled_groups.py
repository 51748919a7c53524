"""What pooled fits say of random effects and of working correlations."""

import numpy as np
import pandas as pd
import pytest

import lrstats


@pytest.fixture(scope="module")
def copies():
    rng = np.random.default_rng(3)
    site, x = np.arange(600) // 3, rng.normal(size=600)
    y = rng.logistic(size=600) < x + 1.5 * rng.normal(size=200)[site]
    data = pd.DataFrame({"y": y, "site": site, "visit": np.arange(600) % 3})
    return [data.assign(x=np.append(rng.normal(size=90), x[90:])) for _ in range(3)]


def test_a_pool_shows_the_mean_of_its_fits_deviations(copies, tmp_path):
    fits = [lrstats.logit("y ~ x + (1 | site)", each) for each in copies]
    mean = np.mean([fit.variance_components()["estimate"][0] for fit in fits])
    pooled = lrstats.pool(fits)
    assert pooled.variance_components().to_numpy().tolist() == [
        ["site", "Intercept", "sd", pytest.approx(mean)]
    ]
    pooled.report(tmp_path / "report.md")
    for text in (str(pooled.summary()), (tmp_path / "report.md").read_text(encoding="utf-8")):
        (line,) = (each for each in text.split("\n") if "SD of Intercept" in each)
        assert f"{mean:.3f}" in line
        assert "mean over the 3 imputations" in text
    assert "200 of site" in str(pooled.summary())


def test_a_pool_shows_the_mean_working_correlation(copies):
    keywords = {"cluster": "site", "correlation": "unstructured", "time": "visit"}
    fits = [lrstats.logit("y ~ x", each, **keywords) for each in copies]
    mean = np.mean([fit.working_correlation().iloc[0, 1] for fit in fits])
    assert f"{mean:.3f}" in str(lrstats.pool(fits).summary())
