import numpy as np
import pytest
from scipy import optimize, stats
from scipy.special import expit


def best_with(loss, start, place, value):
    def held(free):
        return loss(np.insert(free, place, value))

    return optimize.minimize(held, np.delete(start, place), method="Nelder-Mead", tol=1e-8).fun


def test_profiles_of_cutpoints(fitted, study):
    fit = fitted("ologit", "x", study)
    x, classes = study.x.to_numpy(), study.grade.to_numpy()

    def loss(beta):
        cuts = np.array([-np.inf, *beta[1:], np.inf])
        p = expit(cuts[classes + 1] - beta[0] * x) - expit(cuts[classes] - beta[0] * x)
        return -np.log(p).sum()

    for place, ends in enumerate(fit.conf_int(method="profile").to_numpy()):
        drops = [best_with(loss, fit.params.to_numpy(), place, end) + fit.llf for end in ends]
        assert drops == pytest.approx([stats.chi2.ppf(0.95, 1) / 2] * 2, abs=1e-5)


def test_a_separated_level_has_a_one_sided_interval_and_a_likelihood_ratio_test(fitted, study):
    data = study.assign(rare=(study.index < 8) * 1, y=study.y * (study.index >= 8))
    fit = fitted("logit", "x + rare", data)
    lower, upper = fit.conf_int(method="profile").loc["rare"]
    assert lower == -np.inf
    at_end = fitted("logit", "x", data.assign(held=upper * data.rare), offset="held")
    assert at_end.deviance - fit.deviance == pytest.approx(stats.chi2.ppf(0.95, 1))
    without = fitted("logit", "x", data)
    assert fit.anova().statistic["rare"] == pytest.approx(without.deviance - fit.deviance)
