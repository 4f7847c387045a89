"""The compiled loops: many training steps, or many predictions, in one call.

Going forward and back, threads divide the rows. Then they divide the weights, and each sums its
weights' gradients over all the rows. No sum crosses threads, so their number changes no bit.
"""

import math

from numba import types

from brisknet.engine.backward import measure_loss, propagate_errors
from brisknet.engine.compiler import entry, inline
from brisknet.engine.forward import finish_layer, forward_panel, gather_inputs
from brisknet.engine.instructions import FLUSH_SUBNORMALS, atomic_add, swap_float_mode
from brisknet.engine.layout import (
    BATCH_LOSS,
    CLAIM_ROWS,
    LOSS,
    SLICE_ROWS,
    STEPS,
    UNKNOWN,
    Job,
    grid_at,
)
from brisknet.engine.structs import StructType
from brisknet.engine.team import CLAIMED, meet, panel_share
from brisknet.engine.update import Slice, update_layer


@entry(lambda real: (StructType(Job, real), types.intp))
def run_job(job: Job, thread: int) -> None:
    callers_mode = swap_float_mode(FLUSH_SUBNORMALS)
    if not job.is_training:
        while True:
            position = job.first + atomic_add(job.counters + CLAIMED, CLAIM_ROWS)
            if position >= job.last:
                break
            _predict(job, position, min(CLAIM_ROWS, job.last - position), thread)
    elif meet(job, True):
        for number in range(job.first, job.last):
            step = number // job.slices_per_step
            start, end = step * job.batch, min((step + 1) * job.batch, job.row_count)
            offset = start + number % job.slices_per_step * SLICE_ROWS
            if offset < end and math.isfinite(job.tally[LOSS]):
                _train(job, Slice(offset, min(SLICE_ROWS, end - offset), step, start, end), thread)
    swap_float_mode(callers_mode)


@inline
def _train(job: Job, piece: Slice, thread: int) -> None:
    first, last = piece.rows * thread // job.threads, piece.rows * (thread + 1) // job.threads
    step, batch_row = job.steps_before + piece.step, piece.offset - piece.batch_start

    gather_inputs(job, piece.offset, first, last)
    for index in range(job.layer_count):
        panels = job.layers[index].panel_count
        if index == 0 and job.splits_first_layer:
            # Its weights outweigh its outputs, so it is they that should stay with one core.
            meet(job, False)
            for panel in range(panels):
                rows = panel_share(piece.rows, panel, panels, thread, job.threads)
                forward_panel(job, index, panel, piece.offset, rows[0], rows[1])
            meet(job, False)
        else:
            for panel in range(panels):
                forward_panel(job, index, panel, piece.offset, first, last)
        finish_layer(job, index, step, batch_row, first, last)

    measure_loss(job, job.row_shares[piece.step], job.row_losses, piece.offset, first, last)
    for index in range(job.layer_count - 1, 0, -1):
        propagate_errors(job.layers[index], job.layers[index - 1], job.scratch[thread], first, last)

    meet(job, False)
    for index in range(job.layer_count):
        update_layer(job, index, piece, thread)
    if thread == 0:
        _count(job, piece)
    meet(job, False)


@inline
def _count(job: Job, piece: Slice) -> None:
    """Counting here keeps the tally true to the weights, whenever Ctrl-C comes."""
    loss = job.tally[BATCH_LOSS] if piece.offset > piece.batch_start else 0.0
    for row in range(piece.rows):
        loss += job.row_losses[row]
    job.tally[BATCH_LOSS] = loss
    if piece.offset + piece.rows == piece.batch_end:
        job.tally[LOSS] += loss * (piece.batch_end - piece.batch_start)
        job.tally[STEPS] += 1


@inline
def _predict(job: Job, position: int, rows: int, thread: int) -> None:
    first = thread * CLAIM_ROWS  # Each thread has rows of its own in every matrix.
    last, offset = first + rows, position - first

    gather_inputs(job, offset, first, last)
    for index in range(job.layer_count):
        for panel in range(job.layers[index].panel_count):
            forward_panel(job, index, panel, offset, first, last)
        finish_layer(job, index, position, position, first, last)
    if job.feed.target_form != UNKNOWN:
        measure_loss(job, 1.0, job.row_losses + offset, offset, first, last)

    outputs = job.layers[job.layer_count - 1].outputs
    for row in range(first, last):
        source = grid_at(outputs, row, 0).values
        for column in range(outputs.columns):
            job.predictions[(offset + row) * outputs.columns + column] = source[column]
