"""The peak memory that a call adds, beside the size of the columns it uses as float64."""

import ctypes
import sys
import warnings
from pathlib import Path

import lrstats
from benchmarks.measuring import header, megabytes, python, row
from benchmarks.tables import additive, simulate, with_design

MILLION = 10**6


def cases(name: str) -> tuple:
    """The data, the number of columns used, and the call."""
    shapes = {
        "20 numbers": {"rows": MILLION, "numbers": 20, "levels": ()},
        "20 numbers, 10 million rows": {"rows": 10 * MILLION, "numbers": 20, "levels": ()},
        "300 numbers": {"rows": MILLION // 10, "numbers": 300, "levels": ()},
        "4 text factors": {"rows": MILLION, "levels": (2, 6, 20, 45), "text": True},
        "1,000 levels": {"rows": MILLION, "levels": (1000,)},
    }
    if name in shapes:
        data = simulate(**shapes[name])
        return data, data.shape[1], lambda: lrstats.logit(additive(data), data).bse
    data = with_design(simulate(MILLION), classes=200 if "200" in name else 30, set_size=2)
    plain, graded = additive(data), additive(data, "grade")
    splines = "y ~ " + " + ".join(f"rcs(x{k}, 5)" for k in range(6)) + " + f0 + f1"
    calls = {
        "6 splines": lambda: lrstats.logit(splines, data),
        "clustered errors": lambda: lrstats.logit(plain, data, cluster="unit"),
        "fit and margins": lambda: lrstats.logit(plain, data).margins(),
        "mlogit, 30 classes": lambda: lrstats.mlogit(graded, data),
        "ologit, 200 classes": lambda: lrstats.ologit(graded, data),
        "clogit, pairs": lambda: lrstats.clogit(plain, data, groups="set"),
    }
    return data, 9, calls[name]


NAMES = [
    *("20 numbers", "20 numbers, 10 million rows", "300 numbers", "4 text factors", "1,000 levels"),
    *("6 splines", "clustered errors", "fit and margins", "mlogit, 30 classes"),
    *("ologit, 200 classes", "clogit, pairs"),
]


def measure(name: str) -> None:
    warnings.simplefilter("ignore")
    data, columns, call = cases(name)
    ctypes.CDLL(None).malloc_trim(0)  # or the call could hide in what the simulation freed
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = megabytes("VmRSS")
    call()
    print(megabytes("VmHWM") - before, len(data) * columns * 8 / 2**20)


def run() -> None:
    header("case", "columns", "added", "share of twice the columns plus 100 MB")
    for name in NAMES:
        added, size = map(float, python("-m", "benchmarks.memory", name).split())
        row(name, f"{size:,.0f} MB", f"{added:,.0f} MB", f"{added / (2 * size + 100):.2f}")


if __name__ == "__main__":
    measure(sys.argv[1])
