"""Where a run's model and checkpoints go, and what a checkpoint needs in order to resume."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from isal.isal_zlib import crc32

from brisknet.data import Pictures, Split

if TYPE_CHECKING:
    from brisknet.model import Model

SUFFIX = ".safetensors"


@dataclass
class Destination:
    """Saves a run's files. It replaces only a path that the user named, or a file of its own.

    out: the path that the user named. Failing that, the model is `name`, numbered if it is taken.
    resumed: the file that the run was resumed from.
    """

    out: Path | None
    name: str
    resumed: Path | None = None
    checkpoint: Path | None = None

    def save_finished(self, model: "Model") -> Path:
        path = self._save(model)
        if self.checkpoint:
            self.checkpoint.unlink(missing_ok=True)
        return path

    def save_interrupted(self, model: "Model") -> Path:
        """A half-trained model does not take the place of one that was there before."""
        if self.out is None or not self.out.exists():
            return self.save_finished(model)
        is_own = self.resumed and self.out.samefile(self.resumed)
        return self.save_finished(model) if is_own else self.save_checkpoint(model)

    def save_checkpoint(self, model: "Model") -> Path:
        if self.checkpoint:
            model.save(self.checkpoint)
        else:
            stem = self.out.with_suffix("") if self.out else Path(self.name)
            self.checkpoint = _save_as_new(model, f"{stem}-checkpoint")
        return self.checkpoint

    def _save(self, model: "Model") -> Path:
        if self.out is None:
            return _save_as_new(model, self.name)
        model.save(self.out)
        return self.out


def fingerprint(data: Split) -> int:
    """A digest by which a saved run knows its data again."""
    if isinstance(data, Pictures):
        parts = [data.pixels, np.asarray(data.labels).astype(str)]
    else:
        parts = [data.frame.hash_rows().to_numpy()]
    digest = 0
    for part in parts:
        digest = crc32(np.ascontiguousarray(part).reshape(-1).view(np.uint8).data, digest)
    return digest


def _save_as_new(model: "Model", stem: str) -> Path:
    for path in _numbered(stem):
        try:
            path.touch(exist_ok=False)  # Claims the name, against runs side by side.
        except FileExistsError:
            continue
        try:
            model.save(path)
        except BaseException:
            path.unlink()
            raise
        break
    return path


def _numbered(stem: str) -> Iterator[Path]:
    yield Path(stem + SUFFIX)
    for number in itertools.count(2):
        yield Path(f"{stem}-{number}{SUFFIX}")
