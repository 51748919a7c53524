"""From a frame to estimates and standard errors: each peer's time over that of lrstats."""

import functools
import subprocess
import sys
import warnings

import numpy as np
import pandas as pd

from benchmarks.measuring import duration, header, row, seconds, times
from benchmarks.tables import additive, simulate

SHAPES = {
    "300 rows, 4 numbers, 1 factor": {"rows": 300, "numbers": 4, "levels": (3,)},
    "20,000 rows, 8 numbers, 4 text factors": {
        "rows": 20_000,
        "numbers": 8,
        "levels": (2, 3, 7, 12),
        "text": True,
    },
    "1 million rows, 20 numbers": {"rows": 10**6, "numbers": 20, "levels": ()},
    "100,000 rows, 300 numbers": {"rows": 10**5, "numbers": 300, "levels": ()},
    "1 million rows, 6 numbers, 4 text factors": {
        "rows": 10**6,
        "levels": (2, 6, 20, 45),
        "text": True,
    },
    "500,000 rows, a factor of 1,000 levels": {"rows": 500_000, "levels": (1000,)},
    "2 million rows, 5 factors": {"rows": 2 * 10**6, "numbers": 0, "levels": (2, 4, 5, 7, 10)},
    "1 million rows, 0.3% events": {"rows": 10**6, "numbers": 12, "levels": (5,), "base": -6.2},
}
DENSE = "1 million rows, 20 numbers"
TIMEOUT = 60


# Each returns the standard error of the last number or level, by which the answers are compared.


def by_lrstats(data: pd.DataFrame, probe: str, method: str = "newton") -> float:
    import lrstats

    return lrstats.logit(additive(data), data, method=method).bse[probe]


def by_statsmodels(data: pd.DataFrame, probe: str, method: str = "newton") -> float:
    from statsmodels.formula.api import logit

    return logit(additive(data), data).fit(method=method, maxiter=500, disp=False).bse[probe]


def by_sklearn(data: pd.DataFrame, probe: str) -> float:
    from sklearn.linear_model import LogisticRegression

    x = pd.get_dummies(data.drop(columns="y"), prefix_sep="[T.", drop_first=True, dtype=float)
    place, x = x.columns.get_loc(probe.rstrip("]")), x.to_numpy()
    model = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-8).fit(x, data["y"])
    weighted = np.column_stack([x, np.ones(len(x))])
    weighted *= np.sqrt(model.predict_proba(x).prod(axis=1, keepdims=True))
    return np.linalg.inv(weighted.T @ weighted)[place, place] ** 0.5


def by_glum(data: pd.DataFrame, probe: str) -> float:
    from glum import GeneralizedLinearRegressor

    settings = {"family": "binomial", "alpha": 0, "drop_first": True, "robust": False}
    model = GeneralizedLinearRegressor(formula=additive(data), **settings)
    model.fit(data, store_covariance_matrix=True)
    return model.std_errors()[1 + list(model.feature_names_).index(probe.replace("T.", ""))]


def by_rustystats(data: object, probe: str) -> float:
    import rustystats

    kinds = {"x": "linear", "f": "categorical"}
    terms = {name: {"type": kinds[name[0]]} for name in data.columns[1:]}
    fit = rustystats.glm_dict("y", terms, data, family="binomial").fit()
    return fit.bse()[list(fit.feature_names).index(probe)]


CALLS = {
    "lrstats": by_lrstats,
    "statsmodels": by_statsmodels,
    "scikit-learn": by_sklearn,
    "glum": by_glum,
    "rustystats": by_rustystats,
    **{f"lrstats {m}": functools.partial(by_lrstats, method=m) for m in ("irls", "gd")},
    **{f"statsmodels {m}": functools.partial(by_statsmodels, method=m) for m in ("lbfgs", "bfgs")},
}


def measure(shape: str, name: str) -> None:
    import resource

    resource.setrlimit(resource.RLIMIT_DATA, (12 << 30, 12 << 30))
    warnings.simplefilter("ignore")
    data, call = simulate(**SHAPES[shape]), CALLS[name]
    small = simulate(2000, 1, (2,))
    probe = "x0" if "x0" in data else "f0[T.group 0001]"
    if name == "rustystats":
        import polars

        data, small = polars.from_pandas(data), polars.from_pandas(small)
    call(small, probe)
    errors = []
    print(seconds(lambda: errors.append(call(data, probe)), budget=3), errors[0])


@functools.cache
def apart(shape: str, name: str) -> tuple[float, float] | None:
    """The time and the answer, from a process of its own; None if it gave none."""
    command = [sys.executable, "-m", "benchmarks.peers", shape, name]
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT, check=True)
    except subprocess.SubprocessError:
        return None
    elapsed, error = map(float, done.stdout.split()[-2:])
    return elapsed, error


def lead(shape: str, ours: str, peer: str) -> str:
    (our_time, our_error), theirs = apart(shape, ours), apart(shape, peer)
    if theirs is None:
        return "no answer"
    return times(theirs[0] / our_time) if abs(theirs[1] / our_error - 1) < 0.02 else "disagrees"


def run() -> None:
    peers = ["statsmodels", "scikit-learn", "glum", "rustystats"]
    header("data", "lrstats", *peers)
    for shape in SHAPES:
        row(
            shape, duration(apart(shape, "lrstats")[0]), *(lead(shape, "lrstats", p) for p in peers)
        )
    print()
    peers = ["statsmodels", "statsmodels lbfgs", "statsmodels bfgs"]
    header(DENSE, "time", *peers)
    for ours in ("lrstats irls", "lrstats gd"):
        row(ours, duration(apart(DENSE, ours)[0]), *(lead(DENSE, ours, peer) for peer in peers))


if __name__ == "__main__":
    measure(*sys.argv[1:])
