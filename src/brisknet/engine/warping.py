"""Resampling pictures, each through a map of its own: an affine one, plus a smooth bend."""

from functools import lru_cache
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from brisknet.engine.compiler import array, entry, inline
from brisknet.engine.cpu import lanes_for
from brisknet.engine.simd import (
    Pointer,
    Vector,
    at_least,
    at_most,
    fma,
    lanes_of,
    load,
    pointer_to,
    store,
    where,
)
from brisknet.errors import InputError

KNOTS = 6  # A bend is a sum of KNOTS x KNOTS Gaussian bumps,
_BUMP_WIDTH = 0.16  # whose deviation is this share of the picture's side.
_TERMS = KNOTS + 2  # Along one axis: the bumps, the distance from the centre, and 1.
_MOST_VALUES = 2**24  # Places in a picture are worked out in floats, which must hold them exactly.


class Warps:
    """For each of some pictures, where its new pixels come from. At first, from where they are.

    maps: (pictures, 2, 3). A new pixel's (row, column, 1), from the centre, to the old one's.
    bends: (pictures, 2, KNOTS, KNOTS). Further moves down and across, in pixels, near each knot.
    thickness: from -1 to 1. How far a pixel goes towards its darkest or its brightest neighbour.
    gains: what the new pixels are multiplied by.
    """

    def __init__(self, count: int, shape: tuple[int, ...]) -> None:
        self.shape = shape
        self.maps = np.tile(np.eye(2, 3), (count, 1, 1))
        self.bends = np.zeros((count, 2, KNOTS, KNOTS), np.float32)
        self.thickness, self.gains = np.zeros(count), np.ones(count)

    def apply(self, pixels: np.ndarray) -> None:
        """Warp rows of floats in place, bilinearly. Past an edge, the edge's pixels repeat."""
        height, width, channels = (*self.shape, 1)[:3]
        expected = len(self.maps), height * width * channels
        if pixels.shape != expected or not 0 < expected[1] <= _MOST_VALUES:
            raise InputError(f"Expected pictures of shape {self.shape}, found {pixels.shape}.")
        down, across = _terms(height, 1, pixels.dtype), _terms(width, channels, pixels.dtype)
        scratch = np.zeros((5, max(height, _TERMS) * across.shape[1]), pixels.dtype)
        scratch[0, : expected[1]] = np.tile(np.arange(channels), height * width)
        warps = self.maps, self.bends, self.thickness, self.gains
        _warp[pixels.dtype](pixels, height, width, channels, *warps, down, across, scratch)


@lru_cache(16)
def _terms(side: int, channels: int, dtype: np.dtype) -> np.ndarray:
    """Each term's value at each place along one axis, padded to whole vectors."""
    places = np.arange(side).repeat(channels) - (side - 1) / 2
    distances = places / side - np.linspace(-0.5, 0.5, KNOTS)[:, None]
    bumps = np.exp(-0.5 * (distances / _BUMP_WIDTH) ** 2)
    bumps /= np.linalg.norm(bumps, axis=0)  # Random knots then move every pixel as much.
    terms = np.vstack([bumps, places, np.ones_like(places)]).astype(dtype)
    return np.pad(terms, [(0, 0), (0, -len(places) % lanes_for(dtype))])


@entry(
    lambda real: (
        *(array(real, 2, writable=True), types.intp, types.intp, types.intp),
        *(array(types.float64, 3), array(types.float32, 4), *[array(types.float64)] * 2),
        *(array(real, 2), array(real, 2), array(real, 2, writable=True)),
    )
)
def _warp(
    pixels: np.ndarray,
    height: int,
    width: int,
    channels: int,
    maps: np.ndarray,
    bends: np.ndarray,
    thickness: np.ndarray,
    gains: np.ndarray,
    down: np.ndarray,
    across: np.ndarray,
    scratch: np.ndarray,
) -> None:
    """The first row of `scratch` holds each value's channel."""
    channel_of, profiles = pointer_to(scratch[0]), pointer_to(scratch[1])
    rows, columns, warped = pointer_to(scratch[2]), pointer_to(scratch[3]), pointer_to(scratch[4])
    line = width * channels
    right, below = channels * (width > 1), line * (height > 1)
    for index in range(len(pixels)):
        for axis, side in enumerate((height, width)):
            _find_profiles(maps[index, axis], bends[index, axis], side, across, profiles)
            _find_origins(profiles, across.shape[1], down, height, line, columns if axis else rows)
        picture = pointer_to(pixels[index])
        for at in range(0, height * line, lanes_of(picture)):
            top, lower = _split(load(rows + at), height)
            left, further = _split(load(columns + at), width)
            corner = fma(top, line, fma(left, channels, load(channel_of + at)))
            value = _blend(picture, corner, right, below, further, lower, thickness[index])
            store(warped + at, value * gains[index])
        for at in range(height * line):
            picture[at] = warped[at]


@inline
def _find_profiles(
    affine: np.ndarray, knots: np.ndarray, side: int, across: np.ndarray, profiles: Pointer
) -> None:
    """Origins are a sum of products: each term down the picture, times a profile across it."""
    terms, step = pointer_to(across), across.shape[1]
    for at in range(0, step, lanes_of(terms)):
        places, ones = load(terms + KNOTS * step + at), load(terms + (KNOTS + 1) * step + at)
        for bump in range(KNOTS):
            total = ones * 0.0
            for knot in range(KNOTS):
                total = fma(load(terms + knot * step + at), knots[bump, knot], total)
            store(profiles + bump * step + at, total)
        store(profiles + KNOTS * step + at, ones * affine[0])
        store(
            profiles + (KNOTS + 1) * step + at, fma(places, affine[1], affine[2] + (side - 1) / 2)
        )


@inline
def _find_origins(
    profiles: Pointer, step: int, down: np.ndarray, height: int, line: int, origins: Pointer
) -> None:
    """A line's last vector may run over into the next line, which is written later."""
    for row in range(height):
        for at in range(0, line, lanes_of(origins)):
            total = load(profiles + (_TERMS - 1) * step + at)
            for term in range(_TERMS - 1):
                total = fma(load(profiles + term * step + at), down[term, row], total)
            store(origins + row * line + at, total)


@inline
def _split(place: Vector, side: int) -> tuple[Vector, Vector]:
    """The first of the two pixels that a place lies between, and its distance from that one."""
    place = at_most(where(place > 0.0, place, 0.0), side - 1)  # NaN must not become an address.
    first = at_most(_floor(place), max(side - 2, 0))
    return first, place - first


@inline
def _blend(
    picture: Pointer, corner: Vector, right: int, below: int, x: Vector, y: Vector, thickness: float
) -> Vector:
    a, b = _gather(picture, corner), _gather(picture + right, corner)
    c, d = _gather(picture + below, corner), _gather(picture + below + right, corner)
    upper, lower = fma(b - a, x, a), fma(d - c, x, c)
    value = fma(lower - upper, y, upper)
    if thickness > 0:
        return fma(at_least(at_least(a, b), at_least(c, d)) - value, thickness, value)
    return fma(value - at_most(at_most(a, b), at_most(c, d)), thickness, value)


@intrinsic
def _floor(_: Any, vector: Any) -> Any:
    """Of numbers that are not negative."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        (register,) = cgutils.unpack_tuple(builder, values[0])
        whole = builder.fptosi(register, vector.register(ir.IntType(32)))
        return cgutils.pack_array(builder, [builder.sitofp(whole, register.type)])

    return vector(vector), generate


@intrinsic
def _gather(_: Any, pointer: Any, indices: Any) -> Any:
    """The vector of `pointer[index]`, for a vector of whole numbers.

    Every processor can load lane by lane, and on Zen 5 that beats AVX-512's gather by a seventh.
    """

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        (register,) = cgutils.unpack_tuple(builder, values[1])
        whole = builder.fptosi(register, indices.register(ir.IntType(32)))
        for lane in map(ir.IntType(32), range(indices.lanes)):
            address = builder.gep(values[0], [builder.extract_element(whole, lane)])
            register = builder.insert_element(register, builder.load(address), lane)
        return cgutils.pack_array(builder, [register])

    return indices(pointer, indices), generate
