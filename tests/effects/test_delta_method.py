"""Effects and intervals against plain formulas, differentiated and maximised numerically."""

import numpy as np
import patsy
import pytest
from scipy import optimize, stats
from scipy.special import expit, logit, softmax
from statistics_grid import fitted, simulated
from statsmodels.tools.numdiff import approx_fprime

DATA = simulated()
TERMS = "cr(x, df=3, constraints='center') + np.log(z) * g + b:x"
INFO = patsy.dmatrix(TERMS, DATA).design_info
models = pytest.mark.parametrize("model", ["logit", "mlogit", "ologit"])


def risks(model, rows):
    """From the coefficients to (rows, classes), with the offset log(z) / 3."""
    x = np.asarray(patsy.build_design_matrices([INFO], rows)[0])
    offset = np.log(rows[["z"]].to_numpy(float)) / 3

    def of(beta):
        if model == "logit":
            return expit(x @ beta[:, None] + offset)
        if model == "mlogit":
            return softmax(np.pad(x @ beta.reshape(2, -1).T + offset, ((0, 0), (1, 0))), axis=1)
        below = expit(beta[-2:] - x[:, 1:] @ beta[:-2, None] - offset)
        return np.diff(below, prepend=0, append=1)

    return of


def curved(model, **keywords):
    return fitted(model, f"{TERMS} + offset(log(z) / 3)", DATA, **keywords)


def delta(fit, function):
    beta = fit.params.to_numpy()
    jacobian = approx_fprime(beta, function, 1e-4, centered=True).reshape(-1, len(beta))
    errors = np.sqrt(np.diag(jacobian @ fit.cov_params().to_numpy() @ jacobian.T))
    return np.column_stack([function(beta), errors])


@models
@pytest.mark.parametrize("name", ["x", "z", "b"])
def test_margins_by_a_subgroup_and_at_a_level(model, name):
    fit, rows = (
        curved(model),
        DATA.query("site == 'south'").assign(g="b"),
    )
    low, high, span = (0, 1, 1) if name == "b" else (rows[name] - 1e-4, rows[name] + 1e-4, 2e-4)
    before, after = (risks(model, rows.assign(**{name: each})) for each in (low, high))
    expected = delta(fit, lambda b: np.mean(after(b) - before(b), 0) / span)
    found = fit.margins(name, by="site", at={"g": "b"}).query("site == 'south'")
    np.testing.assert_allclose(found[["estimate", "std_error"]], expected, rtol=1e-4)


@models
def test_risk_ratios_and_adjusted_probabilities(model):
    fit = curved(model)
    without, exposed = (risks(model, DATA.assign(b=value)) for value in (0, 1))
    ends = np.array([[1, 1, 1], stats.norm.ppf([0.5, 0.025, 0.975])])
    ratio = delta(fit, lambda b: np.log(exposed(b).mean(0) / without(b).mean(0)))
    mean, columns = delta(fit, lambda b: logit(exposed(b).mean(0))), ["estimate", "lower", "upper"]
    np.testing.assert_allclose(fit.margins("b", scale="ratio")[columns], np.exp(ratio @ ends), 1e-5)
    np.testing.assert_allclose(
        fit.adjusted_probabilities("b", 1)[columns], expit(mean @ ends), 1e-5
    )


@models
def test_prediction_intervals(model):
    fit, row = curved(model), DATA.head(1)
    of_row = risks(model, row)
    ends = np.array([[1, 1, 1], stats.norm.ppf([0.5, 0.05, 0.95])])
    expected = expit(delta(fit, lambda beta: logit(of_row(beta)[0])) @ ends)
    np.testing.assert_allclose(fit.predict(row, interval=True, alpha=0.1), [expected.ravel()], 1e-5)


def best_with(loss, start, place, value):
    def held(free):
        return loss(np.insert(free, place, value))

    return optimize.minimize(held, np.delete(start, place), method="Nelder-Mead", tol=1e-8).fun


def test_profiles_of_cutpoints():
    fit = fitted("ologit", "x", DATA)
    x, classes = DATA.x.to_numpy(), DATA.o.to_numpy()

    def loss(beta):
        cuts = np.array([-np.inf, *beta[1:], np.inf])
        p = expit(cuts[classes + 1] - beta[0] * x) - expit(cuts[classes] - beta[0] * x)
        return -np.log(p).sum()

    for place, ends in enumerate(fit.conf_int(method="profile").to_numpy()):
        drops = [best_with(loss, fit.params.to_numpy(), place, end) + fit.llf for end in ends]
        assert drops == pytest.approx([stats.chi2.ppf(0.95, 1) / 2] * 2, abs=1e-5)


def test_a_separated_level_has_a_one_sided_interval_and_a_likelihood_ratio_test():
    data = DATA.assign(rare=(DATA.index < 8) * 1, y=DATA.y * (DATA.index >= 8))
    fit = fitted("logit", "x + rare", data)
    lower, upper = fit.conf_int(method="profile").loc["rare"]
    assert lower == -np.inf
    at_end = fitted("logit", "x", data.assign(held=upper * data.rare), offset="held")
    assert at_end.deviance - fit.deviance == pytest.approx(stats.chi2.ppf(0.95, 1))
    without = fitted("logit", "x", data)
    assert fit.anova().statistic["rare"] == pytest.approx(without.deviance - fit.deviance)


@pytest.mark.parametrize("model", ["logit", "mlogit", "ologit"])
@pytest.mark.parametrize(
    ("origin", "unit", "terms"),
    [(2000, 5, "t + I(t^2) + I(t^3)"), (1.7e9, 1e6, "t + I(t^2)"), (1.7e9, 1e6, "t * g + I(t^2)")],
)
def test_years_and_timestamps_give_what_small_numbers_give(model, origin, unit, terms):
    raw, tame = (
        fitted(model, f"{terms} + b", DATA.assign(t=t)) for t in (origin + unit * DATA.z, DATA.z)
    )
    for statistic in (
        lambda fit: fit.anova(1).statistic,
        lambda fit: fit.anova(1, "wald").statistic,
        lambda fit: fit.anova(1, "score").statistic,
        lambda fit: fit.nonlinearity_test("t").statistic,
        lambda fit: fit.margins().p_value,
        lambda fit: fit.vif().gvif["b"],
        lambda fit: fit.conf_int(method="profile").loc[fit.params.index.isin(["b"], level=-1)],
    ):
        np.testing.assert_allclose(statistic(raw), statistic(tame), rtol=1e-4, atol=1e-7)


def test_a_square_that_rounding_aliases_leaves_the_effect_of_the_line():
    data = DATA.assign(t=1.7e9 + 1e3 * DATA.z)
    fit, line = fitted("logit", "t + I(t^2)", data), fitted("logit", "t", data)
    assert fit.aliased
    np.testing.assert_allclose(fit.margins().estimate, line.margins().estimate, rtol=1e-6)
    assert fit.odds_ratios_for("t").p_value[0] == pytest.approx(line.pvalues["t"])
