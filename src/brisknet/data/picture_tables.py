"""Tables that hold pictures: a pixel to a column, or a picture file to a cell."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from brisknet.data.idx import is_emnist, upright
from brisknet.data.locating import naturally
from brisknet.data.pictures import Pictures, flat_shape, looks_like_pictures, typed_labels
from brisknet.data.tables.table import Table, listed
from brisknet.errors import InputError

_PIXEL_NAME = re.compile(r"(?i)(?:pixel|pix|px)[\W_]?(?:(\d+)[\W_])?(\d+)|(\d+)x(\d+)(?:x(\d+))?")
_LABEL_NAMES = ("label", "labels", "class", "target", "digit", "y")
_ID_NAME = re.compile(r"(?i)(image|img|row)?[\W_]?(id|index|file|path)|unnamed.*|column_1")
_FEWEST_PIXELS = 16
_PIXELS_TO_A_NOTE = 200  # With more other columns than one to so many pixels, those matter too.
_SAMPLE_ROWS = 500


@dataclass(frozen=True)
class _Layout:
    pixels: list[str]
    label: str | None
    identifiers: list[str]
    others: list[str]


def recognise(table: Table) -> Pictures | None:
    """The pictures in a table, or None if it is an ordinary one."""
    if column := _file_column(table):
        return _from_files(table, column)
    layout = _layout(table) if len(table.columns) >= _FEWEST_PIXELS else None
    if not layout or len(layout.pixels) < _FEWEST_PIXELS + _PIXELS_TO_A_NOTE * len(layout.others):
        return None
    if not all(map(_PIXEL_NAME.fullmatch, layout.pixels)):
        values = _loose_numbers(_sample(table), layout.pixels)
        whole = values[np.isfinite(values).all(axis=1)]
        if 2 * len(whole) < len(values) or not looks_like_pictures(whole, not table.has_header):
            return None
    return _from_pixels(table, layout)


def as_pictures(table: Table, values: int | None = None) -> Pictures:
    """A table that is known to hold pictures, of so many values each if that is known too."""
    if column := _file_column(table):
        return _from_files(table, column)
    if (layout := _layout(table, values)) is None:
        raise InputError(
            f"Expected {values or 'a square number of'} columns of pixels in {table.name}, "
            f"with or without a label, but found {len(table.columns):,} columns."
        )
    return _from_pixels(table, layout)


def _layout(table: Table, values: int | None = None) -> _Layout | None:
    columns = table.columns
    label = next(iter(set(table.options.targets) & set(columns)), None)
    # By their numbers, whatever order the columns were saved in.
    pixels = sorted(filter(_PIXEL_NAME.fullmatch, columns), key=naturally)
    if len(pixels) < _FEWEST_PIXELS:
        label = label or _named_label(columns)
        pixels = [name for name in columns if name != label]
        if table.has_header:
            pixels = [name for name in pixels if not _ID_NAME.fullmatch(name)]
            if not (values or _are_numbered(pixels[1:-1])):
                return None
        if not _fills_a_picture(len(pixels), values):
            if label or not _fills_a_picture(len(pixels) - 1, values):
                return None
            label = pixels.pop(_label_end(table, pixels))
        if _are_numbered(pixels):
            pixels.sort(key=naturally)
    taken = {*pixels, label}
    others = [name for name in columns if name not in taken]
    identifiers = [name for name in others if _ID_NAME.fullmatch(name)]
    others = [name for name in others if name not in identifiers]
    if label is None and others:
        label = _named_label(others) or others[0]
        others.remove(label)
    return _Layout(pixels, label, identifiers, others)


def _are_numbered(names: list[str]) -> bool:
    """Whether the names differ only in a number at their ends, as f0 to f783 do."""
    return len({name.rstrip("0123456789") for name in names}) == 1


def _fills_a_picture(count: int, values: int | None) -> bool:
    return count == values if values else count > 0 and flat_shape(count)[0] > 1


def _named_label(columns: list[str]) -> str | None:
    by_name = {name.lower(): name for name in columns}
    return next((by_name[name] for name in _LABEL_NAMES if name in by_name), None)


def _label_end(table: Table, columns: list[str]) -> int:
    """0 if the label is first, or -1 if it is last. A pixel is much like its neighbour."""
    sample = _sample(table)
    for end in (0, -1):
        if sample.holds(columns[end]) == "text":
            return end
    ends = _loose_numbers(sample, columns[:2] + columns[-2:])
    first, second, penultimate, last = ends.astype(float).T
    stands_out = np.nansum(abs(last - penultimate)) > 2 * np.nansum(abs(first - second))
    return -1 if stands_out and not (last % 1 > 0).any() else 0


def _refuse_label_among(pixels: list[str], values: np.ndarray, table: Table) -> None:
    """A row that has a label and lacks a pixel is just as long as one with no label."""
    for end, columns in ((0, values[:, :3]), (-1, values[:, :-4:-1])):
        outer, middle, inner = columns.astype(float).T
        is_labels = len(np.unique(outer)) > 2 and not (outer % 1).any()
        stands_out = abs(outer - middle).sum() > 20 * abs(middle - inner).sum()
        if is_labels and stands_out and np.mean(outer != middle) > 0.5:
            raise InputError(
                f"Column {pixels[end]!r} of {table.name} looks like labels, which leaves "
                f"{len(pixels) - 1} pixels in each row, and not {len(pixels)}. Is a column missing?"
            )


def _sample(table: Table) -> Table:
    return table.take(slice(None, None, 1 + len(table) // _SAMPLE_ROWS))


def _loose_numbers(table: Table, columns: list[str]) -> np.ndarray:
    """NaN for any stray cell, which should not stop pictures from being recognised."""
    try:
        return table.matrix(columns)
    except InputError:
        plain = table.frame[columns].select(pl.selectors.string() | pl.selectors.numeric())
        if plain.width < len(columns):
            return np.full((len(table), len(columns)), np.nan)
        return plain.cast(pl.Float32, strict=False).to_numpy()


def _from_pixels(table: Table, layout: _Layout) -> Pictures:
    values = table.matrix(layout.pixels)
    if values.dtype != np.uint8 and not np.isfinite(values).all():
        row, column = np.argwhere(~np.isfinite(values))[0]
        raise InputError(f"{table.where(row, layout.pixels[column])}: a pixel is missing.")
    if layout.label is None and len(layout.pixels) >= _FEWEST_PIXELS:
        _refuse_label_among(layout.pixels, values, table)
    pictures = Pictures.from_array(values.reshape(-1, *_shape(layout.pixels)), None, table.name)
    pictures = _with_columns(pictures, table, layout.label, layout.identifiers + layout.others)
    if layout.others:
        pictures = pictures.remarking(
            f"Only the pixels are inputs, and not {listed(layout.others)}."
        )
    return upright(pictures) if is_emnist(Path(table.name)) else pictures


def _shape(pixels: list[str]) -> tuple[int, ...]:
    """The shape that names such as 1x1 to 28x28 spell out, or else the likeliest."""
    matches = list(map(_PIXEL_NAME.fullmatch, pixels))
    height = len({match and (match[1] or match[3]) for match in matches})
    channels = len({match and match[5] for match in matches})
    if all(matches) and 1 < height < len(pixels) and len(pixels) % (height * channels) == 0:
        return height, len(pixels) // (height * channels), channels
    return flat_shape(len(pixels))


def _file_column(table: Table) -> str | None:
    """The column of picture files, in the form that Hugging Face gives them."""
    for name, dtype in table.frame.schema.items():
        if isinstance(dtype, pl.Struct) and dtype.to_schema().get("bytes") == pl.Binary:
            return name
    return None


def _from_files(table: Table, column: str) -> Pictures:
    from brisknet.data.picture_files import read_picture_files

    files = table.frame[column].struct.field("bytes")
    if files.has_nulls():
        place = table.where(files.is_null().arg_true()[0], column)
        raise InputError(f"{place}: the picture itself is not in the file.")
    names = [f"in row {row:,} of {table.name}" for row in range(1, len(files) + 1)]
    pictures = read_picture_files(files.to_list(), names, None, table.name)
    others = [name for name in table.columns if name != column]
    named = next((name for name in table.options.targets if name in others), None)
    label = named or _named_label(others) or (others[0] if len(others) == 1 else None)
    if label and table.frame[label].dtype.is_signed_integer() and table.frame[label].max() == -1:
        label = None  # Hugging Face's mark for a split whose labels are withheld.
    return _with_columns(pictures, table, label, list(filter(_ID_NAME.fullmatch, others)))


def _with_columns(
    pictures: Pictures, table: Table, label: str | None, identifiers: list[str]
) -> Pictures:
    labels = None
    if label and table.frame[label].dtype == pl.String:
        labels = typed_labels(table.labels(label).to_numpy())
    elif label:
        labels = typed_labels(table.frame[label].to_numpy())
    return replace(
        pictures,
        labels=labels,
        identifiers={name: table.text(name).to_numpy() for name in identifiers if name != label},
        guesses={**table.guesses, "label": label or "none"},
        remarks=(*table.remarks, *pictures.remarks),
    )
