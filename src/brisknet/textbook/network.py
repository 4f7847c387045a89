"""The textbook's network, with what the book leaves out: whole data sets, and saving."""

from dataclasses import asdict, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from brisknet.engine import Examples
from brisknet.errors import InputError
from brisknet.features import Encoder
from brisknet.features.matrix import MatrixEncoder
from brisknet.features.pixels import PixelEncoder
from brisknet.features.targets import UNKNOWN, Classes
from brisknet.model import Model, load
from brisknet.model.describing import is_textbook
from brisknet.model.metrics import has_answer
from brisknet.textbook import checks
from brisknet.textbook.layers import Layers, PathLike
from brisknet.textbook.lessons import FLOOR, read_lessons
from brisknet.training.history import History
from brisknet.training.monitors import usual_error
from brisknet.training.run import Run
from brisknet.training.settings import choose_settings
from brisknet.training.sources import InMemory, Source
from brisknet.training.starts import new_network

_MNIST = PixelEncoder((28, 28), 255.0, low=FLOOR, dark_ground=True)
_BOOK_DEGREES = 10


class NeuralNetwork(Layers):
    """Inputs, one hidden layer and outputs, with the sigmoid on both layers and no biases.

    start: "fan-in" draws weights from a normal with deviation 1 / sqrt(fan-in), "fan-out" from
        one with 1 / sqrt(fan-out), and "uniform-half" evenly from -0.5 to 0.5.
    seed: of that draw. Without one it follows NumPy's global seed, as the book's does.
    precision: "float32" is twice as fast.

    `wih` (hidden x input), `who` (output x hidden) and `lr` may be read, assigned and edited.
    """

    def __init__(
        self,
        inputnodes: int,
        hiddennodes: int,
        outputnodes: int,
        learningrate: float,
        *,
        start: str = "fan-in",
        seed: int | None = None,
        precision: str = "float64",
    ) -> None:
        inputs = checks.size(inputnodes, "inputnodes")
        outputs = checks.size(outputnodes, "outputnodes")
        hidden = checks.size(hiddennodes, "hiddennodes")
        seed = np.random.randint(2**31) if seed is None else seed  # noqa: NPY002
        chosen = {"hidden": hidden, "start": start, "seed": seed, "precision": precision}
        self._settings = choose_settings("classic", chosen)
        super().__init__(new_network(inputs, outputs, "sigmoid", self._settings), learningrate)
        self.history = History()
        self._classes = Classes(np.arange(max(outputs, 2)))
        self._encoder: Encoder = _MNIST if inputs == _MNIST.width else MatrixEncoder(inputs)

    def fit(
        self,
        data: Any,
        labels: ArrayLike | None = None,
        *,
        epochs: int = 5,
        rotations: bool | float = False,
        shuffle: bool = False,
    ) -> Self:
        """Do what a loop over `train` does, many times faster, starting from the present weights.

        data: a picture set's name or path, or an array of rows. Raw pixels are scaled for you.
        labels: one for each row, or a row of targets for each.
        rotations: also learn each picture turned both ways, by 10 degrees or by this many.
        """
        is_first, classes = not self.history.epochs, self._classes
        lessons = read_lessons(data, labels, self.inodes, None if is_first else self._encoder)
        if is_first and lessons.answers.ndim == 1:
            classes = _adopted(classes, lessons.answers, self.onodes)
        degrees = _BOOK_DEGREES if rotations is True else rotations or 0.0
        settings = replace(self._settings, hidden=(self.hnodes,), rate=self.lr, epochs=epochs)
        settings = replace(settings, rotations=degrees, shuffle=shuffle)
        examples = Examples(lessons.rows, lessons.targets(classes, self.onodes))
        source: Source = InMemory(examples, settings.seed + self.history.epochs, shuffle)
        if degrees:
            from brisknet.training.rotations import Rotated

            source = Rotated(source, lessons.shape, settings)
        run = Run(self._network(), source, settings)
        self._settings, self._classes = settings, classes
        if lessons.encoder:
            self._encoder = lessons.encoder
        elif self._encoder == _MNIST and not _could_be_scaled_pixels(lessons.rows.values):
            self._encoder = MatrixEncoder(self.inodes)
        try:
            run.finish()
        finally:
            self.history = _joined(self.history, run.history)
        return self

    def score(self, data: Any, labels: ArrayLike | None = None) -> float:
        """The share of rows whose largest output is the right one, in the test split if any."""
        lessons = read_lessons(data, labels, self.inodes, self._encoder, scoring=True)
        truth = lessons.targets(self._classes, self.onodes)
        if truth.ndim > 1:
            truth = truth.argmax(axis=1) if self.onodes > 1 else (truth[:, 0] > 0.5).astype(int)
        outputs = self._network().predict(lessons.rows)
        wrong = round(usual_error(outputs, Examples(lessons.rows, truth)) * len(truth))
        return (len(truth) - wrong) / len(truth)  # 1 - 0.41 would print as 0.5900000000000001.

    def to_model(self) -> Model:
        """A copy as a `Model`, which predicts and evaluates like any other."""
        settings = asdict(self._settings) | {"hidden": [self.hnodes], "rate": self.lr}
        settings["epochs"] = self.history.epochs
        return Model(
            self._encoder, self._classes, [self._network().copy()], settings, [self.history]
        )

    @classmethod
    def from_model(cls, model: Model) -> Self:
        """A copy of a model that has the book's shape, such as one from the classic recipe."""
        network = model.networks[0]
        if not (is_textbook(model) and isinstance(model.target, Classes)):
            raise InputError(
                "Expected the textbook's classifier (one hidden layer, sigmoids, no biases), "
                f"found {model!r} with {network.activation} and {network.output}."
            )
        inputs, hidden, outputs = network.sizes
        rate, seed = model.settings.get("rate", 0.1), model.settings.get("seed", 0)
        start = model.settings.get("start", "fan-in")
        net = cls(
            inputs, hidden, outputs, rate, start=start, seed=seed, precision=network.dtype.name
        )
        net.wih, net.who = (weights.T.copy() for weights in network.weights)
        net._encoder, net._classes = model.encoder, model.target
        net.history = next(iter(model.histories), net.history)
        return net

    def save(self, path: PathLike) -> None:
        """Write a model file, which `load`, `brisknet.load` and every command can open."""
        self.to_model().save(path)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        return cls.from_model(load(path))


def _could_be_scaled_pixels(rows: np.ndarray) -> bool:
    return bool(rows.min() >= 0 and rows.max() <= 1)


def _joined(old: History, new: History) -> History:
    losses = old.curves.get("loss", []) + new.curves.get("loss", [])
    return replace(new, curves={"loss": losses}, steps=old.steps + new.steps)


def _adopted(classes: Classes, labels: np.ndarray, outputs: int) -> Classes:
    """Labels that are not the outputs' numbers take one output each, in sorted order."""
    is_target = outputs == 1 and labels.dtype.kind == "f"
    if is_target or UNKNOWN not in classes.encode(labels) or not has_answer(labels).all():
        return classes
    found = np.unique(labels)
    return Classes(found) if len(found) == len(classes.labels) else classes
