"""From a frame to estimates and standard errors: each peer's time over that of lrstats."""

import functools
import subprocess
import sys
import warnings

import pandas as pd

from benchmarks.contestants import CALLS
from benchmarks.measuring import duration, header, row, seconds, times
from benchmarks.tables import simulate, with_design, with_group_effects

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
OTHER_MODELS = {  # the model, its peer and the data
    "mlogit, 4 classes, 100,000 rows": ("mlogit", "statsmodels", {"rows": 100_000}),
    "ologit, 4 classes, 20,000 rows": ("ologit", "statsmodels", {"rows": 20_000}),
    "GEE, 20,000 rows in clusters of 5": ("GEE", "statsmodels", {"rows": 20_000}),
    "a random intercept by Laplace, 50,000 rows in 500 groups": (
        "random",
        "GPBoost",
        {"rows": 50_000},
    ),
    "lasso with 10 folds, 20,000 rows, 50 numbers": (
        "lasso",
        "glum",
        {"rows": 20_000, "numbers": 50, "levels": ()},
    ),
}


def data_for(shape: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The data, and a few rows on which to warm up."""
    if shape in SHAPES:
        return simulate(**SHAPES[shape]), simulate(2000, 1, (2,))
    data, small = simulate(**OTHER_MODELS[shape][2]), simulate(2000, 2, (2,))
    return with_group_effects(with_design(data)), with_group_effects(with_design(small))


def measure(shape: str, name: str) -> None:
    import resource

    resource.setrlimit(resource.RLIMIT_DATA, (12 << 30, 12 << 30))
    warnings.simplefilter("ignore")
    (data, small), call = data_for(shape), CALLS[name]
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
    print()
    header("model", "lrstats", "peer", "its time over ours")
    for shape, (model, peer, _) in OTHER_MODELS.items():
        ours = f"lrstats {model}"
        row(shape, duration(apart(shape, ours)[0]), peer, lead(shape, ours, f"{peer} {model}"))


if __name__ == "__main__":
    measure(*sys.argv[1:])
