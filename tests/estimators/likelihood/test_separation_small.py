"""Small random tables, against a plain linear programme."""

import numpy as np
import pandas as pd
import pytest
from estimators.checked_fits import told
from estimators.fit_oracle import plain_fit
from numpy.testing import assert_allclose
from scipy.special import comb

import lrstats

FORMULAS = ["a", "a + b", "g", "g + a", "g + h", "g * h", "g * a", "a * b", "g + h + a + b",
            "a + I(2 * a) + b", "g + z", "a + z"]  # fmt: skip
NO_INTERCEPT = ["0 + a + b", "0 + g + a", "0 + a"]


def random_case(model, seed):
    rng = np.random.default_rng(seed)
    rows = rng.integers(8, 30)
    data = pd.DataFrame(
        {
            "a": rng.integers(-2, 3, rows) * 1.0,
            "b": rng.integers(0, 2, rows) * 1.0,
            "z": rng.normal(size=rows).round(1),
            "g": rng.permutation(np.resize(list("pqrs")[: rng.integers(2, 5)], rows)),
            "h": rng.permutation(np.resize(list("uv"), rows)),
        }
    )
    pull = rng.choice([0, 1, 3]) * (data.a + 2 * (data.g == "p") - data.b)
    classes = 2 if model in ("logit", "clogit") else rng.integers(3, 5)
    rank = np.argsort(np.argsort(pull + rng.logistic(size=rows))).to_numpy()
    data["y"] = rank * classes // rows
    keywords = {"method": rng.choice(["newton", "newton", "gd", "irls"][: 3 + (model == "logit")])}
    if model == "clogit":
        data["s"], keywords["groups"] = rng.permutation(rows) // rng.integers(2, 5), "s"
    if model == "logit" and rng.random() < 0.25:
        data["n"], keywords["trials"] = rng.integers(1, 4, rows), "n"
        data["y"] = np.where(rng.random(rows) < 0.2, 1, data.y * data.n)
        data.loc[rank == 0, "y"] = 0
    if rng.random() < 0.25:
        data["w"], keywords["freq_weights"] = rng.integers(1, 3, rows), "w"
    if model != "mlogit" and rng.random() < 0.25:
        data["o"], keywords["offset"] = rng.normal(size=rows), "o"
    formulas = FORMULAS + NO_INTERCEPT * (model in ("logit", "mlogit"))
    if model != "ologit" and rng.random() < 0.2:
        keywords["start"] = rng.choice([-30, 3, 300])
    return f"y ~ {rng.choice(formulas)}", data, keywords


def check(model, seed):
    formula, data, keywords = random_case(model, seed)
    if model == "clogit":
        data = data[data.groupby("s").y.transform("nunique") > 1].reset_index(drop=True)
        if not len(data) or data.g.nunique() < 2 or data.h.nunique() < 2:
            return "unusable"
    answer, start = plain_fit(model, formula, data), keywords.pop("start", None)
    if answer.verdict == "complete":
        with pytest.raises(lrstats.SeparationError):
            told(model, formula, data, **keywords)
        return answer.verdict
    if start:
        size = len(told(model, formula, data, **keywords)[0].params)
        keywords["start"] = start * np.cos(np.arange(size))
    fit, said = told(model, formula, data, **keywords)
    assert ("separation" in said) == (answer.verdict == "quasi")
    names = fit.params.index.get_level_values(-1)
    kept = ~names.isin(answer.aliased)
    assert fit.params[~kept].isna().all()
    assert_allclose(fit.params[kept], answer.params, rtol=1e-5, atol=1e-5)
    assert_allclose(fit.bse[kept], answer.bse, rtol=1e-4)
    constant = (
        np.log(comb(data.n, data.y)) @ data.get("w", np.ones(len(data))) if "n" in data else 0
    )
    assert fit.llf == pytest.approx(answer.llf + constant, abs=1e-7)
    if model != "clogit" and "n" not in data:
        p = fit.predict().to_numpy()
        p = np.column_stack([1 - p, p]) if model == "logit" else p
        assert_allclose(p[np.arange(len(p)), data.y], answer.chances, atol=1e-5)
        assert_allclose(p.sum(axis=1), 1)
    return answer.verdict


@pytest.mark.parametrize(
    ("model", "tables"), [("logit", 80), ("mlogit", 25), ("ologit", 40), ("clogit", 55)]
)
def test_verdicts_and_limits_agree_with_a_linear_programme(model, tables):
    assert {check(model, seed) for seed in range(tables)} >= {"none", "quasi"}


@pytest.mark.parametrize(
    ("model", "seed"), [("logit", 180), ("clogit", 115), ("clogit", 855), ("clogit", 1297)]
)
def test_a_score_that_rounds_to_zero_is_not_a_maximum(model, seed):
    assert check(model, seed) != "none"


@pytest.mark.parametrize(
    ("model", "seed", "shift"),
    [("logit", 42, 2000), ("mlogit", 85, 1e6), ("ologit", 262, 1e6)]
    + [("ologit", seed, 1.7e9) for seed in (62, 74, 113)],
)
def test_a_shifted_column_in_an_interaction_keeps_the_limit(model, seed, shift):
    formula, data, _ = random_case(model, seed)
    plain, shifted = (told(model, formula, data.assign(a=data.a + by))[0] for by in (0, shift))
    assert shifted.separated
    assert shifted.llf == pytest.approx(plain.llf, abs=1e-8)
    slopes = plain.params.index.get_level_values(-1).isin(["a", "a:b"])
    assert_allclose(shifted.params[slopes], plain.params[slopes], atol=1e-6)


def test_weights_that_throw_newton_far_off_still_reach_the_limit():
    formula, data, _ = random_case("mlogit", 22)
    data["w"] = 10 ** np.random.default_rng(22).integers(0, 8, len(data))
    fit, _ = told("mlogit", formula, data, freq_weights="w")
    counts = data.groupby(["g", "h", "y"]).w.sum()
    shares = counts / counts.groupby(["g", "h"]).transform("sum")
    assert fit.llf == pytest.approx(counts @ np.log(shares))
