"""The models whose version-1 files are kept in version1/, and their rows.

Running this file writes the files that are missing. Never write one again: it stands for the
files that users hold.
"""

import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

import lrstats

KEPT = Path(__file__).parent / "version1"


def halved(x):
    return x / 2


def kept_rows(rows=400, seed=1):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.uniform(1, 5, (rows, 14)), columns=[f"x{k}" for k in range(14)])
    log_odds = data["x0"] - 3
    y = rng.binomial(1, expit(log_odds))
    grade = np.digitize(log_odds + rng.logistic(size=rows), [-0.5, 0.8])
    return data.assign(
        y=y,
        g=rng.choice(["a", "b", "é"], rows),
        h=rng.choice(["p", "q", "r"], rows),
        k=rng.integers(1, 4, rows),
        half=rng.choice([0.5, 1.0, 2.5], rows),
        flag=rng.random(rows) < 0.5,
        day=pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 700, rows), "D"),
        grade=pd.Categorical.from_codes(grade, ["low", "mid", "high"], ordered=True),
        rare=((y == 1) & (rng.random(rows) < 0.1)) * 1,
        n=rng.integers(1, 5, rows),
        site=rng.integers(0, 25, rows),
        set=np.arange(rows) // 4,
    )


EVERY_KIND = (
    "y ~ scale(x0) + poly(x1, 2) + poly(x2, 2, raw=True) + bs(x3, df=4) + ns(x4, df=2) + rcs(x5, 3)"
    " + cr(x6, df=3, constraints='center') + cc(x7, df=2, constraints='center')"
    " + te(poly(x8, 2), poly(x9, 1)) + cut(x10, c(0, 3, np.inf)) + log(x11) + np.sqrt(x11)"
    " + halved(x12) + ifelse(x13 > 2 and not flag, x13 ** 2, -1) + C(g, Sum) + relevel(h, ref='q')"
    " + I(k in [1, 2]) + h.map({'p': 1, 'q': 2, 'r': 4}):x0 + day.dt.month + I(day > '2020-09-01')"
    " + half.astype(int) + np.clip(x1, 2, 3) + offset(x2 / 10)"
)
KEPT_FITS = {
    "logit": lambda d: lrstats.logit("y ~ x0 * g + rare + I(2 * x0)", d, cluster="site"),
    "firth": lambda d: lrstats.logit("y ~ x0 + rare", d, firth=True),
    "mlogit": lambda d: lrstats.mlogit("g ~ x0 + flag", d, reference="b"),
    "ologit": lambda d: lrstats.ologit("grade ~ x0 + C(k)", d, strata="h", sampling_weights="x1"),
    "clogit": lambda d: lrstats.clogit("y ~ x0 + g", d, groups="set"),
    "functions": lambda d: lrstats.logit(EVERY_KIND, d),
}


def answers(fit, new):
    """What a saved model must go on giving, as text so that infinities are strict JSON."""
    found = {"log_odds": fit.predict(new, "log_odds", interval=True), "tidy": fit.tidy()}
    return {name: each.to_numpy().astype(str).tolist() for name, each in found.items()}


if __name__ == "__main__":
    warnings.simplefilter("ignore", lrstats.LrstatsWarning)
    new_rows = pd.read_csv(KEPT / "rows.csv", parse_dates=["day"])
    for name, fitted in KEPT_FITS.items():
        if not (KEPT / f"{name}.json").exists():
            fit = fitted(kept_rows())
            fit.save(KEPT / f"{name}.json")
            (KEPT / f"{name}.expected.json").write_text(json.dumps(answers(fit, new_rows)) + "\n")
