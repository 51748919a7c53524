"""Fits of all four models, with what they warn of."""

import warnings

import lrstats

MODELS = ("logit", "mlogit", "ologit", "clogit")


def told(model, formula, data, **keywords):
    """A fit, and the text of its warnings."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", lrstats.LrstatsWarning)
        fit = getattr(lrstats, model)(formula, data, **keywords)
    return fit, " ".join(str(each.message) for each in caught)


def checked_fit(model, formula, data, warning="", **keywords):
    """A fit that gives the expected warning, or none."""
    if model == "clogit":
        keywords["groups"] = "s"
    fit, said = told(model, formula, data, **keywords)
    assert warning in said if warning else not said, said
    return fit
