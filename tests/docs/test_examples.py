import re
import runpy
import sys
from pathlib import Path

import pytest
from matplotlib import pyplot

EXAMPLES = Path(__file__).parents[2] / "examples"
# The range of the last figure that each prints, on its own default data.
EXPECTED = {
    "classic": (92, 96),
    "softmax": (83, 90),
    "curve": (0.015, 0.03),
    "general": (97, 100),
    "modern": (95, 99),
}


def last_figure(script, capsys, monkeypatch, folder, *arguments):
    monkeypatch.chdir(folder)
    monkeypatch.setattr(sys, "argv", [script.name, *map(str, arguments)])
    pyplot.switch_backend("agg")
    runpy.run_path(str(script))
    pyplot.close("all")
    printed = capsys.readouterr().out
    assert all((folder / name).is_file() for name in re.findall(r"\w+\.png", printed))
    return float(re.findall(r"\d+\.\d+", printed)[-1])


@pytest.mark.parametrize("script", sorted(EXAMPLES.glob("*.py")), ids=lambda path: path.stem)
def test_example(script, capsys, monkeypatch, tmp_path):
    low, high = EXPECTED[script.stem]
    assert low <= last_figure(script, capsys, monkeypatch, tmp_path) <= high


@pytest.mark.parametrize(("name", "low", "high"), [("classic", 97, 97.6), ("softmax", 91.2, 92)])
def test_published_accuracy(name, low, high, real_data, capsys, monkeypatch, tmp_path):
    script = EXAMPLES / f"{name}.py"
    assert low <= last_figure(script, capsys, monkeypatch, tmp_path, real_data / "mnist") <= high
