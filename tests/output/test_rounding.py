import numpy as np
import pytest

from lrstats.output import rounding


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ((2.5, 1.2, 5.2), ["2.50", "1.20", "5.20"]),
        ((1.0002, 1.0001, 1.0003), ["1.00020", "1.00010", "1.00030"]),
        ((0.012, 0.00004, 3e7), ["0.012", "4.00e-05", "3.00e+07"]),
    ],
)
def test_rounding_keeps_an_intervals_ends_apart(values, expected):
    assert rounding.ratios(*np.log(values)) == expected


@pytest.mark.parametrize("seed", range(20))
def test_a_ratio_and_its_bounds_have_the_same_decimals(seed):
    estimate, half = np.random.default_rng(seed).uniform([-3, 0.001], [3, 3])
    texts = rounding.ratios(estimate, estimate - half, estimate + half)
    assert len({len(text.partition(".")[2]) for text in texts}) == 1
    assert 0 < float(texts[1]) < float(texts[0]) < float(texts[2])
