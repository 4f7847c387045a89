"""What `inspect` prints and draws."""

import shutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from rich.cells import cell_len, set_cell_size

from brisknet.cli.console import remark, say, say_json
from brisknet.data import Dataset, Pictures, Split, open_dataset, tables
from brisknet.data.describing import Facts, describe_pictures, describe_table
from brisknet.data.pictures import describe_shape
from brisknet.errors import InputError
from brisknet.files import replacing
from brisknet.outputs import check_outputs
from brisknet.scores import counted, metric_value, score_sentence

if TYPE_CHECKING:
    from brisknet.model import Model

_SHADES = np.array(list(" .:-=+*#%@"))
_SKETCH_WIDTH = 32
_MOST_CLASSES, _MOST_COLUMNS, _MOST_EPOCHS, _WIDEST_CELL = 50, 100, 20, 40
_OTHER_FORMATS = ("jpg", "jpeg", "pdf", "svg", "tif", "tiff", "webp")
_ROWS_OF_A_LARGE_TABLE = 200_000
_STATISTICS = ("holds", "missing", "distinct", "min", "mean", "deviation", "max", "commonest")


@dataclass(frozen=True)
class Inspection:
    show: int | None
    png: Path | None
    json: bool

    def model(self, path: Path) -> None:
        from brisknet.model import describing, load

        check_outputs([self.png], [path])
        model = load(path)
        if self.png:
            _draw(self.png, lambda plot: plot.weights(model, count=self.show or 40))
        if not self.json:
            _say_model(model, path.name)
            return
        facts = {"layers": describing.layers(model), "networks": len(model.networks)}
        histories = [asdict(history) for history in model.histories]
        say_json(facts | {"settings": model.settings, "histories": histories, **model.summary})

    def data(self, source: str, options: dict[str, Any], target: str | None, first: int) -> None:
        form, targets = options.pop("form", None), (target,) if target else ()
        dataset = open_dataset(
            source, tables.TableOptions(**options, targets=targets), form, remark
        )
        check_outputs([self.png], dataset.files)
        splits = _splits(dataset)
        main = next(iter(splits.values()))
        if self.png:
            pictures = _pictures(main, first, self.show or 40)
            _draw(self.png, lambda plot: plot.digits(pictures, count=len(pictures)))
        facts = {name: _describe(split, target, split is main) for name, split in splits.items()}
        if self.json:
            say_json(facts)
            return
        for name, split in splits.items():
            _say_split(name, split, facts[name])
        _say_classes({name: split.get("classes", {}) for name, split in facts.items()})
        if isinstance(main, Pictures) and not self.png:
            _say_pictures(_pictures(main, first, 3 if self.show is None else self.show), first)


def _draw(path: Path, draw: Callable[[Any], Any]) -> None:
    import matplotlib

    matplotlib.use("agg")
    from matplotlib import pyplot

    from brisknet import plot

    figure = draw(plot).figure
    ending = path.suffix[1:].lower()
    with replacing(path) as draft:
        figure.savefig(draft, format=ending if ending in _OTHER_FORMATS else "png", dpi=150)
    pyplot.close(figure)
    remark(f"Wrote {path}.")


def _splits(dataset: Dataset) -> dict[str, Split]:
    splits: dict[str, Split] = {}
    for name, part in sorted(dataset.parts.items(), reverse=True):
        title = name if dataset.has_test else dataset.name
        if dataset.streams(part):
            splits[title] = tables.read_table(
                part.location, dataset.options, _ROWS_OF_A_LARGE_TABLE
            )
            remark(f"{title} is large, so these are the figures of its first rows only.")
        else:
            splits[title] = dataset.scored if name == "test" else dataset.train
    return splits


def _describe(split: Split, target: str | None, is_main: bool) -> Facts:
    for sentence in split.remarks:
        remark(sentence)
    if isinstance(split, Pictures):
        return describe_pictures(split)
    return describe_table(split, target if is_main or target in split.columns else None)


def _pictures(split: Split, first: int, count: int) -> Pictures:
    if not isinstance(split, Pictures):
        raise InputError(f"{split.name} is a table, so it has no pictures to draw.")
    if first >= len(split):
        raise InputError(f"There is no picture {first + 1:,}: the last is {len(split):,}.")
    return split.take(slice(first, first + count))


def _say_split(name: str, split: Split, facts: Facts) -> None:
    if isinstance(split, Pictures):
        labels = ", with no labels" if split.labels is None else ""
        say(f"{name}: {counted(len(split), 'picture')} of {describe_shape(split.shape)}{labels}")
        pixels = "from {min:g} to {max:g}, mean {mean:.4g}, deviation {deviation:.4g}, {blank:.0%}"
        say(f"  pixels {pixels.format(**facts['pixels'])} blank")
    else:
        say(f"{name}: {counted(len(split), 'row')} of {counted(len(split.columns), 'column')}")
    if split.guesses:
        say("  " + ", ".join(f"{what}: {guess}" for what, guess in split.guesses.items()))
    if columns := facts.get("columns"):
        _say_columns(columns)


def _say_columns(columns: dict[str, Facts]) -> None:
    shown = [key for key in _STATISTICS if any(key in column for column in columns.values())]
    rows = [[title, *(column.get(key, "") for key in shown)] for title, column in columns.items()]
    _say_table(["column", *shown], rows[:_MOST_COLUMNS])
    if others := rows[_MOST_COLUMNS:]:
        say(f"  and {counted(len(others), 'more column')}, which --json describes")
    for column in columns.values():
        if "problem" in column:
            say(column["problem"])


def _say_classes(counts: dict[str, dict[str, int]]) -> None:
    counts = {name: split for name, split in counts.items() if split}
    if not counts:
        return
    main = next(iter(counts.values()))
    labels = list(dict.fromkeys(label for split in counts.values() for label in split))
    if len(labels) > _MOST_CLASSES:
        say(f"\nThe commonest {_MOST_CLASSES} of {len(labels):,} classes:")
        labels = sorted(labels, key=lambda label: -main.get(label, 0))[:_MOST_CLASSES]
    per_row = 30 / max(main.values())
    columns = [[split.get(label, 0) for label in labels] for split in counts.values()]
    rows = zip(
        labels, *columns, ("#" * round(count * per_row) for count in columns[0]), strict=True
    )
    _say_table(["class", *(counts if len(counts) > 1 else ["rows"]), ""], rows)


def _say_pictures(pictures: Pictures, first: int) -> None:
    sketches = []
    for index, image in enumerate(pictures.images):
        label = "" if pictures.labels is None else f": {pictures.labels[index]}"
        sketches.append([f"row {first + index + 1}{label}", *_sketch(image / pictures.full_scale)])
    widths = (cell_len(line) for sketch in sketches for line in sketch)
    width = min(max(widths, default=0), _WIDEST_CELL)
    abreast = max(1, shutil.get_terminal_size().columns // (width + 1))
    for start in range(0, len(sketches), abreast):
        say()
        for lines in zip(*sketches[start : start + abreast], strict=True):
            say(" ".join(set_cell_size(line, width) for line in lines).rstrip())


def _sketch(image: np.ndarray) -> list[str]:
    """A picture in characters, which are twice as tall as they are wide."""
    from PIL import Image

    grey = Image.fromarray(np.atleast_3d(image)[..., :3].mean(axis=2, dtype=np.float32))
    zoom = 2 if max(grey.size) <= _SKETCH_WIDTH / 2 else min(1, _SKETCH_WIDTH / max(grey.size))
    size = max(1, round(grey.width * zoom)), max(1, round(grey.height * zoom / 2))
    levels = np.asarray(grey.resize(size, Image.Resampling.BOX)).clip(0, 1)
    return ["".join(row) for row in _SHADES[np.rint(levels * (len(_SHADES) - 1)).astype(int)]]


def _say_model(model: "Model", name: str) -> None:
    from brisknet.model import describing

    say(f"{name}: {describing.outline(model)}.")
    say(describing.purpose(model))
    if "scored_on" in model.summary:
        say(score_sentence(model.summary))
    layers = describing.layers(model)
    _say_table(["layer", *layers[0]], ([at, *layer.values()] for at, layer in enumerate(layers, 1)))
    _say_table(["setting", "value"], describing.notable_settings(model).items())
    if ending := describing.ending(model):
        history = model.histories[0]
        epochs = np.unique(np.linspace(1, history.epochs, _MOST_EPOCHS).round().astype(int))
        curves = {key: curve for key, curve in history.curves.items() if len(curve) == epochs[-1]}
        rows = (
            [epoch, *(curve[epoch - 1] for curve in curves.values())] for epoch in epochs.tolist()
        )
        _say_table(["epoch", *(key.replace("_", " ") for key in curves)], rows)
        say(f"\n{ending}")


def _say_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Columns of numbers are set to the right, and others to the left."""
    columns = []
    for heading, *cells in zip(headings, *rows, strict=True):
        texts = list(map(_cell, [heading, *cells]))
        width = min(max(map(cell_len, texts)), _WIDEST_CELL)
        if any(isinstance(cell, int | float) for cell in cells):
            texts = [" " * (width - cell_len(text)) + text for text in texts]
        columns.append([set_cell_size(text, width) for text in texts])
    say()
    for line in zip(*columns, strict=True):
        say(f"  {'  '.join(line)}".rstrip())


def _cell(value: object) -> str:
    if isinstance(value, float):
        return metric_value("", value)
    text = f"{value:,}" if isinstance(value, int) else " ".join(str(value).split())
    return text if len(text) <= _WIDEST_CELL else text[: _WIDEST_CELL - 3] + "..."
