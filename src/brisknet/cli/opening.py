"""What `evaluate` and `predict` both begin with."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from brisknet.cli.console import remark
from brisknet.cli.progress import TerminalWatcher
from brisknet.data import Dataset, open_dataset
from brisknet.data.tables import TableOptions
from brisknet.engine import on_compile
from brisknet.model import Model, load
from brisknet.outputs import check_outputs


@contextmanager
def model_and_data(
    model_file: Path, data: str, reading: dict[str, Any], output: Path | None
) -> Iterator[tuple[Model, Dataset]]:
    model = load(model_file)
    dataset = open_dataset(data, TableOptions(**reading), remark=remark)
    check_outputs([output], [model_file, *dataset.files])
    with on_compile(TerminalWatcher().compiling):
        yield model, dataset
