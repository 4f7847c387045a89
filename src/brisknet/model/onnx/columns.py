"""A table's preprocessing, with an input for each column. It mirrors features/columns/."""

from dataclasses import replace

import numpy as np
import polars as pl

from brisknet.data.tables import as_table
from brisknet.data.tables.cells import quoted
from brisknet.data.tables.table import listed
from brisknet.errors import InputError
from brisknet.features.columns import ColumnEncoder
from brisknet.features.columns.signals import DAY, Category, Date, Number
from brisknet.features.columns.trend import Trend
from brisknet.model.onnx.answers import Preprocessed
from brisknet.model.onnx.graph import TEXT, Graph, Value, as_columns, side_by_side
from brisknet.model.onnx.texts import seconds, trimmed

_LARGEST = 1e30  # as in the signals that this mirrors
_STRANGER = "\N{REPLACEMENT CHARACTER} a category that no table holds"


def read_columns(graph: Graph, encoder: ColumnEncoder) -> Preprocessed:
    _refuse_others(encoder)
    inputs = encoder.inputs
    count = len(inputs.sources)
    firsts = {source: first - count for source, first, _ in inputs.slots.tolist()}
    numbers: list[tuple[Number, range, Value]] = []
    codes = []
    for column, span in zip(encoder.features, encoder.spans, strict=True):
        if isinstance(column, Category):
            codes.append(_code(graph, column, firsts[span.start], inputs.width - count))
        elif isinstance(column, Number):
            numbers.append((column, span, _number(graph, column)))

    ramps, trend = None, None
    if numbers:
        signals, places = _signals(numbers)
        lows, highs, centres = inputs.ramps
        ramps = signals.take(places[inputs.sources]).clip(lows, highs) - centres
        ramps *= inputs.heights[:count]
        if encoder.trend:
            trend = _trend(encoder.trend, signals.take(places[encoder.trend.sources]))
    chosen = as_columns(codes) if codes else None

    def first_layer(weights: np.ndarray) -> Value:
        """A category picks its row of the weights, which spares a matrix of zeros and ones."""
        parts = []
        if ramps:
            parts.append(ramps.cast(weights.dtype) @ weights[:count])
        if chosen:
            rows = np.pad(weights[count:] * inputs.heights[count:, None], ((0, 1), (0, 0)))
            parts.append(graph.constant(rows).take(chosen, 0).along("ReduceSum", 1, keepdims=0))
        return parts[0] + parts[1] if parts[1:] else parts[0]

    return Preprocessed(first_layer, trend)


def _refuse_others(encoder: ColumnEncoder) -> None:
    others = [column for column in encoder.features if type(column) not in (Number, Date, Category)]
    if others:
        kind = others[0].kind
        raise InputError(
            f"ONNX cannot express columns of kind {kind}, and this model reads "
            f"{listed([column.name for column in others if column.kind == kind])}. To export, "
            f"train with --ignore {quoted(others[0].name)}, or make it a --category."
        )


def _number(graph: Graph, column: Number) -> Value:
    """In float64, with NaN where it is missing."""
    if isinstance(column, Date):
        meaning = "a date, as 2024-01-31 or 2024-01-31 18:30:00; empty if missing"
        cells = graph.input(column.name, TEXT, (), meaning)
        return seconds(cells, column.spelling.get("day_first"))
    unit = column.spelling.get("unit")
    note = " as a fraction, 0.5 for 50%" if unit == "%" else f" in {unit}" if unit else ""
    return graph.input(column.name, np.float64, (), f"a number{note}; NaN if missing")


def _signals(numbers: list[tuple[Number, range, Value]]) -> tuple[Value, np.ndarray]:
    """Every number's and date's signals, all worked out together, and where each one has gone."""
    columns, spans, cells = zip(*numbers, strict=True)
    values = as_columns(cells)
    missing = (values - values).apply("IsNaN", gives=bool)  # Infinities count too.
    values = values.unless(missing, [column.fill for column in columns])
    scaled = (values - [column.centre for column in columns]) / [column.scale for column in columns]
    parts = [scaled.clip(-_LARGEST, _LARGEST), missing.cast(np.float64)]

    places, count = np.zeros(spans[-1].stop, int), len(columns)
    for index, (column, span) in enumerate(zip(columns, spans, strict=True)):
        own = [index, count + index][: 1 + column.flags]
        for period in column.periods if isinstance(column, Date) else ():
            own.append(2 * count + len(parts) - 2)
            parts.append(_phase(values.take([index]), period))
        places[span.start : span.stop] = own
    return side_by_side(parts).cast(np.float32), places


def _phase(moments: Value, period: float) -> Value:
    if period > DAY:
        moments = moments // DAY * DAY
    return (moments - moments // period * period) / period


def _trend(trend: Trend, values: Value) -> Value:
    past = (values - values.clip(trend.lows, trend.highs)).cast(np.float64).along("Unsqueeze", 2)
    reached = past.clip(-trend.reaches, trend.reaches)
    return (reached * trend.slopes).along("ReduceSum", 1, keepdims=0)


def _code(graph: Graph, column: Category, first: int, nowhere: int) -> Value:
    """Which of the categories' inputs is set: the column's begin at `first`."""
    cells = graph.input(column.name, TEXT, (), "a category; empty if missing")
    # ONNX looks up exact text, so the column itself is asked about other likely spellings.
    values = ["", *column.values, "true", "false", "1", "0"]
    spellings = {form: None for value in values for form in _forms(value)}
    table = replace(as_table([""]), frame=pl.DataFrame({column.name: [*spellings, _STRANGER]}))
    codes = column.read(table).values[:, 0].astype(int)
    *known, unseen = np.where(codes < 0, nowhere, first + codes).tolist()
    kept = {text: code for text, code in zip(spellings, known, strict=True) if code != unseen}
    return trimmed(cells).apply(
        "LabelEncoder",
        gives=np.int64,
        domain="ai.onnx.ml",
        keys_strings=[*kept, _STRANGER],
        values_int64s=[*kept.values(), unseen],
        default_int64=unseen,
    )


def _forms(value: str) -> list[str]:
    """As a DataFrame or a careless typist would write it: 7 and 7.0 for 007, or True for TRUE."""
    forms = [value, value.lower(), value.upper(), value.title(), value.capitalize()]
    try:
        number = str(float(value.replace(",", ".")))
    except ValueError:
        return forms
    return [*forms, number, number.removesuffix(".0")]
