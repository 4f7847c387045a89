"""Picture files, such as PNG and JPEG, made into one set of equally sized pictures."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from brisknet.data.decoding import opaque, opened
from brisknet.data.pictures import Pictures, check_size

# A dense network learns nothing more from larger pictures, and needs a weight for every pixel.
LONGEST_SIDE = 128
_ORIENTATION_TAG, _FIRST_SIDEWAYS = 0x0112, 5


def read_picture_files(
    files: Sequence[Path | bytes], names: Sequence[str], labels: np.ndarray | None, source: str
) -> Pictures:
    """Decode files at their commonest size: in colour if any has some, and otherwise in grey."""
    sizes: Counter[tuple[int, int]] = Counter()
    grey = True
    for file, name in zip(files, names, strict=True):
        with opened(file, name) as picture:
            # Asking a PNG for its orientation would decode it.
            tags = picture.getexif() if "exif" in picture.info else {}
            sideways = tags.get(_ORIENTATION_TAG, 1) >= _FIRST_SIDEWAYS
            sizes[(picture.height, picture.width) if sideways else picture.size] += 1
            grey &= Image.getmodebase(picture.mode) == "L"
    width, height = sizes.most_common(1)[0][0]
    shrink = min(1, LONGEST_SIDE / max(width, height))
    size = max(1, round(width * shrink)), max(1, round(height * shrink))
    shape = (len(files), size[1], size[0], 1 if grey else 3)
    check_size(shape, 1, source)
    images = np.empty(shape, np.uint8)
    for image, file, name in zip(images, files, names, strict=True):
        with opened(file, name) as picture:
            picture.draft(None, (max(size),) * 2)
            flat = opaque(ImageOps.exif_transpose(picture)).convert("L" if grey else "RGB")
            image[:] = np.asarray(flat.resize(size)).reshape(image.shape)
    if (images == images[..., :1]).all():
        images = images[..., 0]
    resized = len(files) - sizes[size]
    remark = f"Resized {resized:,} of the {len(files):,} pictures to {size[1]} x {size[0]}."
    return Pictures(
        np.ascontiguousarray(images).reshape(len(files), -1),
        images.shape[1:],
        255.0,
        labels,
        source,
        remarks=(remark,) if resized else (),
        from_files=True,
        resized=resized > 0,
    )


def reshaped(images: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Pictures of bytes at another size or number of channels, one to a row."""
    mode, size = "L" if len(shape) == 2 else "RGB", (shape[1], shape[0])
    pictures = (Image.fromarray(image).convert(mode).resize(size) for image in images)
    return np.stack([np.asarray(picture).ravel() for picture in pictures])
