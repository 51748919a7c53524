"""Many levels or terms share their passes over the rows, with the results of each alone."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import lrstats
from lrstats.effects import shared_passes
from lrstats.effects.interpolation import interpolated
from lrstats.families.binomial import Binomial
from lrstats.families.links import LINKS

NUMBERS = ["estimate", "std_error"]


def simulated(levels, rows=3000):
    rng = np.random.default_rng(levels)
    data = pd.DataFrame(rng.normal(size=(rows, 12))).add_prefix("x")
    data["g"] = rng.integers(levels, size=rows)
    data["unit"], data["w"] = rng.integers(30, size=rows), rng.uniform(1, 3, rows)
    latent = data.x0 + rng.normal(scale=0.4, size=levels)[data.g] + rng.logistic(size=rows)
    latent += rng.normal(scale=0.5, size=30)[data.unit]
    data["y"], data["grade"] = (latent > 0) * 1, np.digitize(latent, [-1, 1])
    return data.assign(
        separated=data.y.where(~data.g.isin([0, 5]), 0), twin=2 * data.x1, copies=data.unit % 3
    )


TERMS = "x0 + x1 + x2 + np.exp(x3) + C(g)"


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("model", "formula", "options"),
    [
        ("logit", f"y ~ {TERMS} + offset(x4 / 4)", {"link": "cloglog"}),
        ("logit", f"y ~ 0 + {TERMS} + twin", {"sampling_weights": "w"}),
        ("logit", f"y ~ {TERMS} + C(g):x1", {}),
        ("logit", f"y ~ {TERMS} + (1 | unit)", {}),
        ("logit", f"separated ~ {TERMS}", {}),
        ("logit", f"separated ~ {TERMS}", {"freq_weights": "copies"}),
        ("ologit", f"grade ~ {TERMS}", {"unequal": "x1"}),
        ("mlogit", f"grade ~ {TERMS}", {}),
    ],
)
def test_shared_work_changes_no_result(model, formula, options, monkeypatch):
    fit = getattr(lrstats, model)(formula, simulated(30), **options)
    curved = "x4" if "offset" in formula else "x3"

    def results():
        tables = [
            fit.margins(),
            fit.margins("g", scale="ratio", at={"x1": 0.5}),
            fit.adjusted_probabilities("x0", np.linspace(-3, 3, 60)),
            fit.adjusted_probabilities(curved, np.linspace(0, 1, 30)),
        ]
        return np.vstack([table[NUMBERS] for table in tables])

    shared = results()
    monkeypatch.setattr(shared_passes, "_alike", lambda setup: [])
    assert_allclose(shared, results(), rtol=1e-9, atol=1e-13)


@pytest.mark.filterwarnings("ignore")
def test_passes_do_not_grow_with_levels_or_plain_numbers(monkeypatch):
    calls, sums = [], Binomial.sums
    monkeypatch.setattr(Binomial, "sums", lambda *args: calls.append(args[1].rows) or sums(*args))

    def passes(levels, numbers, outcome="y"):
        terms = " + ".join(f"x{k}" for k in range(numbers))
        calls.clear()
        lrstats.logit(f"{outcome} ~ {terms} + C(g)", simulated(levels, 8000)).margins()
        return calls.count(8000)

    assert passes(120, 12) == passes(30, 2) == passes(60, 2, "separated") < 30


@pytest.mark.parametrize("link", LINKS.values(), ids=LINKS)
@pytest.mark.parametrize("centre", [-25, -4, 0, 3])
def test_what_is_interpolated_has_its_digits_in_the_tails(link, centre):
    """One row is the hardest case, since nothing smooths its curve."""
    shifts = centre + np.linspace(-4, 4, 2000)

    def sums_at(shift):
        p = link.inverse(np.array([shift]))
        return np.append(1 - p, p), np.outer([-1, 1], link.density(np.array([shift])))

    stretches = list(interpolated(sums_at, shifts, slice(1, 2)))
    assert stretches or centre not in (-4, 0)  # far out, it may decline
    for places, values, rises, gradients in stretches:
        assert_allclose(values[:, 0], link.inverse(shifts[places]), rtol=1e-10)
        assert_allclose(rises[:, 0], link.density(shifts[places]), rtol=1e-7)
        assert_allclose(gradients[:, 0, 0], link.density(shifts[places]), rtol=1e-8)
