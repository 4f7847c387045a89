"""A data set's splits, from a file, a folder, a name or what is already in memory."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from brisknet.data import tables
from brisknet.data.idx import read_idx_pictures
from brisknet.data.locating import Part, Parts, locate
from brisknet.data.named import NAMES, named_folder
from brisknet.data.npz import read_npy, read_npz
from brisknet.data.pictures import Pictures, looks_like_pictures, typed_labels
from brisknet.data.tables import TableOptions
from brisknet.errors import InputError
from brisknet.files import user_path

if TYPE_CHECKING:
    from brisknet.data.tables import Table

Split: TypeAlias = "Pictures | Table"
Form = Literal["pictures", "table"]
ANSWER_COLUMN = "target"
_PEEK_ROWS = 500


@dataclass(frozen=True)
class Dataset:
    """A data set on disk. Each split is read when it is first asked for.

    form: what to make of rows of numbers, which is otherwise guessed. Files that can only be
        pictures are always read as pictures.
    """

    name: str
    parts: Parts
    options: TableOptions
    form: Form | None = None

    @cached_property
    def train(self) -> Split:
        return self._read(self.train_part)

    @cached_property
    def test(self) -> "Split | None":
        return self._read(self.parts["test"]) if self.has_test else None

    @property
    def train_part(self) -> Part:
        return self.parts.get("train") or self.parts["test"]

    @property
    def has_test(self) -> bool:
        return len(self.parts) > 1

    @property
    def scored(self) -> Split:
        """The split to evaluate or predict: the test split if there is one."""
        return self.train if self.test is None else self.test

    @property
    def scored_name(self) -> str:
        return "test" if "test" in self.parts else self.name

    @property
    def files(self) -> list[Path]:
        """Every file that the data is read from."""
        paths = (path for part in self.parts.values() for path in part.paths)
        return [
            file for path in paths for file in (tables.shards(path) if path.is_dir() else [path])
        ]

    def scored_batches(self) -> Iterable[Split]:
        """The split to evaluate or predict, in one piece or, if it is a large table, in many."""
        part = self.parts.get("test") or self.parts["train"]
        if self.streams(part):
            return tables.read_batches(part.location, self.options)
        return [self.scored]

    def head(self, split: str, count: int | None) -> Split:
        """A split's first rows, or with None, all of it. A huge table is not read for a few."""
        part = self.parts[split]
        if count and self.streams(part):
            batches, rows = [], 0
            for batch in tables.read_batches(part.location, self.options):
                batches.append(batch)
                if (rows := rows + len(batch)) >= count:
                    break
            return tables.join_tables(batches).take(slice(count))
        return self._read(part).take(slice(count))

    def streams(self, part: Part) -> bool:
        """Whether a part is a table too large to read whole."""
        if part.form != "table" or not tables.is_large(part.location, self.options):
            return False
        start = tables.read_table(part.location, self.options, rows=_PEEK_ROWS)
        return not isinstance(_in_form(start, self.form), Pictures)

    def _read(self, part: Part) -> Split:
        first = part.paths[0]
        match part.form:
            case "idx":
                return read_idx_pictures(first, part.paths[1] if part.paths[1:] else None)
            case "npz":
                return as_split(*read_npz(first, part.keys), self.options, self.form, first.name)
            case "npy":
                return as_split(read_npy(first), None, self.options, self.form, first.name)
            case "pictures":
                return _read_picture_files(part)
        return _in_form(tables.read_table(part.location, self.options), self.form)


def is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def has_columns(data: object) -> bool:
    """Whether data is a table, a DataFrame, a dict or a list of dicts, and not a bare array."""
    first = data[0] if isinstance(data, list) and data else data
    return isinstance(first, Mapping) or hasattr(data, "columns")


def open_dataset(
    source: str | os.PathLike[str],
    options: TableOptions | None = None,
    form: Form | None = None,
    remark: Callable[[str], None] = lambda _: None,
) -> Dataset:
    """Find the splits of a file, a folder or a named data set. `remark` hears of downloads."""
    path, options = user_path(source), options or TableOptions()
    if str(source).lower() in NAMES and not path.exists():
        name = str(source).lower()
        return Dataset(name, locate(named_folder(name, remark)), options, form)
    if not str(source) or not os.path.exists(path):  # noqa: PTH110  Path's raises at a long name.
        raise InputError(f"There is no file or folder {str(source)!r:.260}. {_suggestion(path)}")
    name = path.resolve().name
    if path.is_file():
        name = re.sub(r"(?i)([-_.]images)?[-.]idx\d.*|(\.[^.]*)?(\.gz)?$", "", path.name, count=1)
    return Dataset(name or "model", locate(path), options, form)


def as_split(
    inputs: Any,
    answers: Any = None,
    options: TableOptions | None = None,
    form: Form | None = None,
    name: str = "the data",
) -> Split:
    """Pictures or a table from an array, a DataFrame or the like, and perhaps its answers."""
    if isinstance(inputs, list | tuple) and inputs and np.ndim(inputs[0]) > 1:
        if len({np.shape(picture) for picture in inputs}) > 1:
            raise InputError(f"The pictures in {name} differ in size.")
        inputs = np.array(inputs)
    if isinstance(inputs, np.ndarray) and _holds_pictures(inputs, form):
        inputs = Pictures.from_array(inputs, None, name)
    split = inputs
    if not isinstance(inputs, Pictures):
        split = _in_form(tables.as_table(inputs, options, name), form)
    if answers is None:
        return split
    if not hasattr(answers, "__len__") or isinstance(answers, str):
        raise InputError(f"Expected an answer for each row, found {answers!r}. Is it the target=?")
    if len(answers) != len(split):
        raise InputError(f"There are {len(split):,} rows in {name}, but {len(answers):,} answers.")
    if isinstance(split, Pictures):
        return replace(split, labels=typed_labels(np.asarray(answers)))
    return _with_answers(split, answers)


def _holds_pictures(array: np.ndarray, form: Form | None) -> bool:
    if array.ndim != 2:
        return array.ndim > 2
    return form == "pictures" if form else looks_like_pictures(array)


def _in_form(table: "Table", form: Form | None) -> Split:
    if form == "table":
        return table
    from brisknet.data.picture_tables import as_pictures, recognise

    pictures = as_pictures(table) if form else recognise(table)
    return table if pictures is None else pictures


def _with_answers(table: "Table", answers: Any) -> "Table":
    """The table with its answers as further columns, which become its targets."""
    given = tables.as_table(answers, name="the answers")
    names = list(table.options.targets) or given.columns
    if not (table.options.targets or given.has_header) or len(names) != len(given.columns):
        count = len(given.columns)
        names = [f"{ANSWER_COLUMN}_{i + 1}" for i in range(count)] if count > 1 else [ANSWER_COLUMN]
    frame = table.frame.with_columns(
        cells.alias(name) for name, cells in zip(names, given.frame.iter_columns(), strict=True)
    )
    return replace(table, frame=frame, options=replace(table.options, targets=tuple(names)))


def _read_picture_files(part: Part) -> Pictures:
    from brisknet.data.picture_files import read_picture_files

    paths = (path.relative_to(part.root).as_posix() for path in part.paths)
    names = [os.fsencode(path).decode(errors="backslashreplace") for path in paths]
    labels = None
    if "/" in names[0]:
        labels = typed_labels(np.array([name.partition("/")[0] for name in names], object))
    source = str(part.root if part.paths[1:] else part.paths[0])
    pictures = read_picture_files(part.paths, list(map(str, part.paths)), labels, source)
    return replace(pictures, identifiers={"file": np.array(names, object)})


def _suggestion(path: Path) -> str:
    nearby = [entry.name for entry in path.parent.iterdir()] if path.parent.is_dir() else []
    if close := get_close_matches(path.name, [*nearby, *NAMES], n=1, cutoff=0.8):
        return f"Did you mean {close[0]}?"
    return f"The data sets with names are {', '.join(NAMES)}."
