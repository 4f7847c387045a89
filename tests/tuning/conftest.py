import numpy as np
import polars as pl
import pytest


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def waves():
    """A table that a network of a few units cannot learn, saved as waves.csv too."""
    rng = np.random.default_rng(0)
    a, b = rng.uniform(-2, 2, (2, 400))
    frame = pl.DataFrame({"a": a, "b": b, "y": np.sin(2 * a * b) + rng.normal(0, 0.05, 400)})
    frame.write_csv("waves.csv")
    return frame


@pytest.fixture
def bars():
    """Noisy pictures of three classes."""
    rng = np.random.default_rng(0)
    labels = np.arange(300) % 3
    images = rng.integers(0, 200, (300, 8, 8), np.uint8)
    images[np.arange(300), 2 + labels] += 55
    return images, labels
