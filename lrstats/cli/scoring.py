"""`lrstats predict`, which holds one chunk of the data at a time."""

import csv
import io
import os
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import nullcontext

import pyarrow as pa
import pyarrow.csv

from lrstats import storage
from lrstats.atomic import replacing
from lrstats.cli.outputs import check_outputs
from lrstats.data.files import FileOptions
from lrstats.data.files.datafile import BINARY_ENDINGS
from lrstats.data.opening import open_reader
from lrstats.diagnostics.entries import NewRows
from lrstats.effects.choices import ChoicePrediction
from lrstats.effects.group_prediction import prediction_of
from lrstats.effects.prediction import Prediction
from lrstats.effects.predictor import warn_of_doubts
from lrstats.engine.progress import track
from lrstats.engine.threads import working
from lrstats.errors import DataError, LrstatsError
from lrstats.model import Model
from lrstats.output.report import Contents, report
from lrstats.planning import filled


def run_predict(arguments: Namespace) -> int:
    outputs = {"--output": arguments.output, "--report": arguments.report}
    check_outputs(outputs, [arguments.data, arguments.model])
    if (ending := os.path.splitext(arguments.output or "")[1].lower()) in BINARY_ENDINGS:
        raise LrstatsError(
            f"--output writes plain CSV, which would not open as {ending}. End its name with .csv."
        )
    model = storage.load(arguments.model)
    if arguments.report is not None:
        _write_validation(model, arguments)
    would_mix = arguments.output is None and sys.stdout.isatty()  # a bar among the rows
    with working(None if would_mix else "predict"):
        target = replacing(arguments.output) if arguments.output else nullcontext(sys.stdout.buffer)
        with target as file:
            for block in _csv_blocks(model, arguments):
                file.write(block)
    return 0


def _write_validation(model: Model, arguments: Namespace) -> None:
    data = arguments.data
    is_pipe = os.path.exists(data) and not (os.path.isfile(data) or os.path.isdir(data))
    if data == "-" or is_pipe:
        raise LrstatsError("--report reads the rows several times. Save them, and name the file.")
    new = NewRows(data, filled(FileOptions, vars(arguments)), arguments.unseen == "missing")
    with working("report"):
        report([model], arguments.report, Contents(), new)


def _csv_blocks(model: Model, arguments: Namespace) -> Iterator[bytes]:
    keep = list(dict.fromkeys(arguments.keep))
    scale = arguments.scale or ("probability" if model.has("probabilities") else "log_odds")
    asked = (model, scale, arguments.interval, arguments.alpha, arguments.unseen)
    prediction = (
        ChoicePrediction.of(*asked)
        if scale == "choice"
        else prediction_of(*asked, arguments.random)
    )
    results = list(_result_names(prediction))
    if clashes := [name for name in keep if name in results]:
        raise DataError(f"--keep {clashes[0]} has the name of a result. Rename that column.")
    reading = filled(FileOptions, vars(arguments))
    if isinstance(prediction, ChoicePrediction):
        choices, reader = prediction.opened(model, arguments.data, reading)
        tables = (table for table, _ in reader.chunks(choices.inputs, []))
        prediction = choices.among(lambda function: map(function, tables))
    else:
        reader = open_reader(
            arguments.data, prediction.inputs or keep, reading, prediction.identifiers
        )
        prediction = prediction.for_new_rows(model)
    chunks, names = reader.chunks(prediction.inputs, keep), keep + results
    doubts: list[tuple[str, int]] = []
    # The header waits for the first rows, so that an error in those leaves no output.
    header = _header(names)
    for table, kept in track(chunks, "chunks"):
        values, found = prediction.of_table(table)
        doubts += found
        # A missing value is an empty cell, unless that would leave an empty line.
        scores = [pa.array(each, from_pandas=len(names) > 1) for each in values]
        texts = [_as_text(kept[name], name) for name in keep]
        yield header + _rows(pa.table([*texts, *scores], names))
        header = b""
    yield header
    warn_of_doubts(doubts)


def _result_names(prediction: Prediction) -> Iterator[str]:
    endings = [""] if prediction.has_one else [f"_{name}" for name in prediction.names]
    for ending in endings:
        yield prediction.scale + ending
        if prediction.uncertainty is not None:
            yield from (f"lower{ending}", f"upper{ending}")


def _header(names: Sequence[str]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerow(names)
    return text.getvalue().encode()


def _as_text(cells: pa.ChunkedArray, name: str) -> pa.ChunkedArray:
    try:
        return cells.cast(pa.string())
    except pa.ArrowException:
        raise DataError(
            f"--keep {name} has the type {cells.type}, which CSV cannot hold. Leave it out."
        ) from None


def _rows(table: pa.Table) -> bytes:
    """Arrow quotes all text or none, and refuses the second where a cell needs quotes."""

    def written(quoting: str) -> bytes:
        sink = io.BytesIO()
        options = pyarrow.csv.WriteOptions(include_header=False, quoting_style=quoting)
        pyarrow.csv.write_csv(table, sink, options)
        return sink.getvalue()

    try:
        return written("none")
    except pa.ArrowInvalid:
        return written("needed")
