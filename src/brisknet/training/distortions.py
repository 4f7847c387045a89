"""Pictures distorted afresh each time that they are trained on."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from brisknet.engine import Rows, available_threads
from brisknet.engine.warping import KNOTS, Warps
from brisknet.errors import InputError
from brisknet.training.settings import Settings
from brisknet.training.sources import Chunk, Source

_CHUNK_VALUES = 2_000_000
# Strong distortions teach the most, but a run should end on pictures like those it will meet.
# On MNIST, fading to this share of each amount cut the validation errors by a fifth.
_FINAL_STRENGTH = 0.3


def _rotate(warps: Warps, degrees: np.ndarray) -> None:
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    down, across = warps.maps[:, 0], warps.maps[:, 1]
    down[:], across[:] = cos * down + sin * across, cos * across - sin * down


def _scale(warps: Warps, growths: np.ndarray) -> None:
    warps.maps /= 1 + growths[..., None]


def _shear(warps: Warps, slopes: np.ndarray) -> None:
    warps.maps[:, 1] += slopes * warps.maps[:, 0]


def _shift(warps: Warps, shares: np.ndarray) -> None:
    warps.maps[:, :, 2] += shares * warps.shape[:2]


def _jitter(warps: Warps, pixels: np.ndarray) -> None:
    warps.maps[:, :, 2] += pixels.round()


def _flip(warps: Warps, signs: np.ndarray) -> None:
    warps.maps[:, 1] *= np.where(signs < 0, -1, 1)


def _bend(warps: Warps, shares: np.ndarray) -> None:
    sides = np.array(warps.shape[:2], np.float32).repeat(KNOTS**2)
    warps.bends += (shares * sides).reshape(warps.bends.shape)


def _thicken(warps: Warps, amounts: np.ndarray) -> None:
    warps.thickness += amounts[:, 0]


def _brighten(warps: Warps, growths: np.ndarray) -> None:
    warps.gains += growths[:, 0]


class Distortion(NamedTuple):
    """`apply` gets `draws` numbers for each picture, each between minus and plus an amount."""

    apply: Callable[[Warps, np.ndarray], None]
    draws: int
    usual_amount: float
    most: float


DISTORTIONS = {
    "rotation": Distortion(_rotate, 1, 27, 180),  # degrees
    "scale": Distortion(_scale, 2, 0.3, 0.9),  # of the height and of the width, apart
    "shear": Distortion(_shear, 1, 0.37, 2),
    "shift": Distortion(_shift, 2, 0.09, 1),  # of the side
    "jitter": Distortion(_jitter, 2, 2, 1000),  # pixels, rounded so that nothing blurs
    "flip": Distortion(_flip, 1, 1, 1),  # left to right, half of the time
    "elastic": Distortion(_bend, 2 * KNOTS**2, 0.12, 1),  # of the side
    "thickness": Distortion(_thicken, 1, 0.9, 1),
    "brightness": Distortion(_brighten, 1, 0.3, 1),
}
_DRAWS_PER_COUNT = 8  # floats that Philox makes from one value of its counter


def read_amounts(names: Sequence[str]) -> dict[str, float]:
    """From names such as `shear` and `rotation=30` to their amounts, in the order of use."""
    amounts = {}
    for text in names:
        name, has_amount, amount = map(str.strip, text.partition("="))
        if name not in DISTORTIONS:
            raise InputError(
                f"There is no distortion called {name!r}. Choose from {', '.join(DISTORTIONS)}."
            )
        *_, usual, most = DISTORTIONS[name]
        try:
            amounts[name] = float(amount) if has_amount else usual
        except ValueError:
            amounts[name] = np.nan
        if not 0 <= amounts[name] <= most:
            raise InputError(f"The amount of {name} must be from 0 to {most:g}, not {amount!r}.")
    return {name: amounts[name] for name in DISTORTIONS if amounts.get(name)}


def draw_warps(
    amounts: dict[str, float], shape: tuple[int, ...], seed: int, epoch: int, rows: range
) -> Warps:
    """Random warps for some of an epoch's rows. Each row's is the same whatever its company."""
    counts = -(-sum(DISTORTIONS[name].draws for name in amounts) // _DRAWS_PER_COUNT)
    bits = np.random.Philox(key=[seed, epoch], counter=rows.start * counts)
    even = np.random.Generator(bits).random((len(rows), counts * _DRAWS_PER_COUNT), np.float32)
    even = 2 * even - 1
    draws = np.copysign(1 - np.sqrt(1 - np.abs(even)), even)  # Triangular: most are mild.
    warps = Warps(len(rows), shape)
    for name, amount in amounts.items():
        distortion = DISTORTIONS[name]
        own, draws = np.hsplit(draws, [distortion.draws])
        distortion.apply(warps, own * amount)
    return warps


def turned(
    pixels: np.ndarray, shape: tuple[int, ...], degrees: ArrayLike, dtype: DTypeLike = np.float32
) -> np.ndarray:
    """Flat pictures turned anticlockwise about their centres, by one angle or by one each."""
    warps, pixels = Warps(len(pixels), shape), np.array(pixels, dtype, order="C")
    _rotate(warps, np.reshape(degrees, (-1, 1)))
    warps.apply(pixels)
    return pixels


class Distorted:
    """Another source's pictures under `settings.distortions`, which fade as the epochs pass."""

    def __init__(self, source: Source, shape: tuple[int, ...], settings: Settings) -> None:
        self._source, self._shape, self._settings = source, shape, settings
        self._amounts = read_amounts(settings.distortions)
        self._threads = settings.threads or available_threads()
        batch = settings.batch or len(source)
        self._chunk_rows = batch * max(1, _CHUNK_VALUES // (batch * prod(shape)))

    def __len__(self) -> int:
        return len(self._source)

    def chunks(self, epoch: int) -> Iterator[Chunk]:
        strength = 1 - (1 - _FINAL_STRENGTH) * (epoch + 0.5) / self._settings.epochs
        amounts = {name: amount * strength for name, amount in self._amounts.items()}
        draw, done = partial(draw_warps, amounts, self._shape, self._settings.seed, epoch), 0
        with ThreadPoolExecutor(self._threads) as pool:
            for examples, order in self._source.chunks(epoch):
                for start in range(0, len(order), self._chunk_rows):
                    picked = examples[order[start : start + self._chunk_rows]]
                    rows = self._warped(picked.rows, draw, done, pool)
                    yield Chunk(replace(picked, rows=rows), np.arange(len(rows)))
                    done += len(rows)

    def _warped(
        self, rows: Rows, draw: Callable[[range], Warps], done: int, pool: Executor
    ) -> Rows:
        pixels = np.empty(rows.shape, self._settings.precision)
        share = -(-len(rows) // self._threads)

        def warp_share(first: int) -> None:
            part = pixels[first : first + share]
            part[...] = rows.values[first : first + share]
            draw(range(done + first, done + first + len(part))).apply(part)

        list(pool.map(warp_share, range(0, len(rows), share)))
        return Rows(pixels, rows.scale, rows.offset)
