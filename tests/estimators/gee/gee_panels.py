"""Repeated visits, simulated."""

import numpy as np
import pandas as pd

import lrstats

STRUCTURES = ["exchangeable", "ar1", "unstructured"]


def panel(seed=0, people=120, visits=(0, 1, 2, 4), kept=0.8):
    """Shuffled, with missed visits."""
    rng = np.random.default_rng(seed)
    person = np.repeat(np.arange(people), len(visits))
    rows = len(person)
    data = pd.DataFrame({"id": person, "visit": np.tile(visits, people), "arm": person % 2})
    data = data.assign(x=rng.normal(size=rows), f=rng.choice(list("abc"), rows))
    data = data.assign(shift=rng.normal(0, 0.2, rows), n=rng.integers(1, 6, rows))
    eta = 0.6 * data.x + 0.5 * data.arm - 0.4 + rng.normal(size=people)[person]
    risk = 1 / (1 + np.exp(-eta))
    data = data.assign(y=rng.binomial(1, risk), events=rng.binomial(data.n, risk))
    return data.sample(frac=kept, random_state=seed).reset_index(drop=True)


def gee(formula, data, correlation="exchangeable", **keywords):
    time = None if correlation == "exchangeable" else "visit"
    return lrstats.logit(
        formula, data, cluster="id", correlation=correlation, time=time, **keywords
    )
