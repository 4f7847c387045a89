"""The textbook's way to get more from pictures: learn each one turned both ways as well."""

from collections.abc import Iterator
from math import prod

import numpy as np

from brisknet.engine import Examples, Rows
from brisknet.errors import InputError
from brisknet.training.distortions import turned
from brisknet.training.settings import Settings
from brisknet.training.sources import Chunk, Source

_CHUNK_VALUES = 500_000


class Rotated:
    """Each picture of a source, then that picture turned anticlockwise, then clockwise."""

    def __init__(self, source: Source, shape: tuple[int, ...], settings: Settings) -> None:
        if shape[0] == 1:
            raise InputError(f"Expected pictures to rotate, found rows of {shape[1]} numbers.")
        self._source, self._shape, self._dtype = source, shape, np.dtype(settings.precision)
        self._angles = settings.rotations, -settings.rotations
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
        turns = [turned(rows.values, self._shape, angle, self._dtype) for angle in self._angles]
        pixels = np.hstack([rows.values, *turns]).reshape(3 * len(rows), -1)
        return Examples(
            Rows(pixels, rows.scale, rows.offset),
            examples.targets.repeat(3, axis=0),
            None if weights is None else weights.repeat(3),
        )
