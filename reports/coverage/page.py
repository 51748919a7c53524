"""The report: a row for each case."""

import re
from pathlib import Path

import numpy as np

from reports.coverage.case import Case

INTRODUCTION = """# Does 95% mean 95%?

`tox -e coverage` writes this page from seeded simulations. Each figure is the share of runs in
which a 95% interval covered the truth, or a 5% test kept a true null, ± one standard error of the
simulation. It is out of the runs that gave an answer; "no answer" counts those where lrstats gave
NaN or refused.

lrstats has its default errors. statsmodels has the defaults of its robust errors:
`cov_type="cluster"` for clusters, and `"HC0"` for weights. A dash means that there is no figure, as
where statsmodels lacks the method. [coverage/cases/](coverage/cases/) has the designs. To run some
cases and keep the other rows, name them: `tox -e coverage -- auc domain --runs 2000`.

| case | what is judged | runs | lrstats | no answer | statsmodels |
| --- | --- | --- | --- | --- | --- |
"""
ROW = re.compile(r"^\| `(.+?)` \|.*$", re.MULTILINE)


def row(case: Case, verdicts: np.ndarray) -> str:
    ours, theirs, errors = verdicts.T
    cells = [f"`{case.name}`", case.description + bias(errors), f"{len(ours):,}", share(ours)]
    return f"| {' | '.join([*cells, f'{np.isnan(ours).sum():,}', share(theirs)])} |"


def share(verdicts: np.ndarray) -> str:
    answers = verdicts[~np.isnan(verdicts)]
    if not len(answers):
        return "-"
    return f"{answers.mean():.1%} ± {100 * answers.std() / np.sqrt(len(answers)):.1f}"


def bias(errors: np.ndarray) -> str:
    if not len(found := errors[~np.isnan(errors)]):
        return ""
    return f"; its bias is {found.mean():+.1%} ± {100 * found.std() / np.sqrt(len(found)):.1f}"


def write(path: Path, names: list[str], rows: dict[str, str]) -> None:
    """In the order of `names`. A case that is not in `rows` keeps the row that it had."""
    before = path.read_text(encoding="utf-8") if path.exists() else ""
    rows = {found[1]: found[0] for found in ROW.finditer(before)} | rows
    lines = [f"{rows[name]}\n" for name in names if name in rows]
    path.write_text(INTRODUCTION + "".join(lines), encoding="utf-8")
