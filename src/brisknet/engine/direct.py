"""A network applied straight from its plain arrays, for too few rows to repay packing them."""

import math

import numpy as np
from numba import types

from brisknet.engine.activations import softmax_in_place
from brisknet.engine.compiler import array, entry, inline
from brisknet.engine.forward import activate
from brisknet.engine.products import Grid, clear, copy_padded
from brisknet.engine.simd import Pointer, fma, lanes_of, load, load_first, pointer_to, store
from brisknet.engine.structs import Reals, Struct, StructType


class PlainLayer(Struct):
    weights: Reals
    biases: Reals
    fan_in: int
    fan_out: int
    activation: int


class PlainNetwork(Struct):
    layers: list[PlainLayer]
    layer_count: int
    is_softmax: bool
    stride: int  # the widest layer's outputs, padded to whole vectors


SCRATCH_ROWS = 4


@entry(
    lambda real: (
        *(StructType(PlainNetwork, real), array(real), array(types.int64), array(types.int32)),
        *(array(real, 2, writable=True), array(real, writable=True)),
    )
)
def predict_directly(
    network: PlainNetwork,
    inputs: np.ndarray,
    row_starts: np.ndarray,
    columns: np.ndarray,
    outputs: np.ndarray,
    scratch: np.ndarray,
) -> bool:
    """Fill `outputs`, or return False if an input is not finite.

    `inputs` are compressed sparse rows or, with no `row_starts`, one dense row after another.
    """
    is_finite = True
    for at in range(len(inputs)):
        is_finite &= math.isfinite(inputs[at])
    stride = network.stride
    biases, slopes = pointer_to(scratch) + 2 * stride, pointer_to(scratch) + 3 * stride
    for row in range(len(outputs) if is_finite else 0):
        values = pointer_to(inputs) + row * network.layers[0].fan_in
        for index in range(network.layer_count):
            layer, sums = network.layers[index], pointer_to(scratch) + index % 2 * stride
            clear(sums, layer.fan_out)
            if index == 0 and len(row_starts):
                for at in range(row_starts[row], row_starts[row + 1]):
                    _add_weights(sums, inputs[at], layer, columns[at])
            else:
                for unit in range(layer.fan_in):
                    _add_weights(sums, values[unit], layer, unit)
            copy_padded(layer.biases, layer.fan_out, biases)
            activate(layer.activation, Grid(sums, 0), Grid(slopes, 0), 1, biases, layer.fan_out)
            values = sums
        if network.is_softmax:
            softmax_in_place(values, outputs.shape[1])
        for column in range(outputs.shape[1]):
            outputs[row, column] = values[column]
    return is_finite


@inline
def _add_weights(sums: Pointer, value: float, layer: PlainLayer, unit: int) -> None:
    if value != 0:
        for at in range(0, layer.fan_out, lanes_of(sums)):
            weights = layer.weights + unit * layer.fan_out + at
            strip = load_first(weights, layer.fan_out - at, sums)
            store(sums + at, fma(value, strip, load(sums + at)))
