"""`brisknet inspect`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from brisknet.cli.options import FORM, READING, Group, Json, with_options
from brisknet.files import user_path

Subject = Annotated[
    str, typer.Argument(metavar="DATA|MODEL", help="A model file, or data as train takes it.")
]
Target = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="A table's column whose classes to count.")
]
Show = Annotated[
    int | None,
    typer.Option(
        min=0, max=1000, metavar="N", help="Pictures to draw: by default 3, or 40 in a PNG."
    ),
]
Row = Annotated[int, typer.Option(min=1, metavar="N", help="The first picture to draw.")]
Png = Annotated[
    Path | None,
    typer.Option(metavar="FILE.png", help="Draw the pictures, or a model's weights, in this file."),
]


@with_options(Group(None, [FORM]), READING)
def inspect(
    subject: Subject,
    options: dict[str, Any],
    target: Target = None,
    show: Show = None,
    row: Row = 1,
    png: Png = None,
    json: Json = False,
) -> None:
    """Describe a data set or a model, and draw its pictures or its weights."""
    from brisknet.cli.inspecting import Inspection
    from brisknet.data import is_model_file

    inspection, path = Inspection(show, png, json), user_path(subject)
    if is_model_file(path) or path.suffix == ".safetensors":
        inspection.model(path)
    else:
        inspection.data(subject, options, target, row - 1)
