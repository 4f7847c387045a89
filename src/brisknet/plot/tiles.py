"""Many small pictures on one pair of axes."""

from collections.abc import Sequence
from math import ceil

import numpy as np
from matplotlib.axes import Axes

from brisknet.errors import InputError
from brisknet.plot.style import GREY, INK, SIGNED, canvas, shortened, verbatim

COLUMNS = 10
MOST_TILES = 1000
_PITCH = 1.12  # from one tile to the next, in tile widths
_CAPTION = 0.22  # the height of a line of text, likewise


def tiles(
    images: np.ndarray,
    captions: Sequence[Sequence[object]] = (),
    *,
    signed: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """Draw pictures, (count, height, width[, channels]), each above the lines of its caption.

    Values run from 0 to 1, or if `signed` from -1 (blue) to 1 (orange).
    """
    columns, rows = max(min(len(images), COLUMNS), 1), max(ceil(len(images) / COLUMNS), 1)
    tall = float(np.clip(images.shape[1] / images.shape[2], 0.25, 2))
    pitch = tall + _PITCH - 1 + _CAPTION * max(map(len, captions), default=0)
    inches = min(2.8, 8.5 / columns)
    ax = canvas(ax, inches * columns * _PITCH, inches * rows * pitch)
    for index, image in enumerate(images):
        left, top = index % columns * _PITCH, index // columns * pitch
        ax.imshow(
            _shown(image, signed),
            extent=(left, left + 1, top + tall, top),
            cmap=SIGNED if signed else "gray",
            vmin=-1 if signed else 0,
            vmax=1,
            interpolation="none" if max(image.shape) <= 100 else None,  # Few pixels stay crisp.
        )
        for line, text in enumerate(captions[index] if captions else ()):
            position = left + 0.5, top + tall + _CAPTION * (line + 0.65)
            style = {"color": GREY if line else INK, "fontsize": 8.5 + inches, **verbatim()}
            ax.text(*position, shortened(text, 12), ha="center", va="center", **style)
    ax.set(xlim=(-0.02, columns * _PITCH - 0.1), ylim=(rows * pitch - 0.08, -0.02))
    ax.set_axis_off()
    return ax


def first(count: int) -> slice:
    if not (isinstance(count, int | np.integer) and 1 <= count <= MOST_TILES):
        raise InputError(f"Expected a count from 1 to {MOST_TILES:,}, found {count!r}.")
    return slice(count)


def _shown(image: np.ndarray, signed: bool) -> np.ndarray:
    if image.ndim == 2:
        return image
    return image.mean(axis=2) if signed or image.shape[2] < 3 else image[..., :3].clip(0, 1)
