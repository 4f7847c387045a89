import io
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import typer

import brisknet
from brisknet.cli.app import app
from brisknet.cli.options import as_words
from brisknet.fitting.options import COLUMNS, READING, SETTINGS

DOCS = Path(__file__).parents[2] / "docs"
COMMANDS = typer.main.get_command(app).commands
QUICK = "--hidden 8 --epochs 2"


@pytest.fixture(autouse=True)
def files(in_empty_folder, digits, model):
    pixels, labels = digits.images, digits.labels
    np.savez("a.npz", x_train=pixels, y_train=labels, x_test=pixels[:50], y_test=labels[:50])
    model.save("model")


def test_train_evaluate_and_predict_agree(cli, digits):
    trained = cli(f"train a.npz {QUICK} --json").json
    assert (trained["model"], trained["scored_on"]) == ("a.safetensors", "test")
    assert 0 < trained["fit_seconds"] < 60
    assert cli("evaluate a.safetensors a.npz --json").json["accuracy"] == trained["accuracy"]
    table = pl.read_csv(io.StringIO(cli("predict a.safetensors a.npz --probabilities").out))
    assert table.columns == ["prediction", *(f"p_{digit}" for digit in range(10))]
    assert np.mean(table["prediction"].to_numpy() == digits.labels[:50]) == trained["accuracy"]
    np.testing.assert_allclose(table.drop("prediction").sum_horizontal(), 1, atol=1e-5)


def test_results_and_progress_are_apart(cli):
    result = cli(f"train a.npz {QUICK}")
    assert re.search(r"Accuracy \d+\.\d\d% on 50 rows", result.out)
    assert "epoch 2/2" in result.err
    assert "epoch 2/2" not in result.out
    cli(result.err.split("Next: brisknet")[1])


def test_a_terminal_gets_a_bar(cli, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("TTY_INTERACTIVE", "1")
    assert "Training" in cli(f"train a.npz {QUICK}").err


def test_the_same_seed_gives_the_same_file_under_a_new_name(cli):
    for options in "--threads 1", "--threads 2", "--seed 1":
        cli(f"train a.npz {QUICK} {options}")
    first, second, third = (Path(f"a{n}.safetensors").read_bytes() for n in ("", "-2", "-3"))
    assert first == second != third


def test_the_stopping_rule_is_named(cli):
    assert "falling below" in cli("train a.npz --hidden 8 --stop-error 0.5").out
    assert "limit on epochs" in cli(f"train a.npz {QUICK} --stop-error 0").out


def test_an_unlabelled_test_split_is_predicted_but_not_scored(cli, digits):
    np.savez("b.npz", x_train=digits.images, y_train=digits.labels, x_test=digits.images[:5])
    assert cli(f"train b.npz {QUICK} --json").json["scored_on"] == "validation"
    assert len(cli("predict model b.npz").out.splitlines()) == 6
    assert "no labels" in cli("evaluate model b.npz", 1).err


def test_files_are_echoed_beside_predictions(cli):
    cli("convert a.npz folder --first 3 --split train")
    cli("predict model folder --out answers.csv")
    assert pl.read_csv("answers.csv").row(0) == ("0/00001.png", 0)


def test_labels_stay_text(cli, digits):
    labels = np.where(digits.labels < 5, "=1+1", "[red]\x1b[2J")
    brisknet.train(digits.images, labels, hidden=8, epochs=2, out="odd")
    assert "\n'=1+1" in cli("predict odd a.npz").out
    np.savez("b.npz", x=digits.images[:2], y=labels[:2])
    assert "[red]\\x1b[2J" in cli("evaluate model b.npz").err


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("train mnist_sample", 1, "Did you mean mnist-sample?"),
        ("train ~old.csv", 1, "no file or folder"),
        ("train model", 1, "is a model"),
        ("train a.npz --out a.npz", 1, "is an input"),
        ("train a.npz --report ./a.npz", 1, "is an input"),
        ("train a.npz --out x --report x", 1, "Two outputs"),
        ("train a.npz --out nowhere/x", 1, "no folder"),
        ("train a.npz --out .", 1, "not an ordinary file"),
        ("train a.npz --continue-from model --out model", 1, "is an input"),
        ("train a.npz --test nothing", 1, "no file or folder"),
        ("train a.npz --activation magic", 1, "no activation"),
        ("train a.npz --hidden wide", 2, "--hidden"),
        ("train a.npz --epochs 0", 2, "--epochs"),
        ("train a.npz --recipe magic", 2, "--recipe"),
        ("train", 2, "DATA"),
        ("evaluate a.npz model", 1, "not a Brisknet model"),
        ("predict model a.npz --out model", 1, "is an input"),
        ("predict model a.npz --out a.xlsx", 1, "written as CSV"),
        ("predict nothing a.npz", 1, "no model file"),
        ("convert a.npz a.npz", 1, "is an input"),
        ("convert a.npz a.json", 1, "Cannot tell what form"),
    ],
)
def test_refusals_change_nothing(cli, line, status, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = cli(line, status)
    assert message in result.err
    assert not result.out
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_link_that_leads_nowhere_but_to_itself_is_refused(cli):
    Path("loop").symlink_to("loop")
    assert "not an ordinary file" in cli("train a.npz --out loop", 1).err


def test_every_keyword_is_an_option():
    assert {*SETTINGS, *COLUMNS, *READING} <= {option.name for option in COMMANDS["train"].params}


def test_options_can_be_written_back_as_words(cli):
    options = {"hidden": [], "epochs": 1, "bias": False, "rate": 0.05}
    cli(" ".join(["train a.npz --out again", *as_words(options)]))
    assert brisknet.load("again").extras["options"] == options


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_and_option_is_documented(name):
    page = (DOCS / "commands.md").read_text("utf-8")
    assert f"\n## {name}\n" in page
    flags = {flag for p in COMMANDS[name].params for flag in (*p.opts, *p.secondary_opts)}
    assert {flag for flag in flags if flag[0] == "-"} <= set(re.findall(r"--[\w-]+", page))


@pytest.mark.parametrize(
    ("line", "unwanted"),
    [
        ("--help", "numpy numba"),
        (f"train a.npz {QUICK}", "polars sklearn matplotlib PIL scipy.sparse"),
    ],
)
def test_slow_imports_stay_off_the_main_path(line, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "brisknet", *line.split()]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    assert not set(re.findall(r"\| +([\w.]+)\n", done.stderr)) & set(unwanted.split())


@pytest.mark.parametrize("page", ["python.md", "model-file.md"])
def test_the_docs_code_runs(page, capsys):
    blocks = re.findall(r"```python\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)
    exec("\n".join(blocks), {})
    assert len(capsys.readouterr().out.splitlines()) >= "".join(blocks).count("print(") > 0
