"""Picture files, such as PNG and JPEG, made into one set of equally sized pictures."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from brisknet.data.decoding import opaque, opened
from brisknet.data.pictures import Pictures, check_size, describe_shape

# A dense network learns nothing more from larger pictures, and needs a weight for every pixel.
LONGEST_SIDE = 128


def read_picture_files(
    files: Sequence[Path | bytes], names: Sequence[str], labels: np.ndarray | None, source: str
) -> Pictures:
    """Decode files at their commonest size: in colour if any has some, and otherwise in grey."""
    images, total = [], 0
    for file, name in zip(files, names, strict=True):
        images.append(_decoded(file, name))
        total += images[-1].size
        check_size((total,), 1, source)
    size, count = Counter(image.shape[:2] for image in images).most_common(1)[0]
    shape = (*size, 3) if any(image.ndim == 3 for image in images) else size
    check_size((len(files), *shape), 1, source)
    resized = len(files) - count
    remark = f"Resized {resized:,} of the {len(files):,} pictures to {describe_shape(size)}."
    return Pictures(
        reshaped(images, shape),
        shape,
        255.0,
        labels,
        source,
        remarks=(remark,) if resized else (),
        from_files=True,
        resized=resized > 0,
    )


def reshaped(images: Sequence[np.ndarray] | np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Pictures of bytes at one size and number of channels, one to a row."""
    mode, size = "L" if len(shape) == 2 else "RGB", (shape[1], shape[0])
    stack = np.empty((len(images), *shape), np.uint8)
    for place, image in zip(stack, images, strict=True):
        place[:] = (
            image if image.shape == shape else Image.fromarray(image).convert(mode).resize(size)
        )
    return stack.reshape(len(images), -1)


def _decoded(file: Path | bytes, name: str) -> np.ndarray:
    with opened(file, name) as picture:
        picture.draft(None, (LONGEST_SIDE, LONGEST_SIDE))
        ImageOps.exif_transpose(picture, in_place=True)
        flat = picture if picture.mode == "L" else opaque(picture).convert("RGB")
        flat.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
        image = np.asarray(flat)
    is_grey = image.ndim == 3 and (image == image[..., :1]).all()
    return image[..., 0].copy() if is_grey else image
