"""Partial proportional odds against a likelihood that is written out here."""

import dask.dataframe as dd
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, ndtr
from statsmodels.tools.numdiff import approx_fprime, approx_hess3

import lrstats


@pytest.fixture
def study(simulate):
    """Four classes, and a bounded x so that its slopes do not cross."""
    return simulate(600).eval("grade = stage").eval("x = tanh(x)")


FORMULA, UNEQUAL = "grade ~ x + v + g", ["x", "g"]
CUTS = ["0|1", "1|2", "2|3"]
CURVES = {"logit": expit, "probit": ndtr, "cloglog": lambda eta: -np.expm1(-np.exp(eta))}


def probabilities(params, data, link):
    columns = {"x": data.x, "g[T.b]": data.g == "b", "g[T.c]": data.g == "c"}
    common = params["v"] * data.v + data["shift"]
    eta = [
        params[cut] - common - sum(params[f"{k} @ {cut}"] * x for k, x in columns.items())
        for cut in CUTS
    ]
    return np.diff(CURVES[link](np.array(eta)), axis=0, prepend=0, append=1)


@pytest.mark.parametrize("link", CURVES)
def test_the_maximum_its_errors_and_its_margins(link, study):
    keywords = {"unequal": UNEQUAL, "link": link, "offset": "shift"}
    fit = lrstats.ologit(FORMULA, study, **keywords)
    rows, at = study.to_records(), fit.params.to_numpy()

    def chances(values, data=rows):
        return probabilities(dict(zip(fit.params.index, values, strict=True)), data, link)

    def logs(values):
        return np.log(chances(values)[rows.grade, np.arange(len(rows))])

    scores = approx_fprime(at, logs, centered=True)
    bread = np.linalg.inv(-approx_hess3(at, lambda values: logs(values).sum()))
    assert_allclose(fit.llf, logs(at).sum())
    assert_allclose(scores.sum(axis=0), 0, atol=1e-5)
    assert_allclose(fit.cov_params(), bread, atol=1e-5)
    assert_allclose(fit.predict(study), chances(at).T)
    robust = lrstats.ologit(FORMULA, study, cov_type="HC0", **keywords)
    assert_allclose(robust.cov_params(), bread @ scores.T @ scores @ bread, atol=1e-5)

    up, down = (study.assign(x=study.x + step).to_records() for step in (1e-4, -1e-4))

    def slopes(values):
        return (chances(values, up) - chances(values, down)).mean(axis=1) / 2e-4

    gradient, found = approx_fprime(at, slopes, centered=True), fit.margins("x")
    assert_allclose(found["estimate"], slopes(at), atol=1e-7)
    assert_allclose(found["std_error"] ** 2, np.diag(gradient @ bread @ gradient.T), rtol=1e-3)


def test_the_rows_own_information_adds_up_to_the_whole(study):
    model = lrstats.ologit(FORMULA, study, unequal=UNEQUAL)._model
    (batch,) = model.sample.batches.collect(lambda batch: batch)
    pieces = model.family.curvature(batch, model.estimate.theta)
    total = sum(left.toarray() @ right.toarray().T for left, right in pieces)
    assert_allclose(total, model.information, atol=1e-6)
    assert lrstats.ologit(FORMULA, study, unequal=UNEQUAL, cluster="set").bse.notna().all()


def test_comparisons_know_what_is_nested(study):
    plain, some, other, both = (
        lrstats.ologit(FORMULA, study, unequal=each) for each in ([], "x", "g", UNEQUAL)
    )
    table = lrstats.compare(plain, some, other, both, lrstats.mlogit(FORMULA, study))
    assert_allclose(table["df"], [np.nan, 2, np.nan, 2, np.nan])
    assert table.index.is_unique and table["aic"].notna().all()
    free = lrstats.ologit("grade ~ g", study, unequal="g")
    assert_allclose(free.deviance, lrstats.mlogit("grade ~ g", study).deviance)
    assert_allclose(
        both.update(". ~ . - g").llf, lrstats.ologit("grade ~ x + v", study, unequal="x").llf
    )
    assert_allclose(
        both.anova().loc["g", "statistic"], both.update(". ~ . - g").deviance - both.deviance
    )
    assert list(both.proportional_odds_test().index) == ["Omnibus", "v"]
    assert_allclose(both.proportional_odds_test().loc["v"], plain.proportional_odds_test().loc["v"])
    assert_allclose(both.conf_int(method="profile"), both.conf_int(), atol=0.05)


@pytest.mark.filterwarnings("ignore:Aliased")
def test_nearly_and_wholly_aliased_columns(study):
    fit = lrstats.ologit(FORMULA, study, unequal="x")
    data = study.eval("x = x + 1e6").eval("v = x + v / 1e4").eval("twin = 2 * x")
    hard = lrstats.ologit("grade ~ twin + v + g + x", data, unequal="x")
    assert hard.aliased == ["twin"]
    assert_allclose(hard.predict(), fit.predict(), atol=1e-5)
    assert hard.anova()["df"].to_dict() == {"twin": 0, "v": 1, "g": 2, "x": 3}
    lost = lrstats.ologit(FORMULA + " + twin", study.eval("twin = 2 * x"), unequal=["x", "twin"])
    assert lost.aliased == [f"twin @ {cut}" for cut in CUTS]
    assert_allclose(lost.params.dropna(), fit.params[lost.params.dropna().index])


def test_a_curve_is_tested_once_for_each_of_its_slopes(study):
    for unequal, df in (("g", 1), ("I(x**2)", 3)):
        fit = lrstats.ologit("grade ~ x + I(x**2) + g", study, unequal=unequal)
        assert fit.nonlinearity_test("x").df == df


def test_every_way_of_telling_it(reloaded, study):
    fit = lrstats.ologit(FORMULA, study, unequal="g")
    ratios = fit.odds_ratios()["odds_ratio"]
    found = fit.odds_ratios_for("g", values=["b"]).set_index("cutpoint")["odds_ratio"]
    assert_allclose(found[CUTS], ratios[[f"g[T.b] @ {cut}" for cut in CUTS]])
    assert len(fit.odds_ratios_for("x")) == 1 and len(fit.interpret()) == 2 + 2 * 3
    assert (
        f"grade above 2, which multiplies the odds by {ratios['g[T.c] @ 2|3']:.2f}"
        in fit.interpret()[-1]
    )
    assert_allclose(fit.crude().loc["x"], lrstats.ologit("grade ~ x", study).odds_ratios().loc["x"])
    assert "grade above 1" in lrstats.table(fit, crude=True).to_frame().index
    assert str(reloaded(fit).summary()) == str(fit.summary())
    assert_allclose(lrstats.pool([fit, fit]).params, fit.params)
    streamed = lrstats.ologit(FORMULA, dd.from_pandas(study, npartitions=3), unequal="g")
    assert_allclose(streamed.tidy(), fit.tidy(), rtol=1e-6)


def test_a_failed_brant_test_names_the_remedy(tmp_path, study):
    data = study.assign(grade=study.grade.mask((study.grade == 1) & (study.x > -0.5), 2))
    lrstats.ologit("grade ~ x", data).report(tmp_path / "report.md")
    assert "(unequal=)" in (tmp_path / "report.md").read_text(encoding="utf-8")


def test_a_level_without_the_lowest_class_is_separated(study):
    data = study.assign(grade=study.grade.mask((study.g == "c") & (study.grade == 0), 1))
    with pytest.warns(lrstats.LrstatsWarning, match="separation"):
        fit = lrstats.ologit(FORMULA, data, unequal="g")
    assert fit.separated == ["g[T.c] @ 0|1"]
    assert_allclose(fit.predict(data).sum(axis=1), 1)


def test_slopes_that_cross_are_named(study):
    data = study.assign(grade=study.grade.mask((study.g == "c") & (study.grade == 1), 2))
    with pytest.raises(lrstats.DataError, match="level 'c' has no row where grade is 1"):
        lrstats.ologit(FORMULA, data, unequal="g")
    for lacking in ([1], [0, 1], [1, 2]):
        data = study.assign(c=1 * (study.g == "c"))
        data["grade"] = data.grade.mask((data.c == 1) & data.grade.isin(lacking), 3)
        with pytest.raises(lrstats.DataError, match=r"slopes of c .*cross.* 1"):
            lrstats.ologit("grade ~ x + c", data, unequal="c")
    fit, new = lrstats.ologit(FORMULA, study, unequal="x"), study.head(3).assign(x=[0, 500, -500])
    with pytest.raises(lrstats.DataError, match=r"where x is -?500.0, the class \d has a negative"):
        fit.predict(new)
    found = fit.predict(new, unseen="missing")
    assert found.loc[0].notna().all() and found.isna().any(axis=None)
    assert not (found < 0).any(axis=None)


def test_what_it_cannot_go_with(study):
    for keywords in ({"penalty": "lasso"}, {"unequal": "w"}, {"unequal": 3}):
        with pytest.raises(lrstats.LrstatsError, match="unequal="):
            lrstats.ologit(FORMULA, study, **{"unequal": "x"} | keywords)


def test_per_takes_a_variable_at_every_cutpoint(study):
    fit = lrstats.ologit(FORMULA, study, unequal=UNEQUAL)
    slopes = [f"x @ {cut}" for cut in CUTS]
    found = fit.odds_ratios(per={"x": 10, slopes[0]: 2})["odds_ratio"]
    assert_allclose(found[slopes], np.exp(fit.params[slopes] * [2, 10, 10]))


def test_averages_that_reach_a_crossing_say_so(tmp_path):
    """Only group b has a large x, and only group b has cutpoints far enough apart for it."""
    rng = np.random.default_rng(0)
    is_b = rng.random(4000) < 0.5
    x = rng.uniform(0, np.where(is_b, 4, 1))
    noise = rng.logistic(size=4000)
    grade = 1 * (noise > -1) + (noise > 0.5 + 3 * is_b - x)
    data = {"grade": grade, "x": x, "g": np.where(is_b, "b", "a")}
    fit = lrstats.ologit("grade ~ x + g", data, unequal=["x", "g"], link="probit")
    with pytest.raises(lrstats.DataError, match=r"every fitted row.*at="):
        fit.margins("g")
    assert fit.margins("g", at={"x": 0.5})["std_error"].notna().all()
    fit.report(path := tmp_path / "report.md")
    assert "Not shown. The unequal slopes" in (text := path.read_text())
    assert "Nothing is drawn where the unequal slopes would cross" in text
