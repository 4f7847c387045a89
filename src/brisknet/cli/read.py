"""`brisknet read`."""

import itertools
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from brisknet.cli.console import remark, say, say_json
from brisknet.cli.options import Json
from brisknet.errors import InputError, MissingExtraError
from brisknet.files import replacing, user_path

if TYPE_CHECKING:
    from brisknet.digits import Reading

Pictures = Annotated[
    list[Path],
    typer.Argument(
        metavar="PICTURE...", readable=False, help="Photos, scans or drawings, or folders of them."
    ),
]
Single = Annotated[bool, typer.Option("--single", help="Each picture holds exactly one digit.")]
OwnModel = Annotated[
    Path | None,
    typer.Option("--model", metavar="MODEL", help="Read with a model that you trained on MNIST."),
]
Show = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE.png|FOLDER",
        help="Draw the boxes on each picture, with the cells that the network saw.",
    ),
]


def read(
    pictures: Pictures,
    single: Single = False,
    model_file: OwnModel = None,
    show: Show = None,
    as_json: Json = False,
) -> None:
    """Read the handwritten digits in pictures."""
    from brisknet.cli.progress import TerminalWatcher
    from brisknet.digits import read_digits
    from brisknet.digits.models import namer_from
    from brisknet.engine import on_compile
    from brisknet.model import load

    pictures = [user_path(path) for path in pictures]
    files = [file for path in pictures for file in _files(path)]
    if model := model_file and load(model_file):
        namer_from(model)  # One refusal, not one for each picture.
    if show:
        show = user_path(show)
        _prepare(show, files, model_file)
    results: list[dict[str, Any]] = []
    with on_compile(TerminalWatcher().compiling):
        for file in files:
            try:
                if file.is_dir():
                    raise InputError(f"The folder {file} holds no pictures.")
                reading = read_digits(file, single=single, model=model)
            except (InputError, MissingExtraError) as error:
                remark(f"Error: {error}" if str(file) in str(error) else f"Error: {file}: {error}")
                results.append({"file": str(file), "lines": [], "digits": [], "error": str(error)})
                continue
            results.append({"file": str(file), **reading.to_json()})
            if not as_json:
                _print(reading, file, is_batch=files != pictures[:1])
            if show:
                _draw(reading, file, show)
    if as_json:
        say_json({"pictures": results})
    if any("error" in result for result in results):
        raise typer.Exit(1)


def _files(path: Path) -> list[Path]:
    from brisknet.data.locating import pictures_in

    # A folder with no pictures is reported in its turn, like any file that cannot be read.
    return (pictures_in(path) if path.is_dir() else []) or [path]


def _prepare(show: Path, files: list[Path], model_file: Path | None) -> None:
    from brisknet.outputs import check_outputs

    if show.is_dir() or not show.suffix:
        show.mkdir(parents=True, exist_ok=True)
    elif show.suffix.lower() not in (".png", ".jpg", ".jpeg") or len(files) > 1:
        raise InputError(
            "--show takes a .png or .jpg file for one picture, and a folder for several."
        )
    else:
        check_outputs([show], [*files, model_file] if model_file else files)


def _print(reading: "Reading", file: Path, is_batch: bool) -> None:
    if not reading.lines:
        remark(f"{file}: no digit.")
    for line in reading.lines:
        say(f"{file}: {line}" if is_batch else line)


def _draw(reading: "Reading", file: Path, show: Path) -> None:
    from brisknet.digits import annotated

    if show.is_dir():  # The user named no file there, so none is replaced.
        endings = (f"-{number}" if number > 1 else "" for number in itertools.count(1))
        paths = (show / f"{file.stem}-read{ending}.png" for ending in endings)
        show = next(path for path in paths if not path.exists())
    with replacing(show) as draft:
        annotated(file, reading).save(draft)
    remark(f"Wrote {show}.")
