"""Effects and intervals against plain formulas, differentiated and maximised numerically."""

import numpy as np
import patsy
import pytest
from scipy import stats
from scipy.special import expit, logit, softmax
from statsmodels.tools.numdiff import approx_fprime

TERMS = "cr(x, df=3, constraints='center') + np.log(z) * g + b:x"
CURVED = f"{TERMS} + offset(log(z) / 3)"
models = pytest.mark.parametrize("model", ["logit", "mlogit", "ologit"])


def risks(model, data, rows):
    """From the coefficients to (rows, classes), with the offset log(z) / 3."""
    info = patsy.dmatrix(TERMS, data).design_info
    x = np.asarray(patsy.build_design_matrices([info], rows)[0])
    offset = np.log(rows[["z"]].to_numpy(float)) / 3

    def of(beta):
        if model == "logit":
            return expit(x @ beta[:, None] + offset)
        if model == "mlogit":
            return softmax(np.pad(x @ beta.reshape(2, -1).T + offset, ((0, 0), (1, 0))), axis=1)
        below = expit(beta[-2:] - x[:, 1:] @ beta[:-2, None] - offset)
        return np.diff(below, prepend=0, append=1)

    return of


def delta(fit, function):
    beta = fit.params.to_numpy()
    jacobian = approx_fprime(beta, function, 1e-4, centered=True).reshape(-1, len(beta))
    errors = np.sqrt(np.diag(jacobian @ fit.cov_params().to_numpy() @ jacobian.T))
    return np.column_stack([function(beta), errors])


@models
@pytest.mark.parametrize("name", ["x", "z", "b"])
def test_margins_by_a_subgroup_and_at_a_level(model, name, fitted, study):
    fit, rows = (
        fitted(model, CURVED),
        study.query("region == 'south'").assign(g="b"),
    )
    low, high, span = (0, 1, 1) if name == "b" else (rows[name] - 1e-4, rows[name] + 1e-4, 2e-4)
    before, after = (risks(model, study, rows.assign(**{name: each})) for each in (low, high))
    expected = delta(fit, lambda b: np.mean(after(b) - before(b), 0) / span)
    found = fit.margins(name, by="region", at={"g": "b"}).query("region == 'south'")
    np.testing.assert_allclose(found[["estimate", "std_error"]], expected, rtol=1e-4)


@models
def test_risk_ratios_and_adjusted_probabilities(model, fitted, study):
    fit = fitted(model, CURVED)
    without, exposed = (risks(model, study, study.assign(b=value)) for value in (0, 1))
    ends = np.array([[1, 1, 1], stats.norm.ppf([0.5, 0.025, 0.975])])
    ratio = delta(fit, lambda b: np.log(exposed(b).mean(0) / without(b).mean(0)))
    mean, columns = delta(fit, lambda b: logit(exposed(b).mean(0))), ["estimate", "lower", "upper"]
    np.testing.assert_allclose(fit.margins("b", scale="ratio")[columns], np.exp(ratio @ ends), 1e-5)
    np.testing.assert_allclose(
        fit.adjusted_probabilities("b", 1)[columns], expit(mean @ ends), 1e-5
    )


@models
def test_prediction_intervals(model, fitted, study):
    fit, row = fitted(model, CURVED), study.head(1)
    of_row = risks(model, study, row)
    ends = np.array([[1, 1, 1], stats.norm.ppf([0.5, 0.05, 0.95])])
    expected = expit(delta(fit, lambda beta: logit(of_row(beta)[0])) @ ends)
    np.testing.assert_allclose(fit.predict(row, interval=True, alpha=0.1), [expected.ravel()], 1e-5)
