"""Ways to cut rows into partitions, and to compare the answers."""

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd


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
