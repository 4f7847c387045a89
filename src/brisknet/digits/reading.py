"""From a picture to its digits."""

import os

import numpy as np
from PIL import Image

from brisknet.digits.attempts import best_attempt
from brisknet.digits.models import namer_from, shipped_judge
from brisknet.digits.pictures import Picture, upright
from brisknet.digits.results import Digit, Reading
from brisknet.model import Model

_LEAST_SIDE = 64  # Smaller pictures are enlarged, or smoothing would close their loops.


def read_digits(
    picture: Picture, *, single: bool = False, model: Model | str | os.PathLike[str] | None = None
) -> Reading:
    """Read the handwritten digits in a photo, a scan or a drawing.

    picture: a path, a file's bytes, a Pillow image, or an array of height x width pixels.
    single: the picture holds exactly one digit, unless it is empty.
    model: a model trained on MNIST, or its path, to name the digits that Brisknet's own finds.
    """
    namer = None if model is None else namer_from(model)
    image, size = upright(picture, "L")
    grey = _enlarged(image)
    attempt = best_attempt(grey, shipped_judge(), single)
    zoom = np.tile(np.divide(size, grey.shape[::-1]), 2)

    lines, digits = [], []
    for number, passage in enumerate(attempt.passages):
        cells = np.array([digit.cell for digit in passage.digits])
        chances = namer(cells) if namer else np.array([digit.chances for digit in passage.digits])
        if single:
            chances = chances / chances.sum()
        boxes = zoom * _turned_back(passage.boxes(), attempt.turns)
        text = ""
        for cell, odds, box, space in zip(cells, chances, boxes, passage.spaces(), strict=True):
            left, top, right, bottom = box.round().clip(0, size * 2).astype(int).tolist()
            digit, confidence = int(odds.argmax()), float(odds.max())
            digits.append(Digit(digit, confidence, (left, top, right, bottom), number, odds, cell))
            text += f" {digit}" if space else str(digit)
        lines.append(text)
    return Reading(lines, digits, size)


def _enlarged(image: Image.Image) -> np.ndarray:
    zoom = min(_LEAST_SIDE // min(image.size) + 1, 3) if max(image.size) < 1000 else 1
    return np.asarray(image.resize((image.width * zoom, image.height * zoom)))


def _turned_back(boxes: np.ndarray, turns: int) -> np.ndarray:
    for _ in range(turns):
        boxes = boxes[:, [3, 0, 1, 2]] * (-1, 1, -1, 1)
    return boxes
