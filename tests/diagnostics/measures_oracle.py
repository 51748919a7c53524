"""The area, Brier score and calibration slope, from their definitions."""

import numpy as np
import statsmodels.api as sm
from scipy.special import logit


def measures(risk, y, w):
    events, others = y == 1, y == 0
    wins = (np.sign(risk[events, None] - risk[others]) + 1) / 2
    line = sm.GLM(y, sm.add_constant(logit(risk)), sm.families.Binomial(), var_weights=w).fit()
    auc = np.average(wins, weights=np.outer(w[events], w[others]))
    return np.array([auc, np.average((risk - y) ** 2, weights=w), line.params[1]])
