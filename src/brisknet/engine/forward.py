"""The forward pass. Row `r` of a matrix holds the example at position `offset + r` of the order."""

from typing import Any

import numpy as np

from brisknet.engine.activations import ACTIVATIONS, softmax_in_place
from brisknet.engine.compiler import inline, kernel, specialised
from brisknet.engine.layout import (
    BLOCK_ROWS,
    BYTES,
    SPARSE,
    Job,
    Layer,
    grid_at,
    panel_of,
    rows_as_left,
)
from brisknet.engine.masks import mark_rows
from brisknet.engine.products import Grid, add_multiple, clear, multiply
from brisknet.engine.simd import Pointer, fma, lanes_of, load, load_first, store


@kernel
def gather_inputs(job: Job, offset: int, first: int, last: int) -> None:
    """Copy scattered examples into the first layer's input rows."""
    feed, inputs = job.feed, job.layers[0].inputs
    if feed.form == SPARSE:
        return
    for row in range(first, last):
        start, target = job.order[offset + row] * inputs.columns, grid_at(inputs, row, 0).values
        if feed.form == BYTES:
            copy_scaled(feed.bytes + start, inputs.columns, feed.scale, feed.offset, target)
        else:
            copy_scaled(feed.reals + start, inputs.columns, feed.scale, feed.offset, target)
    mark_rows(inputs, first, last)


@inline
def copy_scaled(source: Pointer, count: int, scale: float, offset: float, target: Pointer) -> None:
    for at in range(0, count, lanes_of(target)):
        store(target + at, fma(load_first(source + at, count - at, target), scale, offset))


@kernel
def forward_panel(job: Job, index: int, panel: int, offset: int, first: int, last: int) -> None:
    """Some rows of one panel's columns of a layer's outputs, and their slopes."""
    layer = job.layers[index]
    column, width, vectors = panel_of(layer, panel)
    weights = Grid(layer.weights.values + column * layer.height, width)
    for row in range(first, last, BLOCK_ROWS):
        count = min(BLOCK_ROWS, last - row)
        sums, slopes = grid_at(layer.outputs, row, column), grid_at(layer.deltas, row, column)
        if index == 0 and job.feed.form == SPARSE:
            _multiply_sparse(job, offset + row, count, weights, sums)
        else:
            multiply(rows_as_left(layer.inputs, row, count), weights, vectors, sums, False)
        activate(layer.activation, sums, slopes, count, layer.biases.values + column, width)


@inline
def _multiply_sparse(job: Job, position: int, count: int, weights: Grid, sums: Grid) -> None:
    feed = job.feed
    for row in range(count):
        example, target = job.order[position + row], sums.values + row * sums.step
        clear(target, weights.step)
        for at in range(feed.row_starts[example], feed.row_starts[example + 1]):
            source = weights.values + feed.columns[at] * weights.step
            add_multiple(target, feed.reals[at], source, weights.step)


@specialised(ACTIVATIONS.values())
def activate(
    activation: Any, sums: Grid, slopes: Grid, rows: int, biases: Pointer, width: int
) -> None:
    """Add the biases and apply the activation, in place."""
    for row in range(rows):
        for column in range(0, width, lanes_of(biases)):
            place = sums.values + row * sums.step + column
            value, slope = activation(load(place) + load(biases + column))
            store(slopes.values + row * slopes.step + column, slope)
            store(place, value)


@kernel
def finish_layer(job: Job, index: int, step: int, batch_row: int, first: int, last: int) -> None:
    """The part of a layer that needs whole rows. Row 0 is row `batch_row` of the step's batch."""
    layer = job.layers[index]
    if index < job.layer_count - 1:
        if job.is_training and job.dropout:
            for row in range(first, last):
                key = mix(mix(mix(mix(job.seed) + step) + index) + batch_row + row)
                _drop_units(layer, row, key, job.dropout)
        mark_rows(layer.outputs, first, last)
    elif job.is_softmax:
        for row in range(first, last):
            softmax_in_place(grid_at(layer.outputs, row, 0).values, layer.outputs.columns)


@inline
def mix(counter: int) -> int:
    """32 random-looking bits from a counter (MurmurHash3's finaliser), with no state to share."""
    bits = np.uint32(counter)
    bits = np.uint32((bits ^ (bits >> 16)) * 0x85EBCA6B)
    bits = np.uint32((bits ^ (bits >> 13)) * 0xC2B2AE35)
    return np.int64(bits ^ (bits >> 16))  # type: ignore[return-value]


@inline
def _drop_units(layer: Layer, row: int, key: int, rate: float) -> None:
    outputs, slopes = grid_at(layer.outputs, row, 0).values, grid_at(layer.deltas, row, 0).values
    threshold, boost = np.uint32(rate * 2**32), 1 / (1 - rate)
    for unit in range(layer.outputs.columns):
        factor = boost if mix(key + unit * 0x9E3779B9) >= threshold else 0.0
        outputs[unit] *= factor
        slopes[unit] *= factor
