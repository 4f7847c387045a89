import numpy as np
import pytest

from brisknet.features.targets import Classes, Numbers
from brisknet.model import pooling
from brisknet.model.metrics import score


@pytest.mark.parametrize("target", [Classes(np.array([0.0, 1.0])), Numbers.plain(["y"])])
def test_pooled_metrics_match_those_of_all_the_rows(monkeypatch, target):
    monkeypatch.setattr(pooling, "MOST_OUTPUTS", 4_000)
    random = np.random.default_rng(0)
    truth = np.sort(random.integers(2, size=20_000)).astype(float)
    outputs = (truth - 0.5 + random.normal(size=len(truth)) / 3)[:, None]
    truth[:1_500] = np.nan
    batches = zip(np.split(truth, 20), np.split(outputs, 20), strict=True)
    pooled, whole = pooling.score_batches(target, batches, "test"), score(target, truth, outputs)
    assert len(pooled.rows) <= 4_000
    assert (pooled["rows"], pooled.unanswered) == (18_500, 1_500)
    assert pooled.headline == (whole.headline[0], pytest.approx(whole.headline[1]))
    assert pooled.metrics == pytest.approx(whole.metrics, abs=0.06)
    assert np.array_equal(pooled.outputs, outputs[pooled.rows])
