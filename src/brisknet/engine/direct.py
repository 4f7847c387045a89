"""A layer applied straight from its plain arrays, for too few rows to repay packing them."""

import numpy as np
from numba import types

from brisknet.engine.activations import softmax_in_place
from brisknet.engine.compiler import array, entry
from brisknet.engine.forward import activate
from brisknet.engine.products import Grid, clear, copy_padded
from brisknet.engine.simd import fma, lanes_of, load, load_first, pointer_to, store


@entry(
    lambda real: (
        *(array(real, 2), array(real, 2), array(real)),
        *(types.intp, types.boolean, array(real, 2, writable=True)),
    )
)
def apply_layer(
    inputs: np.ndarray,
    weights: np.ndarray,
    biases: np.ndarray,
    activation: int,
    is_softmax: bool,
    outputs: np.ndarray,
) -> None:
    """Fill `outputs`, whose rows are padded to whole vectors. Its last two rows are scratch."""
    (fan_in, fan_out), rows, width = weights.shape, len(outputs) - 2, outputs.shape[1]
    padded_biases = pointer_to(outputs) + rows * width
    copy_padded(pointer_to(biases), fan_out, padded_biases)
    for row in range(rows):
        sums = pointer_to(outputs) + row * width
        clear(sums, width)
        for unit in range(fan_in):
            value, source = inputs[row, unit], pointer_to(weights) + unit * fan_out
            if value != 0:
                for at in range(0, fan_out, lanes_of(sums)):
                    strip = load_first(source + at, fan_out - at, sums)
                    store(sums + at, fma(value, strip, load(sums + at)))
        slopes = Grid(padded_biases + width, width)
        activate(activation, Grid(sums, width), slopes, 1, padded_biases, width)
        if is_softmax:
            softmax_in_place(sums, fan_out)
