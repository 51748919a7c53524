import numpy as np
import pandas as pd
from scipy.special import expit

import lrstats


def study(rows=300, seed=0):
    """Complete data, with an outcome of each kind."""
    rng = np.random.default_rng(seed)
    z = rng.normal(size=rows)
    x = 0.4 * z + rng.normal(size=rows)
    g = (np.outer(z, [0, 0.4, 0.8]) + rng.gumbel(size=(rows, 3))).argmax(axis=1)
    latent = 0.8 * x - 0.5 * z + 0.6 * (g == 1) + rng.logistic(size=rows)
    columns = {"y": (latent > 0.3) * 1, "grade": np.digitize(latent, [-1, 0.3, 1.5]), "x": x}
    design = {"site": np.arange(rows) % 12, "w": rng.uniform(1, 3, rows)}
    return pd.DataFrame(columns | {"z": z, "g": np.array(["a", "b", "c"])[g]} | design)


def with_gaps(data, *names, seed=1):
    """At random, given y and z."""
    rng, chance = np.random.default_rng(seed), expit(-0.8 + (2 * data["y"] - 1) * data["z"])
    return data.assign(**{n: data[n].mask(rng.random(len(data)) < chance) for n in names})


def hand_made_copies(count, rows=120):
    """By a rule that mice.R repeats, so that they do not rest on impute()."""
    i = np.arange(1, rows + 1)
    z, y = np.cos(2 * i), (np.sin(i) + np.cos(2 * i) / 2 + 2 * np.sin(i * i) > 0) * 1
    for k in range(1, count + 1):
        x = np.where(i % 3 == 0, np.sin(i * k * 7), np.sin(i))
        g = np.where(i % 4 == 0, (i * k // 8) % 3, (i // 5) % 3)
        yield pd.DataFrame({"y": y, "x": x, "z": z, "g": np.array(["a", "b", "c"])[g]})


def pooled(formula, copies, fit=lrstats.logit, **keywords):
    return lrstats.pool(fit(formula, copy, **keywords) for copy in copies)
