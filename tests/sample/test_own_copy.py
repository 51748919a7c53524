from functools import partial

import numpy as np
import pandas as pd
import pytest

import lrstats
from lrstats.sample import own_copy


def test_a_matrix_too_large_to_keep_gives_the_same_results(monkeypatch):
    rng = np.random.default_rng(1)
    rows = pd.DataFrame({"x": rng.normal(size=70_000), "site": rng.choice(list("abc"), 70_000)})
    rows["y"] = np.sin(rows["x"]) + rng.logistic(size=70_000) > 0
    rows.loc[::50, "x"] = np.nan
    kept = lrstats.logit("y ~ ns(x, df=6) + site", rows)
    monkeypatch.setattr(own_copy, "_SPARE_BYTES", 0)
    rebuilt = lrstats.logit("y ~ ns(x, df=6) + site", rows)
    rows["x"] *= 2
    assert rebuilt._model.sample.is_rebuilt and not kept._model.sample.is_rebuilt
    for result in (lambda fit: fit.tidy(), lambda fit: fit.anova(), lambda fit: fit.influence()):
        np.testing.assert_allclose(result(rebuilt), result(kept), rtol=1e-6, atol=1e-12)


@pytest.mark.filterwarnings("ignore:.*matched sets")
@pytest.mark.parametrize(("model", "term"), [("clogit", "strata(set)"), ("logit", "(1 | set)")])
def test_smaller_batches_keep_each_group_whole(model, term, monkeypatch):
    rng = np.random.default_rng(2)
    rows = pd.DataFrame({"x": rng.normal(size=250_000), "set": rng.integers(60_000, size=250_000)})
    rows["y"] = rows["x"] + rows["set"] % 2 + rng.logistic(size=len(rows)) > 0
    fit = partial(getattr(lrstats, model), f"y ~ ns(x, df=4) + {term}", rows)
    kept = fit()
    monkeypatch.setattr(own_copy, "_SPARE_BYTES", 0)
    rebuilt = fit()
    sizes = [each._model.sample.batches.collect(len) for each in (kept, rebuilt)]
    assert len(sizes[0]) < len(sizes[1])
    np.testing.assert_allclose(rebuilt.params, kept.params, atol=1e-4)
