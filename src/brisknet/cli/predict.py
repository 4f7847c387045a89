"""`brisknet predict`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from brisknet.cli.console import remark
from brisknet.cli.options import READING, Data, ModelFile, with_options
from brisknet.errors import InputError

_OTHER_FORMS = (".xlsx", ".xls", ".ods", ".parquet", ".json", ".tsv", ".gz", ".zip", ".npy")
Out = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Write the CSV here, not to standard output.")
]
Probabilities = Annotated[
    bool, typer.Option("--probabilities", help="Add a p_LABEL column for each class.")
]


@with_options(READING)
def predict(
    model_file: ModelFile,
    data: Data,
    options: dict[str, Any],
    out: Out = None,
    probabilities: Probabilities = False,
) -> None:
    """Write CSV with a prediction for each row, in order."""
    from brisknet.cli.opening import model_and_data
    from brisknet.data.tables import write_csv
    from brisknet.files import replacing
    from brisknet.model.predictions import prediction_frames

    if out and out.suffix.lower() in _OTHER_FORMS:
        raise InputError(f"Predictions are written as CSV, not {out.suffix}. Name a .csv file.")
    with model_and_data(model_file, data, options, out) as (model, dataset):
        frames = prediction_frames(model, dataset, probabilities, remark)
        if out is None:
            write_csv(frames, sys.stdout.buffer)
            return
        with replacing(out) as draft, draft.open("wb") as file:
            write_csv(frames, file)
    remark(f"Wrote {out}.")
