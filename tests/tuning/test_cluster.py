"""Real `dask scheduler` and `dask worker` processes, on loopback."""

import json
import socket
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import pytest

import brisknet
from brisknet.fitting.watcher import Watcher
from brisknet.tuning import cluster
from brisknet.tuning.api import study_and_fit

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
REQUEST = {"target": "y", "hidden": (16,), "members": 2, "epochs": 60, "trials": 16}


class Dask:
    """Each process has a folder of its own, where the data's relative path leads nowhere."""

    def __init__(self):
        self.processes = []

    def start_scheduler(self):
        file = Path("scheduler.json").resolve()
        self._start("scheduler", "--port", "0", "--scheduler-file", file)
        for _ in range(1_200):
            if file.exists() and (text := file.read_text()).endswith("}"):
                self.address = json.loads(text)["address"]
                return
            time.sleep(0.1)
        pytest.fail("The scheduler did not start.")

    def start_worker(self):
        self._start(
            "worker", self.address, "--nthreads", "1", "--no-nanny", "--local-directory", "."
        )

    def _start(self, *words):
        (folder := Path(f"machine-{len(self.processes)}")).mkdir()
        with (folder / "log").open("w") as log:
            command = [sys.executable, "-m", "dask", *map(str, words), *LOOPBACK]
            self.processes.append(subprocess.Popen(command, cwd=folder, stdout=log, stderr=log))


@pytest.fixture
def dask():
    dask = Dask()
    try:
        dask.start_scheduler()
        yield dask
    finally:
        for process in dask.processes:
            process.kill()
            process.wait()


class Listener(Watcher):
    def __init__(self, on_trial):
        self.heard, self.on_trial = [], on_trial

    def remark(self, sentence):
        self.heard.append(sentence)
        if sentence.startswith("trial"):
            self.on_trial(len(self.starting("trial")))

    def starting(self, words):
        return [sentence for sentence in self.heard if sentence.startswith(words)]


def test_workers_come_and_go_and_no_trial_is_lost(dask, waves, monkeypatch):
    started, start = [], cluster.Cluster.start

    def start_and_kill(self, number, settings, seconds):
        start(self, number, settings, seconds)
        started.append((number, "members" in settings))
        if len(started) == 9:
            dask.processes[1].kill()
            dask.start_worker()
            dask.start_worker()

    def counted_scatter(self, data, workers, **options):
        sent.extend(workers)
        return scatter(self, data, workers, **options)

    sent, scatter = [], cluster.Client.scatter
    monkeypatch.setattr(cluster.Client, "scatter", counted_scatter)
    monkeypatch.setattr(cluster.Cluster, "start", start_and_kill)
    dask.start_worker()
    listener = Listener(lambda _: None)
    tuning = study_and_fit("waves.csv", None, listener, scheduler=dask.address, **REQUEST)

    local = brisknet.tune("waves.csv", **REQUEST)
    assert [(t.settings, t.state, t.score and t.score.losses) for t in tuning.trials] == [
        (t.settings, t.state, t.score and t.score.losses) for t in local.trials
    ]
    assert len(listener.starting("Lost the worker")) == 1
    assert len(sent) == len(set(sent)) >= 2
    assert {attempt for attempt, count in Counter(started).items() if count > 1} == {started[8]}

    # Then the scheduler goes, and the study is finished without it.
    listener = Listener(lambda count: count == 4 and dask.processes[0].kill())
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 2)
    request = REQUEST | {"study": "study.json"}
    with pytest.raises(brisknet.InputError, match="Lost touch with the scheduler"):
        study_and_fit("waves.csv", None, listener, scheduler=dask.address, **request)
    after = Listener(lambda _: None)
    assert study_and_fit("waves.csv", None, after, **request).best.settings == local.best.settings
    assert len(listener.starting("trial")) + len(after.starting("trial")) == REQUEST["trials"]


def test_no_scheduler_at_the_address(waves, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(brisknet.InputError, match="Cannot reach a Dask scheduler"):
            brisknet.tune(waves, scheduler=address, **REQUEST)
