"""Writing a data set in another of the forms that Brisknet reads."""

import os
import re
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import IO, Any

import numpy as np
import polars as pl
from isal import igzip
from PIL import Image

from brisknet.data.datasets import Dataset, Split
from brisknet.data.idx import is_emnist, is_emnist_idx, partner_name, write_idx
from brisknet.data.locating import split_named
from brisknet.data.picture_files import LONGEST_SIDE
from brisknet.data.pictures import Pictures
from brisknet.data.tables import Table, write_csv
from brisknet.errors import InputError
from brisknet.files import replacing
from brisknet.outputs import check_outputs

_ROWS_AT_ONCE = 10_000
_FILES_BY_LAYOUT = {"idx": "{}-images-idx3-ubyte.gz", "csv": "{}.csv", "parquet": "{}.parquet"}
_FOLDER_NAME = re.compile(r'(?!\.|__|~\$)[^\x00-\x1f<>:"/\\|?*]{1,100}(?<![. ])')


def convert_dataset(
    dataset: Dataset,
    out: Path,
    first: int | None = None,
    split: str | None = None,
    layout: str = "png",
    remark: Callable[[str], None] = lambda _: None,
) -> dict[str, int]:
    """Write the form that `out`'s name asks for, and return the rows written of each split."""
    is_folder, is_npz = not (out.suffix or _is_idx(out)), out.suffix.lower() == ".npz"
    if not is_folder:
        check_outputs([out], dataset.files)
    if split and split not in dataset.parts:
        raise InputError(f"{dataset.name} has no {split} split.")
    names = [split] if split else sorted(dataset.parts, reverse=True)
    if names[1:] and not (is_folder or is_npz):
        names = [split_named(out) or "train"]
        remark(f"One file holds one split, so this is the {names[0]} split. --split chooses.")
    splits = {name: dataset.head(name, first) for name in names}
    if is_folder:
        _write_folder(splits, out, layout)
    elif is_npz:
        _write_npz(splits, out)
    else:
        _write_file(splits[names[0]], out)
    return {name: len(rows) for name, rows in splits.items()}


def _write_file(split: Split, out: Path) -> None:
    name = out.name.lower()
    if _is_idx(out):
        _write_idx_pair(_pictures(split, "IDX"), out)
    elif name.endswith((".csv", ".csv.gz")):
        with _writing(out) as file:
            if isinstance(split, Table):
                write_csv([_plain_frame(split, lambda cells: cells.str.contains(",").any())], file)
            else:
                _write_pixels(_as_stored(split, out), file)
    elif name.endswith(".parquet"):
        frame = _plain_frame(split) if isinstance(split, Table) else _picture_frame(split, out)
        with _writing(out) as file:
            frame.write_parquet(file)
    else:
        raise InputError(
            f"Cannot tell what form to write from the name {out.name}. End it in .csv, .csv.gz, "
            ".parquet, .npz or -images-idx3-ubyte, or name a new folder with no dot in its name."
        )


def _write_folder(splits: Mapping[str, Split], out: Path, layout: str) -> None:
    if out.exists() and not (out.is_dir() and not any(out.iterdir())):
        raise InputError(f"{out} is already there. Name a new or an empty folder.")
    out = Path(os.path.realpath(out))
    if not out.parent.is_dir():
        raise InputError(f"Cannot write {out.name}: there is no folder {out.parent}.")
    with tempfile.TemporaryDirectory(dir=out.parent, prefix=".brisknet-") as scratch:
        draft = Path(scratch, out.name)
        draft.mkdir()
        for name, split in splits.items():
            if layout == "png":
                _write_pngs(_pictures(split, "PNG"), draft / name if len(splits) > 1 else draft)
            else:
                prefix = "t10k" if (name, layout) == ("test", "idx") else name
                _write_file(split, draft / _FILES_BY_LAYOUT[layout].format(prefix))
        if out.exists():
            for entry in draft.iterdir():
                entry.rename(out / entry.name)
        else:
            draft.rename(out)


def _write_npz(splits: Mapping[str, Split], out: Path) -> None:
    arrays: dict[str, Any] = {}
    for name, split in splits.items():
        pictures = _pictures(split, ".npz")
        arrays[f"x_{name}"] = pictures.images
        if (labels := pictures.labels) is not None:
            arrays[f"y_{name}"] = (
                np.array(_every_label(pictures)) if labels.dtype == "O" else labels
            )
    with _writing(out) as file:
        np.savez_compressed(file, **arrays)


def _write_idx_pair(pictures: Pictures, out: Path) -> None:
    if is_emnist_idx(out):
        pictures = pictures.transposed()
    with _writing(out) as file:
        write_idx(file, pictures.images)
        if (labels := pictures.labels) is None:
            return
        partner = out.with_name(partner_name(out.name))
        if labels.dtype.kind not in "biuf":
            raise InputError("IDX holds only numbers, and these labels are text. Try .npz or .csv.")
        if partner.exists() or partner == out:
            raise InputError(f"The labels would replace {partner}. Move it, or use another name.")
        with np.errstate(invalid="ignore"):
            narrowed = (labels.astype(dtype) for dtype in (np.uint8, np.int32, np.float64))
            stored = next(a for a in narrowed if a.dtype == float or np.array_equal(a, labels))
        with _writing(partner) as labels_file:
            write_idx(labels_file, stored)


def _write_pixels(pictures: Pictures, file: IO[bytes]) -> None:
    """The textbook's CSV for MNIST's shape, and for any other one whose header gives the shape."""
    is_bytes = pictures.pixels.dtype == np.uint8 and pictures.full_scale == 255
    is_numbered = pictures.labels is not None and pictures.labels.dtype.kind == "i"
    frames = (
        _pixel_frame(pictures.take(slice(start, start + _ROWS_AT_ONCE)))
        for start in range(0, len(pictures), _ROWS_AT_ONCE)
    )
    if pictures.shape == (28, 28) and is_bytes and is_numbered:
        for frame in frames:
            file.write(frame.write_csv(include_header=False).encode())
    else:
        write_csv(frames, file)


def _pixel_frame(pictures: Pictures) -> pl.DataFrame:
    names = ["x".join(str(i + 1) for i in place) for place in np.ndindex(pictures.shape)]
    return _with_labels(pl.from_numpy(pictures.pixels, names, orient="row"), pictures)


def _as_stored(pictures: Pictures, out: Path) -> Pictures:
    """Columns of pixels under EMNIST's name will be read as transposed."""
    return pictures.transposed() if is_emnist(out) else pictures


def _picture_frame(pictures: Pictures, out: Path) -> pl.DataFrame:
    """Hugging Face's form, unless PNG would change the pixels."""
    if not _suits_png(pictures) or pictures.full_scale != 255:
        return _pixel_frame(_as_stored(pictures, out))
    files = pl.DataFrame({"bytes": list(map(_png, pictures.images))})
    files = files.with_columns(path=pl.lit(None, pl.String))
    return _with_labels(files.to_struct("image").to_frame(), pictures)


def _with_labels(frame: pl.DataFrame, pictures: Pictures) -> pl.DataFrame:
    if (labels := pictures.labels) is None:
        return frame
    if labels.ndim > 1:
        raise InputError("These pictures have several answers each, which only .npz and IDX hold.")
    return frame.insert_column(0, pl.Series("label", labels.tolist(), strict=False))


def _write_pngs(pictures: Pictures, folder: Path) -> None:
    if not _suits_png(pictures):
        raise InputError("These pixels are not bytes, so PNG would change them. Try --layout idx.")
    labels = [""] * len(pictures) if pictures.labels is None else _every_label(pictures)
    for label in set(labels) - {""}:
        if not _FOLDER_NAME.fullmatch(label):
            raise InputError(f"The label {label!r} cannot name a folder. Try --layout csv.")
    if len({label.casefold() for label in set(labels)}) < len(set(labels)):
        raise InputError("Labels that differ only in case cannot name folders. Try --layout csv.")
    brightened = np.minimum(np.arange(256) * 255 / pictures.full_scale + 0.5, 255).astype(np.uint8)
    for row, (image, label) in enumerate(zip(pictures.images, labels, strict=True)):
        (folder / label).mkdir(parents=True, exist_ok=True)
        (folder / label / f"{row:05}.png").write_bytes(_png(brightened[image]))


def _every_label(pictures: Pictures) -> list[str]:
    labels = np.asarray(pictures.labels).tolist()
    if any(label is None or label != label for label in labels):
        raise InputError("Some pictures have no label, which only CSV and Parquet can say.")
    return list(map(str, labels))


def _suits_png(pictures: Pictures) -> bool:
    height, width, *channels = pictures.shape
    is_bytes = pictures.pixels.dtype == np.uint8
    return is_bytes and channels in ([], [3]) and max(height, width) <= LONGEST_SIDE


def _png(image: np.ndarray) -> bytes:
    file = BytesIO()
    Image.fromarray(image).save(file, "PNG")
    return file.getvalue()


def _plain_frame(table: Table, wanted: Callable[[pl.Series], Any] = lambda _: True) -> pl.DataFrame:
    """The cells, with the `wanted` columns of numbers as numbers, however they were spelt."""
    columns = []
    for name in table.columns:
        if table.frame[name].dtype != pl.String or table.holds(name) != "number":
            continue
        cells = table.text(name)
        is_code = cells.str.contains(r"^0[0-9]|[0-9]{16}$").any()  # A number would lose digits.
        if wanted(cells) and not is_code:
            numbers = pl.Series(name, table.numbers(name).values).fill_nan(None)
            is_whole = ((numbers % 1 == 0) & (numbers.abs() < 2**53)).all()
            columns.append(numbers.cast(pl.Int64) if is_whole else numbers)
    return table.frame.with_columns(columns)


def _pictures(split: Split, form: str) -> Pictures:
    if isinstance(split, Table):
        raise InputError(
            f"{split.name} is a table, and {form} is for pictures. Try CSV or Parquet."
        )
    return split


def _is_idx(path: Path) -> bool:
    return re.search(r"(?i)(idx\d?|ubyte)(\.gz)?$", path.name) is not None


@contextmanager
def _writing(path: Path) -> Iterator[Any]:
    opener: Any = igzip.open if path.suffix.lower() == ".gz" else open
    with replacing(path) as draft, opener(draft, "wb") as file:
        yield file
