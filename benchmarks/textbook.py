"""The textbook networks: their accuracy, and their speed beside JAX and the book's NumPy loop."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import harness
import numpy as np
from scipy.special import expit

import brisknet
from brisknet.data import open_dataset
from brisknet.fitting import api
from brisknet.fitting.watcher import Watcher

SIZES, RATE, EPOCHS = (784, 200, 10), 0.1, 5
LOOPED_ROWS = 6000  # A Python loop takes the same time for every row, so a tenth of them will do.
SEEDS = range(3)


class NumPyNetwork:
    """The formulas as a reader would write them: column vectors, and a product for each term."""

    def __init__(self) -> None:
        start = brisknet.NeuralNetwork(*SIZES, RATE, seed=0)
        self.wih, self.who = start.wih, start.who

    def train(self, inputs: np.ndarray, targets: np.ndarray) -> None:
        x, t = inputs[:, None], targets[:, None]
        h = expit(np.dot(self.wih, x))
        o = expit(np.dot(self.who, h))
        e = t - o
        b = np.dot(self.who.T, e)
        self.who += RATE * np.dot(e * o * (1 - o), h.T)
        self.wih += RATE * np.dot(b * h * (1 - h), x.T)


def python_loop(net: Any, pictures: Any) -> float:
    """The seconds for the whole recipe, at the pace of its first rows."""
    began = time.perf_counter()
    for pixels, label in zip(pictures.pixels[:LOOPED_ROWS], pictures.labels, strict=False):
        targets = np.full(10, 0.01)
        targets[label] = 0.99
        net.train(pixels / 255 * 0.99 + 0.01, targets)
    return (time.perf_counter() - began) * EPOCHS * len(pictures) / LOOPED_ROWS


def jax_scan(pictures: Any) -> Callable[[], None]:
    """The recipe in float32, each epoch one scan, with its data ready and its code compiled."""
    harness.need("jax")
    import jax
    import jax.numpy as jnp

    def step(weights: Any, row: Any) -> tuple[Any, None]:
        (wih, who), (x, t) = weights, row
        h = jax.nn.sigmoid(wih @ x)
        o = jax.nn.sigmoid(who @ h)
        e = t - o
        hidden, output = RATE * (who.T @ e) * h * (1 - h), RATE * e * o * (1 - o)
        return (wih + jnp.outer(hidden, x), who + jnp.outer(output, h)), None

    net = NumPyNetwork()
    start = jnp.array(net.wih), jnp.array(net.who)
    targets = np.where(np.eye(10)[pictures.labels], 0.99, 0.01)
    rows = jnp.array(pictures.pixels * np.float32(0.99 / 255) + 0.01), jnp.array(targets)
    scan = jax.jit(lambda weights, rows: jax.lax.scan(step, weights, rows)[0])
    epoch = scan.lower(start, rows).compile()

    def train() -> None:
        weights = start
        for _ in range(EPOCHS):
            weights = epoch(weights, rows)
        jax.block_until_ready(weights)

    return train


def speed(data: Path) -> None:
    pictures = open_dataset(data / "mnist").train

    def recipe(rows: Any = pictures) -> float:
        """As the command reports it: the closing score is left out, as the peers have none."""
        return api.fit(rows, None, Watcher(), recipe="classic").fit_seconds

    def fit(rows: Any = pictures) -> None:
        brisknet.NeuralNetwork(*SIZES, RATE, seed=0).fit(rows, epochs=EPOCHS)

    def loop() -> float:
        return python_loop(brisknet.NeuralNetwork(*SIZES, RATE, seed=0), pictures)

    for warm_up in recipe, fit:
        warm_up(pictures.take(slice(100)))
    loop()
    seconds = harness.alternate(
        {
            "The classic recipe, float32": recipe,
            "NeuralNetwork.fit, float64": fit,
            "A Python loop over NeuralNetwork.train, float64": loop,
            "JAX": jax_scan(pictures),
            "NumPy": lambda: python_loop(NumPyNetwork(), pictures),
        }
    )
    peers = seconds["JAX"], seconds["NumPy"]
    harness.print_table(
        ["784-200-10, five epochs", "Seconds", "Times JAX", "Times NumPy"],
        (
            [name, statistics.median(own), *(harness.ratio(peer, own) for peer in peers)]
            for name, own in seconds.items()
        ),
    )


def accuracy(data: Path) -> None:
    mnist = open_dataset(data / "mnist")

    def row(name: str, **options: Any) -> list[str]:
        models = (brisknet.train(mnist.train, seed=seed, **options) for seed in SEEDS)
        return [name, *(f"{model.evaluate(mnist.test).accuracy:.2%}" for model in models)]

    networks: dict[str, dict[str, Any]] = {
        "classic, hidden 100, rate 0.3, one epoch": {"hidden": 100, "rate": 0.3, "epochs": 1},
        "classic": {},
        "classic, rotations, rate 0.01, ten epochs": {"rotations": 10, "rate": 0.01, "epochs": 10},
        "softmax": {"recipe": "softmax"},
    }
    harness.print_table(
        ["MNIST test accuracy", *(f"Seed {seed}" for seed in SEEDS)],
        (row(name, **{"recipe": "classic", **options}) for name, options in networks.items()),
    )


def curve(_: Path) -> None:
    x, errors = np.linspace(-0.5, 0.5, 200), []
    for seed in range(20):
        points = {"x": x, "y": x**2 + np.random.default_rng(seed).normal(0, 0.02, len(x))}
        model = brisknet.train(points, target="y", recipe="curve", seed=seed)
        errors.append(model.evaluate(points).rmse)
    harness.print_table(
        ["Twenty seeds", "Least", "Median", "Most"],
        [["curve RMSE", min(errors), statistics.median(errors), max(errors)]],
    )


def example(data: Path) -> None:
    script = Path(__file__).parents[1] / "examples" / "modern.py"
    print(f"\n{script.name}:", flush=True)
    subprocess.run([sys.executable, script, data / "mnist"], check=True)


if __name__ == "__main__":
    harness.run_parts(__doc__, speed, accuracy, curve, example)
