"""Which files hold a data set's training and test rows, and in what form. Nothing is read yet."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from brisknet.data.idx import idx_rank, partner_name
from brisknet.data.npz import NPY_MAGIC, Keys, is_npz, npz_splits
from brisknet.errors import InputError

_PICTURE_NAME = re.compile(r"(?i)\.(png|jpe?g|jfif|bmp|gif|tiff?|webp|p[gp]m|hei[cf]|avif)$")
_PICTURE_MAGIC = re.compile(
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP|BM....\0{4}|P[56]\s+[#\d]+\s"
    rb"|....ftyp(hei|mif|avif)",
    re.DOTALL,
)
_TABLE_NAME = re.compile(r"(?i)\.(csv|tsv|txt|data|parquet|pq|xlsx|npz)(\.gz)?$")
_SPLIT_WORDS = {
    "train": re.compile(r"(?i)(?<![a-z])train(ing)?(set|data)?(?![a-z])|训练"),
    "test": re.compile(r"(?i)(?<![a-z])(test(ing)?(set|data)?|t10k)(?![a-z])|测试"),
}
_VALIDATION = re.compile(r"(?i)val(id(ation)?)?|验证集?")
_IDX_NAME = re.compile(r"(?i)idx\d")
# Kaggle wraps each IDX file in a folder of the same name, and torchvision all four in "raw".
_IDX_WRAPPER = re.compile(r"idx|^raw$")
_MAX_DEPTH = 3


@dataclass(frozen=True)
class Part:
    """The files of one split.

    idx: the pictures, then the labels if there are any. pictures: a file each, under `root`.
    table: a file, a folder of shards, or the shards of one split.
    """

    form: Literal["idx", "npz", "npy", "pictures", "table"]
    paths: tuple[Path, ...]
    keys: Keys = ("", None)
    root: Path = Path()

    @property
    def location(self) -> Path | tuple[Path, ...]:
        return self.paths if self.paths[1:] else self.paths[0]


Parts = dict[str, Part]  # by split: "train", "test" or both


def locate(path: Path, depth: int = 0) -> Parts:
    return _in_folder(path, depth) if path.is_dir() else _in_file(path)


def is_model_file(path: str | Path) -> bool:
    """Whether a file starts as safetensors does: the length of a JSON header, then its brace."""
    return Path(path).is_file() and _start(Path(path))[4:10] == b'\0\0\0\0{"'


def split_named(path: Path) -> str | None:
    """The split that a name such as t10k-images or mnist_train.csv speaks of."""
    splits = [split for split, word in _SPLIT_WORDS.items() if word.search(path.name)]
    return splits[0] if len(splits) == 1 else None


def _in_file(path: Path) -> Parts:
    if not path.is_file():
        raise InputError(f"{path} is not an ordinary file. Save the data to one first.")
    start = _start(path)
    if is_model_file(path):
        raise InputError(f"{path} is a model, but data was expected here.")
    if start.startswith(b"PK\x03\x04") and is_npz(path):
        return {split: Part("npz", (path,), keys) for split, keys in npz_splits(path).items()}
    if start.startswith(NPY_MAGIC):
        return {"train": Part("npy", (path,))}
    if _PICTURE_MAGIC.match(start):
        return {"train": Part("pictures", (path,), root=path.parent)}
    if rank := idx_rank(path):
        if rank == 1:
            raise InputError(f"{path} holds only labels. Name the pictures' file, or its folder.")
        return {"train": _idx_part(path, _visible(path.parent))}
    if _IDX_NAME.search(path.name) and not _TABLE_NAME.search(path.name):
        raise InputError(f"{path} is named like an IDX file, but does not start as one does.")
    return {"train": Part("table", (path,))}


def _in_folder(folder: Path, depth: int) -> Parts:
    entries = _visible(folder)
    folders = [entry for entry in entries if entry.is_dir()]
    files = [entry for entry in entries if entry.is_file()]
    tables = [file for file in files if _TABLE_NAME.search(file.name)]
    pictures = [file for file in files if _PICTURE_NAME.search(file.name)]
    wrappers = [inner for inner in folders if _IDX_WRAPPER.search(inner.name)]
    wrapped = [file for inner in wrappers for file in _visible(inner)]
    if ranks := _idx_ranks({*files, *wrapped} - {*tables, *pictures}):
        return _idx_parts(folder, ranks)
    splits = _split_folders(folders) if depth < _MAX_DEPTH else {}
    # Beside a folder of data, a .txt file is a licence, a note or a list of the files.
    sure_tables = [file for file in tables if file.suffix.lower() != ".txt"]
    if parts := _named_tables(folder, sure_tables if splits else tables):
        return parts
    if splits:
        return {split: _only(locate(inner, depth + 1)) for split, inner in splits.items()}
    is_wrapper = len(folders) == 1 and not sure_tables and depth < _MAX_DEPTH
    if is_wrapper and (parts := _unwrapped(folders[0], len(tables) + len(pictures), depth)):
        return parts
    in_classes = [file for inner in folders for file in _pictures_under(inner)]
    if len(pictures := max(in_classes, pictures, key=len)) > len(tables):
        return {"train": Part("pictures", tuple(pictures), root=folder)}
    if len(tables) == 1 and not folders:
        return _in_file(tables[0])
    if not (files or folders):
        raise InputError(f"The folder {folder} is empty.")
    return {"train": Part("table", (folder,))}


def _split_folders(folders: list[Path]) -> dict[str, Path]:
    """The folders of the splits. With no test split, one for validation is scored in its place."""
    named = {split_named(inner): inner for inner in folders}
    validation = [inner for inner in folders if _VALIDATION.fullmatch(inner.name)]
    others = [inner for inner in folders if not split_named(inner) and inner not in validation]
    if "train" not in named:
        return {}
    if pictures_in(named["train"]) and any(map(pictures_in, others)):
        return {}  # It is a class, beside "bus" and "tram".
    test = named.get("test") or next(iter(validation), None)
    return {"train": named["train"]} | ({"test": test} if test else {})


def _unwrapped(only: Path, loose: int, depth: int) -> Parts:
    """What a folder's only subfolder holds, unless that is one class, or less than lies beside it.

    loose: how many files beside it could be data.
    """
    if loose and not _visible(only):
        return {}
    parts = locate(only, depth + 1)
    part = _only(parts)
    if part.form == "pictures":
        is_class = part.root == only and part.paths[0].parent == only
        return {} if is_class or len(part.paths) < loose else parts
    return parts if not loose or len(parts) > 1 or part.form != "table" else {}


def _idx_parts(folder: Path, ranks: dict[Path, int]) -> Parts:
    labels = [file for file in ranks if ranks[file] == 1]
    found: dict[str, dict[str, Path]] = defaultdict(dict)
    for file in ranks:
        if ranks[file] > 1 and "label" not in file.name.lower():
            found[split_named(file) or "train"].setdefault(_plain_name(file.name), file)
    if not found:
        raise InputError(f"{folder} holds IDX labels, but no IDX file of pictures.")
    parts = {}
    for split, files in found.items():
        _refuse_several(folder, split, list(files.values()))
        parts[split] = _idx_part(next(iter(files.values())), [*labels, *_visible(folder)])
    if len(parts) == len(labels) == 1 and not split_named(labels[0]):
        return {split: Part("idx", (part.paths[0], labels[0])) for split, part in parts.items()}
    for file in labels:
        if (split := split_named(file) or "train") not in parts:
            raise InputError(f"{folder} has {file.name}, but no readable IDX file of its pictures.")
    return parts


def _idx_part(images: Path, files: list[Path]) -> Part:
    wanted = {_plain_name(partner_name(images.name))} - {_plain_name(images.name)}
    labels = [file for file in files if _plain_name(file.name) in wanted and file.is_file()]
    return Part("idx", (images, *labels[:1]))


def _idx_ranks(files: Iterable[Path]) -> dict[Path, int]:
    """The IDX files among some, with an unzipped copy before the zipped one."""
    ranks = {}
    for file in filter(Path.is_file, sorted(files)):
        try:
            if rank := idx_rank(file):
                ranks[file] = rank
        except (InputError, OSError):
            if _IDX_NAME.search(file.name):  # Any other that cannot be read is a stray.
                raise
    return ranks


def _named_tables(folder: Path, tables: list[Path]) -> Parts:
    """Splits such as train.csv and test.csv, or train-00000.parquet and its fellow shards."""
    found = {split: [t for t in tables if split_named(t) == split] for split in _SPLIT_WORDS}
    if not found["train"]:
        return {}
    parts = {}
    for split, files in found.items():
        kinds = {re.sub(r"[0-9a-f]{8,}|\d+", "0", file.name): file for file in files}
        _refuse_several(folder, split, list(kinds.values()))
        if files:
            parts[split] = Part("table", tuple(files)) if files[1:] else _only(_in_file(files[0]))
    return parts


def _refuse_several(folder: Path, split: str, files: list[Path]) -> None:
    if len(files) > 1:
        raise InputError(
            f"{folder} holds more than one {split} set: {', '.join(f.name for f in files[:6])}. "
            "Name the file to use, and the test file with --test."
        )


def _only(parts: Parts) -> Part:
    return parts.get("train") or parts["test"]


def pictures_in(folder: Path) -> list[Path]:
    """The picture files that lie in the folder itself, in their natural order."""
    return [
        path for path in _visible(folder) if _PICTURE_NAME.search(path.name) and not path.is_dir()
    ]


def _plain_name(name: str) -> str:
    return re.sub(r"[-._]", "", name.lower().removesuffix(".gz"))


def _pictures_under(folder: Path) -> list[Path]:
    files = []
    for inner, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not _is_hidden(name)]
        shown = (name for name in names if _PICTURE_NAME.search(name) and not _is_hidden(name))
        files += [Path(inner, name) for name in shown]
    return sorted(files, key=naturally)


def _visible(folder: Path) -> list[Path]:
    return sorted((path for path in folder.iterdir() if not _is_hidden(path.name)), key=naturally)


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "__", "~$"))


def naturally(name: str | Path) -> list[str | int]:
    """A sort key that puts 2.png before 10.png."""
    pieces = re.split(r"([0-9]+)", str(name))
    return [int(piece) if position % 2 else piece for position, piece in enumerate(pieces)]


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(16)
