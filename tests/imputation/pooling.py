"""One model, fitted to every copy."""

import lrstats


def pooled(formula, copies, fit=lrstats.logit, **keywords):
    return lrstats.pool(fit(formula, copy, **keywords) for copy in copies)
