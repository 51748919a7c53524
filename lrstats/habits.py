"""Our way to do what people ask of a fit by another library's names."""

from collections.abc import Iterable

from lrstats.errors import LrstatsError, suggestion

_OUR_WAY = {
    "fit fit_regularized": "logit() has already fitted the model, so leave out this call. A "
    "solver's settings and penalty= are keywords of logit(). For scikit-learn, use "
    "lrstats.Classifier.",
    "get_margeff": "Use margins().",
    "prsquared": 'Use pseudo_r2["mcfadden"].',
    "fittedvalues": 'Use predict() for probabilities, or predict(scale="link") for the log-odds, '
    "which is what statsmodels' Logit calls fittedvalues.",
    "get_prediction": "Use predict(new, interval=True).",
    "pred_table": "Use confusion().",
    "tvalues": "Use zvalues.",
    "summary2": "Use summary(), or tidy() for the table alone.",
    "get_influence": "Use influence().",
    "resid resid_dev resid_deviance resid_pearson resid_response": "Use residuals(kind).",
    "t_test f_test wald_test_terms": "Use contrast(), wald_test() or anova().",
    "predict_proba": "Use predict(new) for probabilities, and classify(new) for classes.",
    "coef_ intercept_ coef": "Use params.",
    "classes_": "Use classes.",
    "score": "Use performance(new), or confusion(new) for the accuracy.",
}
_ADVICE = {name: advice for names, advice in _OUR_WAY.items() for name in names.split()}


class NoSuchName(LrstatsError, AttributeError):
    """An AttributeError too, so that hasattr() works."""


def no_such_name(name: str, known: Iterable[str]) -> NoSuchName:
    public = (each for each in known if not each.startswith("_"))
    return NoSuchName(f"A fit has no {name}. {_ADVICE.get(name) or suggestion(name, public)}")
