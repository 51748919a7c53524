"""How each library is called. Each call returns one number, by which the answers are compared."""

import functools

import numpy as np
import pandas as pd

from benchmarks.tables import additive

# Binary fits give the standard error of `probe`.


def by_lrstats(data: pd.DataFrame, probe: str, method: str = "newton") -> float:
    import lrstats

    return lrstats.logit(additive(data), data, method=method).bse[probe]


def by_statsmodels(data: pd.DataFrame, probe: str, method: str = "newton") -> float:
    from statsmodels.formula.api import logit

    return logit(additive(data), data).fit(method=method, maxiter=500, disp=False).bse[probe]


def by_sklearn(data: pd.DataFrame, probe: str) -> float:
    from sklearn.linear_model import LogisticRegression

    x = pd.get_dummies(data.drop(columns="y"), prefix_sep="[T.", drop_first=True, dtype=float)
    place, x = x.columns.get_loc(probe.rstrip("]")), x.to_numpy()
    model = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-8).fit(x, data["y"])
    weighted = np.column_stack([x, np.ones(len(x))])
    weighted *= np.sqrt(model.predict_proba(x).prod(axis=1, keepdims=True))
    return np.linalg.inv(weighted.T @ weighted)[place, place] ** 0.5


def by_glum(data: pd.DataFrame, probe: str) -> float:
    from glum import GeneralizedLinearRegressor

    settings = {"family": "binomial", "alpha": 0, "drop_first": True, "robust": False}
    model = GeneralizedLinearRegressor(formula=additive(data), **settings)
    model.fit(data, store_covariance_matrix=True)
    return model.std_errors()[1 + list(model.feature_names_).index(probe.replace("T.", ""))]


def by_rustystats(data: object, probe: str) -> float:
    import rustystats

    kinds = {"x": "linear", "f": "categorical"}
    terms = {name: {"type": kinds[name[0]]} for name in data.columns[1:]}
    fit = rustystats.glm_dict("y", terms, data, family="binomial").fit()
    return fit.bse()[list(fit.feature_names).index(probe)]


# The other models give the coefficient of x0, as their errors are not defined alike.


def dummies(data: pd.DataFrame) -> pd.DataFrame:
    return pd.get_dummies(data.filter(regex=r"^[xf]\d+$"), drop_first=True, dtype=float)


def our_other_model(data: pd.DataFrame, probe: str, model: str) -> float:
    import lrstats

    plain, graded = additive(data), additive(data, "grade")
    fit = {
        "mlogit": lambda: lrstats.mlogit(graded, data),
        "ologit": lambda: lrstats.ologit(graded, data),
        "GEE": lambda: lrstats.logit(plain, data, cluster="set", correlation="exchangeable"),
        "random": lambda: lrstats.logit(f"{plain} + (1 | unit)", data, quadrature=1),
        "lasso": lambda: lrstats.logit(plain, data, penalty="lasso"),
    }[model]()
    return fit.params[1][probe] if model == "mlogit" else fit.params[probe]


def statsmodels_mlogit(data: pd.DataFrame, probe: str) -> float:
    from statsmodels.formula.api import mnlogit

    return mnlogit(additive(data, "grade"), data).fit(disp=False).params[0][probe]


def statsmodels_ologit(data: pd.DataFrame, probe: str) -> float:
    from statsmodels.miscmodels.ordinal_model import OrderedModel

    model = OrderedModel.from_formula(additive(data, "grade"), data, distr="logit")
    return model.fit(method="bfgs", maxiter=500, disp=False).params[probe]


def statsmodels_gee(data: pd.DataFrame, probe: str) -> float:
    import statsmodels.api as sm

    settings = {"family": sm.families.Binomial(), "cov_struct": sm.cov_struct.Exchangeable()}
    return sm.GEE.from_formula(additive(data), "set", data, **settings).fit().params[probe]


def gpboost_random(data: pd.DataFrame, probe: str) -> float:
    from gpboost import GPModel

    model = GPModel(group_data=data["unit"].to_numpy(), likelihood="bernoulli_logit")
    model.fit(y=data["y"].to_numpy(), X=dummies(data).assign(intercept=1.0))
    return model.get_coef(std_err=True)[probe].iloc[0]


def glum_lasso(data: pd.DataFrame, probe: str) -> float:
    from glum import GeneralizedLinearRegressorCV

    settings = {"l1_ratio": 1, "cv": 10, "min_alpha_ratio": 1e-4, "scale_predictors": True}
    model = GeneralizedLinearRegressorCV(family="binomial", **settings)
    x = dummies(data)
    return model.fit(x, data["y"]).coef_[x.columns.get_loc(probe)]


CALLS = {
    "lrstats": by_lrstats,
    "statsmodels": by_statsmodels,
    "scikit-learn": by_sklearn,
    "glum": by_glum,
    "rustystats": by_rustystats,
    **{f"lrstats {m}": functools.partial(by_lrstats, method=m) for m in ("irls", "gd")},
    **{f"statsmodels {m}": functools.partial(by_statsmodels, method=m) for m in ("lbfgs", "bfgs")},
    **{
        f"lrstats {model}": functools.partial(our_other_model, model=model)
        for model in ("mlogit", "ologit", "GEE", "random", "lasso")
    },
    "statsmodels mlogit": statsmodels_mlogit,
    "statsmodels ologit": statsmodels_ologit,
    "statsmodels GEE": statsmodels_gee,
    "GPBoost random": gpboost_random,
    "glum lasso": glum_lasso,
}
