"""Every type of column and of table is read rightly or refused by name, in fit and in predict."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import lrstats
from lrstats import DataError

RNG = np.random.default_rng(0)
Y, K = RNG.integers(0, 2, 120), pd.Series(RNG.integers(0, 4, 120))
WORDS = K.map(dict(enumerate("abcd")))
DATES = pd.Timestamp("1970-01-01") + pd.to_timedelta(K, unit="D")


def arrow(values, kind):
    return pd.Series(pd.arrays.ArrowExtensionArray(pa.array(values.tolist()).cast(kind)))


NUMBER_TYPES = "int8 uint8 uint64 float16 float32 longdouble Int8 UInt64 Float32 object"
NUMBER_TYPES += " int16[pyarrow] uint8[pyarrow] double[pyarrow] Sparse[int] Sparse[float]"
NUMBERS = {name: K.astype(name) for name in NUMBER_TYPES.split()} | {
    "decimal": K.map(Decimal),
    "arrow decimal": arrow(K, pa.decimal128(22, 2)),
    "ints and floats": K.astype(object).mask(K == 1, 1.0),
    "dates": DATES,
    "seconds": DATES.astype("datetime64[s]"),
    "zoned": DATES.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"),
    "date objects": DATES.dt.date,
    "arrow dates": arrow(DATES.dt.date, pa.date32()),
    "arrow zoned": arrow(DATES, pa.timestamp("ms", "Europe/Paris")),
    "durations": DATES - DATES.min(),
    "duration objects": (DATES - DATES.min()).astype(object),
    "arrow durations": arrow(DATES - DATES.min(), pa.duration("s")),
}
LABEL_TYPES = ["object", "string[python]", "string[pyarrow]", "category"]
LABELS = {name: WORDS.astype(name) for name in LABEL_TYPES} | {
    "arrow text": arrow(WORDS, pa.large_string()),
    "arrow dictionary": pd.Series(
        pd.arrays.ArrowExtensionArray(pa.array(WORDS.astype("category")))
    ),
    "sparse text": WORDS.astype(pd.SparseDtype(object)),
    "number categories": K.astype("category"),
    "interval categories": pd.cut(K, 4),
    "date categories": DATES.astype("category"),
    "odd categories": K.astype("category").cat.rename_categories(["", 2.5, (1, 2), "None"]),
}
TRUTHS = {name: (K > 1).astype(name) for name in ("boolean", "bool[pyarrow]", "Sparse[bool]", "O")}
CASES = [
    pytest.param(values, plain, id=name)
    for columns, plain in ((NUMBERS, K), (LABELS, WORDS), (TRUTHS, K > 1))
    for name, values in columns.items()
]


@pytest.mark.parametrize(("values", "plain"), CASES)
def test_type_is_read(values, plain):
    expected = lrstats.logit("y ~ v", {"y": Y, "v": plain})
    fit = lrstats.logit("y ~ v", {"y": Y, "v": values})
    np.testing.assert_allclose(fit.params, expected.params)
    np.testing.assert_allclose(fit.predict({"v": values}), expected.predict())
    gappy = pd.DataFrame({"y": Y, "v": values.reindex(range(1, 120)).reindex(range(120))})
    assert lrstats.logit("y ~ v", gappy).n_dropped == 1
    np.testing.assert_allclose(fit.predict(gappy), [np.nan, *expected.predict()[1:]])
    assert fit.predict(gappy[:1]).isna().all()


@pytest.mark.parametrize(
    "values",
    [
        K.astype(complex),
        DATES.dt.to_period("D"),
        DATES.dt.time,
        pd.cut(K, 2).astype("interval"),
        K.map(lambda k: [k]),
        K.map(bytes),
        pd.Series([10 ** (400 + k) for k in K], dtype=object),
        K.astype(object).mask(K == 1, "?"),
        K.astype(object).mask(K == 1, datetime.date(2020, 1, 1)),
        arrow(K.map(lambda k: [k]), pa.list_(pa.int64())),
    ],
)
def test_type_is_refused_by_name(values):
    with pytest.raises(DataError, match="'v'"):
        lrstats.logit("y ~ v", {"y": Y, "v": values})
    with pytest.raises(DataError, match="'v'"):
        lrstats.logit("y ~ v", {"y": Y, "v": K}).predict({"v": values})


def test_parts_of_a_date_are_in_its_own_time_zone():
    when = (DATES + pd.Timedelta(hours=1)).dt.tz_localize("Asia/Tokyo")
    data = pd.DataFrame({"y": Y, "t": when, "day": K + 1})
    for term, plain in [("t.dt.day", "day"), ("I(t >= '1970-01-03')", "I(day >= 3)")]:
        found, expected = (lrstats.logit(f"y ~ {each}", data).params for each in (term, plain))
        np.testing.assert_allclose(found, expected)


def test_date_is_the_same_level_whatever_is_beside_it():
    data = pd.DataFrame({"y": Y, "t": DATES + pd.to_timedelta(K, unit="h")})
    fit = lrstats.logit("y ~ C(t)", data)
    np.testing.assert_allclose(fit.predict(data[K == 0]), fit.predict()[K == 0])


def test_long_codes_are_never_merged():
    codes = (K + 2**60).astype("Int64")
    assert len(lrstats.logit("y ~ C(v)", {"y": Y, "v": codes}).params) == 4
    with pytest.raises(DataError, match="Store it as text"):
        lrstats.logit("y ~ C(v)", {"y": Y, "v": codes.where(K.index > 0)})


@pytest.mark.parametrize("labels", [[0, 1], [True, False], [("a", 1), ("a", 2)], [0.5, np.nan]])
def test_labels_of_rows_and_columns(labels):
    index = pd.MultiIndex.from_arrays([WORDS, K])
    data = pd.DataFrame(np.column_stack([Y, K]), index, pd.Index(labels))
    fit = lrstats.logit(f"`{labels[0]}` ~ .", data)
    np.testing.assert_allclose(fit.params, lrstats.logit("y ~ k", {"y": Y, "k": K}).params)
    assert fit.predict().index.equals(index)
    assert fit.predict(data).index.equals(index)


@pytest.mark.parametrize("kind", ["dict", "arrow", "polars", "polars categories"])
def test_kinds_of_table(kind):
    plain = {"y": Y, "k": K, "w": WORDS, "b": Y[::-1] > 0, "t": DATES.dt.date[::-1]}
    columns = {name: [None, *values.tolist()[1:]] for name, values in plain.items()}
    data = pa.table(columns) if kind == "arrow" else columns
    if kind.startswith("polars"):
        polars = pytest.importorskip("polars")
        data = polars.DataFrame(columns)
        data = data.cast({"w": polars.Categorical}) if "categories" in kind else data
    frame = pd.DataFrame({name: values[1:] for name, values in columns.items()})
    for formula in ("y ~ w + b + t", "y ~ C(k)"):
        fit, expected = lrstats.logit(formula, data), lrstats.logit(formula, frame)
        pd.testing.assert_series_equal(fit.params, expected.params)
        np.testing.assert_allclose(fit.predict(data), [np.nan, *expected.predict()])


def test_dict_of_iterators_and_lists_with_na():
    fit = lrstats.logit("y ~ k", {"y": iter(Y), "k": [pd.NA, *K[1:]]})
    assert (fit.nobs, fit.n_dropped) == (119, 1)


@pytest.mark.parametrize(
    ("formula", "keywords"),
    [
        ("v ~ k", {}),
        ("v ~ k", {"event": 1}),
        ("cbind(y, v) ~ k", {}),
        ("y ~ v", {}),
        ("y ~ log(v + 1)", {}),
        ("y ~ I(v == 1)", {}),
        ("y ~ I(v %in% c(1, 2))", {}),
        ("y ~ k + offset(v)", {}),
        *(
            ("y ~ k", {keyword: "v"})
            for keyword in ("freq_weights", "sampling_weights", "trials", "offset", "subpop")
        ),
    ],
)
def test_stray_word_in_a_file_is_shown_whatever_the_columns_role(formula, keywords, tmp_path):
    path = tmp_path / "data.csv"
    pd.DataFrame({"y": Y, "k": K, "v": ["oops"] + [1] * 119}).to_csv(path, index=False)
    with pytest.raises(DataError, match="oops"):
        lrstats.logit(formula, path, **keywords)


@pytest.mark.parametrize("terms", ["v", "log(v + 1)", "offset(v)", "C(v)"])
def test_stray_word_in_a_file_is_shown_in_predict(terms, tmp_path):
    path = tmp_path / "new.csv"
    pd.DataFrame({"y": Y, "v": ["oops", *K[1:]]}).to_csv(path, index=False)
    with pytest.raises(DataError, match="oops"):
        lrstats.logit(f"y ~ {terms}", {"y": Y, "v": K}).predict(path)
