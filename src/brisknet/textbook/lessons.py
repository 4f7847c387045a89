"""Whole data sets as the textbook network's rows and answers."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from brisknet.data import Pictures, is_path, open_dataset
from brisknet.data.pictures import describe_shape, flat_shape, looks_like_pictures, typed_labels
from brisknet.engine import Rows
from brisknet.errors import InputError
from brisknet.features import Encoder
from brisknet.features.pixels import PixelEncoder
from brisknet.features.targets import UNKNOWN, Classes
from brisknet.textbook import checks

FLOOR = 0.01  # A blank pixel's input. At zero, its weights would never learn.


@dataclass(frozen=True)
class Lessons:
    """answers: a label for each row, or a row of targets. encoder: if the rows are raw pixels."""

    rows: Rows
    answers: np.ndarray
    shape: tuple[int, ...]
    encoder: PixelEncoder | None = None

    def targets(self, classes: Classes, outputs: int) -> np.ndarray:
        """The answers as the engine takes them: class numbers, or a matrix."""
        answers = self.answers
        if outputs == 1 and answers.dtype.kind == "f":
            answers = answers.reshape(len(answers), -1)
        if answers.ndim > 1:
            if answers.shape[1:] != (outputs,):
                raise InputError(f"Expected {outputs} targets a row, found shape {answers.shape}.")
            return checks.finite(checks.numbers(answers, "numbers as targets"), "targets")
        indices = classes.encode(answers)
        if (unknown := indices == UNKNOWN).any():
            first, last = classes.labels[[0, -1]].tolist()
            raise InputError(
                f"Expected one of {len(classes.labels)} labels, {first!r} to {last!r}, "
                f"found {answers[unknown].tolist()[0]!r} in row {unknown.argmax() + 1:,}."
            )
        return indices


def read_lessons(
    data: Any, answers: Any, inputs: int, encoder: Encoder | None, *, scoring: bool = False
) -> Lessons:
    """Pictures are scaled as `encoder` has scaled them before, or else as the book scales them.

    Other rows are taken as `train` takes them.
    """
    if is_path(data):
        dataset = open_dataset(data)
        data = dataset.scored if scoring else dataset.train
        if not isinstance(data, Pictures):
            raise InputError(
                f"Expected pictures in {dataset.name}, found a table. Pass its inputs and answers "
                'as arrays, or use brisknet.train(..., recipe="classic").'
            )
    if isinstance(data, Pictures):
        return _of_pictures(data, data.labels if answers is None else answers, inputs, encoder)

    values = checks.finite(checks.numbers(data, f"rows of {inputs} numbers"), "inputs")
    if not values.size or (values.ndim < 2 and inputs > 1):
        raise InputError(f"Expected rows of {inputs} inputs, found shape {values.shape}.")
    shape, rows = values.shape[1:], values.reshape(len(values), -1)
    if answers is None and rows.shape[1] == inputs + 1:  # as in the book's CSV files
        answers, rows = rows[:, 0], rows[:, 1:]
    if rows.shape[1] != inputs:
        raise InputError(f"Expected rows of {inputs} inputs, found {rows.shape[1]}.")
    is_stack = len(shape) > 1 and min(shape[:2]) > 1
    shape = shape if is_stack else flat_shape(inputs)
    if (is_stack or looks_like_pictures(rows)) and _are_unscaled(rows):
        return _of_pictures(Pictures.from_array(rows.reshape(-1, *shape)), answers, inputs, encoder)
    return Lessons(Rows(rows), _checked_answers(answers, len(rows)), shape)


def _are_unscaled(pixels: np.ndarray) -> bool:
    return bool(pixels.max() > 2 and (pixels.dtype.kind == "u" or pixels.min() >= 0))


def _of_pictures(pictures: Pictures, answers: Any, inputs: int, encoder: Encoder | None) -> Lessons:
    if isinstance(encoder, PixelEncoder):
        pictures = encoder.adapt(pictures)
    else:
        encoder = PixelEncoder.fit(pictures, low=FLOOR)
    if encoder.width != inputs:
        raise InputError(
            f"Expected pictures of {inputs} pixels, found {describe_shape(pictures.shape)} "
            f"in {pictures.source}."
        )
    answers = _checked_answers(answers, len(pictures))
    return Lessons(encoder.encode(pictures).rows, answers, pictures.shape, encoder)


def _checked_answers(answers: Any, count: int) -> np.ndarray:
    if answers is None:
        raise InputError("Expected labels, found none. Pass them after the rows.")
    answers = np.asarray(answers, None if hasattr(answers, "dtype") else object)
    if not answers.ndim:
        raise InputError(f"Expected {count:,} labels, found {answers.item()!r}. Is it the epochs=?")
    if len(answers) != count:
        raise InputError(f"Expected {count:,} labels, found shape {answers.shape}.")
    if answers.dtype == object and not any(isinstance(cell, str) for cell in answers.flat):
        answers = checks.numbers(answers, "labels or rows of targets")
    return typed_labels(answers) if answers.size == count else answers
