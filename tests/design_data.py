import numpy as np
import pandas as pd
from scipy.special import expit

import lrstats

REPLICATES = [f"rep{k}" for k in range(6)]
SCALES = np.linspace(0.1, 0.6, 6)
DESIGN = {"sampling_weights": "w", "replicate_weights": r"rep\d", "replicate_scale": SCALES}


def people(rows=600, seed=1):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(
        {
            "x": rng.uniform(-1, 1, rows),
            "z": rng.normal(size=rows),
            "g": rng.choice(list("abc"), rows),
            "set": np.arange(rows) // 4,
            "copies": rng.integers(1, 4, rows),
            "shift": rng.normal(scale=0.2, size=rows),
            "inside": rng.random(rows) < 0.7,
        }
    )
    eta = data.x + 0.5 * data.z + 0.5 * (data.g == "b")
    latent = eta + rng.logistic(size=rows)
    w = rng.uniform(1, 5, rows // 4)[data.set]
    factors = rng.choice([0, 1, 2], (rows // 4, 6))[data.set]
    return data.assign(
        y=1 * (latent > 0),
        grade=np.digitize(latent, [-1, 0.2, 1.4]),
        share=expit(eta + rng.normal(size=rows)).round(1),
        successes=rng.binomial(5, expit(eta)),
        tries=5,
        w=w,
        **dict(zip(REPLICATES, w * factors.T, strict=True)),
    )


def reloaded(fit, folder):
    fit.save(folder / "model.json")
    return lrstats.load(folder / "model.json")
