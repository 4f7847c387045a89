"""`brisknet export`."""

from pathlib import Path
from typing import Annotated

import typer

from brisknet.cli.console import say
from brisknet.cli.options import ModelFile

Out = Annotated[Path, typer.Argument(metavar="OUT.onnx", help="The file to write.")]
_MOST_SHOWN = 40


def export(model_file: ModelFile, out: Out) -> None:
    """Write a model as ONNX, which takes raw pixels or raw columns."""
    from brisknet.model import onnx

    inputs, outputs = onnx.export(model_file, out)
    say(f"Wrote {out}.")
    for heading, ports in ("It takes:", inputs), ("It gives:", outputs):
        say(heading)
        shown = ports[:_MOST_SHOWN]
        rows = [(port.name, f"{port.type}[{', '.join(map(str, port.shape))}]") for port in shown]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for row, port in zip(rows, shown, strict=True):
            say("  ".join(["", *map(str.ljust, row, widths), port.meaning]))
        if len(ports) > len(shown):
            say(f"  and {len(ports) - len(shown):,} more")
