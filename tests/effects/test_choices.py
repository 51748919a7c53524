import io

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import lrstats
from lrstats import cli


@pytest.mark.filterwarnings("ignore:.*matched sets")
def test_each_rows_chance_within_its_set(tmp_path, capsysbinary, study):
    fit = lrstats.clogit("y ~ strata(set) + x + g", study)
    assert fit.formula == "y ~ strata(set) + x + g"
    assert_allclose(fit.params, lrstats.clogit("y ~ x + g", study, "set").params)
    new = study.sample(frac=1, random_state=1).reset_index(drop=True)
    new.loc[0, "x"] = np.nan
    odds = np.exp(fit.predict(new, scale="log_odds"))
    want = odds / odds.groupby(new.set).transform(lambda each: each.sum(skipna=False))
    assert want.isna().sum() == 6
    assert_allclose(fit.predict(new, scale="choice"), want)
    assert_allclose(fit.predict(dd.from_pandas(new, npartitions=3), scale="choice").compute(), want)
    fit.save(model := tmp_path / "model.json")
    new.to_csv(path := tmp_path / "new.csv", index=False)
    assert cli.main(["predict", str(model), str(path), "--scale", "choice", "--keep", "set"]) == 0
    assert_allclose(pd.read_csv(io.BytesIO(capsysbinary.readouterr().out))["choice"], want)


@pytest.mark.filterwarnings("ignore:.*matched sets")
def test_a_rows_copies_are_among_its_rivals(study):
    study = study.assign(copies=study.index % 4 + 1)
    fit = lrstats.clogit("y ~ x + strata(set)", study, freq_weights="copies")
    chances = fit.update("y ~ z + strata(set)").predict(scale="choice")
    assert_allclose((chances * study.copies).dropna().groupby(study.set).sum(), 1)
