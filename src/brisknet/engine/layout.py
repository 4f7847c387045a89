"""What compiled code works on. Every row of numbers is padded to a whole number of vectors."""

from brisknet.engine.compiler import inline
from brisknet.engine.products import Grid, Left
from brisknet.engine.simd import lanes_of
from brisknet.engine.structs import Bytes, Doubles, Indices, Integers, Reals, Struct, Words

BLOCK_ROWS = 12  # rows multiplied at a time, so that what follows finds them in the nearest cache
SLICE_ROWS = 256  # a larger batch passes through in slices, which add up their gradients
CLAIM_ROWS = 96  # rows that a thread takes at a time when predicting
REALS, BYTES, SPARSE = range(3)  # the forms of input
UNKNOWN, LABELS, VALUES = range(3)  # the forms of target
STEPS, LOSS, BATCH_LOSS = range(3)  # places in a job's tally


class Matrix(Struct):
    """A row for each example in the slice of a batch."""

    values: Reals
    columns: int
    stride: int
    masks: Words  # a bit for each value that is not zero
    words: int  # in one row's mask; none where zeros are too rare to look for


class Parameters(Struct):
    """Weights or biases, with what the optimiser keeps for each. All four are laid out alike."""

    values: Reals
    first_moments: Reals
    second_moments: Reals
    gradients: Reals  # those that are summed in parts; zero between steps


class Band(Struct):
    """A range of a layer's inputs, with their weights.

    Weights lie in panels: all `height` rows of a few vectors' columns, then of the next few.
    """

    first_input: int
    inputs: Matrix
    sums: Matrix  # inputs @ weights
    weights: Parameters
    height: int
    penalties: Doubles  # the L2 penalty so far, by panel and block of rows


class Layer(Struct):
    """A wide first layer trains as two bands, so that two cores share neither inputs nor weights.

    Any other layer is one band. The first band's `sums` are the layer's `outputs`.
    """

    bands: list[Band]
    band_count: int
    outputs: Matrix
    deltas: Matrix  # the activation's slopes, until the backward pass makes them the errors
    biases: Parameters
    learns_biases: bool
    panel_count: int
    panel_starts: Integers  # each panel's first column, and the end of the last
    activation: int


class Feed(Struct):
    """The examples. Only the arrays of their form are set."""

    form: int
    width: int
    faults: Integers  # its one element is set on meeting an input that is not finite
    reals: Reals
    bytes: Bytes
    row_starts: Integers  # with `columns` and `reals`, compressed sparse rows
    columns: Indices
    scale: float
    offset: float
    target_form: int
    labels: Indices
    targets: Reals
    is_weighted: bool
    weights: Doubles


class Scratch(Struct):
    """One thread's own memory."""

    block: Reals
    transposed: Reals
    column_masks: Words


class Job(Struct):
    """One compiled call: a stretch of training steps or of predictions."""

    layers: list[Layer]
    layer_count: int
    is_softmax: bool
    targets: Matrix
    scratch: list[Scratch]

    threads: int
    counters: Integers

    feed: Feed
    order: Integers  # the examples' rows, by position
    row_count: int
    first: int  # slices if training, positions if predicting
    last: int
    row_losses: Doubles  # by the matrices' rows if training, by position if predicting
    predictions: Reals

    loss: int
    loss_skips_slope: bool
    loss_scale: float
    smoothing: float
    l2: float
    dropout: float
    seed: int

    is_training: bool
    batch: int
    slice_rows: int  # none if the network is only for predicting
    slices_per_step: int
    steps_before: int
    tally: Doubles
    rates: Doubles  # by step
    row_shares: Doubles  # by step: one over the batch's total weight
    optimiser: int
    beta1: float
    beta2: float
    epsilon: float
    decay: float


@inline
def grid_at(matrix: Matrix, row: int, column: int) -> Grid:
    return Grid(matrix.values + row * matrix.stride + column, matrix.stride)


@inline
def rows_as_left(matrix: Matrix, row: int, count: int) -> Left:
    values, masks = matrix.values + row * matrix.stride, matrix.masks + row * matrix.words
    word_step = 1 if matrix.words else 0
    return Left(values, count, matrix.columns, matrix.stride, 1, masks, matrix.words, word_step)


@inline
def panel_of(layer: Layer, panel: int) -> tuple[int, int, int]:
    """A panel's first column, its width, and that width in vectors."""
    column = layer.panel_starts[panel]
    width = layer.panel_starts[panel + 1] - column
    return column, width, width // lanes_of(layer.outputs.values)
