"""The loss, and the backward pass that turns each layer's slopes into its errors."""

from typing import Any

from brisknet.engine.activations import within
from brisknet.engine.compiler import inline, kernel, specialised
from brisknet.engine.layout import (
    BLOCK_ROWS,
    LABELS,
    Job,
    Layer,
    Scratch,
    grid_at,
    panel_of,
    rows_as_left,
)
from brisknet.engine.losses import LOSSES
from brisknet.engine.masks import mark_rows
from brisknet.engine.products import Grid, copy_padded, multiply
from brisknet.engine.simd import (
    Pointer,
    filled,
    fma,
    lane_numbers,
    lane_sum,
    lanes_of,
    load,
    store,
    transpose_square,
    where,
)


@kernel
def measure_loss(
    job: Job, share: float, losses: Pointer, offset: int, first: int, last: int
) -> None:
    """Record each row's loss, and set the output layer's errors. `share` scales those."""
    feed, layer = job.feed, job.layers[job.layer_count - 1]
    columns = layer.outputs.columns
    for row in range(first, last):
        example = job.order[offset + row]
        outputs, deltas = (
            grid_at(layer.outputs, row, 0).values,
            grid_at(layer.deltas, row, 0).values,
        )
        targets = grid_at(job.targets, row, 0).values
        if feed.target_form == LABELS:
            _write_one_hot(feed.labels[example], columns, job.smoothing, targets)
        else:
            copy_padded(feed.targets + example * columns, columns, targets)
        weight = share * job.loss_scale * (feed.weights[example] if feed.is_weighted else 1.0)
        losses[row] = _compare(job.loss, job, outputs, targets, deltas, weight)
        if job.is_softmax and not job.loss_skips_slope:
            _back_through_softmax(outputs, deltas, columns)


@inline
def _write_one_hot(label: int, columns: int, smoothing: float, targets: Pointer) -> None:
    # A lone output stands for the second of two classes.
    hot, cold = (label, smoothing / columns) if columns > 1 else (1 - label, smoothing / 2)
    for column in range(0, columns, lanes_of(targets)):
        is_hot = abs(lane_numbers(targets) - (hot - column)) < 0.5
        store(targets + column, where(is_hot, 1 - smoothing + cold, cold))


@specialised(loss.function for loss in LOSSES.values())
def _compare(
    function: Any, job: Job, outputs: Pointer, targets: Pointer, deltas: Pointer, weight: float
) -> float:
    columns, total = job.targets.columns, filled(load(outputs), 0.0)
    for column in range(0, columns, lanes_of(outputs)):
        output = load(outputs + column)
        loss, delta = function(output, load(targets + column))
        if not job.loss_skips_slope:
            delta = delta * load(deltas + column)
        store(deltas + column, within(columns, column, delta * weight, 0.0))
        # Times zero, the output adds nothing unless it is NaN or infinite. That must show.
        total = total + within(columns, column, fma(output, 0.0, loss), 0.0)
    return lane_sum(total) * weight


@inline
def _back_through_softmax(outputs: Pointer, deltas: Pointer, columns: int) -> None:
    mean = filled(load(outputs), 0.0)
    for column in range(0, columns, lanes_of(outputs)):
        mean = fma(load(outputs + column), load(deltas + column), mean)
    for column in range(0, columns, lanes_of(outputs)):
        store(deltas + column, load(outputs + column) * (load(deltas + column) - lane_sum(mean)))


@kernel
def propagate_errors(layer: Layer, below: Layer, scratch: Scratch, first: int, last: int) -> None:
    """below.deltas *= layer.deltas @ layer.weights.T, for some rows."""
    mark_rows(layer.deltas, first, last)
    for panel in range(below.panel_count):
        column, width, vectors = panel_of(below, panel)
        transposed, block = Grid(scratch.transposed, width), Grid(scratch.block, width)
        _transpose_weights(layer, column, transposed)
        for start in range(first, last, BLOCK_ROWS):
            count = min(BLOCK_ROWS, last - start)
            multiply(rows_as_left(layer.deltas, start, count), transposed, vectors, block, False)
            for row in range(count):
                deltas = grid_at(below.deltas, start + row, column).values
                for at in range(0, width, lanes_of(deltas)):
                    store(deltas + at, load(deltas + at) * load(block.values + row * width + at))


@inline
def _transpose_weights(layer: Layer, first_row: int, target: Grid) -> None:
    """Transposing as we go is cheaper than keeping a second copy up to date between cores."""
    lanes, band = lanes_of(target.values), layer.bands[0]
    for panel in range(layer.panel_count):
        first_column, width, _ = panel_of(layer, panel)
        weights = band.weights.values + first_column * band.height + first_row * width
        for row in range(0, target.step, lanes):
            for column in range(0, width, lanes):
                square = target.values + (first_column + column) * target.step + row
                transpose_square(weights + row * width + column, width, square, target.step)
