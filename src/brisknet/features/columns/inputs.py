"""Spreading signals over a network's inputs: ramps for numbers, then one input for each code."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numba import types

from brisknet.engine import Rows
from brisknet.engine.compiler import array, entry
from brisknet.engine.cpu import VECTOR_BYTES
from brisknet.engine.simd import at_least, at_most, filled, lanes_of, load, pointer_to, store
from brisknet.features.columns.outliers import usual_range
from brisknet.features.columns.signals import Column, Number

_SAMPLE_ROWS = 100_000
_BIN_HEIGHT = 0.3
_MOST_DEVIATIONS = 16  # in a number's whole range, or its tail would swamp the other inputs
_CHUNK_VALUES = 1_000_000  # From 4 MiB, each new array costs more in page faults than in filling.
_SLACK = VECTOR_BYTES // 4  # The kernel reads and writes whole vectors, past the ends of arrays.


@dataclass(frozen=True, eq=False)
class Inputs:
    """A ramp's input is (clip(signal, low, high) - centre) * height, and a code's is its height.

    A number has one ramp over its whole range, and then a short one for each of its bins.

    sources: (ramps,), the signal that each ramp reads.
    ramps: (3, ramps), each one's low, high and centre.
    slots: (slots, 3), a signal that holds a code, the input for code 0, and the number of codes.
    heights, owners: for every input, its height, and the index of the column that it comes from.
    """

    sources: np.ndarray
    ramps: np.ndarray
    slots: np.ndarray
    heights: np.ndarray
    owners: np.ndarray

    @classmethod
    def fit(cls, columns: Sequence[Column], signals: np.ndarray, bins: int, robust: bool) -> Self:
        """Unless `robust`, a number's signal is an input just as it is."""
        if len(signals) > _SAMPLE_ROWS:
            signals = signals[np.random.default_rng(0).choice(len(signals), _SAMPLE_ROWS)]
        ramps, sources, owners = [np.empty((4, 0))], [], []
        for owner, (column, span) in enumerate(zip(columns, signal_spans(columns), strict=True)):
            for source in span if isinstance(column, Number) else ():
                ramps.append(_ramps(signals[:, source], bins, robust))
                sources += [source] * ramps[-1].shape[1]
                owners += [owner] * ramps[-1].shape[1]
        table = np.hstack(ramps).astype(np.float32)
        heights, slots = [table[3]], []
        for owner, (column, span) in enumerate(zip(columns, signal_spans(columns), strict=True)):
            if column.codes:
                slots += [(source, len(owners), column.codes) for source in span]
                owners += [owner] * column.codes
                codes_a_row = max(1, np.sum(signals[:, span] >= 0) / len(signals))
                heights.append(np.full(column.codes, codes_a_row**-0.5, np.float32))
        return cls(
            np.array(sources, np.int32),
            table[:3].copy(),
            np.array(slots, np.int32).reshape(-1, 3),
            np.concatenate(heights),
            np.array(owners, np.int32),
        )

    @property
    def width(self) -> int:
        return len(self.heights)

    @property
    def filled(self) -> int:
        """The most inputs of a row that are not zero."""
        return len(self.sources) + len(self.slots)

    @property
    def is_sparse(self) -> bool:
        return self.width > 2 * self.filled + 256

    @property
    def chunk_rows(self) -> int:
        """How many rows of inputs to make at a time."""
        return max(256, _CHUNK_VALUES // (self.filled if self.is_sparse else self.width))

    @cached_property
    def is_bin(self) -> np.ndarray:
        repeats = np.diff(self.sources, prepend=-1) == 0
        return np.pad(repeats, (0, self.width - len(repeats)))

    @property
    def most_bins(self) -> int:
        return int(np.bincount(self.sources).max(initial=1)) - 1

    def amplified(self, gains: np.ndarray) -> Self:
        return replace(self, heights=(self.heights * gains).astype(np.float32))

    def spread(self, signals: np.ndarray, rows: np.ndarray | None = None) -> Rows:
        """The inputs for all the signals' rows, or for those listed."""
        signals = np.ascontiguousarray(signals) if rows is None else signals.take(rows, axis=0)
        slots = self.slots[:0] if self.is_sparse else self.slots
        width = self.filled if self.is_sparse else self.width
        values = np.empty(len(signals) * width + _SLACK, np.float32)[:-_SLACK].reshape(-1, width)
        _spread[np.float32](signals, *self._packed, slots, values)
        return Rows(self._with_sparse_codes(signals, values) if self.is_sparse else values)

    def check(self, signals: int, columns: int) -> None:
        """Compiled code checks no bounds, so a loaded model's are checked here."""
        ramps, (sources, firsts, counts) = len(self.sources), self.slots.astype(np.int64).T
        read = np.concatenate([self.sources, sources])
        if not (
            self.ramps.shape == (3, ramps)
            and self.heights.shape == self.owners.shape == (self.width,)
            and ramps <= self.width
            and ((read >= 0) & (read < signals)).all()
            and ((firsts >= ramps) & (counts > 0) & (firsts + counts <= self.width)).all()
            and ((self.owners >= 0) & (self.owners < columns)).all()
            and np.isfinite(np.concatenate([self.ramps[2], self.heights])).all()
            and (self.ramps[0] <= self.ramps[1]).all()
        ):
            raise ValueError("its inputs do not fit its columns")

    @cached_property
    def _packed(self) -> tuple[np.ndarray, np.ndarray]:
        """Each signal that has ramps, with where they start and end; and every input's numbers."""
        starts = np.flatnonzero(np.diff(self.sources, prepend=-1))
        ends = np.append(starts, len(self.sources))[1:]
        numbers = np.zeros((4, self.width + _SLACK), np.float32)
        numbers[:3, : len(self.sources)], numbers[3, : self.width] = self.ramps, self.heights
        return np.column_stack([self.sources[starts], starts, ends]).astype(np.int32), numbers

    def _with_sparse_codes(self, signals: np.ndarray, values: np.ndarray) -> object:
        from scipy.sparse import csr_array

        ramps, (sources, firsts, counts) = len(self.sources), self.slots.T
        codes = signals[:, sources].astype(np.int32)
        indices = np.empty(values.shape, np.int32)
        indices[:, :ramps], indices[:, ramps:] = (
            np.arange(ramps),
            firsts + codes.clip(0, counts - 1),
        )
        values[:, ramps:] = self.heights[indices[:, ramps:]] * (codes >= 0)
        starts = np.arange(len(values) + 1) * self.filled
        matrix = csr_array((values.ravel(), indices.ravel(), starts), (len(values), self.width))
        matrix.eliminate_zeros()
        return matrix


def signal_spans(columns: Sequence[Column]) -> list[range]:
    """Where each column's signals lie among them all."""
    ends = np.cumsum([column.signals for column in columns]).tolist()
    return [range(end - column.signals, end) for column, end in zip(columns, ends, strict=True)]


def _ramps(signal: np.ndarray, bins: int, robust: bool) -> np.ndarray:
    """Rows of low, high, centre and height: for the whole range, and then for each bin."""
    signal = np.sort(signal)
    low, high = usual_range(signal)
    values, counts = np.unique(signal.clip(low, high).astype(np.float64), return_counts=True)
    mean = np.average(values, weights=counts)
    deviation = np.sqrt(np.average((values - mean) ** 2, weights=counts))
    height = 1 / (max(deviation, (high - low) / _MOST_DEVIATIONS) or 1)
    whole = np.array([[low, high, mean, height] if robust else [-np.inf, np.inf, 0, 1]]).T
    if len(values) < 3 or bins < 2:
        return whole
    edges = _edges(values, counts, bins)
    centres = signal[:: 1 + len(signal) // 2_000, None].clip(edges[:-1], edges[1:]).mean(axis=0)
    heights = _BIN_HEIGHT / np.maximum(np.diff(edges), 1e-30)
    return np.hstack([whole, [edges[:-1], edges[1:], centres, heights]])


def _edges(values: np.ndarray, counts: np.ndarray, bins: int) -> np.ndarray:
    if len(values) <= bins + 1:
        return values
    # With plain quantiles, a column that is mostly zero would get next to no bins for the rest.
    mass = np.cumsum(np.sqrt(counts))
    return np.unique(values[mass[:-1].searchsorted(np.linspace(0, mass[-1], bins + 1))])


@entry(
    lambda real: (
        *(array(real, 2), array(types.int32, 2), array(real, 2), array(types.int32, 2)),
        array(real, 2, writable=True),
    )
)
def _spread(
    signals: np.ndarray, runs: np.ndarray, numbers: np.ndarray, slots: np.ndarray, out: np.ndarray
) -> None:
    """Fill `out` from left to right, so that each vector covers what the last one spilled."""
    width, size = out.shape[1], numbers.shape[1]
    lows = pointer_to(numbers)
    highs, centres, heights = lows + size, lows + 2 * size, lows + 3 * size
    ramps = runs[-1, 2] if len(runs) else 0
    for row in range(len(signals)):
        inputs = pointer_to(out) + row * width
        for run in range(len(runs)):
            signal = signals[row, runs[run, 0]]
            for at in range(runs[run, 1], runs[run, 2], lanes_of(lows)):
                clipped = at_most(at_least(load(lows + at), signal), load(highs + at))
                store(inputs + at, (clipped - load(centres + at)) * load(heights + at))
        for at in range(ramps, width, lanes_of(lows)):
            store(inputs + at, filled(load(lows), 0.0))
        for slot in range(len(slots)):
            code = int(signals[row, slots[slot, 0]])
            if 0 <= code < slots[slot, 2]:
                out[row, slots[slot, 1] + code] = numbers[3, slots[slot, 1] + code]
