"""A folder of Parquet files, 50 million rows by 10 columns, on local threads."""

import sys
import tempfile
import time
from pathlib import Path

from benchmarks.measuring import duration, header, megabytes, python, row, times
from benchmarks.tables import simulate

FILES, ROWS = 50, 1_000_000


def read_once(folder: str) -> None:
    import dask.dataframe as dd

    dd.read_parquet(folder).map_partitions(lambda part: part.head(1)).compute()


def by_lrstats(folder: str) -> float:
    import lrstats

    return lrstats.logit("y ~ .", folder).params["x0"]


def by_dask_glm(folder: str) -> float:
    """Estimates alone, by Newton's method, which is its fastest here."""
    import dask
    import dask.dataframe as dd
    from dask_glm.algorithms import newton

    dask.config.set({"optimization.tune.active": False})  # or the arrays lose their partitions
    data = dd.read_parquet(folder)
    lengths = [ROWS] * FILES
    x = data.drop(columns="y").assign(one=1.0).to_dask_array(lengths)
    return newton(x, data["y"].to_dask_array(lengths), tol=1e-8)[0]


CALLS = {"one plain read": read_once, "lrstats": by_lrstats, "dask-glm": by_dask_glm}


def run() -> None:
    with tempfile.TemporaryDirectory() as folder:
        data = simulate(ROWS, numbers=9, levels=())
        for number in range(FILES):
            data.sample(frac=1, replace=True, random_state=number).to_parquet(
                Path(folder, f"part.{number}.parquet"), index=False, use_dictionary=False
            )
        found = {
            name: python("-m", "benchmarks.streamed", name, folder).split()[-3:] for name in CALLS
        }
    header("", "time", "plain reads", "peak memory", "first slope")
    for name, (elapsed, peak, slope) in found.items():
        reads = float(elapsed) / float(found["one plain read"][0])
        row(
            name,
            duration(float(elapsed)),
            times(reads),
            f"{float(peak):,.0f} MB",
            slope[:10].replace("None", ""),
        )


if __name__ == "__main__":
    start = time.perf_counter()
    answer = CALLS[sys.argv[1]](sys.argv[2])
    print(time.perf_counter() - start, megabytes("VmHWM"), answer)
