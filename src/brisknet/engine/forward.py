"""The forward pass. Row `r` of a matrix holds the example at position `offset + r` of the order."""

from typing import Any

import numpy as np

from brisknet.engine.activations import ACTIVATIONS, softmax_in_place
from brisknet.engine.compiler import inline, kernel, specialised
from brisknet.engine.cpu import PANEL_VECTORS
from brisknet.engine.instructions import prefetch
from brisknet.engine.layout import (
    BLOCK_ROWS,
    BYTES,
    SPARSE,
    Band,
    Feed,
    Job,
    Layer,
    grid_at,
    panel_of,
    rows_as_left,
)
from brisknet.engine.masks import mark_rows
from brisknet.engine.products import Grid, add_multiple, multiply
from brisknet.engine.simd import (
    Pointer,
    Vector,
    filled,
    fma,
    lane_sum,
    lanes_of,
    load,
    load_first,
    load_many,
    store,
)


@kernel
def gather_inputs(job: Job, band: Band, offset: int, first: int, last: int) -> None:
    """Copy scattered examples into the input rows of a band of the first layer."""
    feed, inputs = job.feed, band.inputs
    if feed.form == SPARSE:
        return
    zeros = filled(load(inputs.values), 0.0)  # until one is multiplied by NaN or infinity
    for row in range(first, last):
        # Shuffled rows defeat the processor's own prefetching, so ask for the next slice's.
        upcoming = job.order[min(offset + row + max(job.slice_rows, BLOCK_ROWS), job.row_count - 1)]
        start = job.order[offset + row] * feed.width + band.first_input
        ahead, target = upcoming * feed.width + band.first_input, grid_at(inputs, row, 0).values
        if feed.form == BYTES:
            _gather_row(feed, feed.bytes + start, feed.bytes + ahead, inputs.columns, target)
        else:
            zeros = zeros + _gather_row(
                feed, feed.reals + start, feed.reals + ahead, inputs.columns, target
            )
    if lane_sum(zeros) != 0:
        feed.faults[0] = 1
    mark_rows(inputs, first, last)


@inline
def _gather_row(feed: Feed, source: Pointer, ahead: Pointer, count: int, target: Pointer) -> Vector:
    """Copy a row, and return the sum of its numbers times zero."""
    zeros = filled(load(target), 0.0)
    for at in range(0, count, lanes_of(target)):
        prefetch(ahead + at)
        numbers = load_first(source + at, count - at, target)
        store(target + at, fma(numbers, feed.scale, feed.offset))
        zeros = zeros + numbers * 0.0
    prefetch(ahead + (count - 1))
    return zeros


@kernel
def multiply_part(job: Job, index: int, part: int, offset: int, first: int, last: int) -> None:
    """Some rows of the weighted sums of one of a layer's parts, which is a panel of a band."""
    layer = job.layers[index]
    band = layer.bands[part // layer.panel_count]
    column, width, vectors = panel_of(layer, part % layer.panel_count)
    weights = Grid(band.weights.values + column * band.height, width)
    # Skipping zeros leaves less work in a row, so it takes more rows to repay fetching weights.
    block = 4 * BLOCK_ROWS if band.inputs.words else BLOCK_ROWS
    for row in range(first, last, block):
        count, sums = min(block, last - row), grid_at(band.sums, row, column)
        if index == 0 and job.feed.form == SPARSE:
            _multiply_sparse(vectors, job, band, offset + row, count, weights, sums)
        else:
            multiply(rows_as_left(band.inputs, row, count), weights, vectors, sums, False)
        if layer.band_count == 1:  # The sums are whole, and still in the nearest cache.
            slopes, biases = grid_at(layer.deltas, row, column), layer.biases.values + column
            if not job.is_training:  # Nothing will read the slopes, so they can share a row.
                slopes = Grid(grid_at(layer.deltas, first, 0).values, 0)
            activate(layer.activation, sums, slopes, count, biases, width)


@specialised(range(1, PANEL_VECTORS + 1))
def _multiply_sparse(
    vectors: int, job: Job, band: Band, position: int, count: int, weights: Grid, sums: Grid
) -> None:
    feed = job.feed
    for row in range(count):
        example, target = job.order[position + row], sums.values + row * sums.step
        total = filled(load_many(target, vectors), 0.0)
        for at in range(feed.row_starts[example], feed.row_starts[example + 1]):
            unit = feed.columns[at] - band.first_input
            if 0 <= unit < band.inputs.columns:
                strip = load_many(weights.values + unit * weights.step, vectors)
                total = fma(feed.reals[at], strip, total)
        store(target, total)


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
    if layer.band_count > 1:
        width = layer.panel_starts[layer.panel_count]
        for row in range(first, last):
            sums, slopes = grid_at(layer.outputs, row, 0), grid_at(layer.deltas, row, 0)
            add_multiple(sums.values, 1.0, grid_at(layer.bands[1].sums, row, 0).values, width)
            activate(layer.activation, sums, slopes, 1, layer.biases.values, width)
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
