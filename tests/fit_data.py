"""Simulated data that all four models can be fitted to."""

import numpy as np
import pandas as pd
from fit_oracle import told

MODELS = ("logit", "mlogit", "ologit", "clogit")


def simulated(model, rows=240, seed=0, levels=3):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame({"a": rng.normal(size=rows), "b": rng.normal(size=rows)})
    data["g"] = pd.Categorical(rng.permutation(np.arange(rows) % levels))
    latent = data.a - data.b / 2 + rng.logistic(size=rows)
    if model == "clogit":
        data["s"] = np.arange(rows) // 4
        cases = 1 + data.s % 2
        return data.assign(y=(latent.groupby(data.s).rank() > 4 - cases) * 1)
    return data.assign(y=np.digitize(latent, [0] if model == "logit" else [-0.7, 0.7]))


def fitted(model, formula, data, warning="", **keywords):
    """A fit that gives the expected warning, or none."""
    if model == "clogit":
        keywords["groups"] = "s"
    fit, said = told(model, formula, data, **keywords)
    assert warning in said if warning else not said, said
    return fit
