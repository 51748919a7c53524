import numpy as np
import pandas as pd
import pytest
from output.kinds_of_fit import fit_of

import lrstats


def test_an_effect_has_a_curve_for_each_subgroup(ax, patients):
    fit = lrstats.logit("y ~ age * group + dose", patients)
    fit.plot.effect("age", ax=ax)
    assert len(ax.collections) == 3
    for level, line in zip("abc", ax.lines, strict=True):
        own = patients[patients.group == level].assign(age=line.get_xdata()[7])
        assert np.isclose(line.get_ydata()[7], fit.predict(own).mean())


def test_an_aliased_effect_is_not_drawn_as_flat(ax, patients):
    (line,) = fit_of("aliased", patients).plot.effect("months", ax=ax).lines
    assert np.isnan(line.get_ydata()[1:]).all()
    ax.clear()
    assert np.isfinite(
        fit_of("aliased", patients).plot.effect("age", ax=ax).lines[0].get_ydata()
    ).all()


def test_curves_on_one_axes_differ_and_leave_out_far_values(ax, patients):
    data = patients.assign(dose=patients.dose.mask(patients.index == 0, 500))
    for rows in (data, data[:300]):
        lrstats.logit("y ~ rcs(dose, 3)", rows).plot.effect("dose", ax=ax)
    assert len({line.get_color() for line in ax.lines}) == 2 and ax.get_xlim()[1] < 20


def test_an_effect_plot_refuses_impossible_words(ax, tmp_path, patients):
    fit = lrstats.logit("y ~ group.str.endswith('a') + group.str.endswith('b') + age", patients)
    with pytest.raises(lrstats.LrstatsError, match="same text"):
        fit.plot.effect(fit.params.index[1].removesuffix("[T.True]"), ax=ax)
    fit.report(tmp_path / "report.md")
    assert "Predicted probability" in (tmp_path / "report.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("site", ["site", "C(site, Sum)", "I(site == 'b')"])
def test_curves_hold_the_commonest_levels_also_when_loaded(site, ax, tmp_path, patients):
    fit = lrstats.logit(f"y ~ age + {site} + treated + wing", patients)
    fit.save(tmp_path / "m.json")
    (line,) = lrstats.load(tmp_path / "m.json").plot.effect("age", ax=ax).lines
    new = pd.DataFrame({"age": line.get_xdata(), "site": "b", "treated": 1, "wing": 1})
    assert np.allclose(line.get_ydata(), fit.predict(new))
    assert ax.texts[0].get_text().startswith("Held at site = b, treated = 1 and wing = 1.")


def test_at_holds_even_a_partner(ax, patients):
    fit = lrstats.logit("y ~ age * site + dose", patients)
    (line,) = fit.plot.effect("age", at={"site": "a", "dose": 2}, ax=ax).lines
    new = pd.DataFrame({"age": line.get_xdata(), "site": "a", "dose": 2})
    assert np.allclose(line.get_ydata(), fit.predict(new))
    for at, message in [({"age": 1}, "varies age"), ({"site": "z"}, "not a value"), (3, "dict")]:
        with pytest.raises(lrstats.LrstatsError, match=message):
            fit.plot.effect("age", at=at, ax=ax)
