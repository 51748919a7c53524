"""fit.plot and fit.report()."""

import itertools
import subprocess
import sys

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from output_cases import fitted, study

import lrstats

DATA = study()


@pytest.fixture
def ax():
    return Figure(layout="constrained").subplots()


def test_fitting_and_summarising_import_no_matplotlib():
    script = (
        "import sys, lrstats;"
        "lrstats.logit('y ~ x', {'y': [0, 1, 0, 1], 'x': [1, 2, 3, 4]}).summary();"
        "sys.exit('matplotlib' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_only_a_plot_without_axes_makes_a_pyplot_figure(tmp_path):
    fit = fitted("clogit")
    pyplot.close(pyplot.figure())  # the first figure settles the backend
    before = dict(matplotlib.rcParams)
    fit.report(tmp_path / "report.md")
    assert pyplot.get_fignums() == []
    figure = fit.plot.forest().figure
    assert pyplot.get_fignums() == [figure.number]
    pyplot.close(figure)
    assert dict(matplotlib.rcParams) == before


def test_sixty_long_names_with_dollars_do_not_overlap(ax):
    rows = np.arange(1200)
    sites = [f"$\\oops{{$ {'long ' * 12}{k % 60}" for k in rows]
    lrstats.logit("y ~ site", {"y": rows // 60 % 2, "site": sites}).plot.forest(ax=ax)
    ax.figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in ax.get_yticklabels()]
    assert len(boxes) == 61 and ax.get_xscale() == "log"
    assert not any(a.overlaps(b) for a, b in itertools.pairwise(boxes))


def test_an_effect_has_a_curve_for_each_subgroup(ax):
    fit = lrstats.logit("y ~ age * group + dose", DATA)
    fit.plot.effect("age", ax=ax)
    assert len(ax.collections) == 3
    for level, line in zip("abc", ax.lines, strict=True):
        own = DATA[DATA.group == level].assign(age=line.get_xdata()[7])
        assert np.isclose(line.get_ydata()[7], fit.predict(own).mean())


def test_many_rows_are_thinned_and_keep_their_extremes(ax):
    fit = lrstats.logit("y ~ age + dose", study(20_000))
    shown = fit.plot.influence(ax=ax).collections[0].get_offsets()
    assert len(shown) < 6000
    assert shown[:, 1].max() == fit.influence()["cooks_distance"].max()
    ax.clear()
    x, y = fit.plot.roc(ax=ax).lines[-1].get_data()
    assert len(x) <= 5000
    assert np.trapezoid(y, x) == pytest.approx(fit.performance()["auc"], abs=1e-4)


@pytest.mark.parametrize(
    ("case", "plot", "message"),
    [
        ("mlogit", "roc", "two classes"),
        ("ologit", "residuals", "two classes"),
        ("intercept only", "forest", "predictor"),
        ("unconverged", "forest", "converge"),
    ],
)
def test_a_plot_without_meaning_is_refused(case, plot, message):
    with pytest.raises(lrstats.LrstatsError, match=message):
        getattr(fitted(case).plot, plot)()
    assert pyplot.get_fignums() == []


@pytest.mark.parametrize(
    ("case", "present", "absent"),
    [
        ("survey", ["type II Wald", "design-based", "AUC"], ["AIC"]),
        ("firth", ["penalised likelihood-ratio", "natural cubic spline with knots at"], []),
        ("separated", ["Warning", "no finite estimate for rare"], []),
        ("unconverged", ["no inference is reported"], ["Odds ratios", "AUC"]),
        ("intercept only", ["no predictors"], ["Odds ratios"]),
        ("mlogit", ["interaction of age by smoke", "Predicted probability"], ["AUC"]),
        ("ologit", ["Brant"], ["AUC"]),
        ("clogit", ["conditional likelihood"], ["AUC", "Predicted probability"]),
    ],
)
def test_a_report_has_the_sections_that_apply(case, present, absent, tmp_path):
    fitted(case).report(tmp_path / "report.md")
    text = (tmp_path / "report.md").read_text(encoding="utf-8").split(": data:image")[0]
    assert [each for each in [*present, "## Methods"] if each not in text] == []
    assert [each for each in absent if each in text] == []


def test_a_loaded_model_reports_what_needs_no_rows(tmp_path):
    fitted("trials").save(tmp_path / "model.json")
    lrstats.load(tmp_path / "model.json").report(tmp_path / "report.html", title="Mine")
    text = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "<h1>Mine</h1>" in text and "Predicted probability" in text and "Wald tests" in text
    assert "Brier score" not in text


def test_an_aliased_effect_is_not_drawn_as_flat(ax):
    (line,) = fitted("aliased").plot.effect("months", ax=ax).lines
    assert np.isnan(line.get_ydata()[1:]).all()
    ax.clear()
    assert np.isfinite(fitted("aliased").plot.effect("age", ax=ax).lines[0].get_ydata()).all()


def test_dask_data_have_the_checks_of_a_frame(tmp_path):
    dd = pytest.importorskip("dask.dataframe")
    streamed = dd.from_pandas(DATA[["y", "age"]], npartitions=2)
    lrstats.logit("y ~ age", streamed).report(tmp_path / "report.html")
    auc = lrstats.logit("y ~ age", DATA).performance()["auc"]
    assert f"{auc:.3f} (95% CI" in (tmp_path / "report.html").read_text(encoding="utf-8")
