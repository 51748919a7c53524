import numpy as np
import pandas as pd

import lrstats
from lrstats.numerics.matrix import Matrix


def test_no_pair_of_cutpoints_has_a_pass_of_its_own(monkeypatch):
    rng, classes, calls, gram = np.random.default_rng(0), 30, [], Matrix.gram
    x = rng.normal(size=3000)
    y = pd.qcut(x + rng.logistic(size=len(x)), classes, labels=False)
    fit = lrstats.ologit("y ~ x", pd.DataFrame({"x": x, "y": y}))

    def counted(self, *rest):
        calls.append(self.rows)
        return gram(self, *rest)

    monkeypatch.setattr(Matrix, "gram", counted)
    assert fit.proportional_odds_test().loc["Omnibus", "df"] == classes - 2
    assert len(calls) < 7 * classes
