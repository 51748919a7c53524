import pytest

from lrstats.output.words.spoken import spoken


@pytest.mark.parametrize(
    ("term", "shown"),
    [
        ("I(`a (b)` / (c + 1))", "a (b) / (c + 1)"),
        ("np.log(Q('a b'))", "logarithm of a b"),
        ("sqrt(x + 1)", "square root of (Dose + 1)"),
        ("I(x ** 2)", "Dose squared"),
        ("rcs(log(x), 4)", "spline of logarithm of Dose"),
        ("x.fillna(0).isna()", "Dose missing"),
        ("email.str.endswith('.edu')", "email ends with .edu"),
        ("site != 'H' & x >= 30", "site is not H and Dose >= 30"),
        ("mine(x, 2)", "mine(Dose, 2)"),
    ],
)
def test_terms_lose_their_code(term, shown):
    assert spoken(term, lambda name: {"x": "Dose"}.get(name, name)) == shown
