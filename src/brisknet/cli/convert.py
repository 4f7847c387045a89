"""`brisknet convert`."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from brisknet.cli.console import remark, say
from brisknet.cli.options import FORM, READING, Data, Group, with_options
from brisknet.files import user_path

Out = Annotated[
    Path,
    typer.Argument(
        metavar="OUT",
        help="A .csv, .csv.gz, .parquet, .npz or idx3-ubyte file; any other name is a new folder.",
    ),
]
First = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Keep only each split's first N rows.")
]
Split = Annotated[
    Literal["train", "test"] | None,
    typer.Option(help="The split to write. By default, the one that OUT's name speaks of."),
]
Layout = Annotated[
    Literal["png", "idx", "csv", "parquet"],
    typer.Option(help="What a folder holds: a folder of PNGs for each class, or files by split."),
]


@with_options(Group(None, [FORM]), READING)
def convert(
    data: Data,
    out: Out,
    options: dict[str, Any],
    first: First = None,
    split: Split = None,
    layout: Layout = "png",
) -> None:
    """Write a data set in another form, whole or its first rows."""
    from brisknet.data import open_dataset
    from brisknet.data.converting import convert_dataset
    from brisknet.data.tables import TableOptions

    form = options.pop("form", None)
    dataset = open_dataset(data, TableOptions(**options), form, remark)
    counts = convert_dataset(dataset, user_path(out), first, split, layout, remark)
    names = list(counts) if dataset.has_test else [""]
    told = (f"{count:,} {name}".strip() for name, count in zip(names, counts.values(), strict=True))
    say(f"Wrote {' and '.join(told)} rows to {out}.")
