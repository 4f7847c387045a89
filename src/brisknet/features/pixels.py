"""Pixels as inputs, on the scale that the model was trained on."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from math import isclose, prod
from typing import Any, ClassVar, Self

import numpy as np

from brisknet.data import Pictures
from brisknet.data.datasets import has_columns
from brisknet.data.pictures import FULL_SCALES, describe_shape, typed_labels
from brisknet.engine import Rows
from brisknet.errors import InputError
from brisknet.features import Encoded, State

_SAMPLE = 500


@dataclass(frozen=True)
class PixelEncoder:
    """Maps 0..full_scale to low..high.

    signed: whether the training pixels were centred, and so went well below zero.
    dark_ground: whether nearly every training picture had a dark border, as MNIST's have.
    resizes: whether the training pictures came in many sizes, so that new ones may too.
    floor: of centred pixels, the value that their blank ground was given, if they have one.
    """

    kind: ClassVar[str] = "pixels"
    columns: ClassVar[Sequence[str]] = ()
    shape: tuple[int, ...]
    full_scale: float
    low: float = 0.0
    high: float = 1.0
    signed: bool = False
    dark_ground: bool = False
    resizes: bool = False
    floor: float | None = None

    @classmethod
    def fit(cls, pictures: Pictures, low: float = 0.0, high: float = 1.0) -> Self:
        sample = _sample(pictures)
        dark = bool(np.mean(abs(_ground(sample)) < 0.1) > 0.95)
        signed, darkest = _is_signed(pictures), float(sample.pixels.min())
        floor = darkest if signed and np.mean(sample.pixels == darkest) > 0.25 else None
        facts = signed, dark, pictures.resized, floor
        return cls(pictures.shape, pictures.full_scale, low, high, *facts)

    @property
    def width(self) -> int:
        return self._values

    def adapt(self, data: Any) -> Pictures:
        return self._scaled(self._on_dark_ground(self._shaped(self._pictures(data))))

    def encode(self, data: Pictures) -> Encoded:
        return Encoded(Rows(data.pixels, (self.high - self.low) / data.full_scale, self.low))

    def answers(self, data: Pictures, names: Sequence[str]) -> np.ndarray:
        if data.labels is None:
            raise InputError(f"The pictures in {data.source} have no labels to compare with.")
        if prod(data.labels.shape[1:]) != len(names):
            raise InputError(
                f"Expected {len(names)} answers for each picture in {data.source}, "
                f"but their shape is {data.labels.shape}."
            )
        return data.labels

    def identifiers(self, data: Pictures) -> Mapping[str, Any]:
        return data.identifiers

    def state(self) -> State:
        return asdict(self)

    @classmethod
    def from_state(cls, state: State) -> Self:
        encoder = cls(**{**state, "shape": tuple(state["shape"])})
        sizes_fit = all(type(size) is int and size > 0 for size in encoder.shape)
        finite = np.isfinite([encoder.full_scale, encoder.low, encoder.high, encoder.floor or 0])
        flags = encoder.signed, encoder.dark_ground, encoder.resizes
        is_valid = sizes_fit and finite.all() and all(type(flag) is bool for flag in flags)
        if not (is_valid and len(encoder.shape) in (2, 3) and encoder.full_scale > 0):
            raise ValueError("its pictures' shape or scale is not valid")
        return encoder

    @property
    def _values(self) -> int:
        """In one picture. A subclass that makes features of them has another width."""
        return prod(self.shape)

    def _pictures(self, data: Any) -> Pictures:
        if isinstance(data, Pictures):
            return data
        if has_columns(data):
            from brisknet.data.picture_tables import as_pictures
            from brisknet.data.tables import as_table

            return as_pictures(as_table(data), self._values)
        try:
            array = np.asarray(data.toarray() if hasattr(data, "toarray") else data)
        except ValueError as error:
            raise InputError("The pictures differ in size.") from error
        if array.ndim == 1 or array.shape == (self._values, 1):
            array = array.reshape(1, -1)
        elif array.shape in (self.shape, (*self.shape, 1)):
            array = array[None]
        if array.ndim == 2 and array.shape[1] == self._values + 1:  # rows of the book's CSV files
            return Pictures.from_array(array[:, 1:], typed_labels(array[:, 0]))
        return Pictures.from_array(array)

    def _shaped(self, pictures: Pictures) -> Pictures:
        if pictures.shape == self.shape:
            return pictures
        if pictures.from_files and (self.resizes or pictures.shape[:2] == self.shape[:2]):
            from brisknet.data.picture_files import reshaped

            return replace(pictures, pixels=reshaped(pictures.images, self.shape), shape=self.shape)
        if pictures.pixels.shape[1] == self._values and pictures.shape != self.shape[::-1]:
            return replace(pictures, shape=self.shape)
        raise InputError(
            f"The model takes pictures of {describe_shape(self.shape)}, but those in "
            f"{pictures.source} are {describe_shape(pictures.shape)}."
            + (" For a photo of digits, use brisknet read." if pictures.from_files else "")
        )

    def _on_dark_ground(self, pictures: Pictures) -> Pictures:
        """Each file has its own paper, but the pictures of an array are all drawn one way."""
        if self.signed or not self.dark_ground:
            return pictures
        ground = _ground(pictures if pictures.from_files else _sample(pictures))
        light = ground > 0.5 if pictures.from_files else np.full(len(pictures), ground.min() > 0.75)
        if not light.any() or _is_signed(pictures):
            return pictures
        inverse = np.float32(pictures.full_scale) - pictures.pixels
        pixels = np.where(light[:, None], inverse.clip(0), pictures.pixels)
        return replace(pictures, pixels=pixels).remarking(
            f"Inverted {light.sum():,} of {len(light):,} pictures, "
            "because the model learned light shapes on a dark ground."
        )

    def _scaled(self, pictures: Pictures) -> Pictures:
        """The pictures, with the full scale at which to read them."""
        found, trained, signed = pictures.full_scale, self.full_scale, _is_signed(pictures)
        if not (signed or self.signed) and found in FULL_SCALES and trained in FULL_SCALES:
            if found == trained or not pictures.pixels.any():
                return pictures
            sentence = f"Read the pixels as 0..{found:g}, where training's were 0..{trained:g}."
            return pictures if sentence in pictures.remarks else pictures.remarking(sentence)
        darkest, peak = float(pictures.pixels.min()), float(pictures.pixels.max())
        peak_fits = peak <= 2 * trained and (signed or peak >= trained / 16)
        floor_fits = self.floor is None or isclose(darkest, self.floor, rel_tol=0.1)
        if signed == self.signed and peak_fits and floor_fits:
            return replace(pictures, full_scale=trained)
        start = f"{self.floor:g}" if self.floor else "below 0" if self.signed else "0"
        raise InputError(
            f"The pixels in {pictures.source} run from {darkest:g} to {peak:g}, "
            f"but the model was trained on pixels from {start} to {trained:g}, "
            "and there is no telling how the two scales match. Scale them as in training."
        )


def _sample(pictures: Pictures) -> Pictures:
    return pictures.take(slice(None, None, 1 + len(pictures) // _SAMPLE))


def _is_signed(pictures: Pictures) -> bool:
    pixels = pictures.pixels
    return pixels.dtype != np.uint8 and bool(pixels.min() < -0.1 * pictures.full_scale)


def _ground(pictures: Pictures) -> np.ndarray:
    """Each picture's background, from 0 to 1: the median of its border."""
    images = pictures.images
    sides = [images[:, 0], images[:, -1], images[:, :, 0], images[:, :, -1]]
    border = np.sort(np.hstack([side.reshape(len(images), -1) for side in sides]))
    return border[:, border.shape[1] // 2] / pictures.full_scale
