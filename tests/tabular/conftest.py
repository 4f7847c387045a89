from dataclasses import dataclass, field

import numpy as np
import polars as pl
import pytest

from brisknet.fitting.api import fit
from brisknet.fitting.watcher import Watcher


@dataclass
class Heard(Watcher):
    remarks: list = field(default_factory=list)
    kinds: dict = field(default_factory=dict)
    notes: dict = field(default_factory=dict)

    def remark(self, sentence):
        self.remarks.append(sentence)

    def guesses(self, headings, rows):
        self.kinds = {name: kind for name, kind, _ in rows}
        self.notes = {name: note for name, _, note in rows}

    def said(self, words):
        return any(words in sentence for sentence in self.remarks)


@pytest.fixture
def heard():
    return Heard()


@pytest.fixture
def train(heard):
    """The default recipe, cut down to size unless `full`. The target is `y`."""

    def call(columns, full=False, **options):
        small = {} if full else {"members": 2, "hidden": (32,), "epochs": 40}
        data = pl.DataFrame(columns) if isinstance(columns, dict) else columns
        outcome = fit(data, None, heard, **{"target": "y", "threads": 1} | small | options)
        heard.evaluation = outcome.evaluation
        return outcome.model

    return call


@pytest.fixture
def rng():
    return np.random.default_rng(0)
