"""Find the cases, and run them in two processes."""

import argparse
import importlib
import os
import pkgutil
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits
from tqdm import tqdm

import lrstats
from reports.coverage import cases, page
from reports.coverage.case import Case, Verdict

REPORT = Path(__file__).parents[1] / "coverage.md"


@cache
def all_cases() -> dict[str, Case]:
    files = pkgutil.iter_modules(cases.__path__, f"{cases.__name__}.")
    return {case.name: case for file in files for case in importlib.import_module(file.name).CASES}


def one_run(name: str, number: int) -> Verdict:
    """Seeded by the case and the run, so no figure depends on what else is run."""
    with warnings.catch_warnings(action="ignore"):
        try:
            return all_cases()[name].run(np.random.default_rng([number, *name.encode()]))
        except (lrstats.ConvergenceError, lrstats.SeparationError):
            return Verdict(np.nan)


def use_one_thread() -> None:
    os.environ["LRSTATS_THREADS"] = "1"
    threadpool_limits(1)


def main() -> None:
    known = all_cases()
    parser = argparse.ArgumentParser(prog="tox -e coverage --")
    parser.add_argument("names", nargs="*", help=f"by default, all of: {', '.join(known)}")
    parser.add_argument("--runs", type=int, default=1000, help="for each case")
    parser.add_argument("--output", type=Path, default=REPORT)
    given = parser.parse_args()
    if unknown := [name for name in given.names if name not in known]:
        parser.error(f"there is no case {unknown[0]}. Choose among {', '.join(known)}")
    if given.runs < 1:
        parser.error("--runs must be at least 1")
    with ProcessPoolExecutor(2, get_context("spawn"), use_one_thread) as processes:
        for name in given.names or known:
            runs = processes.map(partial(one_run, name), range(given.runs), chunksize=10)
            verdicts = list(tqdm(runs, name, given.runs, leave=False, disable=None))
            row = page.row(known[name], np.array(verdicts))
            page.write(given.output, list(known), {name: row})
            print(row, flush=True)
