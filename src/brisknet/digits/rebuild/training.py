"""Writing the cells, training the network on them, and calibrating it."""

from dataclasses import replace

import numpy as np
from joblib import Parallel, delayed

from brisknet.data import Pictures
from brisknet.digits.cells import CELL
from brisknet.digits.rebuild.samples import Writer
from brisknet.engine import Examples, Rows, available_threads
from brisknet.features.directions import DirectionEncoder
from brisknet.features.targets import Classes
from brisknet.fitting.calibration import calibrated
from brisknet.fitting.session import Session
from brisknet.fitting.watcher import Watcher
from brisknet.model import Model
from brisknet.training.run import Run
from brisknet.training.settings import Settings
from brisknet.training.sources import InMemory
from brisknet.training.starts import new_network

CELLS = 2_000_000
SETTINGS = Settings(
    hidden=(768, 384), epochs=8, batch=256, rate=0.002, decay=0.1, smoothing=0.002, dropout=0.05
)
_SHARDS = 8  # Each has a seed, so the cells are the same on any number of cores.
_ENCODER = DirectionEncoder((CELL, CELL), 255.0, dark_ground=True)


def rebuild(mnist: Pictures, cells: int, watcher: Watcher) -> Model:
    """Train on so many cells. A twentieth of MNIST's digits write only the validation cells."""
    watcher.remark(f"Writing {cells:,} cells.")
    held = np.arange(len(mnist)) % 20 == 0
    jobs = [delayed(_write)(mnist.take(~held), cells // _SHARDS, seed) for seed in range(_SHARDS)]
    training = _joined(Parallel(available_threads())(jobs))
    validation = _write(mnist.take(held), cells // 40, _SHARDS)

    target = Classes(np.array([*"0123456789", "not a digit", "badly cut"], object))
    network = new_network(_ENCODER.width, len(target.labels), "softmax", SETTINGS)
    run = Run(network, InMemory(training), SETTINGS, validation)
    model = Session(watcher).train(_ENCODER, target, [run])
    logits = target.outputs(network, validation.rows)
    return replace(model, target=calibrated(target, logits, validation.targets))


def _write(mnist: Pictures, count: int, seed: int) -> Examples:
    cells, labels = Writer(mnist.pixels, _ENCODER.answers(mnist, ["digit"]), seed).cells(count)
    return Examples(_ENCODER.encode(Pictures(cells, _ENCODER.shape, 255.0)).rows, labels)


def _joined(shards: list[Examples]) -> Examples:
    rows = Rows(np.concatenate([shard.rows.values for shard in shards]), shards[0].rows.scale)
    return Examples(rows, np.concatenate([shard.targets for shard in shards]))
