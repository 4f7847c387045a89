"""A path, a file's bytes, a Pillow image or an array, as an upright picture of a handy size."""

import math
import os

import numpy as np
from numpy.typing import ArrayLike
from PIL import ExifTags, Image, ImageOps

from brisknet.data.decoding import check_pixels, opaque, opened
from brisknet.digits.cells import CELL
from brisknet.errors import InputError
from brisknet.files import user_path

Picture = str | os.PathLike[str] | bytes | Image.Image | ArrayLike

# Larger pictures are reduced. A ballpoint's line on a whole sheet of A4 is still two pixels wide.
_WORKING_PIXELS, _WORKING_SIDE = 3_200_000, 6000
_SIDEWAYS = (5, 6, 7, 8)


def upright(picture: Picture, mode: str) -> tuple[Image.Image, tuple[int, int]]:
    """The picture in a Pillow mode, reduced if it is large; and its full upright size."""
    if isinstance(picture, Image.Image):
        try:
            return _converted(picture, mode, picture.size)
        except OSError as error:  # Pillow decodes a file only now.
            raise InputError("Cannot read the picture: it is cut off or damaged.") from error
    if not isinstance(picture, str | os.PathLike | bytes):
        return upright(_from_array(picture), mode)
    file = picture if isinstance(picture, bytes) else user_path(picture)
    with opened(file, "given" if isinstance(picture, bytes) else os.fspath(picture)) as image:
        size, factor = image.size, _reduction(image)
        image.draft(mode, (-(-size[0] // factor), -(-size[1] // factor)))  # JPEG can skip the rest.
        return _converted(image, mode, size)


def _reduction(image: Image.Image) -> int:
    by_area = math.sqrt(image.width * image.height / _WORKING_PIXELS)
    return math.ceil(max(by_area, max(image.size) / _WORKING_SIDE))


def _converted(
    image: Image.Image, mode: str, size: tuple[int, int]
) -> tuple[Image.Image, tuple[int, int]]:
    check_pixels(size, "given")
    if 0 in size:
        raise InputError("The picture has no pixels.")
    image.load()  # Some formats turn themselves upright as they load.
    if (image.width > image.height) != (size[0] > size[1]):
        size = size[1], size[0]
    turn = image.getexif().get(ExifTags.Base.Orientation)
    if image.mode.startswith(("I", "F")):
        image = _from_array(np.asarray(image))
    elif image.mode == "LAB":
        image = image.getchannel("L")
    image = opaque(image).convert(mode).reduce(_reduction(image))
    image.getexif()[ExifTags.Base.Orientation] = turn
    return ImageOps.exif_transpose(image), (size[1], size[0]) if turn in _SIDEWAYS else size


def _from_array(pixels: ArrayLike) -> Image.Image:
    """Rows of grey, grey and alpha, RGB or RGBA pixels, on any scale."""
    try:
        array = np.asarray(pixels)
    except ValueError as error:
        raise InputError("The picture's rows differ in length.") from error
    if array.squeeze().shape == (CELL * CELL,):  # A row of MNIST, or the textbook's column.
        array = array.reshape(CELL, CELL)
    if array.ndim == 4 and len(array) == 1:  # A batch of one.
        array = array[0]
    if array.ndim == 3 and array.shape[0] <= 4 < array.shape[2]:  # PyTorch's order
        array = np.moveaxis(array, 0, 2)
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    is_picture = array.ndim == 2 or (array.ndim == 3 and array.shape[2] <= 4)
    if array.dtype.kind not in "buif" or not is_picture or not array.size:
        raise InputError(
            "Expected a path, a Pillow image, or an array of height x width pixels with up to four "
            f"channels, but found {array.dtype} values of shape {array.shape}."
        )
    check_pixels(array.shape[:2], "given")
    if array.dtype == np.uint8 and array.max() > 16:
        return Image.fromarray(array)
    low, high = min(float(array.min()), 0.0), float(array.max())
    if not np.isfinite(high - low):
        raise InputError("The picture has a pixel that is not a finite number.")
    scale = np.float32(255 / ((high - low) or 1))
    return Image.fromarray(((array.astype(np.float32) - low) * scale + 0.5).astype(np.uint8))
