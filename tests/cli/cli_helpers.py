"""Running the command line in this process or in a new one."""

import contextlib
import io
import json
import subprocess
import sys
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from lrstats.cli import main

PROGRAM = [sys.executable, "-m", "lrstats"]


class Run(NamedTuple):
    status: int
    out: str
    err: str

    def json(self):
        def refuse(constant):
            raise AssertionError(f"{constant} is not JSON")

        assert self.status == 0, self.err
        return json.loads(self.out, parse_constant=refuse)

    def csv(self, **options):
        assert self.status == 0, self.err
        return pd.read_csv(io.StringIO(self.out), **options)


def run(*arguments):
    out, err = io.TextIOWrapper(io.BytesIO(), "utf-8"), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            status = main(list(map(str, arguments)))
        except SystemExit as stop:
            status = stop.code
    out.flush()
    return Run(status, out.buffer.getvalue().decode(), err.getvalue())


def spawn(*arguments, **streams):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    return subprocess.Popen([*PROGRAM, *map(str, arguments)], **streams)


def simulated(rows=300):
    rng = np.random.default_rng(0)
    x = rng.normal(size=rows).round(4)
    y = rng.binomial(1, expit(x))
    return pd.DataFrame(
        {
            "id": [f"{k:05}" for k in range(rows)],
            "y": y,
            "x": x,
            "status": np.where(y, "case", "control"),
            "g": rng.choice(["low", "mid", "high"], rows),
            "rare": y * (rng.random(rows) < 0.1),
            "n": rng.integers(1, 4, rows),
            "w": rng.uniform(1, 2, rows).round(3),
            "site": rng.integers(0, 20, rows),
            "set": np.arange(rows) // 6,
            "adult": rng.random(rows) < 0.8,
        }
    )
