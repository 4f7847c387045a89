"""The compiled loops: many training steps, or many predictions, in one call.

Going forward and back, threads divide the rows. Then they divide the weights, and each sums its
weights' gradients over all the rows. Each sum's order is fixed, so any team gives the same bits.
"""

import math

from numba import types

from brisknet.engine.backward import measure_loss, propagate_errors
from brisknet.engine.compiler import entry, inline, kernel
from brisknet.engine.forward import finish_layer, gather_inputs, multiply_part
from brisknet.engine.instructions import FLUSH_SUBNORMALS, atomic_add, swap_float_mode
from brisknet.engine.layout import (
    BATCH_LOSS,
    CLAIM_ROWS,
    LOSS,
    STEPS,
    UNKNOWN,
    Job,
    grid_at,
)
from brisknet.engine.structs import StructType
from brisknet.engine.team import CLAIMED, meet, share_of
from brisknet.engine.update import Slice, slice_of, update_layer


@entry(lambda real: (StructType(Job, real), types.intp))
def run_job(job: Job, thread: int) -> None:
    callers_mode = swap_float_mode(FLUSH_SUBNORMALS)
    if meet(job, True):
        if job.is_training:
            for number in range(job.first, job.last):
                if math.isfinite(job.tally[LOSS]):
                    _train(job, slice_of(job, number), thread)
        else:
            _predict_claims(job, thread)
        meet(job, False)  # Ctrl-C can cut a `join` short, and the caller then frees the rows.
    swap_float_mode(callers_mode)


@inline
def _train(job: Job, piece: Slice, thread: int) -> None:
    first, last = piece.rows * thread // job.threads, piece.rows * (thread + 1) // job.threads
    is_banded = job.layers[0].band_count > 1
    if is_banded:
        _multiply_bands(job, piece, thread)
    for index in range(job.layer_count):
        if index > 0 or not is_banded:
            _multiply_rows(job, index, piece.offset, first, last)
        finish_layer(job, index, job.steps_before + piece.step, piece.batch_row, first, last)

    measure_loss(job, job.row_shares[piece.step], job.row_losses, piece.offset, first, last)
    for index in range(job.layer_count - 1, 0, -1):
        propagate_errors(job.layers[index], job.layers[index - 1], job.scratch[thread], first, last)

    meet(job, False)
    for index in range(job.layer_count):
        update_layer(job, index, piece, thread)
    if thread == 0:
        _count(job, piece)
    meet(job, False)


@kernel
def _multiply_rows(job: Job, index: int, offset: int, first: int, last: int) -> None:
    layer = job.layers[index]
    if index == 0:
        for band in range(layer.band_count):
            gather_inputs(job, layer.bands[band], offset, first, last)
    for part in range(layer.band_count * layer.panel_count):
        multiply_part(job, index, part, offset, first, last)


@inline
def _multiply_bands(job: Job, piece: Slice, thread: int) -> None:
    """The first layer's sums, with each thread using the weights that it updates."""
    layer = job.layers[0]
    bands, parts = layer.band_count, layer.band_count * layer.panel_count
    for band in range(bands):
        first, last = share_of(piece.rows, band, bands, thread, job.threads)
        gather_inputs(job, layer.bands[band], piece.offset, first, last)
    if job.threads > bands:
        meet(job, False)
    for part in range(parts):
        first, last = share_of(piece.rows, part, parts, thread, job.threads)
        multiply_part(job, 0, part, piece.offset, first, last)
    meet(job, False)


@inline
def _count(job: Job, piece: Slice) -> None:
    """Counting here keeps the tally true to the weights, whenever Ctrl-C comes."""
    loss = job.tally[BATCH_LOSS] if piece.batch_row else 0.0
    for row in range(piece.rows):
        loss += job.row_losses[row]
    job.tally[BATCH_LOSS] = loss
    if piece.ends_batch:
        job.tally[LOSS] += loss * piece.batch_rows
        job.tally[STEPS] += 1


@inline
def _predict_claims(job: Job, thread: int) -> None:
    while True:
        position = job.first + atomic_add(job.counters + CLAIMED, CLAIM_ROWS)
        if position >= job.last:
            break
        _predict(job, position, min(CLAIM_ROWS, job.last - position), thread)


@inline
def _predict(job: Job, position: int, rows: int, thread: int) -> None:
    first = thread * CLAIM_ROWS  # Each thread has rows of its own in every matrix.
    last, offset = first + rows, position - first

    for index in range(job.layer_count):
        _multiply_rows(job, index, offset, first, last)
        finish_layer(job, index, position, position, first, last)
    if job.feed.target_form != UNKNOWN:
        measure_loss(job, 1.0, job.row_losses + offset, offset, first, last)

    outputs = job.layers[job.layer_count - 1].outputs
    for row in range(first, last):
        source = grid_at(outputs, row, 0).values
        for column in range(outputs.columns):
            job.predictions[(offset + row) * outputs.columns + column] = source[column]
