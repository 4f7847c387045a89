"""Pictures of strokes as inputs: how much outline faces each of eight ways, in each small zone.

A dense network has no notion of neighbouring pixels. These maps give it one, and hardly change
when a stroke moves a little or the pen is broader, so it copes far better with a new hand.
"""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numba import types

from brisknet.data import Pictures
from brisknet.engine import Rows
from brisknet.engine.compiler import array, entry, inline
from brisknet.features import Encoded
from brisknet.features.pixels import PixelEncoder

_ZONES, _WAYS = 8, 8
_MARGIN = 0.125  # MNIST leaves this share of each side all but empty.


@dataclass(frozen=True)
class DirectionEncoder(PixelEncoder):
    """For grey pictures of light strokes on black."""

    kind: ClassVar[str] = "directions"

    def encode(self, data: Pictures) -> Encoded:
        pixels = data.pixels
        if pixels.dtype != np.uint8 or data.full_scale != 255:
            pixels = np.clip(pixels * (255 / data.full_scale), 0, 255).astype(np.uint8)
        images = np.ascontiguousarray(pixels).reshape(len(data), self.shape[0], -1)
        maps = np.empty((len(data), self.width), np.uint8)
        _map_directions[np.float32](images, np.empty(self.width, np.float32), maps)
        return Encoded(Rows(maps, 1 / 128))

    @property
    def width(self) -> int:
        return _ZONES * _ZONES * _WAYS


@entry(
    lambda real: (
        array(types.uint8, 3),
        array(real, writable=True),
        array(types.uint8, 2, writable=True),
    )
)
def _map_directions(images: np.ndarray, sums: np.ndarray, maps: np.ndarray) -> None:
    count, rows, columns = images.shape
    for index in range(count):
        image = images[index]
        sums[:] = 0
        for y in range(1, rows - 1):
            row, down = _zone(y, rows)
            for x in range(1, columns - 1):
                rising = np.int32(image[y + 1, x + 1]) - np.int32(image[y - 1, x - 1])
                falling = np.int32(image[y - 1, x + 1]) - np.int32(image[y + 1, x - 1])
                dx = 2 * (np.int32(image[y, x + 1]) - np.int32(image[y, x - 1])) + rising + falling
                dy = 2 * (np.int32(image[y + 1, x]) - np.int32(image[y - 1, x])) + rising - falling
                if dx == 0 and dy == 0:
                    continue
                # Sobel's gradient is the sum of a step along an axis and one along a diagonal.
                axis = int(dx < 0) if abs(dx) > abs(dy) else 2 + int(dy < 0)
                diagonal = 4 + int(dx < 0) + 2 * int(dy < 0)
                straight, slanted = abs(abs(dx) - abs(dy)), math.sqrt(2) * min(abs(dx), abs(dy))
                column, across = _zone(x, columns)
                for i, share_down in enumerate((1 - down, down)):
                    for j, share_across in enumerate((1 - across, across)):
                        zone = ((row + i) * _ZONES + column + j) * _WAYS
                        sums[zone + axis] += share_down * share_across * straight
                        sums[zone + diagonal] += share_down * share_across * slanted
        for feature in range(len(sums)):
            maps[index, feature] = min(3 * math.sqrt(sums[feature]), 255)


@inline
def _zone(pixel: int, side: int) -> tuple[int, float]:
    """The zone before a pixel, and how far the pixel is towards the next."""
    place = (pixel / side - _MARGIN) * (_ZONES - 1) / (1 - 2 * _MARGIN)
    place = min(max(place, 0.0), _ZONES - 1.001)
    return int(place), place - int(place)
