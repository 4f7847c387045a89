"""Training on tables that count as large, once the limits are lowered."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import brisknet
from brisknet.data.tables import as_table, reading
from brisknet.fitting import Interrupted
from brisknet.fitting.api import fit
from brisknet.fitting.job import ColumnOptions
from brisknet.fitting.streams import spill, survey
from brisknet.fitting.watcher import Watcher

ROWS = 12_000
QUICK = {"hidden": 16, "epochs": 3, "batch": 64, "threads": 1}


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    monkeypatch.setattr(reading, "LARGE_CELLS", 10_000)
    monkeypatch.setattr(reading, "BATCH_BYTES", 20_000)
    monkeypatch.setattr(reading, "BATCH_CELLS", 8_000)
    monkeypatch.setattr(spill, "POOL_BYTES", 20_000)
    monkeypatch.setattr(survey, "SAMPLE_ROWS", 1_000)


class Listener(Watcher):
    def __init__(self, stop_at=2.0):
        self.said, self.stop_at = "", stop_at

    def remark(self, sentence):
        self.said += sentence

    def advance(self, fraction):
        if fraction > self.stop_at:
            raise KeyboardInterrupt


def points(rows=ROWS, seed=0):
    x, y = np.random.default_rng(seed).normal(size=(2, rows)).round(3)
    label = np.array(["007", "1.0", "NA"])[np.digitize(x + y, (-0.6, 0.6))]
    return pl.DataFrame({"x": x, "y": y, "label": label})


def written(frame, path):
    frame.write_csv(path)
    return path


def weights(model):
    return np.concatenate([a.ravel() for network in model.networks for a in network.parameters])


def test_a_file_sorted_by_class_trains_as_well_as_a_shuffled_one(tmp_path):
    test = points(2_000, seed=1)
    shuffled, by_class = (
        brisknet.train(written(frame, tmp_path / "a.csv"), **QUICK)
        for frame in (points(), points().sort("label"))
    )
    assert by_class.summary["scored_on"] == "validation"
    assert set(by_class.classes) == {"007", "1.0", "NA"}
    assert by_class.evaluate(test).accuracy > max(0.96, shuffled.evaluate(test).accuracy - 0.015)


def test_streamed_predictions_are_those_made_in_memory(tmp_path):
    frame = points().with_columns(label=pl.col("x") * 2 + 1)
    for number, shard in enumerate(frame.iter_slices(5_000)):
        shard.write_parquet(tmp_path / f"part-{number}.parquet")
    model = brisknet.train(tmp_path, validation=0, **QUICK)
    np.testing.assert_allclose(model.predict(tmp_path), model.predict(frame), atol=1e-5)
    assert model.evaluate(tmp_path).rmse < 0.1


def test_a_rare_class_is_kept_and_rows_with_no_label_are_counted(tmp_path):
    labels = points()["label"].scatter([ROWS - 1], "9").scatter([5, 9_000], [None, "?"])
    path, listener = written(points().with_columns(labels), tmp_path / "a.csv"), Listener()
    model = fit(path, None, listener, **QUICK).model
    assert set(model.classes) == {"007", "1.0", "NA", "9"}
    assert "Left out 2 rows with no 'label'" in listener.said


def test_a_late_fault_is_named_by_its_line(tmp_path):
    path = written(points(), tmp_path / "a.csv")
    path.write_text(path.read_text() + "1,oops,NA\n")
    with pytest.raises(brisknet.InputError, match=f"line {ROWS + 2}, column 'y': 'oops'"):
        brisknet.train(path, **QUICK)


def test_a_run_resumes_to_the_same_bits_and_can_be_continued(tmp_path):
    path, saved = written(points(), tmp_path / "a.csv"), tmp_path / "a.safetensors"
    with pytest.raises(Interrupted):
        fit(path, None, Listener(stop_at=0.75), out=saved, **QUICK)
    unbroken = brisknet.train(path, **QUICK | {"threads": 2})
    assert np.array_equal(weights(brisknet.train(path, resume=saved)), weights(unbroken))
    assert brisknet.train(path, continue_from=unbroken).summary["accuracy"] > 0.96
    path.write_text(path.read_text() + "1,1,NA\n")
    with pytest.raises(brisknet.InputError, match="has changed since"):
        brisknet.train(path, resume=saved)


@pytest.mark.parametrize("by", [{}, {"group": "shop"}, {"time": "day"}])
def test_held_rows_are_drawn_fairly_and_never_trained_on(by):
    rows = np.arange(ROWS)
    table = as_table({"row": rows, "shop": rows * 7 % 300, "day": rows // 100, "y": rows % 2})

    def drawn():
        batches = (table.take(slice(start, start + 700)) for start in range(0, ROWS, 700))
        return survey.draw(batches, ColumnOptions(**by), seed=0)

    found = survey.survey(drawn(), ("y",), 0.05)
    trained = table.frame.filter(np.concatenate([d.queue for d in drawn()]) > found.cutoff)
    key = next(iter(by.values()), "row")
    assert (len(found.held), found.rows) == (600, ROWS)
    assert len(trained) > 0.93 * ROWS
    assert set(found.held.frame[key]).isdisjoint(trained[key])
    assert set(found.sample.frame["row"]) <= set(trained["row"])
    assert abs(found.sample.frame["row"].mean() / trained["row"].mean() - 1) < 0.06
    assert (found.held.frame["day"].min() > trained["day"].max()) == ("time" in by)


@given(st.lists(st.integers(0, 3_000), min_size=1, max_size=6), st.sampled_from([None, 0]))
def test_a_spill_gives_every_row_once(counts, seed):
    rows = np.arange(2 * sum(counts), dtype=np.float32).reshape(-1, 2)
    with spill.temporary_spill(seed) as kept:
        for part in np.split(rows, np.cumsum(counts)):
            kept.append(part)
        read = np.vstack([rows[:0], *kept.read(np.random.default_rng(0), 500)])
    assert np.array_equal(read if seed is None else read[read[:, 0].argsort()], rows)
