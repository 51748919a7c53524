import pytest

import lrstats


def test_other_libraries_names_get_our_way(study):
    fit = lrstats.logit("y ~ x", study)
    for name, ours in [("fit", "already"), ("get_margeff", "margins"), ("parms", "params")]:
        assert not hasattr(fit, name)
        with pytest.raises(lrstats.LrstatsError, match=ours):
            getattr(fit, name)
    with pytest.raises(lrstats.LrstatsError, match="assign"):
        lrstats.logit(study["y"], study[["x"]])
    with pytest.raises(lrstats.LrstatsError, match="thresholds"):
        lrstats.logit("y ~ x", study, class_weight="balanced")


def test_advice_fits_what_was_typed(study):
    study = study.assign(Stage=study["days"], **{"Age (years)": study["days"].astype(str)})
    with pytest.raises(lrstats.FormulaError, match=r"Did you mean 'Age \(years\)'"):
        lrstats.logit("y ~ Age", study)
    with pytest.raises(lrstats.DataError, match=r"C\(`Age \(years\)`\)"):
        lrstats.logit("y ~ `Age (years)`", study)
    with pytest.raises(lrstats.LrstatsError, match="subpop="):
        lrstats.logit("y ~ days", study, subset="inside")
    with pytest.raises(lrstats.LrstatsError, match="Did you mean 'interval'"):
        lrstats.logit("y ~ days", study).predict(study, intervals=True)
