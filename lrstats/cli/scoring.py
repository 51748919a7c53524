"""`lrstats predict`, which holds one chunk of the data at a time."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import nullcontext
from typing import Any

from lrstats import storage
from lrstats.atomic import replacing
from lrstats.calling import READING_KEYWORDS, file_options
from lrstats.cli.fitting import check_not_input
from lrstats.data.opening import open_reader
from lrstats.engine.progress import track
from lrstats.errors import DataError
from lrstats.inference.prediction import Prediction, warn_of_undetermined


def run_predict(arguments: Namespace) -> int:
    import pyarrow
    import pyarrow.csv

    check_not_input(arguments.output, arguments.data, arguments.model)
    model, keep = storage.load(arguments.model), list(dict.fromkeys(arguments.keep))
    scale = arguments.scale or ("probability" if model.has("probabilities") else "log_odds")
    prediction = Prediction.of(model, scale, arguments.interval, 0.05, arguments.unseen)
    inputs, names = model.design.inputs, list(_column_names(prediction))
    if clashes := [name for name in keep if name in names]:
        raise DataError(f"The kept column {clashes[0]!r} has the name of a result. Rename it.")
    reading = file_options({name: getattr(arguments, name) for name in READING_KEYWORDS})
    chunks = open_reader(arguments.data, [*inputs, *keep], reading).chunks(inputs, keep)
    undetermined = 0
    with (
        replacing(arguments.output) if arguments.output else nullcontext(sys.stdout.buffer) as file
    ):
        for number, (table, kept) in enumerate(track(chunks, "chunks")):
            values, count = prediction.of_table(table)
            undetermined += count
            # A missing value is an empty cell, unless that would leave an empty line.
            scores = [pyarrow.array(each, from_pandas=len(keep + names) > 1) for each in values]
            rows, text = (
                pyarrow.table([*kept.columns, *scores], keep + names),
                pyarrow.BufferOutputStream(),
            )
            pyarrow.csv.write_csv(rows, text, pyarrow.csv.WriteOptions(include_header=not number))
            file.write(text.getvalue())
    warn_of_undetermined(undetermined)
    return 0


def _column_names(prediction: Prediction) -> Iterator[Any]:
    endings = [""] if prediction.has_one else [f"_{name}" for name in prediction.names]
    for ending in endings:
        yield prediction.scale + ending
        if prediction.covariance is not None:
            yield from (f"lower{ending}", f"upper{ending}")
