"""A network laid out for the kernels. It lasts for one fit, or one large prediction."""

import math
from collections.abc import Sequence
from itertools import pairwise, product
from typing import TYPE_CHECKING, Any

import numpy as np

from brisknet.engine import layout
from brisknet.engine.activations import CODES
from brisknet.engine.cpu import PANEL_VECTORS, available_threads, lanes_for
from brisknet.engine.examples import Examples, NotFiniteError, Rows
from brisknet.engine.layout import Band, Feed, Job, Layer, Matrix, Parameters, Scratch
from brisknet.engine.products import WORD
from brisknet.engine.steps import run_job
from brisknet.engine.team import run_together
from brisknet.errors import InputError

if TYPE_CHECKING:
    from brisknet.engine.network import Network

_CACHE_LINE = 64
# Narrower products are too quick to repay looking for zeros. Inputs can have more than ReLUs do.
_SKIPS_INPUTS_FROM, _SKIPS_RELUS_FROM = 32, 96
_BANDS_FROM = 128  # Fewer inputs have too few weights to be worth keeping with one core.
_WORK_PER_THREAD = 30_000_000  # multiplications that repay starting a thread
_WORK_PER_CALL = 4_000_000_000
# Which of a network's parameters, which part of it, and the packed numbers that mirror that part.
_View = tuple[int, Any, np.ndarray]


class PackedNetwork:
    """For one caller at a time.

    `threads` is how many to use, or None for as many as help. `rows` is a training slice's size.
    """

    def __init__(self, network: "Network", threads: int | None, rows: int = 0) -> None:
        if threads is not None and threads < 1:
            raise InputError(f"The number of threads must be at least 1, not {threads}.")
        self.network, self.dtype, self.threads = network, network.dtype, threads
        self.most_threads = threads or available_threads()
        self._lanes = lanes_for(self.dtype)
        self._rows = max(rows, layout.CLAIM_ROWS * self.most_threads)
        self._is_for_training = rows > 0
        self._known_views: dict[str, list[_View]] = {}
        self._fed: Rows | Examples | None = None

        self.layers: list[Layer] = []
        for index in range(len(network.weights)):
            is_banded = index == 0 and rows > 0 and network.sizes[0] > max(rows, _BANDS_FROM)
            self.layers.append(self._layer(index, is_banded))
        self.bands = [band for layer in self.layers for band in layer.bands]
        self.job = Job(
            self.dtype,
            layers=self.layers,
            layer_count=len(self.layers),
            is_softmax=network.output == "softmax",
            targets=self._matrix(network.sizes[-1]),
        )
        self.write("values", network.parameters)

    def write(self, field: str, arrays: Sequence[np.ndarray]) -> None:
        """Pack arrays shaped like `Network.parameters` into a field of the `Parameters`."""
        for index, part, packed in self._views(field):
            packed[...] = arrays[index][part]

    def read(self, field: str, arrays: Sequence[np.ndarray] | None = None) -> Sequence[np.ndarray]:
        """Unpack a field into `arrays`, or into new ones."""
        arrays = arrays or [np.empty(plain.shape, self.dtype) for plain in self.network.parameters]
        for index, part, packed in self._views(field):
            arrays[index][part] = packed
        return arrays

    def predict(self, data: Rows | Examples) -> np.ndarray:
        """The outputs for each row. For examples, `job.row_losses` is filled in too."""
        job, count, weights = self.job, len(data), self.network.weight_count
        predictions = np.empty((count, self.network.sizes[-1]), self.dtype)
        self.feed(data, np.arange(count))
        job.set(is_training=False, predictions=predictions, row_losses=np.empty(count))
        threads = self.threads or min(self.most_threads, 1 + count * weights // _WORK_PER_THREAD)
        stride = max(_WORK_PER_CALL // weights, layout.CLAIM_ROWS) * threads
        for first in range(0, count, stride):
            job.set(first=first, last=min(first + stride, count))
            run_together(run_job[self.dtype], job, threads)
        if job.feed.faults[0]:
            raise NotFiniteError
        return predictions

    def feed(self, data: Rows | Examples, order: np.ndarray) -> None:
        """Point the job at some data, whose rows it will take in `order`."""
        order = np.ascontiguousarray(order, np.int64)
        if len(order) and order.view(np.uint64).max() >= len(data):  # Negative ones become huge.
            raise InputError(f"The order names rows outside the {len(data)} that there are.")
        if data is not self._fed:
            rows = data.rows if isinstance(data, Examples) else data
            feed = self._feed_of(rows)
            if isinstance(data, Examples):
                self._add_targets(feed, data)
            is_wide = min(self.network.sizes[:2]) >= _SKIPS_INPUTS_FROM
            skips = is_wide and not rows.is_sparse and rows.zero_share() > 0.25
            for band in self.layers[0].bands:
                if not rows.is_sparse and not len(band.inputs.values):
                    band.inputs = self._matrix(band.inputs.columns)
                band.inputs.words = _words(band.inputs.columns) if skips else 0
            self.job.feed, self._fed = feed, data
        self.job.set(order=order, row_count=len(order))

    def unfeed(self) -> None:
        self.job.set(feed=None, order=None, predictions=None)
        self._fed = None

    def clear_gradients(self) -> None:
        for band in self.bands:
            band.weights.gradients.fill(0)
        for layer in self.layers:
            layer.biases.gradients.fill(0)

    def scratch(self) -> Scratch:
        """Memory for one thread that trains."""
        sizes, panel = self.network.sizes, PANEL_VECTORS * self._lanes
        row_words = _words(layout.SLICE_ROWS)
        return Scratch(
            self.dtype,
            block=self._zeros(layout.BLOCK_ROWS * panel),
            transposed=self._zeros(self._padded(max(sizes[2:], default=0)) * panel),
            column_masks=np.zeros(row_words * _words(max(sizes[:-1])) * WORD, np.uint64),
        )

    def _feed_of(self, rows: Rows) -> Feed:
        values, expected = rows.values, self.network.sizes[0]
        if rows.shape[1] != expected:
            raise InputError(f"Expected rows of {expected} inputs, found {rows.shape[1]}.")
        feed = Feed(self.dtype, width=expected, scale=rows.scale, offset=rows.offset)
        feed.faults = np.zeros(1, np.int64)
        if rows.is_sparse:
            reals, row_starts, columns = rows.compressed(self.dtype)
            feed.set(form=layout.SPARSE, reals=reals, row_starts=row_starts, columns=columns)
            feed.faults[0] = not np.isfinite(reals).all()
        elif values.dtype == np.uint8:
            feed.set(form=layout.BYTES, bytes=np.ascontiguousarray(values))
        else:
            feed.set(form=layout.REALS, reals=np.ascontiguousarray(values, self.dtype))
        return feed

    def _add_targets(self, feed: Feed, examples: Examples) -> None:
        targets, outputs = examples.targets, self.network.sizes[-1]
        if examples.has_labels:
            classes = max(outputs, 2)
            if len(targets) and not 0 <= targets.min() <= targets.max() < classes:
                raise InputError(
                    f"Expected class numbers from 0 to {classes - 1}, "
                    f"found {targets.min()} to {targets.max()}."
                )
            feed.set(target_form=layout.LABELS, labels=np.ascontiguousarray(targets, np.int32))
        elif targets.shape[1] != outputs:
            raise InputError(f"Expected {outputs} targets a row, found {targets.shape[1]}.")
        else:
            feed.set(target_form=layout.VALUES, targets=np.ascontiguousarray(targets, self.dtype))
        if examples.weights is not None:
            feed.set(is_weighted=True, weights=np.ascontiguousarray(examples.weights, np.float64))

    def _views(self, field: str) -> list[_View]:
        if field in self._known_views:
            return self._known_views[field]
        views: list[_View] = []
        for index, layer in enumerate(self.layers):
            fan_out = layer.outputs.columns
            for band, (start, end) in product(layer.bands, pairwise(layer.panel_starts.tolist())):
                first, count, height = band.first_input, band.inputs.columns, band.height
                panel = getattr(band.weights, field)[start * height : end * height]
                part = slice(first, first + count), slice(start, end)
                views.append((index, part, panel.reshape(height, -1)[:count, : fan_out - start]))
            if layer.learns_biases:
                biases = getattr(layer.biases, field)[:fan_out]
                views.append((len(self.layers) + index, ..., biases))
        return self._known_views.setdefault(field, views)

    def _layer(self, index: int, is_banded: bool) -> Layer:
        network = self.network
        fan_in, fan_out = network.sizes[index : index + 2]
        is_hidden = index < len(network.weights) - 1
        makes_zeros = is_hidden and network.activation == "relu"
        vectors = self._padded(fan_out) // self._lanes
        panels = -(-vectors // PANEL_VECTORS)
        outputs = self._matrix(fan_out, skips=makes_zeros and self._skips_relus(index + 1))
        below = self.layers[-1].outputs if index else None
        bands = [
            Band(
                self.dtype,
                first_input=start,
                inputs=below or self._matrix(end - start, is_empty=True),
                sums=self._matrix(fan_out) if start else outputs,
                weights=self._parameters(self._padded(end - start) * self._padded(fan_out)),
                height=self._padded(end - start),
                penalties=np.zeros(panels * -(-(end - start) // layout.BLOCK_ROWS)),
            )
            for start, end in pairwise([0, fan_in // 2, fan_in] if is_banded else [0, fan_in])
        ]
        return Layer(
            self.dtype,
            bands=bands,
            band_count=len(bands),
            outputs=outputs,
            deltas=self._matrix(fan_out, skips=makes_zeros and self._skips_relus(index)),
            biases=self._parameters(self._padded(fan_out)),
            learns_biases=network.biases is not None,
            panel_count=panels,
            panel_starts=np.arange(panels + 1) * vectors // panels * self._lanes,
            activation=CODES[network.activation if is_hidden else network.output],
        )

    def _skips_relus(self, index: int) -> bool:
        return min(self.network.sizes[index : index + 2]) >= _SKIPS_RELUS_FROM

    def _matrix(self, columns: int, skips: bool = False, is_empty: bool = False) -> Matrix:
        """Inputs are empty until dense rows come: for sparse ones, they could take gigabytes."""
        rows = 0 if is_empty else self._rows
        # An odd number of cache lines a row spreads a column over all of the cache's sets.
        line = _CACHE_LINE // self.dtype.itemsize
        stride = (-(-columns // line) | 1) * line
        return Matrix(
            self.dtype,
            values=self._zeros(rows * stride),
            columns=columns,
            stride=stride,
            masks=np.zeros(rows * _words(columns), np.uint64),
            words=_words(columns) if skips else 0,
        )

    def _parameters(self, count: int) -> Parameters:
        fields = Parameters.fields if self._is_for_training else ["values"]
        return Parameters(self.dtype, **{field: self._zeros(count) for field in fields})

    def _padded(self, count: int) -> int:
        return padded(count, self.dtype)

    def _zeros(self, count: int) -> np.ndarray:
        return aligned_zeros((count,), self.dtype)


def padded(count: int, dtype: np.dtype) -> int:
    """`count` rounded up to fill whole vectors."""
    lanes = lanes_for(dtype)
    return -(-count // lanes) * lanes


def aligned_zeros(shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    """Zeros that start on a cache line. Pages that are never touched take no memory."""
    count = math.prod(shape)
    block = np.zeros(count + _CACHE_LINE, dtype)
    start = -block.ctypes.data % _CACHE_LINE // dtype.itemsize
    return block[start : start + count].reshape(shape)


def _words(bits: int) -> int:
    return -(-bits // WORD)
