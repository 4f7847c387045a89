"""The textbook's way to get more from pictures: learn each one turned both ways as well."""

from collections.abc import Iterator
from math import prod

import numpy as np
from numba import types

from brisknet.engine import Examples, Rows
from brisknet.engine.compiler import array, entry
from brisknet.training.settings import Settings
from brisknet.training.sources import Chunk, Source

_CHUNK_VALUES = 500_000


class Rotated:
    """Each picture of a source, then that picture turned anticlockwise, then clockwise."""

    def __init__(self, source: Source, shape: tuple[int, ...], settings: Settings) -> None:
        self._source, self._dtype = source, np.dtype(settings.precision)
        turns = [_turn(shape, sign * settings.rotations) for sign in (1, -1)]
        self._neighbours = np.concatenate([neighbours for neighbours, _ in turns], dtype=np.uint32)
        self._shares = np.concatenate([shares for _, shares in turns], dtype=self._dtype)
        batch = settings.batch or len(source)
        self._pictures = batch * (1 + _CHUNK_VALUES // (batch * prod(shape)))

    def __len__(self) -> int:
        return 3 * len(self._source)

    def chunks(self, epoch: int) -> Iterator[Chunk]:
        for examples, order in self._source.chunks(epoch):
            for start in range(0, len(order), self._pictures):
                tripled = self._tripled(examples[order[start : start + self._pictures]])
                yield Chunk(tripled, np.arange(len(tripled)))

    def _tripled(self, examples: Examples) -> Examples:
        rows, weights = examples.rows, examples.weights
        count, size = rows.shape
        pixels = np.empty((count, 3 * size), self._dtype)
        pixels[:, :size] = rows.values
        _resample[self._dtype](pixels, self._neighbours, self._shares)
        return Examples(
            Rows(pixels.reshape(-1, size), rows.scale, rows.offset),
            examples.targets.repeat(3, axis=0),
            None if weights is None else weights.repeat(3),
        )


def _turn(shape: tuple[int, ...], degrees: float) -> tuple[np.ndarray, np.ndarray]:
    """For each value of a turned picture, four values of the original and their shares in it."""
    last = np.array(shape[:2])[:, None] - 1
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    from_centre = np.indices(shape[:2]).reshape(2, -1) - last / 2
    origins = (np.array([[cos, sin], [-sin, cos]]) @ from_centre + last / 2).round(12)
    inside = ((origins >= 0) & (origins <= last)).all(axis=0)  # The rest stay blank.
    corners = np.floor(origins).astype(int) + np.indices((2, 2)).reshape(2, 4).T[..., None]
    shares = (1 - np.abs(corners - origins)).prod(axis=1) * inside
    rows, columns = corners.clip(0, last).transpose(1, 2, 0)
    values = np.arange(prod(shape)).reshape(*shape[:2], -1)[rows, columns]  # pixel, corner, channel
    return values.swapaxes(1, 2).reshape(-1, 4), shares.T.repeat(values.shape[2], axis=0)


@entry(lambda real: (array(real, 2, writable=True), array(types.uint32, 2), array(real, 2)))
def _resample(pixels: np.ndarray, neighbours: np.ndarray, shares: np.ndarray) -> None:
    """Fill the end of each row of `pixels` from the picture at its start."""
    for row in range(len(pixels)):
        picture, turned = pixels[row], pixels[row, -len(shares) :]
        for at in range(len(shares)):
            total = shares[at, 0] * picture[neighbours[at, 0]]
            for corner in range(1, 4):
                total += shares[at, corner] * picture[neighbours[at, corner]]
            turned[at] = total
