"""A formula's matrix without a fit."""

import pandas as pd

from lrstats.data.opening import open_reader
from lrstats.engine.threads import working
from lrstats.families.binomial import Binomial
from lrstats.formula.specification import specify
from lrstats.sample.outcome import ClassChoice
from lrstats.sample.preparing import prepare
from lrstats.sample.roles import Roles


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
