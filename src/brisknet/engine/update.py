"""Gradients and updates. A block of weights is updated while its gradient is still in cache."""

from typing import Any, NamedTuple

from brisknet.engine.compiler import inline, kernel, specialised
from brisknet.engine.layout import (
    BLOCK_ROWS,
    SPARSE,
    Job,
    Layer,
    Parameters,
    Scratch,
    grid_at,
    panel_of,
)
from brisknet.engine.masks import mark_columns
from brisknet.engine.optimisers import RULES, Step
from brisknet.engine.products import WORD, Grid, Left, add_multiple, clear, multiply
from brisknet.engine.simd import Pointer, filled, fma, lane_sum, lanes_of, load, store
from brisknet.engine.team import panel_share


class Slice(NamedTuple):
    """Up to SLICE_ROWS examples that pass through the network together."""

    offset: int  # its first position in the order
    rows: int
    step: int  # counted within this order
    batch_start: int
    batch_end: int


@kernel
def update_layer(job: Job, index: int, piece: Slice, thread: int) -> None:
    """Do this thread's share of a layer's gradient and, if the batch ends here, its update."""
    layer, scratch = job.layers[index], job.scratch[thread]
    is_sparse = index == 0 and job.feed.form == SPARSE
    is_kept = is_sparse or job.slices_per_step > 1
    is_due = piece.offset + piece.rows == piece.batch_end
    step, l2 = _step_of(job, piece.step), job.l2 * job.row_shares[piece.step]
    blocks = (layer.inputs.columns + BLOCK_ROWS - 1) // BLOCK_ROWS
    mark_columns(layer.inputs, piece.rows, scratch.column_masks)

    for panel in range(layer.panel_count):
        column, width, vectors = panel_of(layer, panel)
        deltas = grid_at(layer.deltas, 0, column)
        first, last = panel_share(blocks, panel, layer.panel_count, thread, job.threads)
        if is_sparse and first < last:
            _scatter_sparse(job, piece, panel, first * BLOCK_ROWS, last * BLOCK_ROWS)
        for block in range(first, last):
            left = _inputs_as_left(layer, block * BLOCK_ROWS, piece.rows, scratch)
            start, count = column * layer.height + block * BLOCK_ROWS * width, left.rows * width
            gradients = layer.weights.gradients + start if is_kept else scratch.block
            if not is_sparse:
                multiply(left, deltas, vectors, Grid(gradients, width), is_kept)
            if is_due:
                squares = _apply(job.optimiser, layer.weights, start, count, gradients, l2, step)
                penalty = 0.5 * l2 * squares * (piece.batch_end - piece.batch_start)
                layer.penalties[panel * blocks + block] += penalty
                if is_kept:
                    clear(gradients, count)
        if layer.learns_biases and first < last == blocks:
            gradients = layer.biases.gradients + column
            _add_column_sums(deltas, piece.rows, width, gradients)
            if is_due:
                undecayed = Step(step.rate, step.beta1, step.beta2, step.epsilon, step.debias, 0.0)
                _apply(job.optimiser, layer.biases, column, width, gradients, 0.0, undecayed)
                clear(gradients, width)


@inline
def _step_of(job: Job, step: int) -> Step:
    number = float(job.steps_before + step + 1)
    debias = (1 - job.beta2**number) ** 0.5 / (1 - job.beta1**number)
    return Step(job.rates[step], job.beta1, job.beta2, job.epsilon, debias, job.decay)


@inline
def _inputs_as_left(layer: Layer, column: int, rows: int, scratch: Scratch) -> Left:
    """A block of the inputs' columns, transposed."""
    inputs, masks = layer.inputs, scratch.column_masks + column
    count = min(BLOCK_ROWS, inputs.columns - column)
    return Left(
        inputs.values + column, count, rows, 1, inputs.stride, masks, 1, inputs.words * WORD
    )


@inline
def _scatter_sparse(job: Job, piece: Slice, panel: int, first: int, last: int) -> None:
    """Add sparse rows' gradients to those of weight rows `first` to `last` in a panel."""
    feed, layer = job.feed, job.layers[0]
    column, width, _ = panel_of(layer, panel)
    gradients = layer.weights.gradients + column * layer.height
    for row in range(piece.rows):
        example, deltas = job.order[piece.offset + row], grid_at(layer.deltas, row, column).values
        for at in range(feed.row_starts[example], feed.row_starts[example + 1]):
            if first <= feed.columns[at] < last:
                add_multiple(gradients + feed.columns[at] * width, feed.reals[at], deltas, width)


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
