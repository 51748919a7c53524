"""What the rest of the package does with estimating equations."""

import pickle

import dask.dataframe as dd
import numpy as np
import pytest
from estimators.gee.gee_fits import STRUCTURES, gee
from numpy.testing import assert_allclose

import lrstats
from lrstats import cli

FORMULA = "y ~ x + arm + f"


@pytest.fixture(scope="module")
def fit(simulate_panel):
    return gee(FORMULA, simulate_panel())


@pytest.mark.parametrize("structure", STRUCTURES)
def test_saved_and_pickled_fits_are_whole(structure, tmp_path, panel):
    fit = gee(FORMULA, panel, structure)
    fit.save(tmp_path / "model.json")
    new = panel.drop(columns=["id", "visit"])
    for other in (lrstats.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(fit))):
        assert str(other.summary()) == str(fit.summary())
        assert_allclose(other.working_correlation(), fit.working_correlation())
        assert other.qic == fit.qic
        assert_allclose(other.performance(new)["auc"], fit.performance()["auc"])


@pytest.mark.parametrize("structure", ["exchangeable", "unstructured"])
def test_dask_gives_the_same_with_clusters_across_partitions(structure, panel):
    streamed, held = (gee("y ~ x", each, structure) for each in (dd.from_pandas(panel, 2), panel))
    assert_allclose(streamed.tidy(), held.tidy(), rtol=1e-7)
    assert_allclose(streamed.predict().sort_index(), held.predict())


def test_results_by_row_keep_the_order_of_the_data(fit, panel):
    assert_allclose(fit.residuals("response"), panel.y - fit.predict(panel))


def test_refits_keep_the_correlation(fit, panel):
    assert_allclose(fit.update(". ~ . - f").tidy(), gee("y ~ x + arm", panel).tidy())
    assert_allclose(fit.crude().loc["x"], gee("y ~ x", panel).odds_ratios().loc["x"])


def test_the_words_say_that_effects_are_for_the_population(fit, tmp_path):
    assert all(each.startswith("Across the population, ") for each in fit.interpret())
    fit.report(tmp_path / "report.md")
    report = (tmp_path / "report.md").read_text().partition("base64")[0]
    for text in (str(fit.summary()), report):
        assert "for the population" in text and "QIC" in text and "exchangeable" in text
        assert not any(word in text for word in ("AIC", "Pseudo", "Cook", "likelihood"))
    assert "for the population" in str(lrstats.table(fit, crude=True))


@pytest.mark.parametrize(
    ("ask", "advice"),
    [
        (lambda fit: fit.bic, "qic"),
        (lambda fit: fit.llr_pvalue, "wald_test"),
        (lambda fit: fit.pseudo_r2, "performance"),
        (lambda fit: fit.anova(test="lr"), "wald"),
        (lambda fit: fit.influence(), "no correlation="),
        (lambda fit: fit.hosmer_lemeshow(), "calibration"),
        (lambda fit: lrstats.compare(fit.update(". ~ x"), fit), "qic"),
    ],
)
def test_what_needs_a_likelihood_says_what_to_use(fit, ask, advice):
    with pytest.raises(lrstats.LrstatsError, match=f"estimating equations.*{advice}"):
        ask(fit)


def test_only_one_structure_is_pooled(panel):
    copies = [panel.assign(x=panel.x.mask(panel.index < 20, value)) for value in (-0.1, 0.1)]
    fits = [gee(FORMULA, each) for each in copies]
    assert_allclose(lrstats.pool(fits).params, (fits[0].params + fits[1].params) / 2)
    with pytest.raises(lrstats.LrstatsError, match="one model"):
        lrstats.pool([fits[0], gee(FORMULA, copies[1], "ar1")])


@pytest.mark.parametrize(("link", "cov_type"), [("logit", None), ("cloglog", "HC0")])
def test_statsmodels_agrees(link, cov_type, panel):
    assert gee(FORMULA, panel, link=link, cov_type=cov_type, offset="shift").validate().passed
    assert gee(FORMULA, panel, "ar1").validate().passed is None


def test_the_command_line(tmp_path, capsys, panel):
    panel.to_csv(path := tmp_path / "visits.csv", index=False)
    flags = ["--cluster", "id", "--correlation", "ar1", "--time", "visit"]
    cli.main(["fit", str(path), FORMULA, *flags])
    assert f"{gee(FORMULA, panel, 'ar1').qic:.2f}" in capsys.readouterr().out


@pytest.mark.parametrize(
    "keywords",
    [{"freq_weights": "n"}, {"sampling_weights": "n"}, {"strata": "arm"}, {"firth": True}],
)
def test_keywords_that_cannot_go_with_it(keywords, panel):
    with pytest.raises(lrstats.LrstatsError, match=f"cannot go with {next(iter(keywords))}="):
        gee(FORMULA, panel, **keywords)


@pytest.mark.parametrize(
    ("change", "structure", "message"),
    [
        (
            lambda simulate: simulate().assign(id=lambda d: d.index),
            "exchangeable",
            "no correlation to estimate",
        ),
        (lambda simulate: simulate().assign(id=1), "exchangeable", "one cluster"),
        (
            lambda simulate: simulate().assign(visit=lambda d: d.index),
            "unstructured",
            "limit of 50",
        ),
        (
            lambda simulate: simulate(people=2, visits=range(1001), kept=1),
            "ar1",
            "limit .* is 1,000",
        ),
        (
            lambda simulate: simulate().assign(visit=lambda d: d.visit.replace(4, np.inf)),
            "ar1",
            "infinite",
        ),
        (
            lambda simulate: simulate().assign(visit=lambda d: d.visit.replace(4, 2)),
            "ar1",
            "has 2 more than once",
        ),
        (lambda simulate: simulate(kept=1).eval("y = id % 3 == 0"), "ar1", "so alike"),
    ],
)
def test_data_that_it_cannot_use(change, structure, message, simulate_panel):
    with pytest.raises(lrstats.DataError, match=message):
        gee("y ~ arm" if message == "so alike" else "y ~ x", change(simulate_panel), structure)


def test_stopping_short(panel):
    with pytest.raises(lrstats.ConvergenceError, match="Raise max_iter"):
        gee(FORMULA, panel, max_iter=1)
    with pytest.warns(lrstats.LrstatsWarning, match="did not converge"):
        fit = gee(FORMULA, panel, max_iter=1, allow_unconverged=True)
    assert "not converged" in str(fit.summary())


def test_resamples_are_fitted_by_the_same_equations(panel):
    fit = gee(FORMULA, panel, "ar1")
    found = fit.cross_validate(3)
    inside = found.folds == found.folds.iloc[0]
    expected = gee(FORMULA, panel[~inside], "ar1").predict(panel[inside])
    assert_allclose(found.predictions[inside], expected)
    # A cluster that is drawn twice counts as two, or its times would repeat.
    assert fit.optimism(5, seed=0).attrs == {"resamples": 5, "failed": 0}
    assert abs(fit.recalibrate(panel.drop(columns="visit")).params.iloc[1] - 1) < 0.1
