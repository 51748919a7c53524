"""What a statistic may need of a fit, and what to say when the fit does not offer it.

A family or an estimator offers a need by listing it, and a variance may withdraw it. A statistic
that names a need may rely on all of it.
"""

from typing import Literal

FamilyNeed = Literal[
    "binary",  # two classes, and a risk for each row
    "binomial",  # one mean for each row: that risk, or a share's
    "classes",  # each row, or each trial, is in one class
    "odds",  # the coefficients are log-odds
    "ordered",  # the classes have an order
    "probabilities",  # a row's own risk is known, as it is not in matched sets
]
EstimatorNeed = Literal[
    "predictions",  # a row's risk follows from the coefficients
    "mean risks",  # at least its mean over random effects does; "predictions" implies it
    "estimates",  # effects may be shown, if need be without errors; "errors" implies it
    "errors",  # a covariance, and so Wald's tests and intervals
    "likelihood",  # ratios of the objective are chi-square
    "criteria",  # AIC and BIC
    "pseudo r2",  # the likelihood can be set against the null model's
    "residuals",  # a fitted row's risk is that of its coefficients alone
    "plain maximum",  # the objective is the likelihood itself
    "independence",  # the rows are independent, and count equally
    "row by row",  # the objective is the family's sum over the rows, or nearly so
]
Need = FamilyNeed | EstimatorNeed | Literal["rows", "memory"]

NOT_CONVERGED = (
    "is not valid for a fit that did not converge. Fit again with a higher max_iter, or with "
    'method="newton".'
)
REFUSALS: dict[Need, str] = {
    "rows": "needs the rows that were fitted, which a loaded model does not have. Fit it again, or "
    "pass new= where that is offered.",
    "memory": "refits many times, which needs the data in memory. Fit a pandas frame or a sample.",
    "binary": "needs an unmatched outcome with two classes. Use it on a logit fit.",
    "binomial": "needs an unmatched outcome with two classes, or a share. Use it on a logit fit.",
    "odds": "needs the logit link, whose coefficients are log-odds. Use tidy(), margins() or "
    'predict(scale="link").',
    "ordered": "is about ordered classes. Use it on an ologit fit.",
    "probabilities": "needs probabilities, which a matched analysis cannot estimate. Use "
    'odds_ratios(), odds_ratios_for(), or predict() with scale="choice" or scale="log_odds".',
    # Where a variance has withdrawn them:
    "likelihood": "rests on the likelihood, which takes no account of robust errors, clusters, "
    'strata or sampling weights. Use the Wald form: test="wald", method="wald" or wald_test().',
    "criteria": "needs a true likelihood, and sampling weights or strata give none. Use the Wald "
    "tests of anova() or wald_test().",
    "independence": "assumes independent rows that count equally, which clusters, strata and "
    "sampling weights rule out. Judge calibration by performance() and plot.calibration().",
}
