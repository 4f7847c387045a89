"""The code in the manual runs, in order, as it is printed."""

import re
import shlex
from pathlib import Path

import pytest
from matplotlib import pyplot

from brisknet.cli.app import run

DOCS = Path(__file__).parents[2] / "docs"


# The other pages' code needs files of the reader's own, or a download.
@pytest.mark.parametrize(
    ("page", "languages"),
    [
        ("tutorial.md", "python|sh"),
        ("textbook.md", "python|sh"),
        ("python.md", "python"),
        ("model-file.md", "python"),
        ("scikit-learn.md", "python"),
    ],
)
def test_page(page, languages, tmp_path, monkeypatch):
    text = (DOCS / page).read_text("utf-8")
    blocks = re.findall(rf"^```({languages})\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    assert blocks
    monkeypatch.chdir(tmp_path)
    pyplot.switch_backend("agg")
    names = {}
    for language, code in blocks:
        if language == "python":
            exec(code, names)
            continue
        for line in code.replace("\\\n", " ").splitlines():
            program, *arguments = shlex.split(line, comments=True)
            assert (program, run(arguments)) == ("brisknet", 0), line
    pyplot.close("all")

    for picture in re.findall(r"\]\((pictures/.*?)\)", text):
        assert (DOCS / picture).is_file()
        assert (tmp_path / Path(picture).name).is_file(), "The page should draw its own pictures."
