"""Names, order and values of the matrix are patsy's."""

import random
import re

import numpy as np
import pandas as pd
import patsy
import pytest
from formula.matrices import matrix_of

from lrstats import FormulaError
from lrstats.formula import design


@pytest.fixture
def odd_names(simulate_types):
    return simulate_types(80).assign(**{"odd name": lambda d: d.z**2, "it's": lambda d: d.x**2})


INTERVAL = re.compile(r"Interval\((.*?), closed='(\w+)'\)")
SCOPE = {
    "np": np,
    "pd": pd,
    "double": lambda v: 2 * v,
    "both": lambda v: np.column_stack([v, v**2]),
    "cutoff": 0.25,
    "order": ["c", "a", "b"],
    "own_contrast": [[1, 2], [3, -4], [0, 1]],
}
ATOMS = [
    "x", "z", "k", "f", "g", "h", "b", "C(k)", "C(b)", "C(h)", "center(x)", "standardize(z)",
    "np.log(z)", "double(x)", "both(z)",
    "C(f, Sum)", "C(f, Sum('a'))", "C(h, Helmert)", "C(k, Poly)", "C(f, Diff)", "C(g,Treatment)",
    "C(f, Poly([1, 2, 5]))", "C(f, Treatment('b'))", "C(f, Treatment(reference=-1))",
    "C(k, Treatment(2))", "C(f, own_contrast)", "C(f, levels=order)", "C(f, Sum, levels=order)",
    "C(f, ContrastMatrix([[1], [2], [4]], ['[score]']))", "Q('odd name')", r"Q('it\'s')",
    "I(x**2+1)", "I(x>cutoff)", "I((x > 0) & (z < 3))", "I(~b)", "I(f == 'a')", "I(-x / 2.5)",
    "I(k % 2)", "C(k // 2)", "np.where(x > 0, x, 0)", "standardize(x, ddof=1)", "I(0.5 < x)",
    "center(np.log(z))", "bs(x, df=4)", "bs(z, knots=[2, 3], degree=1)", "cr(x, df=3)",
    "bs(x, 5, include_intercept=True)", "cr(z, df=3, constraints='center')", "cc(z, df=3)",
    "cc(z, df=3, constraints='center')", "cr(z, df=4, lower_bound=2, upper_bound=4)",
    "te(cr(x, df=3), cc(z, df=2))", "te(cr(x, df=3), cr(z, df=3), constraints='center')",
    "pd.cut(z, 3)", "pd.cut(z, 3, right=False)", "pd.cut(z, [0, 2, 6])", "pd.qcut(x, 3)",
    "pd.qcut(x, 4, labels=False)", "f.isin(['a', 'c'])", "I(x - x.mean())", "b.astype(int)",
]  # fmt: skip


@pytest.fixture(params=["dense", "coded"], autouse=True)
def layout(request, monkeypatch):
    if request.param == "coded":
        monkeypatch.setattr(design, "_DENSE_CELLS", 0)


def as_printed(match):
    """We name a bin (2, 6], where patsy has Interval(2, 6, closed='right')."""
    return f"({match[1]}]" if match[2] == "right" else f"[{match[1]})"


@pytest.fixture
def assert_same(odd_names):
    def assert_same(terms):
        expected = patsy.dmatrix(
            terms, odd_names, patsy.EvalEnvironment([SCOPE]), return_type="dataframe"
        )
        found = matrix_of(terms, odd_names, SCOPE)
        assert list(found) == [INTERVAL.sub(as_printed, name) for name in expected], terms
        np.testing.assert_allclose(found, expected, atol=1e-9, err_msg=terms)

    return assert_same


def random_terms(rng, atoms, depth):
    if not depth or rng.random() < 0.15:
        return rng.choice(atoms)
    left, right = (random_terms(rng, atoms, depth - 1) for _ in range(2))
    operator = rng.choice(["+", "+", "-", "*", ":", "/", "**"])
    if operator == "**":
        return f"({left} + {right})**{rng.randint(1, 3)}"
    return rng.choice(["{} {} {}", "({} {} {})"]).format(left, operator, right)


@pytest.mark.parametrize("atom", ATOMS)
def test_each_kind_of_term(atom, assert_same):
    assert_same(f"{atom} + {atom}:C(g)")


def test_random_formulas(assert_same):
    rng, compared = random.Random(1), 0
    for _ in range(120):
        terms = random_terms(rng, rng.sample(ATOMS[:30], 3) + rng.sample(ATOMS, 1), 3)
        terms = rng.choice(["{}", "{}", "0 + {}", "{} - 1", "{} + 0 + 1", "-1 + {}"]).format(terms)
        try:
            assert_same(terms)
            compared += 1
        except FormulaError as error:  # patsy lets a power or a product silently do nothing
            assert "power means interactions" in str(error) or "Only variables" in str(error)
    assert compared > 80


@pytest.mark.parametrize("terms", ["1", "(0 + f) + g", "f - 0", "0 + f - 0", "+f", "f - (g + 1)"])
def test_intercept(terms, assert_same):
    assert_same(terms)
