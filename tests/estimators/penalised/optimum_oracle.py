"""The conditions of a penalised optimum, worked out without lrstats."""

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


def slopes(model, link, fit, data, eta):
    """The derivative of each row's log-likelihood in eta: (rows, equations)."""
    if model == "mlogit":
        eta = np.c_[np.zeros(len(eta)), eta]
        return np.eye(3)[data.grade] - special.softmax(eta, axis=1)
    if model == "clogit":
        odds = pd.Series(np.exp(eta[:, 0]))
        return (data.case - odds / odds.groupby(data.set).transform("sum")).to_numpy()[:, None]

    def chance(eta):
        if model == "logit":
            return np.where(data.y, CURVES[link](eta), 1 - CURVES[link](eta))
        cuts = np.r_[-np.inf, fit.params.iloc[-2:], np.inf]
        return CURVES[link](cuts[data.grade + 1] - eta) - CURVES[link](cuts[data.grade] - eta)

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
