"""Where rows come from. In memory, distorted afresh or on disk, they arrive in chunks."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from brisknet.engine import Examples


class Chunk(NamedTuple):
    """Examples, and which of their rows to train on in turn. Its last batch may be short."""

    examples: Examples
    order: np.ndarray


class Source(Protocol):
    def __len__(self) -> int:
        """The rows in one epoch."""

    def chunks(self, epoch: int) -> Iterator[Chunk]:
        """Epoch 0, 1, ... A run can be resumed only if an epoch is the same each time."""


@dataclass(frozen=True, eq=False)
class InMemory:
    """All of some examples or, with no copy made, only those in `subset`."""

    examples: Examples
    seed: int = 0
    shuffle: bool = True
    subset: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.examples if self.subset is None else self.subset)

    def chunks(self, epoch: int) -> Iterator[Chunk]:
        order = np.arange(len(self)) if self.subset is None else self.subset.copy()
        if self.shuffle:
            np.random.default_rng([self.seed, epoch + 1]).shuffle(order)
        yield Chunk(self.examples, order)
