"""Groups that an estimator asks for."""

import numpy as np
import pandas as pd

from lrstats.data import readers
from lrstats.data.sources import Frame
from lrstats.sample.grouping import Runs, regrouped


def test_another_fits_rows_are_brought_together(monkeypatch):
    monkeypatch.setattr(readers, "batch_bounds", lambda table, _: [0, 7, len(table)])
    data = pd.DataFrame({"g": list("abcd") * 5, "row": range(20)})
    tables = readers.MemoryReader(Frame(data)).tables(["g", "row"])
    pieces = regrouped(tables, "g").collect(lambda table: table)
    assert [Runs.of(t.columns["g"].codes).sizes.tolist() for t in pieces] == [[5, 5], [5, 5]]
    assert all(np.array_equal(t.columns["row"].values, t.index) for t in pieces)
