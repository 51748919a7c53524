"""Data for penalised fits, and the conditions of the optimum, worked out without lrstats."""

import numpy as np
import pandas as pd
import patsy
from numpy.testing import assert_allclose
from scipy import special

CURVES = {
    "logit": special.expit,
    "probit": special.ndtr,
    "cloglog": lambda e: -np.expm1(-np.exp(e)),
}


def waves():
    """As in glmnet.R."""
    i = np.arange(1, 151)
    x = pd.DataFrame({f"x{j}": j * np.sin(0.7 * i * j + j**2) + np.cos(i) for j in range(1, 7)})
    y = (x.x1 - 0.4 * x.x3 + 2.5 * np.sin(i**2) > 0).astype(int)
    return x.assign(y=y, kind=y + (x.x2 + 3 * np.cos(i**2) > 0), fold=i % 7)


def mixed(seed, rows=160):
    """Numbers and factors, with an outcome for each model. Sets have four rows and one case."""
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.normal(size=(rows, 3)) + rng.normal(size=(rows, 1)), columns=[*"xzv"])
    data["f"], data["g"] = rng.choice([*"abc"], rows), rng.choice([*"pqrs"], rows)
    latent = 0.7 * data.x + (data.f == "b") * (0.5 + data.z / 2) + rng.logistic(size=rows)
    sets = np.arange(rows) // 4
    return data.assign(
        y=(latent > 0.3).astype(int),
        kind=np.digitize(latent, [-0.7, 1]),
        case=(latent == latent.groupby(sets).transform("max")).astype(int),
        set=sets,
        w=rng.uniform(0.3, 3, rows // 4)[sets],
        o=rng.normal(0, 0.4, rows),
        fold=sets % 4,
    )


def noise(rows, width, seed):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.normal(size=(rows, width))).add_prefix("x")
    return data.assign(y=(data.x0 - data.x1 + rng.logistic(size=rows) > 0).astype(int))


def slopes(model, link, fit, data, eta):
    """The derivative of each row's log-likelihood in eta: (rows, equations)."""
    if model == "mlogit":
        eta = np.c_[np.zeros(len(eta)), eta]
        return np.eye(3)[data.kind] - special.softmax(eta, axis=1)
    if model == "clogit":
        odds = pd.Series(np.exp(eta[:, 0]))
        return (data.case - odds / odds.groupby(data.set).transform("sum")).to_numpy()[:, None]

    def chance(eta):
        if model == "logit":
            return np.where(data.y, CURVES[link](eta), 1 - CURVES[link](eta))
        cuts = np.r_[-np.inf, fit.params.iloc[-2:], np.inf]
        return CURVES[link](cuts[data.kind + 1] - eta) - CURVES[link](cuts[data.kind] - eta)

    return np.log(chance(eta[:, 0] + 1e-5) / chance(eta[:, 0] - 1e-5))[:, None] / 2e-5


def check_optimal(fit, data, share, model="logit", link="logit", w=None, offset=0, free=()):
    x = patsy.dmatrix(fit.formula.split("~")[1], data)
    info, w = x.design_info, np.ones(len(data)) if w is None else np.asarray(w)
    table = fit.params.unstack(0) if model == "mlogit" else fit.params.to_frame()
    eta = np.asarray(x) @ table.reindex(info.column_names, fill_value=0).to_numpy()
    slope = slopes(model, link, fit, data, eta + np.reshape(offset, (-1, 1)))
    if model == "mlogit":
        eta = np.c_[np.zeros(len(eta)), eta]
        eta -= eta.mean(axis=1, keepdims=True)
    root = np.sqrt(w / w.sum())[:, None]
    spans = {term: np.asarray(x)[:, at] * root for term, at in info.term_slices.items()}
    if model == "clogit":
        spans[patsy.INTERCEPT] = np.eye(data.set.max() + 1)[data.set] * root
    bases = {}
    for term, span in spans.items():
        if inner := [s for t, s in spans.items() if set(t.factors) < set(term.factors)]:
            span = span - np.hstack(inner) @ np.linalg.lstsq(np.hstack(inner), span)[0]
        vectors, values, _ = np.linalg.svd(span, full_matrices=False)
        bases[term] = vectors[:, values > 1e-9]
    ends = np.cumsum([z.shape[1] for z in bases.values()])[:-1]
    parts = np.split(np.linalg.lstsq(np.hstack(list(bases.values())), eta * root)[0], ends)
    for (term, z), u in zip(bases.items(), parts, strict=True):
        pull, size = z.T @ (slope * root), np.linalg.norm(u)
        bar = fit.strength * share * np.sqrt(z.shape[1])
        if not term.factors or term.name() in free:
            assert_allclose(pull, 0, atol=1e-7, err_msg=term.name())
        elif size < 1e-9:
            assert np.linalg.norm(pull) <= bar + 1e-7, term.name()
        else:
            push = (bar / size + fit.strength * (1 - share)) * u
            assert_allclose(pull, push, atol=1e-7, err_msg=term.name())
