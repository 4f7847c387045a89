"""Gradients and updates. A block of weights is updated while its gradient is still in cache."""

from typing import Any, NamedTuple

from brisknet.engine.compiler import inline, kernel, specialised
from brisknet.engine.layout import (
    BLOCK_ROWS,
    SLICE_ROWS,
    SPARSE,
    Band,
    Job,
    Layer,
    Matrix,
    Parameters,
    Scratch,
    grid_at,
    panel_of,
)
from brisknet.engine.masks import mark_columns
from brisknet.engine.optimisers import RULES, Step
from brisknet.engine.products import WORD, Grid, Left, add_multiple, clear, multiply
from brisknet.engine.simd import Pointer, filled, fma, lane_sum, lanes_of, load, store
from brisknet.engine.team import share_of


class Slice(NamedTuple):
    """Up to SLICE_ROWS examples that pass through the network together."""

    offset: int  # its first position in the order
    rows: int
    step: int  # counted within this order
    batch_row: int  # of its first example
    batch_rows: int
    ends_batch: bool
    update: Step


@inline
def slice_of(job: Job, number: int) -> Slice:
    """One of the order's slices. A short last batch may have fewer than the others."""
    step, batch_row = number // job.slices_per_step, number % job.slices_per_step * SLICE_ROWS
    batch_rows = min(job.batch, job.row_count - step * job.batch)
    rows = min(SLICE_ROWS, batch_rows - batch_row)
    taken = float(job.steps_before + step + 1)
    debias = (1 - job.beta2**taken) ** 0.5 / (1 - job.beta1**taken)
    update = Step(job.rates[step], job.beta1, job.beta2, job.epsilon, debias, job.decay)
    offset, ends_batch = step * job.batch + batch_row, batch_row + rows == batch_rows
    return Slice(offset, rows, step, batch_row, batch_rows, ends_batch, update)


@kernel
def update_layer(job: Job, index: int, piece: Slice, thread: int) -> None:
    """Do this thread's share of a layer's gradient and, if the batch ends here, its update."""
    layer, scratch = job.layers[index], job.scratch[thread]
    parts, marked = layer.band_count * layer.panel_count, -1
    for part in range(parts):
        number, panel = divmod(part, layer.panel_count)
        band = layer.bands[number]
        blocks = (band.inputs.columns + BLOCK_ROWS - 1) // BLOCK_ROWS
        first, last = share_of(blocks, part, parts, thread, job.threads)
        if first >= last:
            continue
        if marked != number:
            mark_columns(band.inputs, piece.rows, scratch.column_masks)
            marked = number
        _update_weights(job, index, band, panel, range(first, last), piece, scratch)
        if layer.learns_biases and number == 0 and last == blocks:
            _update_biases(job, layer, panel, piece)


@inline
def _update_weights(
    job: Job, index: int, band: Band, panel: int, blocks: range, piece: Slice, scratch: Scratch
) -> None:
    layer = job.layers[index]
    column, width, vectors = panel_of(layer, panel)
    deltas, panel_start = grid_at(layer.deltas, 0, column), column * band.height
    is_sparse = index == 0 and job.feed.form == SPARSE
    is_kept = is_sparse or job.slices_per_step > 1
    if is_sparse:
        kept = Grid(band.weights.gradients + panel_start, width)
        _scatter_sparse(job, band, blocks, piece, deltas, kept)
    l2 = job.l2 * job.row_shares[piece.step]
    for block in blocks:
        left = _inputs_as_left(band.inputs, block * BLOCK_ROWS, piece.rows, scratch)
        start, count = panel_start + block * BLOCK_ROWS * width, left.rows * width
        gradients = band.weights.gradients + start if is_kept else scratch.block
        if not is_sparse:
            multiply(left, deltas, vectors, Grid(gradients, width), is_kept)
        if piece.ends_batch:
            squares = _apply(job.optimiser, band.weights, start, count, gradients, l2, piece.update)
            penalty = 0.5 * l2 * squares * piece.batch_rows
            band.penalties[block * layer.panel_count + panel] += penalty
            if is_kept:
                clear(gradients, count)


@inline
def _update_biases(job: Job, layer: Layer, panel: int, piece: Slice) -> None:
    column, width, _ = panel_of(layer, panel)
    gradients, step = layer.biases.gradients + column, piece.update
    _add_column_sums(grid_at(layer.deltas, 0, column), piece.rows, width, gradients)
    if piece.ends_batch:
        undecayed = Step(step.rate, step.beta1, step.beta2, step.epsilon, step.debias, 0.0)
        _apply(job.optimiser, layer.biases, column, width, gradients, 0.0, undecayed)
        clear(gradients, width)


@inline
def _inputs_as_left(inputs: Matrix, column: int, rows: int, scratch: Scratch) -> Left:
    """A block of the inputs' columns, transposed."""
    values, masks = inputs.values + column, scratch.column_masks + column
    count = min(BLOCK_ROWS, inputs.columns - column)
    return Left(values, count, rows, 1, inputs.stride, masks, 1, inputs.words * WORD)


@inline
def _scatter_sparse(
    job: Job, band: Band, blocks: range, piece: Slice, deltas: Grid, gradients: Grid
) -> None:
    """Add sparse examples' gradients to those of some blocks of a panel."""
    feed, width = job.feed, gradients.step
    first, last = blocks.start * BLOCK_ROWS, min(blocks.stop * BLOCK_ROWS, band.inputs.columns)
    for row in range(piece.rows):
        example, source = job.order[piece.offset + row], deltas.values + row * deltas.step
        for at in range(feed.row_starts[example], feed.row_starts[example + 1]):
            unit = feed.columns[at] - band.first_input
            if first <= unit < last:
                add_multiple(gradients.values + unit * width, feed.reals[at], source, width)


@inline
def _add_column_sums(grid: Grid, rows: int, width: int, sums: Pointer) -> None:
    for column in range(0, width, lanes_of(sums)):
        total = load(sums + column)
        for row in range(rows):
            total = total + load(grid.values + row * grid.step + column)
        store(sums + column, total)


@specialised(RULES.values())
def _apply(
    rule: Any,
    parameters: Parameters,
    start: int,
    count: int,
    gradients: Pointer,
    l2: float,
    step: Step,
) -> float:
    """Update a run of parameters, and return the sum of their squares as they were."""
    values = parameters.values + start
    firsts, seconds = parameters.first_moments + start, parameters.second_moments + start
    squares = filled(load(values), 0.0)
    for at in range(0, count, lanes_of(values)):
        value = load(values + at)
        squares = fma(value, value, squares)
        gradient = fma(value, l2, load(gradients + at))
        value, first, second = rule(value, gradient, load(firsts + at), load(seconds + at), step)
        store(seconds + at, second)
        store(firsts + at, first)
        store(values + at, value)
    return lane_sum(squares)
