"""ReLU classifiers trained with Adam in JAX and PyTorch, each written as its users would for speed.

Each function sets a peer up, and returns a contender that trains it from fresh weights.
"""

import time
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
from harness import need

Trainer = Callable[[], float]


def jax_scan(
    X: np.ndarray, y: np.ndarray, hidden: Sequence[int], batch: int, epochs: int
) -> Trainer:
    """Each epoch is one compiled scan. Compiling it, and moving the data, are not timed."""
    need("jax")
    import jax
    import jax.numpy as jnp

    def loss(layers, inputs, labels):
        for weights, biases in layers[:-1]:
            inputs = jax.nn.relu(inputs @ weights + biases)
        logs = jax.nn.log_softmax(inputs @ layers[-1][0] + layers[-1][1])
        return -jnp.take_along_axis(logs, labels[:, None], axis=1).mean()

    @jax.jit
    def epoch(state, inputs, labels, batches):
        def step(state, rows):
            layers, means, squares, count = state
            gradients = jax.grad(loss)(layers, inputs[rows], labels[rows])
            means = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, means, gradients)
            squares = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, squares, gradients)
            rate = 1e-3 * jnp.sqrt(1 - 0.999**count) / (1 - 0.9**count)
            layers = jax.tree.map(
                lambda w, m, v: w - rate * m / (jnp.sqrt(v) + 1e-8), layers, means, squares
            )
            return (layers, means, squares, count + 1), None

        return jax.lax.scan(step, state, batches)[0]

    rng = np.random.default_rng(0)
    inputs, labels = jnp.asarray(X), jnp.asarray(y, jnp.int32)
    layers = [
        (jnp.asarray(rng.normal(0, fan_in**-0.5, (fan_in, fan_out))), jnp.zeros(fan_out))
        for fan_in, fan_out in pairwise((X.shape[1], *hidden, int(y.max()) + 1))
    ]
    zeros = jax.tree.map(jnp.zeros_like, layers)

    def train(epochs: int = epochs) -> float:
        began, state = time.perf_counter(), (layers, zeros, zeros, jnp.float32(1))
        for _ in range(epochs):
            batches = rng.permutation(len(y))[: len(y) // batch * batch].reshape(-1, batch)
            state = epoch(state, inputs, labels, batches)
        jax.block_until_ready(state)
        return time.perf_counter() - began

    train(epochs=1)
    return train


def torch_fused(
    X: np.ndarray, y: np.ndarray, hidden: Sequence[int], batch: int, epochs: int
) -> Trainer:
    need("torch", "torch==2.13.0")
    import torch

    inputs, labels = torch.from_numpy(X), torch.from_numpy(y.astype(np.int64))

    def train() -> float:
        modules = []
        for fan_in, fan_out in pairwise((X.shape[1], *hidden, int(y.max()) + 1)):
            modules += [torch.nn.Linear(fan_in, fan_out), torch.nn.ReLU()]
        network = torch.nn.Sequential(*modules[:-1])
        optimiser = torch.optim.Adam(network.parameters(), fused=True)
        began = time.perf_counter()
        for _ in range(epochs):
            for rows in torch.randperm(len(y)).split(batch):
                optimiser.zero_grad()
                torch.nn.functional.cross_entropy(network(inputs[rows]), labels[rows]).backward()
                optimiser.step()
        return time.perf_counter() - began

    return train
