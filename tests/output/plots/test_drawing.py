import matplotlib
import pytest
from matplotlib import pyplot
from output.kinds_of_fit import fit_of

import lrstats


def test_only_a_plot_without_axes_makes_a_pyplot_figure(tmp_path, patients):
    fit = fit_of("clogit", patients)
    pyplot.close(pyplot.figure())  # the first figure settles the backend
    before = dict(matplotlib.rcParams)
    fit.report(tmp_path / "report.md")
    assert pyplot.get_fignums() == []
    figure = fit.plot.forest().figure
    assert pyplot.get_fignums() == [figure.number]
    pyplot.close(figure)
    assert dict(matplotlib.rcParams) == before


@pytest.mark.parametrize(
    ("case", "plot", "message"),
    [
        ("mlogit", "roc", "two classes"),
        ("ologit", "residuals", "two classes"),
        ("intercept only", "forest", "predictor"),
        ("unconverged", "forest", "converge"),
    ],
)
def test_a_plot_without_meaning_is_refused(case, plot, message, patients):
    with pytest.raises(lrstats.LrstatsError, match=message):
        getattr(fit_of(case, patients).plot, plot)()
    assert pyplot.get_fignums() == []
