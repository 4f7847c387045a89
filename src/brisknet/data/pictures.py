"""A set of equally sized pictures, and the scale of its pixels."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from math import isqrt, prod
from typing import Any, Self

import numpy as np

from brisknet.errors import InputError

FULL_SCALES = (1.0, 16.0, 255.0, 65535.0)
MAX_PICTURE_VALUES = 1 << 20
MAX_SET_BYTES = 4 << 30
_OVERSHOOT = 1.25  # Resampling takes some pixels past their scale.
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?([eE][-+][0-9]{1,2})?")


@dataclass(frozen=True, eq=False)
class Pictures:
    """Pictures of one shape, one to a row.

    pixels: (pictures, values), uint8 or float32, as the file held them.
    shape: (height, width), or (height, width, channels) with the channels interleaved.
    full_scale: the value of a fully bright pixel, such as 255, 16 or 1.
    labels: one for each picture, as written, or None.
    source: what to call the pictures in a message.
    identifiers: columns to echo beside predictions, such as each picture's file.
    guesses, remarks: what the reader worked out, and what it left out or changed.
    from_files: whether each was a picture file, whose scale is certain but whose paper is not.
    resized: whether they were brought to one size.
    """

    pixels: np.ndarray
    shape: tuple[int, ...]
    full_scale: float
    labels: np.ndarray | None = None
    source: str = "the pictures"
    identifiers: Mapping[str, np.ndarray] = field(default_factory=dict)
    guesses: Mapping[str, str] = field(default_factory=dict)
    remarks: tuple[str, ...] = ()
    from_files: bool = False
    resized: bool = False

    @classmethod
    def from_array(
        cls, array: np.ndarray, labels: np.ndarray | None = None, source: str = "the array"
    ) -> Self:
        """Check a stack of pictures, flat or not, and work out its shape and scale."""
        if array.dtype.kind not in "buif" or not 2 <= array.ndim <= 4:
            raise InputError(
                f"Expected a stack of pictures in {source}, "
                f"but found {array.dtype} values of shape {array.shape}."
            )
        if array.size == 0:
            raise InputError(f"There are no pictures in {source}.")
        if labels is not None and len(labels) != len(array):
            raise InputError(
                f"There are {len(array):,} pictures in {source}, but {len(labels):,} labels."
            )
        check_size(array.shape, min(array.itemsize, 4), source)
        array = _channels_last(array)
        shape = array.shape[1:] if array.ndim > 2 else flat_shape(array.shape[1])
        pixels = _narrowed(array.reshape(len(array), -1), source)
        return cls(pixels, shape, _full_scale(pixels), labels, source)

    def __len__(self) -> int:
        return len(self.pixels)

    def take(self, rows: Any) -> Self:
        """The pictures that a slice, a mask or an array of indices picks."""
        return replace(
            self,
            pixels=self.pixels[rows],
            labels=None if self.labels is None else self.labels[rows],
            identifiers={name: values[rows] for name, values in self.identifiers.items()},
        )

    def transposed(self) -> Self:
        """Each picture mirrored in its diagonal."""
        images = self.images.swapaxes(1, 2)
        return replace(self, pixels=images.reshape(len(self), -1), shape=images.shape[1:])

    def remarking(self, sentence: str) -> Self:
        return replace(self, remarks=(*self.remarks, sentence))

    @property
    def images(self) -> np.ndarray:
        """The pixels as (pictures, *shape)."""
        return self.pixels.reshape(len(self), *self.shape)


def check_size(shape: tuple[int, ...], itemsize: int, source: str) -> None:
    """Refuse a stack that is past the limits, before any of it is read."""
    if prod(shape[1:]) > MAX_PICTURE_VALUES:
        raise InputError(
            f"The pictures in {source} are {describe_shape(shape[1:])}, and the limit is "
            f"{MAX_PICTURE_VALUES:,} values each. Make them smaller."
        )
    if prod(shape) * itemsize > MAX_SET_BYTES:
        raise InputError(
            f"The pictures in {source} would take {prod(shape) * itemsize / 2**30:,.1f} GB, "
            f"and the limit is {MAX_SET_BYTES >> 30} GB."
        )


def looks_like_pictures(rows: np.ndarray, trust_size: bool = True) -> bool:
    """Whether rows of numbers are flattened pictures, in which neighbouring pixels are alike.

    With `trust_size`, 784 values that span a byte pass for MNIST, whatever they show.
    """
    shape = flat_shape(rows.shape[1])
    if shape[0] < 8 or not len(rows) or rows.dtype.kind not in "buif":
        return False
    sample = rows[:: 1 + len(rows) // 500].astype(np.float32)
    if not (np.isfinite(sample).all() and sample.min() >= -4 and sample.max() <= 255 * _OVERSHOOT):
        return False
    if trust_size and shape == (28, 28) and sample.max() > 16 and not (sample % 1).any():
        return True
    images, far = sample.reshape(-1, *shape), shape[0] // 2
    across, down, apart = (
        np.abs(images - np.roll(images, shift, (1, 2))).mean()
        for shift in ((0, 1), (1, 0), (0, far))
    )
    # A spectrum or a time series is smooth along the row, but not from one line to the next.
    return bool(max(across, down) < 0.75 * apart)


def typed_labels(labels: np.ndarray) -> np.ndarray:
    """Labels as integers, where a file could only store them as text, floats or one-hot rows."""
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.dtype.kind == "S":
        labels = np.char.decode(labels, errors="replace")
    if labels.dtype.kind in "mM":
        labels = labels.astype(str)
    if labels.dtype == object and labels.ndim == 1:
        labels = labels.copy()
        labels[[str(label) == "<NA>" for label in labels]] = None  # pandas' own missing value
        texts = set(labels) - {None}
        if all(isinstance(text, str) and _PLAIN_NUMBER.fullmatch(text) for text in texts):
            labels = labels.astype(np.float64)
    if labels.dtype.kind not in "iuf":
        return labels
    if labels.ndim == 2 and ((labels == 1).sum(axis=1) == 1).all() and labels.sum() == len(labels):
        return labels.argmax(axis=1)
    with np.errstate(invalid="ignore"):
        whole = labels.astype(np.int64)
    return whole if np.array_equal(whole, labels) else labels


def describe_shape(shape: tuple[int, ...]) -> str:
    return " x ".join(map(str, shape))


def flat_shape(values: int) -> tuple[int, ...]:
    """The likeliest shape of a picture stored as one row: a square, or else a strip."""
    side, colour_side = isqrt(values), isqrt(values // 3)
    if side * side == values:
        return side, side
    return (colour_side, colour_side, 3) if 3 * colour_side**2 == values else (1, values)


def _channels_last(array: np.ndarray) -> np.ndarray:
    if array.ndim < 4:
        return array
    if array.shape[1] <= 4 < array.shape[3]:  # PyTorch's order
        array = np.moveaxis(array, 1, 3)
    return array[..., 0] if array.shape[3] == 1 else array


def _narrowed(pixels: np.ndarray, source: str) -> np.ndarray:
    """The pixels as bytes where that loses nothing, and otherwise as float32."""
    with np.errstate(invalid="ignore", over="ignore"):
        narrow = np.ascontiguousarray(pixels, np.uint8)
        if pixels.dtype == np.uint8 or np.array_equal(narrow, pixels):
            return narrow
        narrow = np.ascontiguousarray(pixels, np.float32)
    if not (finite := np.isfinite(narrow).all(axis=1)).all():
        raise InputError(
            f"Picture {finite.argmin() + 1:,} of {source} has a pixel that is not a finite number."
        )
    return narrow


def _full_scale(pixels: np.ndarray) -> float:
    peak = max(float(pixels.max()), -float(pixels.min()))
    slack = 1.0 if pixels.dtype == np.uint8 else _OVERSHOOT
    scale = next((scale for scale in FULL_SCALES if peak <= scale * slack), peak)
    return scale if pixels.dtype == np.uint8 or peak > 0.75 * scale or scale == 1 else peak
