"""Simulated rows, and ways to cut them into partitions."""

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
from scipy.special import expit


def simulated(rows=600, seed=0):
    rng = np.random.default_rng(seed)
    x, z = rng.normal(size=(2, rows))
    g = rng.choice(["a", "b", "c"], rows)
    log_odds = 0.8 * x - 0.4 * z + 0.5 * (g == "b")
    y = rng.binomial(1, expit(log_odds))
    grade = np.digitize(log_odds + rng.logistic(size=rows), [-0.5, 0.8])
    return pd.DataFrame(
        {
            "y": y,
            "x": x,
            "z": np.where(rng.random(rows) < 0.03, np.nan, z),
            "g": g,
            "twice": 2 * x,
            "rare": ((y == 1) & (rng.random(rows) < 0.05)) * 1,
            "k": rng.integers(1, 4, rows),
            "grade": pd.Categorical.from_codes(grade, ["low", "mid", "high"], ordered=True),
            "n": rng.integers(1, 5, rows),
            "w": rng.uniform(0.5, 3, rows),
            "off": rng.normal(0, 0.2, rows),
            "site": rng.integers(0, 25, rows),
            "ward": rng.integers(0, 30, rows).astype(str),
            "stratum": rng.integers(0, 4, rows),
            "adult": rng.random(rows) < 0.8,
            "set": rng.permutation(rows) // 5,
        }
    )


def frame_of(pieces, meta=None):
    """A Dask frame with exactly these partitions."""
    meta = pieces[0].iloc[:0] if meta is None else meta
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_map(
            lambda k: pieces[k], range(len(pieces)), meta=meta, enforce_metadata=False
        )


def cut(data, *edges):
    return [data.iloc[a:b] for a, b in zip((0, *edges), (*edges, len(data)), strict=True)]


def awkward(data):
    """Sorted, so that partitions lack levels and outcomes; two are empty and one has one row."""
    return frame_of(cut(data.sort_values(["g", "y"]), 0, 1, 70, 70, 330))


def write_folder(pieces, folder, **options):
    folder.mkdir(exist_ok=True)
    for number, piece in enumerate(pieces):
        piece.to_parquet(folder / f"part-{number:03}.parquet", index=False, **options)
    return folder


def assert_same(found, expected):
    if isinstance(expected, pd.DataFrame):
        pd.testing.assert_frame_equal(
            found, expected, rtol=1e-8, atol=1e-10, check_index_type=False
        )
    else:
        pd.testing.assert_series_equal(
            found, expected, rtol=1e-8, atol=1e-10, check_index_type=False
        )


def assert_same_fit(found, expected):
    assert_same(found.params, expected.params)
    assert_same(found.bse, expected.bse)
    for name in ("nobs", "n_dropped", "df_design", "aliased", "separated", "classes"):
        assert getattr(found, name) == getattr(expected, name)
    np.testing.assert_allclose(
        [found.deviance, found.null_deviance], [expected.deviance, expected.null_deviance], 1e-10
    )
