"""Threads, pacing and the compiler's cache."""

import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from brisknet.engine import Examples, Network, Objective, Optimiser, Rows, Trainer, cpu, team
from brisknet.engine.layout import Job
from brisknet.engine.pacing import Pacer


def new_trainer(threads=None, batch=32):
    rng = np.random.default_rng(0)
    network = Network([rng.normal(0, 0.1, (200, 40)), rng.normal(0, 0.1, (40, 3))], None)
    return Trainer(network, Objective(l2=0.1, dropout=0.2), Optimiser(), batch, threads=threads)


def one_epoch(trainer, rate=0.01):
    rng = np.random.default_rng(1)
    examples = Examples(Rows(rng.random((640, 200))), rng.integers(3, size=640))
    list(trainer.train(examples, np.arange(640), np.full(640 // trainer.batch, rate)))
    return trainer


def test_a_pickled_trainer_carries_on_with_the_same_weights():
    trainer = one_epoch(new_trainer())
    twin = pickle.loads(pickle.dumps(trainer))
    ours, theirs = one_epoch(trainer).state(), one_epoch(twin).state()
    np.testing.assert_allclose(ours.pop("tally"), theirs.pop("tally"))
    np.testing.assert_equal(ours, theirs)


def test_callers_on_several_threads_do_not_disturb_each_other():
    with ThreadPoolExecutor(3) as pool:
        states = [trainer.state() for trainer in pool.map(one_epoch, map(new_trainer, (1, 2, 3)))]
    np.testing.assert_equal(states[1:], states[:-1])


def test_no_step_follows_a_loss_that_is_not_finite():
    trainer = one_epoch(new_trainer(threads=2), rate=1e300)
    assert not np.isfinite(trainer.loss)
    assert trainer.steps == 2


def test_ctrl_c_before_the_caller_joins_in_frees_the_helpers(monkeypatch):
    class Interrupted(team.Thread):
        def start(self):
            super().start()
            raise KeyboardInterrupt

    trainer = new_trainer(threads=2)
    monkeypatch.setattr(team, "Thread", Interrupted)
    with pytest.raises(KeyboardInterrupt):
        one_epoch(trainer)
    np.testing.assert_equal(trainer.state(), new_trainer().state())


def test_a_helper_that_starts_after_ctrl_c_leaves_the_job_alone(monkeypatch):
    late, calls = [], []

    class Late(team.Thread):
        def start(self):
            late.append(self)
            raise KeyboardInterrupt

    monkeypatch.setattr(team, "Thread", Late)
    with pytest.raises(KeyboardInterrupt):
        team.run_together(lambda *call: calls.append(call), Job(np.dtype(np.float32)), 2)
    late[0].run()
    assert not calls


def test_the_caller_still_has_subnormal_numbers_afterwards():
    one_epoch(new_trainer())
    assert sys.float_info.min / np.float64(4) > 0


def test_a_parents_thread_limit_is_respected(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert cpu.available_threads() == 1


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({"cpu.max": "150000 100000"}, [2]),
        ({"cpu.max": "max 100000"}, []),
        ({"cpu/cpu.cfs_quota_us": "300000", "cpu/cpu.cfs_period_us": "100000"}, [3]),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, []),
        ({}, []),
    ],
)
def test_a_containers_quota_is_read(files, cores, tmp_path):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert cpu._quota(tmp_path) == cores


def test_the_pacer_follows_the_machine_as_it_gets_busy_and_quiet():
    pacer = Pacer([1, 2, 4], 1e-3)
    quiet, busy = {1: 4e-4, 2: 2e-4, 4: 1e-4}, {1: 4e-4, 2: 9e-4, 4: 20e-4}
    for unit_seconds in (quiet, busy, quiet):
        seconds = work = 0
        while seconds < 20:
            threads, units = pacer.plan()
            pacer.record(threads, units, units * unit_seconds[threads])
            seconds, work = seconds + units * unit_seconds[threads], work + units
        assert seconds < 1.1 * work * min(unit_seconds.values())


def test_a_generic_processor_gives_the_same_maths():
    """With 16-byte vectors and no fused multiply-add, every tile has another shape."""
    tests = Path(__file__).with_name("test_against_reference.py")
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", str(tests)]
    result = subprocess.run(
        command, env={**os.environ, "NUMBA_CPU_NAME": "generic"}, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout


def test_compiled_code_is_cached_and_only_compiling_is_announced(tmp_path):
    program = """if True:
        import numpy as np
        from brisknet import engine
        with engine.on_compile(lambda: print("compiling")):
            print(engine.Network([np.eye(2)], None).predict(engine.Rows([[1, 1]])))
    """
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path)}
    first, second = (
        subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
        for _ in range(2)
    )
    assert (first, second) == ("compiling\n[[0.5 0.5]]\n", "[[0.5 0.5]]\n")
