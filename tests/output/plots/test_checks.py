import numpy as np
import pytest

import lrstats


def test_binned_residuals_leave_their_band_only_if_the_model_is_wrong(ax, simulate):
    data = simulate(4000)

    def share_outside(formula):
        ax.clear()
        lrstats.logit(formula, data).plot.residuals(ax=ax)
        (band,) = ax.collections[-1].get_paths()
        return np.mean(~band.contains_points(ax.lines[-1].get_xydata()[1:-1]))

    assert share_outside("y ~ x + v") < 0.13 < 0.2 < share_outside("y ~ exp(x)")


def test_many_rows_are_thinned_and_keep_their_extremes(ax, simulate_patients):
    fit = lrstats.logit("y ~ age + dose", simulate_patients(20_000))
    shown = fit.plot.influence(ax=ax).collections[0].get_offsets()
    assert len(shown) < 6000
    assert shown[:, 1].max() == fit.influence()["cooks_distance"].max()
    ax.clear()
    x, y = fit.plot.roc(ax=ax).lines[-1].get_data()
    assert len(x) <= 5000
    assert np.trapezoid(y, x) == pytest.approx(fit.performance()["auc"], abs=1e-4)
