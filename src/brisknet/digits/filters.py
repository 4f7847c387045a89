"""Filters on pictures of bytes. Doubling their reach at each pass, they outrun SciPy's."""

from collections.abc import Callable
from typing import Literal

import numpy as np

Pick = Callable[..., np.ndarray]


def spread(picture: np.ndarray, pick: Pick, down: int, across: int) -> np.ndarray:
    """For each pixel, `np.maximum` or `np.minimum` of all within so many rows and columns."""
    return _spread(np.pad(picture, ((down, down), (across, across)), "edge"), pick, down, across)


def closing(picture: np.ndarray, radius: int, beyond: Literal["edge", "symmetric"]) -> np.ndarray:
    """The picture, continued `beyond` its border, without what is dark and under two radii wide."""
    lightest = _spread(np.pad(picture, 2 * radius, beyond), np.maximum, radius, radius)
    return _spread(lightest, np.minimum, radius, radius)


def pooled(picture: np.ndarray, factor: int) -> np.ndarray:
    """The greatest value in each square block, so that thin lines survive the reduction."""
    for _ in range(2):
        rows = picture[::factor].copy()
        for offset in range(1, factor):
            part = picture[offset::factor]
            np.maximum(rows[: len(part)], part, out=rows[: len(part)])
        picture = rows.T
    return np.ascontiguousarray(picture)


def enlarged(picture: np.ndarray, factor: int, shape: tuple[int, ...]) -> np.ndarray:
    return picture.repeat(factor, axis=1).repeat(factor, axis=0)[: shape[0], : shape[1]]


def smoothed(picture: np.ndarray) -> np.ndarray:
    """The picture blurred by weights of 1, 2, 1 each way."""
    wide = np.pad(picture, 1, "edge").astype(np.uint16)
    wide = wide[:-2] + 2 * wide[1:-1] + wide[2:]
    return ((wide[:, :-2] + 2 * wide[:, 1:-1] + wide[:, 2:] + 8) >> 4).astype(np.uint8)


def _spread(padded: np.ndarray, pick: Pick, down: int, across: int) -> np.ndarray:
    for radius in down, across:
        covered = 1
        while step := min(covered, 2 * radius + 1 - covered):
            padded = pick(padded[step:], padded[:-step])
            covered += step
        padded = padded.T
    return padded
