"""Reading a file into plain Python values, for tests to compare."""

import pytest

from lrstats.data.columns import Labels
from lrstats.data.files import FileOptions, open_file
from lrstats.errors import DataError


def saved(folder, content, name="data.csv"):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def plain(column):
    if isinstance(column, Labels):
        return column.spread(column.levels, None, object).tolist()
    return [None if value != value else value for value in column.values.tolist()]


def columns(path, names, **options):
    names = names.split() if isinstance(names, str) else names
    return open_file(path, names, FileOptions(**options)).read(names).columns


def values(path, names, **options):
    return {name: plain(column) for name, column in columns(path, names, **options).items()}


def streamed(path, names, **options):
    chunks = list(open_file(path, names, FileOptions(**options)).chunks(names, []))
    return {name: [v for table, _ in chunks for v in plain(table.columns[name])] for name in names}


def refusal(path, names="y x", **options):
    with pytest.raises(DataError) as caught:
        columns(path, names, **options)
    return str(caught.value)
