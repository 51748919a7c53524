"""Simulated data, and a formula's matrix without a fit."""

import numpy as np
import pandas as pd

from lrstats.data.opening import open_reader
from lrstats.engine.threads import working
from lrstats.families.binomial import Binomial
from lrstats.formula.specification import specify
from lrstats.sample.outcome import ClassChoice
from lrstats.sample.preparing import prepare
from lrstats.sample.roles import Roles


def simulated(rows=200, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "y": rng.integers(0, 2, rows),
            "x": rng.normal(size=rows),
            "z": rng.uniform(1, 5, rows),
            "k": rng.integers(1, 5, rows),
            "f": rng.choice(["a", "b", "c"], rows),
            "g": rng.choice(["u", "v"], rows),
            "h": pd.Categorical(rng.choice(list("pqrs"), rows), list("rspq")),
            "b": rng.random(rows) < 0.5,
        }
    )


def sample_of(formula, data, scope=None, **keywords):
    with working("test"):
        roles, reader = Roles(**keywords), open_reader(data, ())
        spec = specify(formula, reader.names, scope or {}, roles.columns)
        return prepare(spec, roles, reader, Binomial(), ClassChoice())


def matrix_of(terms, data, scope=None, **keywords):
    sample = sample_of(f"y ~ {terms}", data, scope, **keywords)
    with working("test"):
        values, index = sample.by_row(lambda batch: batch.x.toarray())
    return pd.DataFrame(values.T, index, list(sample.batcher.design.names))
