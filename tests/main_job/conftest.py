import json
from dataclasses import dataclass

import pytest

import brisknet
from brisknet.cli.app import run
from brisknet.data import open_dataset


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def digits():
    return open_dataset("mnist-sample").train.take(slice(300))


@pytest.fixture(scope="session")
def model(digits):
    return brisknet.train(digits, hidden=16, epochs=10, validation=0)


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    def call(line, status=0):
        result = Result(run(line.split()), *capsys.readouterr())
        assert result.status == status, result.err
        return result

    return call
