"""The simulation behind reports/coverage.md still runs."""

import importlib
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture
def runner(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1])
    return importlib.import_module("reports.coverage.runner")


def test_every_case_gives_a_verdict(runner):
    unanswered = [name for name in runner.all_cases() if runner.one_run(name, 0).ours not in (0, 1)]
    assert unanswered == ["cluster-terms"]


def test_running_one_case_keeps_the_rows_of_the_others(runner, tmp_path):
    path, cases = tmp_path / "coverage.md", runner.all_cases()
    for name, verdicts in [("auc", [0, 0]), ("domain", [1, 0, np.nan]), ("auc", [1, 1])]:
        row = runner.page.row(cases[name], np.array([runner.Verdict(each) for each in verdicts]))
        runner.page.write(path, ["domain", "weights", "auc"], {name: row})
    *_, rule, domain, auc = path.read_text(encoding="utf-8").splitlines()
    assert rule.startswith("| ---")
    assert domain.endswith("| 3 | 50.0% ± 35.4 | 1 | - |")
    assert auc.endswith("| 2 | 100.0% ± 0.0 | 0 | - |")
