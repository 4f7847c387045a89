"""Which charts and tables suit a model, and the words that go with them."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from math import ceil
from typing import Any

from brisknet import plot
from brisknet.features.targets import Classes, Numbers
from brisknet.model import describing
from brisknet.plot import charts, models
from brisknet.plot.style import shortened
from brisknet.plot.tiles import COLUMNS
from brisknet.report.facts import Facts
from brisknet.report.page import Chart, Headline, Listing
from brisknet.scores import metric_name, metric_value

Panels = Iterator[Chart | Listing]
_TILES, _BARS, _TARGETS = 30, 15, 6
_SCORED_ON = {
    "test": "test rows",
    "validation": "rows held out from training",
    "training": "training rows, which flatters the model",
}


def summary(facts: Facts) -> str:
    source, rows = facts.evaluation.scored_on, facts.evaluation["rows"]
    scored = _SCORED_ON.get(source, f"rows ({source})")
    if re.match(r"\d+ folds", source):
        scored += ", each by a network that never trained on it"
    return f"{describing.outline(facts.model)}. Scored on {rows:,} {scored}."


def headlines(facts: Facts) -> list[Headline]:
    evaluation = facts.evaluation
    first = evaluation.headline[0]
    notes = {first: f"{metric_value(first, evaluation.baseline)} by guessing"}
    return [
        Headline(metric_name(name), metric_value(name, value), notes.get(name, ""))
        for name, value in evaluation.metrics.items()
    ]


def panels(facts: Facts) -> Panels:
    yield from _results(facts)
    yield from _breakdowns(facts)
    yield from _learning(facts)
    yield from _rows(facts)
    yield from _inside(facts)
    yield from _training(facts)


def _results(facts: Facts) -> Panels:
    evaluation, model, target = facts.evaluation, facts.model, facts.model.target
    if isinstance(target, Classes):
        draw = partial(charts.confusion, evaluation.confusion, target.labels.tolist())
        yield Chart("Confusion matrix", "Rows that were right are blue, and mistakes orange.", draw)
        note = "On the dashed line, the model is right as often as it claims to be."
        yield Chart("Calibration", note, partial(charts.calibration, *evaluation.calibration))
    if isinstance(target, Numbers):
        if facts.table is not None and models.curve_input(model):
            note = "The rows, and the model's prediction at every point between them."
            yield Chart("Fitted curve", note, partial(plot.fitted_curve, model, facts.table))
        actual = evaluation.truth.astype(float).reshape(len(evaluation.rows), -1)
        predicted = evaluation.predictions.reshape(actual.shape)
        for index, name in enumerate(target.names[:_TARGETS]):
            draw = partial(charts.agreement, actual[:, index], predicted[:, index], name)
            yield Chart("Predicted against actual", "The nearer the line, the better.", draw)


def _breakdowns(facts: Facts) -> Panels:
    if len(facts.importance) > 1:
        shown = dict(islice(facts.importance.items(), _BARS))
        some = f" The first {_BARS} are shown." * (len(facts.importance) > _BARS)
        error = "RMSE" if isinstance(facts.model.target, Numbers) else "error rate"
        yield Chart(
            "Which columns matter",
            f"How much worse the model does when one column is shuffled.{some}",
            partial(charts.bars, shown, f"rise in {error}"),
        )
    if by_label := facts.by_label():
        yield Listing(
            "Each label",
            "Precision: how often it is right when given. Recall: how often it is found.",
            [[label, f"{rows:,}", *map(_percent, shares)] for label, rows, *shares in by_label],
            ("label", "rows", "precision", "recall"),
        )


def _learning(facts: Facts) -> Panels:
    model = facts.model
    which = " of the first network" * (len(model.networks) > 1)
    if model.histories and model.histories[0].epochs > 1:
        measure = "error" if models.curves_of(model, "error") else "loss"
        draw = partial(plot.learning_curves, model, measure)
        yield Chart("Learning curve", f"The {measure}{which} after each epoch.", draw)


def _rows(facts: Facts) -> Panels:
    if facts.pictures is None or facts.model.classes is None:
        columns = facts.worst_rows()
        rows = [list(map(_cell, row)) for row in zip(*columns.values(), strict=True)]
        note = "The rows that the model got most wrong. Look here for faults in the data."
        yield Listing("Worst rows", note, rows, list(columns), wide=True)
    elif wrong := len(models.mistakes(facts.evaluation)):
        shown = min(wrong, _TILES)
        note = f"The worst {shown} of {wrong:,}, each above its true label and the model's guess."
        draw = partial(models.misread_of, [(facts.evaluation, facts.pictures)], shown)
        yield _tiles("Misread", note, draw, shown, lines=2)


def _inside(facts: Facts) -> Panels:
    model, sizes = facts.model, facts.model.networks[0].sizes
    if facts.pictures is not None:
        count = min(len(facts.pictures), COLUMNS)
        draw = partial(plot.digits, facts.pictures, count=count)
        yield _tiles("Samples", "The first pictures, above their labels.", draw, count, lines=1)
    if not models.input_shape(model):
        return
    count = min(sizes[1], _TILES)
    note = (
        f"What {count} of the first layer's {sizes[1]:,} units look for: "
        "ink on orange excites a unit, and ink on blue calms it."
    )
    draw = partial(plot.weights, model, count=count)
    yield _tiles("Weights", note, draw, count, lines=len(sizes) == 2)
    if describing.is_textbook(model):
        note = "Each answer run backwards through the network: its idea of that class."
        count = min(sizes[-1], _TILES)
        yield _tiles("Backquery", note, partial(plot.backquery, model, count=count), count, lines=1)


def _training(facts: Facts) -> Panels:
    model = facts.model
    layers = describing.layers(model)
    rows = [[f"{x:,}" if isinstance(x, int) else x for x in layer.values()] for layer in layers]
    yield Listing("Layers", describing.purpose(model), rows, list(layers[0]))
    settings = describing.notable_settings(model)
    yield Listing("Settings", describing.ending(model), list(settings.items()))


def _tiles(title: str, note: str, draw: Any, count: int, lines: int) -> Chart:
    return Chart(title, note, draw, (10, ceil(count / COLUMNS) * (1 + 0.2 * lines)), wide=True)


def _percent(share: float) -> str:
    return f"{share:.1%}" if share == share else ""


def _cell(value: Any) -> str:
    if isinstance(value, list):
        return shortened(", ".join(map(_cell, value)), 60)
    return metric_value("", value) if isinstance(value, float) else shortened(value, 60)
