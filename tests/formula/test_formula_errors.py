"""Limits, messages, and that any text gives a fit or an LrstatsError."""

import random
import tracemalloc
import warnings

import numpy as np
import pandas as pd
import pytest
from formula.matrices import matrix_of, sample_of

import lrstats
from lrstats.formula.tokens import tokenize

ROWS = np.arange(12_000)
LONG = pd.DataFrame({"y": ROWS % 2, "id": ROWS, "a": ROWS % 1000, "b": ROWS // 12})
LONG["name"] = "person " + LONG.id.astype(str)
WIDE = pd.DataFrame(np.random.default_rng(0).integers(0, 3, (30, 2000))).add_prefix("v")
WIDE = pd.concat([LONG.y[:30], WIDE], axis=1)


@pytest.mark.parametrize(
    ("terms", "data"),
    [
        ("C(id)", LONG),
        ("name", LONG),
        ("C(a) * C(b)", LONG),
        ("C(a, Poly)", LONG),
        ("C(id % 3000, Sum)", LONG),
        ("(.)^9", WIDE.iloc[:, :30]),
        ("(.)^3", WIDE.iloc[:, :301]),
        pytest.param(":".join(f"C(v{i})" for i in range(10)), WIDE, id="ten factors"),
        pytest.param("a" + " + a" * 25_000, LONG[:60], id="long"),
    ],
)
def test_limits_refuse_before_allocating(terms, data):
    tracemalloc.start()
    try:
        with pytest.raises(lrstats.LrstatsError, match="limit"):
            lrstats.logit(f"y ~ {terms}", data)
        assert tracemalloc.get_traced_memory()[1] < 30e6
    finally:
        tracemalloc.stop()


def test_two_thousand_terms():
    typed = " + ".join(WIDE.columns[1:])
    dot, spelt = (sample_of(f"y ~ {terms}", WIDE).batcher.design.names for terms in (".", typed))
    assert dot == spelt == ("Intercept", *WIDE.columns[1:])


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ("x + weigth", r"Did you mean 'weight'\?\n    y ~ x \+ weigth\n {12}\^{6}$"),
        ("birth weight", "write `birth weight`"),
        ("log(birth weight)", "write `birth weight`"),
        ("Height (cm)", r"write `Height \(cm\)`"),
        ("pre-term", "write `pre-term`"),
        ("x + 2020", "write `2020`"),
        ("x z", r"\+ or a comma missing"),
        ("x(z + 1)", "x is a column"),
        ("lgo(z)", "not a function"),
        ("I(f == yes)", "in quotes"),
        ("C(f, 'b')", r"Treatment\('b'\)"),
        ("C(f, Treatment('B'))", "Did you mean 'b'"),
        ("C(f:g)", r"interaction\(a, b\)"),
        ("data$x", "name alone"),
        ("ns(x, dof=3)", "the function got an unexpected keyword argument 'dof'"),
        ("log(f)", "needs numbers, and has text such as 'a'"),
        ("log(x)", "undefined .* where x is -"),
        ("I(x * 9**9**9)", "infinite"),
        ("bs(x, df=10**9)", "from 3 to 100"),
        ("I(x + range(10**9))", "at most 10,000"),
        ("C(x)", "different value in each of the 200 rows"),
        pytest.param("(" * 50 + "x" + ")" * 50, "nested", id="nested"),
        pytest.param("I(x" + " + x" * 5000 + ")", "operations|cannot be read", id="chained"),
    ],
)
def test_message_names_the_way_out(terms, message, typed):
    awkward = ["weight", "birth weight", "Height (cm)", "pre-term", "2020"]
    with pytest.raises(lrstats.LrstatsError, match=message):
        matrix_of(terms, typed.assign(**dict.fromkeys(awkward, typed.z)))


SEEDS = [
    "y ~ x * C(f, Treatment('b')) + I(z^2) - 1",
    "cbind(y, k) ~ (x + g + b)^2 + offset(log(z))",
    "I(k > 2) ~ ns(x, df=3) + f %in% g + scale(z, center=FALSE)",
    "b ~ cut(z, c(0, 2, 9), labels=FALSE) + ifelse(x > 0 & !y, 1, k %% 2)",
    "y ~ te(cr(x, df=3), cc(z, df=2), constraints='center') + poly(k, 2)",
    "y ~ relevel(factor(k), ref=2) / rcs(x, 3) + `z`:Q('h')",
    "y ~ C(h, Sum, levels=['p', 'q', 'r', 's']) + I(x - x.mean()) + f.map({'a': 1})",
    "y ~ . - h + bs(np.log(z), knots=[1], degree=1) + pd.qcut(x, 2)",
]
TOKENS = [token.text for formula in SEEDS for token in tokenize(formula)]
ODD = "NA None Inf 1e400 0 | ** . ... if else not lambda \\ é ² \0 '' ; 1j 007 Poly"
TOKENS += ODD.split()


def fuzzed(rng):
    if rng.random() < 0.15:
        return "y ~ " + rng.choice([" ", ""]).join(rng.choices(TOKENS, k=rng.randint(1, 6)))
    tokens = [token.text for token in tokenize(rng.choice(SEEDS))]
    for _ in range(rng.randint(1, 2)):
        at = rng.randrange(len(tokens))
        tokens[at : at + rng.choice([0, 1, 1, 1])] = rng.choices(TOKENS, k=rng.choice([0, 1, 1, 1]))
    return " ".join(tokens)


def test_any_text_gives_a_fit_or_our_error(simulate_types):
    rng, fitted, data = random.Random(0), 0, simulate_types(60)
    for _ in range(1000):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", lrstats.LrstatsWarning)
            try:
                fitted += len(lrstats.logit(fuzzed(rng), data).predict(data)) == len(data)
            except lrstats.LrstatsError:
                continue
    assert fitted > 20
