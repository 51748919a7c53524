"""Fit many models beside statsmodels, write validation.md, and exit 1 if any disagrees."""

import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import statsmodels
import statsmodels.formula.api as smf
from statsmodels import datasets

import lrstats

QUANTITIES = ["estimate", "std_error", "p_value", "deviance"]
INTRODUCTION = """# Validation against statsmodels

`tox -e validate` writes this page. Each model is fitted by lrstats {ours} and refitted by
statsmodels {theirs}. The columns give the largest difference over the coefficients: absolute for
p-values, and otherwise relative (for an estimate, to the larger of it and its error). The
tolerance is 1e-6, or 1e-4 for gradient descent.

"From the formula" means that statsmodels also built its own matrix from the formula and the data.
In the other rows it refits ours, as `fit.validate()` does. The real data sets are those that
statsmodels ships; the others are seeded simulations.

**{passed} of {count} fits agree.**

| data | model | keywords | statsmodels | estimate | error | p-value | deviance | agrees |
| --- | --- | --- | --- | --- | --- | --- | --- | --- |
"""


class Case(NamedTuple):
    source: str
    data: pd.DataFrame
    formula: str
    keywords: dict[str, Any]
    model: str = "logit"
    same_formula: bool = False  # statsmodels can read it too


def real(name: str) -> pd.DataFrame:
    return getattr(datasets, name).load_pandas().data


def simulated(rows: int, seed: int, intercept: float = -0.5) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(
        {
            "age": rng.uniform(20, 80, rows),
            "income": rng.lognormal(10, 0.6, rows),
            "dose": rng.normal(size=rows),
            "site": rng.choice(list("abcdef"), rows),
            "smoker": rng.integers(2, size=rows),
            "ward": rng.integers(40, size=rows),
            "copies": rng.integers(1, 4, rows),
            "weight": rng.uniform(1, 5, rows),
            "prior": rng.normal(scale=0.3, size=rows),
        }
    )
    risk = intercept + (data["age"] - 50) / 30 + 0.6 * data["dose"] + 0.5 * data["smoker"]
    latent = risk + 0.4 * (data["site"] == "b") + rng.logistic(size=rows)
    return data.assign(y=(latent > 0).astype(int), grade=np.digitize(latent, [-1, 0, 1.5]))


def plain_cases() -> Iterator[Case]:
    fair, health = (
        real("fair").eval("y = 1 * (affairs > 0)"),
        real("randhie").eval("y = 1 * (mdvis > 0)"),
    )
    for source, data, formula in [
        ("spector", real("spector"), "GRADE ~ GPA + TUCE + PSI"),
        ("anes96", real("anes96"), "vote ~ selfLR + age + C(educ) + income"),
        ("anes96", real("anes96"), "vote ~ selfLR * TVnews + np.log(popul + 1)"),
        ("fair", fair, "y ~ rate_marriage + age + yrs_married + C(occupation) + religious"),
        ("fair", fair, "y ~ bs(age, df=4) + C(religious, Sum) * children"),
        ("randhie", health, "y ~ lncoins + idp + lpi + fmde + physlm + disea + hlthg + hlthp"),
        ("ccard", real("ccard"), "OWNRENT ~ AGE + INCOME + I(INCOME ** 2)"),
        ("200 rows", simulated(200, 1), "y ~ age + income + dose"),
        ("5,000 rows", simulated(5000, 2), "y ~ site * smoker + center(age) + dose"),
        ("5,000 rows", simulated(5000, 3), "y ~ 0 + site + site:dose"),
        ("50,000 rows", simulated(50_000, 4), "y ~ site + smoker"),
        ("100,000 rows, rare", simulated(100_000, 5, -6), "y ~ age + income + dose + C(ward)"),
    ]:
        for method in ("newton", "irls", "gd"):
            yield Case(source, data, formula, {"method": method}, same_formula=True)
    textbook = {"method": "gd", "learning_rate": 2.0}
    yield Case("200 rows", simulated(200, 6), "y ~ dose + smoker", textbook, same_formula=True)


def cases_with_options() -> Iterator[Case]:
    data = simulated(2000, 7).eval("months = 12 * age").eval("stamp = 1.7e9 + 60 * age")
    for keywords in [
        {"freq_weights": "copies"},
        {"sampling_weights": "weight"},
        {"offset": "prior"},
        {"cov_type": "HC0"},
        {"cov_type": "HC1"},
        {"cluster": "ward", "cov_type": "HC0"},
        {"cluster": "ward", "correlation": "exchangeable"},
        {"cluster": "ward", "correlation": "exchangeable", "cov_type": "HC0", "link": "probit"},
    ]:
        yield Case("2,000 rows", data, "y ~ age + dose + site", keywords)
    for formula in ["y ~ rcs(age, 4) + poly(dose, 2)", "y ~ age + months", "y ~ stamp + dose"]:
        yield Case("2,000 rows", data, formula, {})
    yield Case("star98", real("star98"), "cbind(NABOVE, NBELOW) ~ LOWINC + PERASIAN + PTRATIO", {})
    for link in ("logit", "probit", "cloglog"):
        shares = {"fractional": True, "link": link}
        yield Case("star98", real("star98"), "I(LOWINC / 100) ~ AVSALK + PTRATIO", shares)


def other_models() -> Iterator[Case]:
    votes, travel, data = real("anes96"), real("modechoice"), simulated(600, 8)
    sets = data.assign(set=np.arange(600) // 6)
    for keywords in ({}, {"method": "gd"}):
        yield Case("anes96", votes, "PID ~ selfLR + age + educ + income", keywords, "mlogit")
        yield Case("anes96", votes, "selfLR ~ age + educ + vote", keywords, "ologit")
        matched = {"groups": "individual", **keywords}
        yield Case("modechoice", travel, "choice ~ gc + ttme + C(mode)", matched, "clogit")
    yield Case("600 rows", data, "grade ~ age + site", {"freq_weights": "copies"}, "mlogit")
    yield Case("600 rows", data, "grade ~ age + dose + site", {"offset": "prior"}, "ologit")
    yield Case("100 sets of 6", sets, "y ~ age + dose + smoker", {"groups": "set"}, "clogit")


def other_links() -> Iterator[Case]:
    votes, schools, data = real("anes96"), real("star98"), simulated(2000, 7)
    for link in ({"link": "probit"}, {"link": "cloglog"}):
        for method in ("newton", "irls", "gd"):
            yield Case("anes96", votes, "vote ~ selfLR + age + C(educ)", link | {"method": method})
        for keywords in ({"freq_weights": "copies"}, {"offset": "prior"}):
            yield Case("2,000 rows", data, "y ~ age + dose + site", link | keywords)
        yield Case("star98", schools, "cbind(NABOVE, NBELOW) ~ LOWINC + PERASIAN + PTRATIO", link)
        yield Case("100,000 rows, rare", simulated(100_000, 5, -6), "y ~ age + dose + site", link)
        yield Case("anes96", votes, "selfLR ~ age + educ + vote", link, "ologit")


def from_the_formula(case: Case, fit: lrstats.Fit) -> list[float]:
    theirs = smf.logit(case.formula, case.data).fit(disp=False, tol=1e-12, maxiter=100)
    if list(theirs.params.index) != list(fit.params.index):
        return [np.inf] * len(QUANTITIES)
    return [
        (abs(fit.params - theirs.params) / np.maximum(abs(theirs.params), theirs.bse)).max(
            skipna=False
        ),
        abs(fit.bse / theirs.bse - 1).max(skipna=False),
        abs(fit.pvalues - theirs.pvalues).max(skipna=False),
        abs(fit.deviance / (-2 * theirs.llf) - 1),
    ]


def judged(case: Case) -> tuple[bool, str]:
    fit = getattr(lrstats, case.model)(case.formula, case.data, **case.keywords)
    check = fit.validate()
    if check.passed is None:
        sys.exit(f"{case.formula}: {check.reason}")
    gaps = check.table["difference"].groupby("quantity").max()[QUANTITIES].to_numpy()
    peer = check.peer
    if case.same_formula:
        gaps, peer = np.maximum(gaps, from_the_formula(case, fit)), f"{peer}, from the formula"
    agrees = bool((gaps <= check.tolerance).all())
    keywords = ", ".join(f"{name}={value}" for name, value in case.keywords.items())
    # The last digits depend on the processor, so they would change the page for no reason.
    shown = ["<1e-8" if gap < 1e-8 else f"{gap:.0e}" for gap in gaps]
    cells = [case.source, f"{case.model} `{case.formula}`", keywords, peer, *shown]
    return agrees, "| " + " | ".join([*cells, "yes" if agrees else "**no**"]) + " |\n"


def main() -> int:
    warnings.simplefilter("ignore", lrstats.LrstatsWarning)
    cases = (*plain_cases(), *cases_with_options(), *other_models(), *other_links())
    results = [judged(case) for case in cases]
    passed = sum(agrees for agrees, _ in results)
    versions = {"ours": lrstats.__version__, "theirs": statsmodels.__version__}
    page = INTRODUCTION.format(passed=passed, count=len(results), **versions)
    path = Path(__file__).with_name("validation.md")
    path.write_text(page + "".join(line for _, line in results), encoding="utf-8")
    print(*(line for agrees, line in results if not agrees), sep="", end="")
    print(f"{passed} of {len(results)} fits agree with statsmodels.")
    return int(passed < len(results))


if __name__ == "__main__":
    sys.exit(main())
