"""Rules that several layers must keep together."""

import numpy as np
import pandas as pd
import pytest

import lrstats
from lrstats.data import distribution
from lrstats.engine.parts import InMemory
from lrstats.sample import own_copy


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    days = rng.integers(1000, size=400)
    return pd.DataFrame(
        {
            "y": rng.integers(2, size=400),
            "days": days,
            "seen": pd.Timestamp("2020-01-01") + pd.to_timedelta(days, unit="D"),
            "arm": rng.choice(["a", "b"], 400),
            "site": rng.choice(["east", "north", "west"], 400),
        }
    )


@pytest.mark.parametrize(("fitted", "given"), [("days", "seen"), ("seen", "days")])
def test_dates_and_numbers_do_not_pass_for_each_other(fitted, given, data, tmp_path):
    fit = lrstats.logit(f"y ~ {fitted}", data)
    fit.save(tmp_path / "model.json")
    for model in (fit, lrstats.load(tmp_path / "model.json")):
        assert np.allclose(model.predict(data), fit.predict())
        with pytest.raises(lrstats.DataError, match="dates"):
            model.predict({fitted: data[given]})


def test_effects_of_a_date_are_shown_as_dates(data):
    table = lrstats.logit("y ~ seen", data).odds_ratios_for("seen", "2021-01-01", "2020-01-01")
    assert table.loc[0, "value"] == pd.Timestamp("2021-01-01")
    slope = lrstats.logit("y ~ days", data).params["days"]
    assert table.loc[0, "odds_ratio"] == pytest.approx(np.exp(366 * slope))


def test_a_comparison_with_an_empty_reference_cell_is_never_told(data):
    with pytest.warns(lrstats.LrstatsWarning, match="Aliased"):
        fit = lrstats.logit("y ~ arm * site", data.query("arm == 'b' or site != 'north'"))
    (told,) = [s for s in fit.interpret() if "site = north" in s and "b rather than a" in s]
    assert "CI" not in told
    assert fit.odds_ratios_for("arm", by="site")["odds_ratio"].isna().tolist() == [
        False,
        True,
        False,
    ]


@pytest.mark.parametrize("twin", ["east.", "\uff45ast"])
def test_a_level_with_a_stray_mark_is_not_a_new_level(twin, data):
    data.loc[0, "site"] = twin
    with pytest.raises(lrstats.DataError, match="one spelling"):
        lrstats.logit("y ~ site", data)


@pytest.mark.parametrize("seed", range(30))
def test_quantiles_stay_exact_when_brackets_are_narrowed_again(seed, monkeypatch):
    monkeypatch.setattr(distribution, "_FEW_ENOUGH", 0)
    rng = np.random.default_rng(seed)
    values = rng.lognormal(size=6000).round(seed % 6)
    values, counts = np.sort(values) if seed % 2 else values, rng.integers(1, 4, 6000)
    parts = InMemory(
        [(values[k : k + 1000], counts[k : k + 1000] * 1.0) for k in range(0, 6000, 1000)]
    )
    shares = [0, *rng.random(3), 1]
    found = distribution.Distribution(parts).quantiles(shares)
    np.testing.assert_allclose(found, np.quantile(values.repeat(counts), shares), rtol=1e-9)


def test_a_matrix_too_large_to_keep_gives_the_same_results(monkeypatch):
    rng = np.random.default_rng(1)
    rows = pd.DataFrame({"x": rng.normal(size=70_000), "site": rng.choice(list("abc"), 70_000)})
    rows["y"] = np.sin(rows["x"]) + rng.logistic(size=70_000) > 0
    rows.loc[::50, "x"] = np.nan
    kept = lrstats.logit("y ~ ns(x, df=6) + site", rows)
    monkeypatch.setattr(own_copy, "_SPARE_BYTES", 0)
    rebuilt = lrstats.logit("y ~ ns(x, df=6) + site", rows)
    rows["x"] *= 2
    assert rebuilt._model.sample.is_rebuilt and not kept._model.sample.is_rebuilt
    for result in (lambda fit: fit.tidy(), lambda fit: fit.anova(), lambda fit: fit.influence()):
        np.testing.assert_allclose(result(rebuilt), result(kept), rtol=1e-6, atol=1e-12)


def test_a_model_is_never_saved_over_a_document(data, tmp_path):
    (path := tmp_path / "table.docx").write_text("a table")
    with pytest.raises(lrstats.LrstatsError, match=r"\.json"):
        lrstats.logit("y ~ days", data).save(path)
    assert path.read_text() == "a table"


def test_advice_fits_what_was_typed(data):
    data = data.assign(Stage=data["days"], **{"Age (years)": data["days"].astype(str)})
    with pytest.raises(lrstats.FormulaError, match=r"Did you mean 'Age \(years\)'"):
        lrstats.logit("y ~ Age", data)
    with pytest.raises(lrstats.DataError, match=r"C\(`Age \(years\)`\)"):
        lrstats.logit("y ~ `Age (years)`", data)
    with pytest.raises(lrstats.LrstatsError, match="subpop="):
        lrstats.logit("y ~ days", data, subset="arm")
    with pytest.raises(lrstats.LrstatsError, match="Did you mean 'interval'"):
        lrstats.logit("y ~ days", data).predict(data, intervals=True)


@pytest.mark.parametrize("order", ["y", "x", "site"])
def test_sorted_rows_change_the_pilot_and_not_the_answer(order):
    rng, count = np.random.default_rng(2), 600_000
    rows = pd.DataFrame({"x": rng.normal(size=count), "site": rng.integers(6, size=count)})
    rows["y"] = rows["x"] + rows["site"] / 5 + rng.logistic(size=count) > 0
    shuffled, ranked = (
        lrstats.logit("y ~ x + C(site)", d) for d in (rows, rows.sort_values(order))
    )
    np.testing.assert_allclose(
        [ranked.params, ranked.bse], [shuffled.params, shuffled.bse], rtol=1e-8
    )
