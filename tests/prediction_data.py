import numpy as np
import pandas as pd
from scipy.special import expit


def patients(seed=0, rows=300):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.normal(size=(rows, 3)), columns=list("abc"))
    risk, n = expit(data["a"] - 0.5 * data["b"]), rng.integers(1, 5, rows)
    return data.assign(
        y=(rng.random(rows) < risk) * 1,
        n=n,
        successes=rng.binomial(n, risk),
        k=np.digitize(data["a"] + rng.logistic(size=rows), [-1, 1]),
        g=rng.choice(list("pqr"), rows),
        code=rng.integers(1, 4, rows),
        w=rng.uniform(1, 3, rows),
        unit=np.arange(rows) // 3,
        visit=np.arange(rows) % 3,
        stratum=np.arange(rows) // 30,
        day=pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(400, size=rows), "D"),
    )
